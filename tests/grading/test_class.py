"""Grading a class: nothing is lost, and only what changed is graded again."""

import dataclasses
import errno
import json
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import FULL, POINTS, Work, edit_source, mark, scores, submit

from glmcourse import cli
from glmcourse.authoring import release
from glmcourse.course import files
from glmcourse.course.result import Verdict
from glmcourse.gradebook.database import open_gradebook
from glmcourse.gradebook.results import records
from glmcourse.grading import batch, standing
from glmcourse.judge.job import Graded
from glmcourse.sandbox import confine

GLMCOURSE = [sys.executable, "-m", "glmcourse"]
WRONG = "def {}(*arguments):\n    return 0.125"


@pytest.fixture
def students(course, sample):
    """Eighteen submissions, and the scores that they earn."""
    earned = {}
    for number in range(18):
        wrong = list(POINTS)[number % len(POINTS)]
        submit(course, f"s{number:02}", sample({wrong: WRONG.format(wrong), "why_half": None}))
        earned[f"s{number:02}"] = FULL - POINTS[wrong]
    return earned


@pytest.fixture
def slow_students(course, students, solved):
    """Two take long enough that results are saved while grading is still going on."""
    for student, seconds in [("s02", 0.6), ("s16", 1)]:
        wait = f"import time; time.sleep({seconds})"
        submit(course, student, Work(solved.notebook).after("setup", wait))
        students[student] = FULL
    return students


def written_grade(course, student):
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade("why_half", "mini", "mini", student)
        comment = gradebook.find_comment("why_half", "mini", "mini", student)
        return grade.manual_score, comment.comment, grade.needs_manual_grade


def test_a_fresh_clone_grades_and_a_bad_file_stops_nobody(course, solved, blank, run_grade, capsys):
    (course.root / "gradebook.db").unlink()
    submit(course, "right", solved)
    submit(course, "blank", blank)
    submit(course, "broken", b"{")
    submit(course, "linked", b"", name="empty")
    (course.submitted("linked", "mini") / "mini.ipynb").symlink_to(course.notebook("mini"))
    submit(course, "checkpoint", solved, name=".ipynb_checkpoints/mini-checkpoint.ipynb")
    before = files.read_tree(course.root / "submitted")
    assert cli.main(["grade", "mi"]) == 0
    assert scores(course) == {"right": FULL, "blank": 0}
    assert "broken: unreadable. mini.ipynb is cut off" in capsys.readouterr().out
    assert files.read_tree(course.root / "submitted") == before


def test_only_what_changed_is_graded_again(course, solved, blank, run_grade):
    submit(course, "a", solved)
    submit(course, "b", blank)
    assert [run_grade().graded, run_grade().graded] == [2, 0]
    submit(course, "b", solved)
    assert run_grade().graded == 1
    shutil.rmtree(course.autograded("a", "mini"))
    assert run_grade().graded == 1
    with (course.exercises / "mini.py").open("a") as declarations:
        declarations.write("cost.rtol = 1e-7\n")
    assert run_grade().graded == 2
    assert run_grade(force=True).graded == 2
    assert scores(course) == {"a": FULL, "b": FULL}


def test_marks_survive_and_a_changed_answer_is_flagged(course, solved, run_grade):
    submit(course, "a", solved.set("why_half", "It cancels."))
    run_grade()
    assert written_grade(course, "a") == (None, None, True)
    mark(course, "a", "why_half", 2, "Cancels what?")
    run_grade(force=True)
    submit(course, "a", solved.set("slope", WRONG.format("slope")))
    run_grade()
    assert written_grade(course, "a") == (2, "Cancels what?", False)
    submit(course, "a", solved.set("why_half", "It cancels the 2."))
    run_grade()
    run_grade(force=True)
    assert written_grade(course, "a") == (2, "Cancels what?", True)
    assert scores(course) == {"a": FULL - POINTS["slope"] + 2}


def test_an_unreadable_resubmission_keeps_the_earlier_result(course, solved, run_grade):
    submit(course, "a", solved)
    run_grade()
    submit(course, "a", bytes(solved)[:500])
    with open_gradebook(course) as gradebook:  # as nbgrader does when no file has the right name
        gradebook.find_grade("test_cost", "mini", "mini", "a").auto_score = 0
        gradebook.db.commit()
    assert "The earlier result is kept" in run_grade().problems["a"]
    assert scores(course) == {"a": FULL}
    submit(course, "a", solved)
    assert run_grade().problems == {}
    with open_gradebook(course) as gradebook:
        assert [record.failure for record in records(gradebook, "mini")] == [""]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("expected=lambda theta, X: X @ theta", "expected=lambda theta, X: X @ theta + 1"),
        ("for m, n in [(7, 3), (12, 2)]", "for m, n in undefined"),
        ("import numpy as np", "import numpy as"),
    ],
)
def test_our_own_fault_stops_grading_and_charges_nobody(
    course, solved, run_grade, capsys, old, new
):
    submit(course, "a", solved)
    run_grade()
    path = course.exercises / "mini.py"
    path.write_text(path.read_text().replace(old, new))
    submit(course, "b", solved)
    with pytest.raises(cli.CourseError, match=r"[Cc]orrect"):
        run_grade()
    assert scores(course) == {"a": FULL}


def test_another_assignments_notebook_is_unreadable(course, solved, blank, run_grade):
    other = json.loads(
        course.notebook("mini")
        .read_text()
        .replace("Exercise", "Task")
        .replace("def ", "def other_")
    )
    files.write(course.root / "source" / "other" / "other.ipynb", json.dumps(other).encode())
    submit(course, "a", Work(other))
    submit(course, "b", blank)
    assert run_grade().problems == {"a": "unreadable. mini.ipynb is the notebook of other."}


def test_a_full_disk_loses_nothing(course, students, run_grade, monkeypatch):
    written = []

    def write(path, content, real=files.write):
        written.append(path)
        if len(written) > 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(files, "write", write)
        run_grade()
    assert scores(course).items() <= students.items()
    run_grade()
    assert scores(course) == students


def test_after_kill_9_nothing_runs_on_and_two_tas_finish_the_job(course, slow_students):
    with subprocess.Popen([*GLMCOURSE, "grade", "mini", "--jobs", "2"]) as first:
        while not any(course.root.glob("autograded/*/mini/*.ipynb")):
            assert first.poll() is None
            time.sleep(0.01)
        descendants = psutil.Process(first.pid).children(recursive=True)
        first.send_signal(signal.SIGKILL)
    assert len(descendants) >= 4
    deadline = time.monotonic() + 30
    while descendants := [p for p in descendants if p.is_running() and p.status() != "zombie"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    both = [subprocess.Popen([*GLMCOURSE, "grade", "mini", "--jobs", jobs]) for jobs in "12"]
    assert [process.wait() for process in both] == [0, 0]
    assert scores(course) == slow_students


def test_without_confinement_grade_refuses(course, solved, monkeypatch, capsys):
    monkeypatch.setattr(confine, "unavailable", lambda: "it needs Linux")
    submit(course, "a", solved)
    assert cli.main(["grade", "mini"]) == 1
    assert "it needs Linux" in (error := capsys.readouterr().err)
    assert "--no-sandbox" in error
    assert cli.main(["grade", "mini", "--no-sandbox"]) == 0
    assert scores(course) == {"a": FULL}


def test_a_changed_course_is_regraded_with_marks_kept(course, sample, run_grade):
    submit(course, "a", sample({}))
    run_grade()
    mark(course, "a", "why_half", 3, "Good.")
    with edit_source(course) as source:
        source["test_cost"]["metadata"]["nbgrader"]["points"] = 100
        source.delete("slope", "test_slope")
        source.add_exercise(
            "double", "def double(x):\n    return 2 * x", "assert double(4) == 8", 64
        )
    release.release(course, ["mini"])
    assert len(list(course.private.glob("backups/*.db"))) == 1
    run_grade()
    kept = FULL - POINTS["cost"] + 100 - POINTS["slope"] + 3
    assert scores(course) == {"a": kept}
    submit(course, "a", sample({}).after("progress", "def double(x):\n    return x + x"))
    run_grade()
    assert scores(course) == {"a": kept + 64}
    assert written_grade(course, "a") == (3, "Good.", False)


def test_nbgrader_autograde_gives_the_same_scores(course, solved, blank):
    (course.root / "gradebook.db").unlink()
    submit(course, "blank", blank)
    submit(course, "renamed", b"\xef\xbb\xbf" + bytes(solved), name="mini (1).ipynb")
    submit(course, "damaged", solved.paste("cost", "cost").set("predict", WRONG.format("predict")))
    subprocess.run([sys.executable, "-m", "nbgrader", "autograde", "mini"], check=True)
    assert scores(course) == {"blank": 0, "renamed": FULL, "damaged": FULL - POINTS["predict"]}


def test_stock_nbgrader_runs_the_hidden_blocks_in_its_kernel(course, sample):
    (course.root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'glm'")
    submit(course, "a", sample({"slope": WRONG.format("slope")}))
    subprocess.run([sys.executable, "-m", "nbgrader", "autograde", "mini"], check=True)
    assert scores(course) == {"a": FULL - POINTS["slope"]}


def test_a_dask_cluster_gives_the_same_scores_when_a_worker_is_killed(
    course, slow_students, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)  # the workers never see the course folder
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        command = [*GLMCOURSE, "grade", "mini", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, cwd=course.root) as grading:
            while not any(course.root.glob("autograded/*/mini/*.ipynb")):
                assert grading.poll() is None
                time.sleep(0.01)
            psutil.Process(cluster.workers[0].pid).kill()
    assert grading.returncode == 0
    assert scores(course) == slow_students


def test_a_fixed_helper_flags_the_override(course, solved, run_grade):
    solved.set("slope", "def slope(f, x):\n    return (f(x + h) - f(x - h)) / (2 * h)").before(
        "slope", "h = 1"
    )
    submit(course, "ann", solved)
    run_grade()
    with open_gradebook(course) as book:
        g = book.find_grade("test_slope", "mini", "mini", "ann")
        g.manual_score, g.needs_manual_grade = 1, False
        book.db.commit()
    solved.cells[solved.index("slope") - 1]["source"] = "h = 0.01"
    submit(course, "ann", solved)
    run_grade()
    with open_gradebook(course) as book:
        g = book.find_grade("test_slope", "mini", "mini", "ann")
        assert g.auto_score == 4
        assert g.needs_manual_grade


def test_a_regrade_lists_what_it_changed_and_flags_the_override(course, solved, run_grade):
    def add_double(expected):
        with edit_source(course) as source:
            source.cells[:] = [cell for cell in source.cells if "double" not in cell["id"]]
            source.add_exercise("double", "def double(x):\n    return 2 * x", expected, 64)

    add_double("assert double(2) == 4")
    for student in ("ann", "bob"):
        submit(course, student, solved.after("progress", "def double(x):\n    return x * x"))
    assert run_grade().changes == {}
    with open_gradebook(course) as book:
        grade = book.find_grade("test_double", "mini", "mini", "bob")
        grade.manual_score, grade.needs_manual_grade = 60, False
        book.db.commit()
    add_double("assert double(3) == 6")
    assert run_grade().changes == {
        "ann": "test_double 64 → 0",
        "bob": "test_double 64 → 0 (a TA's mark stands: mark it again)",
    }
    assert [s.status for s in standing.read(course, "mini").students] == ["graded", "needs_manual"]


def test_notices_are_printed_and_an_undecided_test_waits_for_a_ta(
    course, solved, grade, monkeypatch, capsys
):
    result, notebooks = grade(solved)
    verdicts = result.verdicts | {"test_cost": Verdict("undecided", "It could not be confirmed.")}
    result = dataclasses.replace(result, verdicts=verdicts, notices=["Two notebooks differ."])
    monkeypatch.setattr(batch, "grade", lambda *_: Graded(result, notebooks))
    submit(course, "a", solved)
    for _ in ("graded", "unchanged"):
        assert cli.main(["grade", "mini"]) == 0
        assert "a: Two notebooks differ. A TA must mark test_cost." in capsys.readouterr().out
    (found,) = standing.read(course, "mini").students
    assert (found.status, found.score) == ("needs_manual", FULL - POINTS["cost"])
    with open_gradebook(course) as gradebook:
        assert gradebook.find_submission("mini", "a").needs_manual_grade
    assert cli.main(["feedback", "mini"]) == 0
    assert "not marked yet" in (course.feedback("a", "mini") / "mini.html").read_text()


def test_marks_survive_a_slip_in_the_source(course, solved, run_grade):
    submit(course, "ann", solved.set("why_half", "It cancels."))
    run_grade()
    mark(course, "ann", "why_half", 3, "Good")
    before, good = scores(course), course.notebook("mini").read_bytes()
    with edit_source(course) as source:
        source["why_half"]["metadata"]["nbgrader"]["grade_id"] = "why_the_half"
    run_grade()
    course.notebook("mini").write_bytes(good)
    run_grade()
    assert scores(course) == before
