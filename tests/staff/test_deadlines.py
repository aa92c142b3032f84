import datetime as dt
import re
import shutil
from pathlib import Path

import pytest
from staff.downloads import download, roster, tree, worksheet
from support import mark, submit

from glmcourse.course.clock import Clock
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.gradebook.database import open_gradebook
from glmcourse.late import PerDay
from glmcourse.sandbox import confine

PER_DAY = "c.AssignLatePenalties.plugin_class = 'glmcourse.late.PerDay'"


@pytest.fixture(autouse=True)
def in_chicago(configure):
    configure("c.NbGraderAPI.timezone = 'America/Chicago'")


@pytest.fixture
def graded(graded, configure):
    """Student 1 has 63 points, and handed in on 2 February at 06:00 in Chicago."""
    configure("c.NbGraderAPI.timezone = 'America/Chicago'")
    return graded


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-02-01", "2027-02-02 05:59:59"),
        ("2027-07-01 17:00", "2027-07-01 22:00:59"),
        ("2027-02-01T17:00:00+01:00", "2027-02-01 16:00:00"),
        ("2027-02-01 17:00 Asia/Kolkata", "2027-02-01 11:30:59"),
        ("2027-02-01 17:00 UTC", "2027-02-01 17:00:59"),
    ],
)
def test_due_dates_mind_the_zone(course, text, utc):
    assert Clock(course).parse(text, deadline=True) == dt.datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    "text", ["01/02/2027", "2027-02-30", "2027-02-01 17:00 CST", "2027-02-01 5:00 pm", "soon"]
)
def test_an_ambiguous_time_is_refused(course, text):
    with pytest.raises(CourseError, match="only one way"):
        Clock(course).parse(text, deadline=True)


def test_an_unknown_zone_is_refused(course, configure):
    configure("c.NbGraderAPI.timezone = 'Middle/Earth'")
    with pytest.raises(CourseError, match="no time zone"):
        Clock(Course(course.root))


@pytest.mark.parametrize(
    ("minutes", "lost"), [(15, None), (16, 5), (1455, 5), (1456, 10), (1e6, 50)]
)
def test_per_day(minutes, lost):
    assert PerDay(grace_minutes=15).late_submission_penalty("1", 50, 60 * minutes) == lost


def test_the_penalty_follows_dates_and_marks_without_a_regrade(graded, command, export, configure):
    def score():
        row = export()["1"]
        return row["score"], row["late_penalty"]

    assert "1 is 6 hours 1 minute late, with no penalty" in command(
        "deadline", "mini", "--due", "2027-02-01"
    )
    configure(PER_DAY)
    assert score() == ("56.7", "6.3")
    assert export()["3"]["score"] == "61"  # no time is known
    mark(graded, "1", "why_half", 3, "")
    command("deadline", "mini", "--due", "2027-01-31")
    assert score() == ("52.8", "13.2")
    with open_gradebook(graded) as gradebook:
        assert gradebook.find_submission("mini", "1").late_submission_penalty == 13.2
    command("feedback", "mini")
    assert "−13.2" in Path("feedback/1/mini/mini.html").read_text()
    command("deadline", "mini", "--student", "1", "--extend", "2027-02-02 06:00")
    assert score() == ("66", "0")
    command("deadline", "mini", "--student", "1", "--extend", "none")
    assert score() == ("52.8", "13.2")
    command("deadline", "mini", "--due", "none")
    assert score() == ("66", "0")


def test_nbgraders_own_policy_and_a_courses_own(graded, command, export, configure):
    command("deadline", "mini", "--due", "2027-02-01")
    configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    assert export()["1"]["score"] == "0"
    Path("hourly.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Hourly(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n"
        "        return seconds // 3600\n"
    )
    configure("c.AssignLatePenalties.plugin_class = 'hourly.Hourly'")
    assert export()["1"]["score"] == "57"
    configure("c.AssignLatePenalties.plugin_class = 'no.Such'")
    assert "late policy" in command("export", "-o", "out.csv", status=1)


def test_an_extension_before_the_work_and_a_time_entered_by_hand(
    course, command, export, configure, solved, run_grade
):
    configure(PER_DAY)
    extension = "deadline", "mini", "--student", "s", "--extend", "2027-02-03"
    assert "no due date" in command(*extension, status=1)
    assert "s has until 2027-02-03 23:59 CST" in command(*extension, "--due", "2027-02-01")
    assert export()["s"]["status"] == "missing"
    submit(course, "s", solved)
    command("deadline", "mini", "--student", "s", "--handed-in", "2027-02-04 00:30")
    run_grade()
    assert export()["s"]["late_penalty"] == "6.3"


def test_moodles_extensions_own_due_dates_and_drafts(
    course, command, export, configure, solved, run_grade
):
    configure(PER_DAY)
    monday, friday = "Monday, 1 February 2027, 5:00 PM", "Friday, 5 February 2027, 5:00 PM"
    extended = "Submitted for grading - Graded - Extension granted until: "

    def sheet(last_status):
        rows = [(1, extended + friday, friday, monday), (2, "Submitted", friday, friday)]
        rows += [(3, extended + "5. Feb im Jahr", friday, monday), (4, last_status, friday, monday)]
        return roster(worksheet(*rows, columns=["Due date"]))

    files = {f"Student {n}_{n}_assignsubmission_file/a.ipynb": bytes(solved) for n in range(1, 5)}
    said = command(
        "collect", "mini", download(files), *sheet("Draft (not submitted) - 4 days late")
    )
    assert "as they are (1):\n  s4@example.edu\n" in said
    assert "no times for s3@example.edu" in said
    run_grade()
    said = command("deadline", "mini", "--due", "2027-02-01 17:00")
    assert "s1@example.edu has until 2027-02-05 17:00 CST" in said
    rows = export().values()
    assert [row["late_penalty"] for row in rows] == ["0", "0", "0", "25.2"]
    assert [bool(row["note"]) for row in rows] == [False, False, False, True]
    assert "from a draft" in command("export", "-o", "out.csv")
    assert export(*sheet(extended + friday))["s4@example.edu"]["late_penalty"] == "0"
    command("deadline", "mini", "--student", "s1@example.edu", "--extend", "2027-02-04")
    assert export(*sheet(extended + friday))["s1@example.edu"]["late_penalty"] == "6.3"


@pytest.fixture
def moodle_extends(course, command, solved):
    """Collects with a worksheet that extends student 1 to that day. Returns their last day."""
    files = download({"Student 1_1_assignsubmission_file/a.ipynb": bytes(solved)})
    command("deadline", "mini", "--due", "2027-02-01")

    def collect(day, *options):
        status = f"Submitted - Extension granted until: {day} February 2027, 5:00 PM"
        sheet = worksheet((1, status if day else "Submitted", "4 February 2027, 5:00 PM"))
        command("collect", "mini", files, *roster(sheet), *options)
        return int(re.findall(r"2027-02-(\d+)", command("deadline", "mini"))[-1])

    return collect


@pytest.mark.parametrize(("until", "last_day"), [("none", 1), ("2027-02-02", 2)])
def test_no_worksheet_brings_back_a_date_that_staff_replaced(
    moodle_extends, command, configure, until, last_day
):
    assert [moodle_extends(day) for day in (3, 5, 3)] == [3, 5, 5]
    command("deadline", "mini", "--student", "s1@example.edu", "--extend", until)
    assert [moodle_extends(day) for day in (5, 5, None, 3, 5)] == [last_day] * 5
    assert moodle_extends(5, "--replace") == last_day
    configure("c.NbGraderAPI.timezone = 'America/Denver'")
    said = command("collect", "mini", "download.zip", "--roster", "roster.csv")
    assert "replaced Moodle's date for s1@example.edu" in said
    assert moodle_extends(4) == 4  # a new decision in Moodle


def test_dates_that_were_collected_before_they_had_a_record(moodle_extends, command):
    record = Path(".glmcourse/collected/mini/due_dates.json")  # 1.3.0 wrote all but this
    extend = "deadline", "mini", "--student", "s1@example.edu", "--extend"
    moodle_extends(5)
    record.unlink()
    assert moodle_extends(5, "--replace") == 5
    record.unlink()
    command(*extend, "none")
    assert moodle_extends(5) == 1
    command(*extend, "2027-02-02")
    record.unlink()
    assert moodle_extends(5) == 2


def test_several_students_at_once(course, command):
    both = "deadline", "mini", "--due", "2027-02-01", "--student", "a", "--student", "b"
    assert "--csv" in command(*both, "--extend", "2027-02-03", "--extend", "2027-02-04", status=1)
    assert command(*both, "--extend", "2027-02-03").count("has until 2027-02-03") == 2


TIMES = "id,handed in,extension\n1,2027-02-03 14:30,\n2,,2027-02-13 17:00\n3,,2027-02-05\n"


@pytest.mark.parametrize(
    "text",
    [
        TIMES,
        "Extensions\n\nName;Student ID;Submitted at;Until\nA;01;3.2.2027 14:30;-\n"
        "B;2;;13.02.2027 17:00:00\nC;3.0;;05.02.2027\n;;;\n",
        "id,handed in,extension\n1,2/3/27 2:30 PM,\n2,,2/13/27 17:00\n3,,2/5/2027\n4,,\n",
        "id,handed in,extension\n1,03/02/2027 14:30,\n2,,13/02/2027 17:00\n3,,05/02/2027\n",
        "id,timestamp,due\n1,2027/02/04 4:30:00 AM GMT+8,\n2,,2027-02-13 18:00 UTC-5\n"
        "3,,2027. 02. 05. 23:59\n",
        'id,timestamp,due\n1,2027-02-03T20:30:00Z,\n2,,"Feb 13, 2027 5pm"\n3,,5 February 2027\n',
    ],
)
def test_times_from_a_file_however_it_was_saved(graded, command, text):
    Path("times.csv").write_text(text)
    said = command("deadline", "mini", "--due", "2027-02-01", "--csv", "times.csv")
    assert said.splitlines()[1:4] == [
        "  2 has until 2027-02-13 17:00 CST.",
        "  3 has until 2027-02-05 23:59 CST.",
        "  1 handed in at 2027-02-03 14:30 CST.",
    ]
    assert Path("submitted/1/mini/timestamp.txt").read_text() == "2027-02-03 20:30:00.000000 UTC"


DOUBTFUL = {
    "4,,03/04/2027": "line 5: '03/04/2027' could be either of two days",
    "4,,Feb 9": "only one way",
    "4,,2": "only one way",
    "4,,2027-02-09 17:00 CST": "only one way",
    "4,,2027-02-09 00:00:00": "the start or the end",
    "4,2027-02-09,": "no time of day",
    "4,,2027-01-09": "extension of 4 would end before",
    "3,,2027-02-09": "another time for 3",
    "6,2027-02-09 10:00,": "collected from 6",
    "9,,2027-02-09": "line 5: no student on the roster has the id '9'",
}


def test_a_file_with_a_doubtful_line_changes_nothing(graded, command, export):
    export(*roster("id\n6\n"))
    before = command("deadline", "mini", "--due", "2027-02-01"), tree("submitted")
    for line, words in DOUBTFUL.items():
        Path("times.csv").write_text(TIMES + line)
        options = "--due", "2027-01-31", "--csv", "times.csv"
        assert words in command("deadline", "mini", *options, status=1), line
    assert (command("deadline", "mini"), tree("submitted")) == before


def test_the_time_of_a_request_is_not_taken_for_handing_in(graded, command):
    before = tree("submitted")
    Path("form.csv").write_text("Timestamp,id,extension\n2027-01-30 09:00,1,2027-02-05\n")
    options = "--due", "2027-02-01", "--csv", "form.csv"
    assert "when the extension was asked for" in command("deadline", "mini", *options, status=1)
    assert tree("submitted") == before


@pytest.mark.parametrize(("order", "day"), [("dmy", "04-03"), ("mdy", "03-04")])
def test_the_order_of_day_and_month_can_be_given(course, command, order, day):
    Path("times.csv").write_text("id,extension\n1,03/04/2027\n")
    options = "--due", "2027-02-01", "--csv", "times.csv", "--dates", order
    assert f"has until 2027-{day}" in command("deadline", "mini", *options)


@pytest.mark.parametrize(("days", "left", "used"), [(0, 3, 0), (2, 3, 2), (5, 3, 3), (13, 3, 0)])
def test_slip_days_are_not_spent_in_vain(days, left, used):
    assert PerDay().slip_days_for(days * 86400, left) == used


def test_slip_days_go_to_the_earliest_due_date(graded, command, export, configure, warm_workers):
    configure(PER_DAY, "c.PerDay.slip_days = 3")
    shutil.copytree("source/mini", "source/other")
    Path("course/exercises/other.py").write_text("from .mini import *\n")
    shutil.copytree("submitted/1/mini", "submitted/1/other")
    command("grade", "other", *["--no-sandbox"] * bool(confine.unavailable()))

    def account(assignment):
        row = export(assignment)["1"]
        with open_gradebook(graded) as gradebook:
            stored = gradebook.find_submission(assignment, "1").late_submission_penalty
        assert stored == float(row["late_penalty"])
        return row["slip_days_used"], row["slip_days_left"], row["late_penalty"]

    command("deadline", "mini", "--due", "2027-01-31")
    assert account("mini") == ("2", "1", "0")
    assert "no penalty and 3 slip days used" in command("deadline", "other", "--due", "2027-01-30")
    assert (account("other"), account("mini")) == (("3", "0", "0"), ("0", "0", "12.6"))
    command("deadline", "other", "--student", "1", "--extend", "2027-01-31")
    assert (account("other"), account("mini")) == (("2", "1", "0"), ("1", "0", "6.3"))
    command("feedback", "mini")
    page = Path("feedback/1/mini/mini.html").read_text()
    assert "used 1 slip day." in page
    assert "have 0 slip days left" in page
