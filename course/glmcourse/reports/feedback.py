"""A page for each student. It shows no output: their code has seen the hidden inputs."""

import secrets
import shutil
from pathlib import Path

from nbgrader.api import Gradebook

from glmcourse import reports
from glmcourse.course import files
from glmcourse.course.clock import Clock
from glmcourse.course.folder import Course
from glmcourse.gradebook import results
from glmcourse.gradebook.database import open_gradebook
from glmcourse.grading.standing import Standing, Standings
from glmcourse.submission.reading import TIMESTAMP

_SECRET = "submission_secret.txt"


def write_all(course: Course, standings: Standings) -> dict[str, Path]:
    """The pages written, by student."""
    assignment, clock, written = standings.assignment, Clock(course), {}
    name = f"{course.notebook(assignment).stem}.html"
    with open_gradebook(course) as gradebook:
        for standing in standings.students:
            folder = course.feedback(standing.student, assignment)
            if not standing.has_result:
                shutil.rmtree(folder, ignore_errors=True)  # it would be about other work
                continue
            path = written[standing.student] = folder / name
            for other in set(folder.glob("*.html")) - {path}:
                other.unlink()  # nbgrader's own page, which the exchange would hand back too
            reports.write_page(path, page(gradebook, standings, standing, clock))
            _prepare_for_exchange(path, course.submitted(standing.student, assignment))
    return written


def page(gradebook: Gradebook, standings: Standings, standing: Standing, clock: Clock) -> str:
    author = standing.filed_under
    answers = dict(results.work(gradebook, standings.assignment, student=author)).get(author, {})
    return reports.template("feedback.html").render(
        standings=standings, s=standing, answers=answers if standing.scored else {}, clock=clock
    )


def _prepare_for_exchange(page: Path, handed_in: Path) -> None:
    if (handed_in / _SECRET).exists():  # the exchange finds a page by the student's file name
        for notebook in handed_in.glob("*.ipynb"):
            files.write(page.with_name(f"{notebook.stem}.html"), page.read_bytes())
    # `nbgrader release_feedback` needs both, even for work that came some other way.
    for name, otherwise in ((TIMESTAMP, ""), (_SECRET, secrets.token_hex())):
        original = handed_in / name
        if original.is_file() and not original.is_symlink():
            files.write(page.with_name(name), original.read_bytes())
        else:
            files.create(page.with_name(name), otherwise.encode())
