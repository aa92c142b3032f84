import zipfile
from pathlib import Path

import pytest
from staff.downloads import CANVAS, download, roster, tree, worksheet
from support import mark

pytestmark = pytest.mark.usefixtures("course")

MONDAY = "Monday, 1 February 2027, 4:00 PM"
CANVAS_GROUPS = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"01, Student",1,0002,s01,A,Team_4,71,
"02, Stüdent",2,0001,s02,A,Team_4,71,
"03, Student",3,0013,s03,B,,,
"04, Student",4,0014,s04,B,Others,72,
"""


def groups(text):
    Path("groups.csv").write_text(text, encoding="utf-8")
    return "--groups", "groups.csv"


def moodle(*names, german=False):
    """Participants 1, 2, … in these groups."""
    rows = [(number, "Submitted", MONDAY, name) for number, name in enumerate(names, 1)]
    text = worksheet(*rows, columns=["Group"])
    return roster(text.replace("Group,Grade,", "Gruppe,Bewertung,") if german else text)


def scores(rows):
    return [row["score"] for row in rows.values()]


def holders():
    return sorted(path.parent.name for path in Path("submitted").glob("*/mini"))


def test_a_moodle_group_is_marked_once_for_every_member(course, command, export, sample, run_grade):
    """The 3 is the group's number, and by chance a participant's too."""
    folder = "Ramp;D 1_3_assignsubmission_file"
    source = download({f"{folder}/a.ipynb": bytes(sample({"why_half": "It cancels."}))})
    said = command("collect", "mini", source, *moodle("R&D_1", "R&D_1", "B"))
    assert "Absent (1):\n  s3@" in said
    assert run_grade().graded == 1
    mark(course, "s1@example.edu", "why_half", 2, "Nearly.")
    assert scores(export()) == ["65", "65", ""]
    assert [row["group"] for row in export().values()] == ["R&D_1", "R&D_1", ""]
    uploaded = export("--format", "moodle", *moodle("R&D_1", "R&D_1", "B")).values()
    assert [row["Grade"] for row in uploaded] == ["65", "65", ""]
    command("feedback", "mini", "--zip")
    first, second = (Path(f"feedback/s{n}@example.edu/mini/mini.html").read_text() for n in "12")
    assert first == second
    assert all(words in second for words in ("R&amp;D_1", "It cancels.", "Nearly."))
    assert zipfile.ZipFile("feedback/mini.zip").namelist() == [f"{folder}/mini_feedback.html"]
    assert "(1 unchanged)" in command("collect", "mini", source)


@pytest.mark.parametrize(
    ("folders", "german"),
    [(["A_1"], False), (["A_1"], True), (["A-Student 2_2", "A-Student 3_3"], False)],
    ids=["4.1", "in German", "before 4.1"],
)
def test_moodles_layouts(command, folders, german):
    source = download({f"{folder}_assignsubmission_file/a.ipynb": b"" for folder in folders})
    said = command("collect", "mini", source, *moodle("B", "A", "A", german=german))
    assert "Absent (1):\n  s1@" in said
    assert holders() == ["s2@example.edu"]


def test_a_worksheet_that_comes_later_finds_the_group(command, export, solved, run_grade):
    command("collect", "mini", download({"A_1_assignsubmission_file/a.ipynb": bytes(solved)}))
    run_grade()
    assert scores(export(*moodle("B", "A", "A"))) == ["", "63", "63"]


@pytest.mark.parametrize(
    ("folder", "names", "words"),
    [
        ("Renamed_1", ["A", "A"], "members of the group Renamed are not known"),
        ("A 1_7", ["A_1", "A 1"], "could be the work of A_1 or A 1"),
        ("A_7", ["A", "Member of more than one group, so unable"], "says Moodle: s2@example.edu"),
        ("Default group", ["Default group"] * 2, "in several: s1@example.edu, s2@example.edu"),
    ],
)
def test_a_moodle_group_that_cannot_be_resolved(command, folder, names, words):
    source = download({f"{folder}_assignsubmission_file/a.ipynb": b""})
    assert words in command("collect", "mini", source, *moodle(*names), status=1)
    assert not Path("submitted").exists()


def test_a_canvas_group(command, export, solved, run_grade):
    """The 4 belongs to the group's name."""
    source = download({"team_4_2_901_a.ipynb": bytes(solved)})
    command("collect", "mini", source, *roster(CANVAS), *groups(CANVAS_GROUPS))
    run_grade()
    uploaded = export("--format", "canvas", by="ID")
    assert [uploaded[user]["mini (77)"] for user in "1234"] == ["63", "63", "", ""]
    command("feedback", "mini", "--zip")
    assert zipfile.ZipFile("feedback/mini.zip").namelist() == ["team4_2_901_a.ipynb"]
    # Canvas may name another member next time.
    assert "(1 replaced)" in command("collect", "mini", download({"team_4_1_902_a.ipynb": b""}))
    assert holders() == ["1"]


def test_groups_given_late_or_corrected_keep_the_marks(course, command, export, solved, run_grade):
    source = download({"red_2_901_a.ipynb": bytes(solved)})
    assert "add --groups" in command("collect", "mini", source, *roster(CANVAS))
    run_grade()
    mark(course, "2", "why_half", 1, "")
    command("collect", "mini", source, *groups("id,group\ns01,Red\ns02,red\n"))
    assert scores(export())[:3] == ["64", "64", ""]
    command("deadline", "mini", "--due", "2027-02-01", "--student", "2", "--extend", "2027-02-03")
    source = download({"red_3_901_a.ipynb": bytes(solved)})
    command("collect", "mini", source, *groups("id,group\n1,Red\n2,Blue\n3,Red\n"))
    assert scores(export())[:3] == ["64", "", "64"]
    assert command("deadline", "mini").splitlines()[1].startswith("  2 has until")


@pytest.mark.parametrize(
    "names", [["Team A/a.ipynb"], ["team_a.ipynb"], ["b.ipynb"], ["a.ipynb", "b/x.ipynb"]]
)
def test_plain_folders_go_by_the_group_or_any_member(command, names):
    listed = groups("Student ID;Team\na;Team A\nb;Team A\nc;\n")
    said = command("collect", "mini", download(dict.fromkeys([*names, "c.ipynb"], b"")), *listed)
    assert "2 submissions, 1 by groups" in said
    assert holders() == ["a", "c"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,group\n1,A\n2,A\n1,B\n", "more than one group: 1 (A and B)"),
        ("id,group\n1,A\n9,A\n", "line 3: no student on the roster has the id '9'"),
        ("id,group\n1,A\n2,A\n", "members of A handed in different work: 1.ipynb, 2.ipynb"),
        ("id,group\n3,1\n4,1\n", "1 is both a group and a student's id"),
        ("id,name\n1,A\n", "no header with the columns `id` and `group`"),
        ("id,group\n1,\n", "nobody in a group"),
    ],
)
def test_doubtful_groups_collect_nothing(command, text, words):
    source = download({"1.ipynb": b"one", "2.ipynb": b"two"})
    assert words in command("collect", "mini", source, *roster(CANVAS), *groups(text), status=1)
    assert not Path("submitted").exists()


def test_any_member_names_the_groups_work_to_grade(command, solved):
    listed = groups("id,group\na,A\nb,A\nc,\n")
    command("collect", "mini", download({"a.ipynb": bytes(solved), "c.ipynb": b""}), *listed)
    said = command("grade", "mini", "--student", "b", "--no-sandbox")
    assert "1 graded, 0 unchanged, 0 to look at" in said


def test_two_members_work_is_never_merged_unasked(command):
    command("collect", "mini", download({"1.ipynb": b"one", "2.ipynb": b"two"}))
    before = tree("submitted")
    said = command(
        "collect", "mini", download({"A.ipynb": b""}), *groups("id,group\n1,A\n2,A"), status=1
    )
    assert "submitted/1/mini and submitted/2/mini" in said
    assert tree("submitted") == before


def test_a_group_has_its_members_latest_extension_and_each_spends_slip_days(
    command, export, configure, solved, run_grade
):
    configure("c.AssignLatePenalties.plugin_class = 'glmcourse.late.PerDay'")
    configure("c.PerDay.slip_days = 1")
    command("collect", "mini", download({"A.ipynb": bytes(solved)}), *groups("id,group\n1,A\n2,A"))
    Path("times.csv").write_text("id,handed in,extension\n2,2027-02-05 10:00,2027-02-03\n")
    command("deadline", "mini", "--due", "2027-02-01", "--csv", "times.csv")
    run_grade()
    found = [(row["score"], row["slip_days_used"]) for row in export().values()]
    assert found == [("56.7", "1")] * 2


def test_work_that_was_filed_by_the_groups_number_moves_to_the_group(
    command, export, solved, run_grade
):
    source = download({"A_1_assignsubmission_file/a.ipynb": bytes(solved)})
    command("collect", "mini", source, *roster(worksheet((1, "Submitted", MONDAY))))
    run_grade()
    command("collect", "mini", source, *moodle("B", "A", "A"))
    assert scores(export()) == ["", "63", "63"]
