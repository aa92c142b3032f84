"""nbgrader's own commands, under today's settings. The browser's tests press the buttons."""

import csv

from nbgrader.apps import ExportApp, NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from support import Work, mark, submit

from glmcourse.course import files
from glmcourse.course.folder import Course
from glmcourse.gradebook.database import open_gradebook


def nbgrader(course, **settings):
    config = Course(course.root).config
    return NbGraderAPI(CourseDirectory(config=config, **settings), config=config)


def test_an_assignment_with_two_notebooks(
    course, command, export, solved, warm_workers, monkeypatch
):
    monkeypatch.setattr("glmcourse.nbgrader_plugin._run", lambda _, words, __: command(*words))
    second = Work({**solved.notebook, "cells": []})
    second.add_exercise("double", "def double(x):\n    return 2 * x", "assert double(4) == 8", 64)
    files.write(course.source / "mini" / "second.ipynb", bytes(second))
    assert nbgrader(course).generate_assignment("mini")["success"]
    command("release", "--check")
    submit(course, "ann", solved, name="mini (1).ipynb")
    submit(course, "ann", (course.release / "mini/second.ipynb").read_bytes(), name="second.ipynb")
    submit(course, "bob", solved)
    assert nbgrader(course).autograde("mini", "ann")["success"]
    assert [row["score"] for row in export().values()] == ["63", ""]
    assert nbgrader(course).generate_feedback("mini")["success"]
    (page,) = course.folder("feedback").rglob("*.html")
    assert "<b>63</b> of 130" in page.read_text()


def test_a_folder_given_on_the_command_line_is_refused(course):
    said = nbgrader(course, submitted_directory="late").autograde("mini", "1")
    assert not said["success"]
    assert "CourseDirectory.submitted_directory" in said["log"]


def test_export_has_the_penalty_of_the_latest_marks(graded, command, export, configure):
    configure(
        "c.NbGraderAPI.timezone = 'UTC'",
        "c.AssignLatePenalties.plugin_class = 'glmcourse.late.PerDay'",
    )
    command("deadline", "mini", "--due", "2027-02-01")
    mark(graded, "1", "why_half", 3, "")
    assert export()["1"]["score"] == "59.4"
    with open_gradebook(graded) as gradebook:
        assert gradebook.find_submission("mini", "1").late_submission_penalty == 6.3  # only read
        app = ExportApp(config=Course(graded.root).config)
        app.coursedir = CourseDirectory(parent=app)
        app.init_plugin()
        app.plugin_inst.export(gradebook)
    with (graded.root / "grades.csv").open() as file:
        assert {row["student_id"]: row["score"] for row in csv.DictReader(file)}["1"] == "59.4"
