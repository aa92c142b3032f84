import shutil
from pathlib import Path

import pytest
from staff.downloads import CANVAS, MOODLE, MOODLE_IN_GERMAN, download, roster
from support import Work, edit_source, mark, submit

from glmcourse.authoring import release
from glmcourse.gradebook.database import RESULTS, open_gradebook


def outcomes(rows):
    return {student: (row["status"], row["score"]) for student, row in rows.items()}


def test_each_status(graded, export, solved):
    submit(graded, "8", solved)
    assert outcomes(export(*roster("id\n6\n"))) == {
        "1": ("graded", "63"),
        "2": ("needs_manual", "63"),
        "3": ("graded", "61"),
        "4": ("graded", "62"),
        "5": ("unreadable", ""),
        "6": ("missing", ""),
        "8": ("ungraded", ""),
    }


def test_work_for_another_assignment_leaves_this_one_missing(graded, export):
    shutil.copytree("source/mini", "source/other")
    rows = export("other")
    assert set(outcomes(rows).values()) == {("missing", "")}
    assert rows["1"]["max_score"] == "66"


def test_columns_for_exercises_hold_marks_overrides_and_extra_credit(graded, export):
    assert export("--exercises")["2"]["why_half"] == ""
    with open_gradebook(graded) as gradebook:
        gradebook.find_grade("test_cost", "mini", "mini", "3").manual_score = 1.5
        gradebook.find_grade("test_slope", "mini", "mini", "3").extra_credit = 0.25
        gradebook.db.commit()
    mark(graded, "2", "why_half", 2, "")
    rows = export("--exercises")
    assert [rows["3"][key] for key in ("cost", "slope", "score")] == ["1.5", "4.25", "62.75"]
    assert [rows["2"][key] for key in ("why_half", "status", "score")] == ["2", "graded", "65"]


def test_a_resubmission_is_never_exported_stale(graded, export, sample, blank, run_grade):
    mark(graded, "2", "why_half", 3, "")
    submit(graded, "2", sample({"why_half": "Another answer."}))
    submit(graded, "3", b"")
    rows = outcomes(export())
    assert rows["2"] == rows["3"] == ("ungraded", "")
    run_grade()
    rows = export()
    assert outcomes(rows)["2"] == ("needs_manual", "66")
    assert outcomes(rows)["3"] == ("graded", "61")
    assert rows["3"]["note"] == "mini.ipynb is empty. The earlier result is kept."
    submit(graded, "3", blank)
    assert outcomes(export())["3"] == ("ungraded", "")


def test_changed_tests_are_reported_and_a_new_exercise_is_not_a_zero(graded, command, export):
    with edit_source(graded) as work:
        work["test_cost"]["metadata"]["nbgrader"]["points"] = 5
    assert "tests or the grader have changed" in command("export", "-o", "out.csv")
    release.release(graded, ["mini"])
    rows = outcomes(export())
    assert (rows["1"], rows["3"]) == (("ungraded", ""), ("graded", "61"))  # 3 earned none of them
    with edit_source(graded) as work:
        solution = "def one():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
        work.add_exercise("one", solution, "assert one() == 1", 1)
    release.release(graded, ["mini"])
    assert outcomes(export())["3"] == ("ungraded", "")


def test_an_assignment_without_tests_keeps_track_of_marks(course, export, run_grade):
    with edit_source(course) as source:
        source.cells[:] = [source["why_half"]]

    def hand_in(content):
        submit(course, "s", content)
        run_grade()
        return outcomes(export())["s"]

    def essay(text):
        return Work(source.notebook).set("why_half", text)

    hand_in(essay("An answer."))
    mark(course, "s", "why_half", 3, "")
    assert hand_in(b"") == ("graded", "3")
    assert hand_in(essay("Another answer.")) == ("needs_manual", "3")


def test_scores_from_plain_nbgrader_count_until_the_work_changes(graded, export, blank):
    with open_gradebook(graded) as gradebook:
        gradebook.db.execute(RESULTS.delete())
        gradebook.db.commit()
    submit(graded, "3", blank)
    rows = outcomes(export())
    assert (rows["1"], rows["3"]) == (("graded", "63"), ("ungraded", ""))


def test_names_stay_text(graded, export):
    rows = export(*roster('id,name\n1,=1+1\n2,"@a ""b"";=c"\n3,Stüdent 03\n'))
    assert [rows[s]["name"] for s in "123"] == ["'=1+1", '\'@a "b";=c', "Stüdent 03"]
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent_id,")


def test_an_lms_export_waits_for_the_marks(graded, command, export):
    arguments = "mini", "--format", "canvas", *roster(CANVAS)
    said = command("export", *arguments, "-o", "out.csv", status=1)
    assert "to mark (run `glmcourse mark mini`) for 2" in said
    assert not Path("out.csv").exists()
    assert export(*arguments, "--partial", by="ID")["2"]["mini (77)"] == "63"


def test_canvas(graded, export):
    mark(graded, "2", "why_half", 2.5, "")
    export("--format", "canvas", *roster(CANVAS))
    assert Path("out.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "Student,ID,Section,mini (77)",
        '"Points Possible","","",66',
        '"01, Student","1","A",63',
        '"02, Stüdent","2","A",65.5',
        '"03, Student","3","B",61',
        '"04, Student","4","B",62',
        '"05, Student","5","B",""',
        '"06, Student","6","B",""',
        '"07, Student","7","B","EX"',
    ]


def test_a_chosen_canvas_column_is_remembered_and_scaled_to(graded, command, export):
    arguments = "--format", "canvas", "--partial"
    said = command("export", *arguments, "-o", "out.csv", status=1)
    assert "Give the Canvas gradebook export as --roster" in said
    export(*arguments, *roster(CANVAS), "--column", "Mini 2")
    assert export(*arguments, by="ID")["1"]["Mini 2 (76)"] == "9.55"


def test_a_column_that_was_chosen_before_canvas_listed_it_is_found(graded, export):
    arguments = "--format", "canvas", "--partial"
    export(*arguments, *roster("id,canvas_id\n1,1\n"), "--column", "Mini 2")
    assert export(*arguments, *roster(CANVAS), by="ID")["1"]["Mini 2 (76)"] == "9.55"


def test_canvas_ids_are_found_for_students_known_by_login(course, export, solved, run_grade):
    submit(course, "s02", solved)
    run_grade()
    assert export("--format", "canvas", *roster(CANVAS), by="ID")["2"]["mini (77)"] == "63"
    assert "2" not in export()


@pytest.mark.parametrize(("sheet", "column"), [(MOODLE, "Grade"), (MOODLE_IN_GERMAN, "Bewertung")])
def test_moodle_gets_its_own_sheet_back(course, command, export, solved, run_grade, sheet, column):
    members = {"Student 01_501_assignsubmission_file/a.ipynb": bytes(solved)}
    command("collect", "mini", download(members), *roster(sheet))
    run_grade()
    another = roster(sheet.replace("50", "60"))
    assert "own worksheet" in command("export", *another, "-o", "out.csv", status=1)
    first, second = export("--format", "moodle").values()
    assert (first[column], second[column]) == ("95.45", "")
    assert list(first)[-1] in ("Last modified (grade)", "Zuletzt geändert (Bewertung)")
    assert all(
        cell in sheet for row in (first, second) for key, cell in row.items() if key != column
    )
