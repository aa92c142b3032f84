import stat
import zipfile
from pathlib import Path

import pytest
from classes import record
from staff.downloads import (
    CANVAS,
    MOODLE,
    MOODLE_IN_GERMAN,
    download,
    roster,
    tree,
    worksheet,
    zipped,
)
from support import Work, cell, mark

from glmcourse.lms import archive
from glmcourse.submission import reading

pytestmark = pytest.mark.usefixtures("course")

ATTEMPTS = ".glmcourse/collected/mini/attempts"


def test_canvas(command):
    members = {
        "01student_1_901_mini.ipynb": b"one",
        "01student_1_902_my_2_notes.pdf": b"%PDF",
        "02stüdent_LATE_2_903_Übung_1_2.ipynb.txt": b"two",
        "03student_3_text.html": b"<p>",
        "01student_99_904_mini.ipynb": b"the same name, but another id",
        "__MACOSX/._01student_1_901_mini.ipynb": b"",
        "stray.pdf": b"%PDF",
    }
    said = command("collect", "mini", download(members), *roster(CANVAS))
    assert tree("submitted") == {
        "1/mini/mini.ipynb": b"one",
        "1/mini/my_2_notes.pdf": b"%PDF",
        "2/mini/Übung_1_2.ipynb.txt": b"two",
        "3/mini/text.html": b"<p>",
    }
    assert "(2):\n  01student_99_904_mini.ipynb\n  stray.pdf\n" in said
    assert "Absent (4):\n  4 Student 04\n" in said
    assert "has no times" in said
    assert "Canvas calls these late: 2." in said


@pytest.mark.parametrize("folder", ["_file/", "_file_/", "_file_"])
def test_moodle(command, configure, folder):
    configure("c.NbGraderAPI.timezone = 'America/Chicago'")
    members = {f"Student 01_501_assignsubmission{folder}my_work.ipynb": b"one"}
    said = command("collect", "mini", download(members), *roster(MOODLE))
    assert tree("submitted") == {
        "s01@example.edu/mini/my_work.ipynb": b"one",
        "s01@example.edu/mini/timestamp.txt": b"2027-02-02 05:05:00.000000 UTC",
    }
    assert "s02@example.edu Stüdent 02" in said


@pytest.mark.parametrize(
    "sheet", [MOODLE_IN_GERMAN, MOODLE.replace("Monday, 1 February 2027,", "01/02/2027")]
)
def test_a_time_that_cannot_be_read_for_certain_is_not_invented(command, sheet):
    members = {"Student 01_501_assignsubmission_file/a.ipynb": b"one"}
    assert "has no times" in command("collect", "mini", download(members), *roster(sheet))
    assert tree("submitted") == {"s01@example.edu/mini/a.ipynb": b"one"}


def test_a_participant_number_is_not_taken_for_someone_elses_id(command):
    source = download({"Student 01_501_assignsubmission_file/a.ipynb": b"one"})
    said = command("collect", "mini", source, *roster("id,name\n501,Student 02\n"), status=1)
    assert "grading worksheet" in said
    assert not Path("submitted").exists()


@pytest.mark.parametrize("given", ["", "Username,First Name,Last Name\ns_01,a,b\nt_02,c,d\n"])
def test_blackboard(command, configure, given):
    configure("c.NbGraderAPI.timezone = 'UTC'")
    members = {
        "PS_1_s_01_attempt_2027-02-01-09-00-00_mini.ipynb": b"second",
        "PS_1_s_01_attempt_2027-02-01-09-00-00_timestamp.txt": b"2020-01-01",
        "PS_1_s_01_attempt_2027-01-30-09-00-00_mini.ipynb": b"first",
        "PS_1_t_02_attempt_2027-01-31-09-00-00.txt": b"receipt",
    }
    command("collect", "mini", download(members), *(roster(given) if given else ()))
    assert tree("submitted") == {
        "s_01/mini/mini.ipynb": b"second",
        "s_01/mini/timestamp.txt": b"2027-02-01 09:00:00.000000 UTC",
        "s_01/mini/timestamp (2).txt": b"2020-01-01",
        "t_02/mini/Blackboard's receipt.txt": b"receipt",
        "t_02/mini/timestamp.txt": b"2027-01-31 09:00:00.000000 UTC",
    }
    assert b"first" in tree(ATTEMPTS).values()


PLAIN = {"007/x/a.ipynb": b"1", "s.02.ipynb": b"2", "s03/mini/b.ipynb": b"3", "notes.pdf": b""}


@pytest.mark.parametrize(
    "members",
    [PLAIN, {f"all/of it/{n}": c for n, c in PLAIN.items()}, {"inner.zip": zipped(PLAIN)}],
    ids=["bare", "in folders", "in a zip"],
)
@pytest.mark.parametrize("as_folder", [False, True])
def test_plain_folders_need_no_roster(command, tmp_path, members, as_folder):
    source = download(members)
    if as_folder:
        zipfile.ZipFile(source).extractall(source := tmp_path / "unpacked")
    assert "notes.pdf" in command("collect", "mini", source)
    assert tree("submitted") == {
        "007/mini/x/a.ipynb": b"1",
        "s.02/mini/s.02.ipynb": b"2",
        "s03/mini/b.ipynb": b"3",
    }


@pytest.mark.parametrize("name", ["s01/mini.ipynb", "s01/work/final.ipynb", "s01.ipynb"])
def test_one_students_folder_is_not_a_wrapper(command, name):
    command("collect", "mini", download({name: b"1"}))
    assert [path.name for path in Path("submitted").iterdir()] == ["s01"]


def test_ids_match_whatever_their_case_and_zeros_but_names_never_do(command):
    members = {"7.ipynb": b"", "0012.ipynb": b"", "AB.ipynb": b"", "Student 04.ipynb": b""}
    listed = roster("ID,Name\n007,Student 01\n12,Student 02\nab,Student 03\nx,Student 04\n")
    assert "Student 04.ipynb" in command("collect", "mini", download(members), *listed)
    assert {path.name for path in Path("submitted").iterdir()} == {"007", "12", "ab"}


def test_a_students_zip_is_opened_and_kept(command):
    inner = zipped({"work/mini.ipynb": b"one", "__MACOSX/work/._mini.ipynb": b""})
    outer, essay = zipped({"again.zip": inner}), zipped({"word/document.xml": b""})
    command("collect", "mini", download({"a_1_9_all.zip": outer, "a_1_10_essay.docx": essay}))
    assert tree("submitted/1/mini") == {
        "all.zip": outer,
        "all/again.zip": inner,
        "all/again/work/mini.ipynb": b"one",
        "essay.docx": essay,
    }


def test_names_from_macos_and_windows_are_read(command):
    # Neither sets the flag that says how its names are encoded.
    for encoding, student in (("utf-8", "1"), ("cp437", "2")):
        name = "ü".encode(encoding)
        content = zipped({f"{student}\\{'#' * len(name)}.ipynb": b""})
        Path("d.zip").write_bytes(content.replace(b"#" * len(name) + b".ipynb", name + b".ipynb"))
        command("collect", "mini", "d.zip")
    assert set(tree("submitted")) == {"1/mini/ü.ipynb", "2/mini/ü.ipynb"}


def test_colliding_and_overlong_names_lose_nothing(command):
    names = ["a.ipynb", "A.ipynb", "a.ipynb/b", "é" * 300 + ".ipynb"]
    command("collect", "mini", download({f"s/{n}": n for n in names} | {"t/a.ipynb": ""}))
    assert sorted(tree("submitted/s").values()) == sorted(name.encode() for name in names)


def test_bad_files_are_refused_one_by_one(command, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BYTES", 1000)
    monkeypatch.setattr(archive, "MOST_STUDENT_BYTES", 2000)
    link = zipfile.ZipInfo("2/link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {
        "1/a.ipynb": b"fine",
        "1/../../../out.ipynb": b"",
        f"{tmp_path}/absolute.ipynb": b"",
        link: b"../../../source/mini/mini.ipynb",
        "3/big.ipynb": b"0" * 1001,
        "4/many.zip": zipped({"../../../up": b"", **dict.fromkeys("abc", b"0" * 700)}),
    }
    said = command("collect", "mini", download(members))
    assert said.count("its path leads out") == 3
    assert "link.ipynb: it is a link" in said
    assert "big.ipynb: it is over" in said
    assert "many.zip/c: the submission is over" in said
    assert tree("submitted/1") == {"mini/a.ipynb": b"fine"}
    assert "left out" in next(iter(tree("submitted/3")))
    assert not [p for name in ("out.ipynb", "absolute.ipynb", "up") for p in tmp_path.rglob(name)]


def test_a_damaged_file_costs_no_one_else(command):
    with zipfile.ZipFile("d.zip", "w") as file:
        file.writestr("1.ipynb", "spoilt")
        file.writestr("2.ipynb", "sound")
    Path("d.zip").write_bytes(Path("d.zip").read_bytes().replace(b"spoilt", b"SPOILT"))
    assert "1.ipynb: it is damaged" in command("collect", "mini", "d.zip")
    assert tree("submitted/2") == {"mini/2.ipynb": b"sound"}


def test_what_is_no_download_is_refused(command):
    Path("cut.zip").write_bytes(zipped(PLAIN)[:50])
    assert "cut off" in command("collect", "mini", "cut.zip", status=1)
    assert "No such file" in command("collect", "mini", "none.zip", status=1)
    assert "course's own" in command("collect", "mini", ".", status=1)
    assert "nothing was collected" in command("collect", "mini", download({}), status=1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a_1_90_mini.ipynb", "a_1_100_mini-1.ipynb"),
        ("P_1_attempt_2027-01-01-00-00-00_a.ipynb", "P_1_attempt_2027-01-02-00-00-00_b.ipynb"),
        ("1/a.ipynb", "1/b.ipynb"),
    ],
)
def test_the_latest_attempt_wins_and_the_earlier_is_kept(command, first, second):
    old, new = download({first: b"old"}, "old.zip"), download({second: b"new"}, "new.zip")
    for source, outcome in [(old, "new"), (new, "replaced"), (old, "older"), (new, "unchanged")]:
        assert f"(1 {outcome})" in command("collect", "mini", source)
    assert [c for n, c in tree("submitted").items() if n.endswith(".ipynb")] == [b"new"]
    assert b"old" in tree(ATTEMPTS).values()


def test_an_old_moodle_download_does_not_replace_one_that_came_without_times(command):
    name = "Student 01_501_assignsubmission_file/a.ipynb"
    old = download({name: b"old"}, "old.zip"), *roster(MOODLE)
    command("collect", "mini", *old)
    command("collect", "mini", download({name: b"new"}))
    assert "(1 older)" in command("collect", "mini", *old)


def test_a_students_canvas_files_belong_together_under_their_first_names(command):
    names = ["part-1.ipynb", "part-2.ipynb", "helpers-1-1.py", "rows-2.csv", "old-2024.csv"]
    names += ["many-0a1b2c3d-0000-4000-8000-0123456789ab.py", "both.py", "both-1.py"]
    command("collect", "mini", download({f"a_1_{9 + i}_{n}": n for i, n in enumerate(names)}))
    found = {name: content.decode() for name, content in tree("submitted/1/mini").items()}
    renamed = {"helpers.py": names[2], "rows.csv": names[3], "many.py": names[5]}
    assert found == {name: name for name in names if name not in (names[2], names[5])} | renamed


@pytest.mark.parametrize("name", ["ใจดีสมศักดิ์", "छात्र", "i\u0307nan"])
def test_canvas_names_keep_their_combining_marks(command, name):
    command("collect", "mini", download({f"{name}_LATE_5_9_a.ipynb": b"5", "b_6_8_a.ipynb": b"6"}))
    assert tree("submitted") == {"5/mini/a.ipynb": b"5", "6/mini/a.ipynb": b"6"}


def test_names_that_windows_forbids_are_changed(command):
    command("collect", "mini", download({"s/why?/a: b.ipynb": b"", "t.ipynb": b""}))
    assert list(tree("submitted/s")) == ["mini/why_/a_ b.ipynb"]


def test_another_assignments_download_is_refused(command, solved):
    other = bytes(Work({"cells": [cell("def other():\n    pass"), cell("# Other", "markdown")]}))
    Path("source/other").mkdir()
    Path("source/other/other.ipynb").write_bytes(other)
    wrong = {f"a_{user}_90{user}_a.ipynb": other for user in range(1, 5)}
    right = {f"a_{user}_50{user}_a.ipynb": bytes(solved) for user in (5, 6)}
    assert "holds work on other" in command("collect", "mini", download(wrong), status=1)
    assert not Path("submitted").exists()
    assert "(6 new)" in command("collect", "mini", download(wrong | right))


def test_the_way_back_from_a_wrong_download(command, export, solved, blank, run_grade):
    wrong = {"a_1_901_essay.pdf": b"%PDF", "b_2_902_essay.pdf": b"%PDF"}
    wrong |= {"c_3_903_a.ipynb": bytes(blank), "d_4_904_a.ipynb": bytes(blank)}
    command("collect", "mini", download(wrong))
    run_grade()
    right = download({"a_1_501_a.ipynb": bytes(solved), "c_3_503_a.ipynb": bytes(solved)})
    said = command("collect", "mini", right)
    assert "(1 replaced, 1 older)" in said
    assert "--replace" in said
    assert "scored and so kept: 4." in command("collect", "mini", right, "--replace")
    run_grade()
    found = [(row["status"], row["score"]) for row in export().values()]
    assert found == [("graded", "63"), ("missing", ""), ("graded", "63"), ("graded", "0")]
    assert list(tree(f"{ATTEMPTS}/2").values()) == [b"%PDF"]
    assert "(2 unchanged)" in command("collect", "mini", right)


def test_collecting_again_keeps_a_tas_repair(command):
    command("collect", "mini", source := download({"1.ipynb": b"broken"}))
    Path("submitted/1/mini/1.ipynb").write_bytes(b"mended")
    command("collect", "mini", source)
    assert tree("submitted") == {"1/mini/1.ipynb": b"mended"}


def test_a_rerun_finishes_what_was_interrupted(command, monkeypatch):
    command("collect", "mini", download({"1.ipynb": b"old"}))
    source = download({"1.ipynb": b"new"})

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", interrupt)  # after the old folder has been moved away
        command("collect", "mini", source, status=130)
    command("collect", "mini", source)
    assert tree("submitted") == {"1/mini/1.ipynb": b"new"}
    assert list(tree(ATTEMPTS).values()) == [b"old"]


def test_a_worksheet_that_comes_later_names_the_students_and_keeps_their_marks(
    command, export, solved, run_grade
):
    command("collect", "mini", download({"A_501_assignsubmission_file/a.ipynb": bytes(solved)}))
    run_grade()
    assert export()["participant-501"]["score"] == "63"
    rows = export(*roster(MOODLE))
    assert {student: row["score"] for student, row in rows.items()} == {
        "s01@example.edu": "63",
        "s02@example.edu": "",
    }
    assert run_grade().unchanged == 1


@pytest.mark.parametrize(("removed", "score"), [("participant-1", "66"), ("s1@example.edu", "64")])
def test_of_one_students_two_submissions_the_one_that_is_kept_keeps_its_marks(
    course, command, export, removed, score
):
    command("collect", "mini", download({"A_1_assignsubmission_file/a.ipynb": b""}))
    record(course, {"participant-1": "From Moodle.", "s1@example.edu": "By email."})
    mark(course, "participant-1", "why_half", 1, "")
    mark(course, "s1@example.edu", "why_half", 3, "")
    extension = "--student", "participant-1", "--extend", "2027-02-03"
    command("deadline", "mini", "--due", "2027-02-01", *extension)
    sheet = roster(worksheet((1, "Submitted", "-")))
    assert "Move one of them away" in command("export", *sheet, "-o", "out.csv", status=1)
    course.submitted(removed, "mini").rename("away")
    assert {s: row["score"] for s, row in export(*sheet).items()} == {"s1@example.edu": score}
    assert "s1@example.edu has until 2027-02-03" in command("deadline", "mini")
    assert len(list(course.private.glob("backups/gradebook-*"))) == 1
