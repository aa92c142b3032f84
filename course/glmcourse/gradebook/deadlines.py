"""Due dates, extensions and late penalties, kept in nbgrader's own fields."""

import datetime as dt
import logging
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa
from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties

from glmcourse import late
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import CONFIG, Course
from glmcourse.course.words import count, points
from glmcourse.gradebook import participants, submissions
from glmcourse.gradebook.database import assignment_row

_Submission, _Notebook = api.SubmittedAssignment, api.SubmittedNotebook


class Timing(NamedTuple):
    handed_in: dt.datetime | None = None
    due: dt.datetime | None = None
    """With the student's extension."""
    penalty: float = 0.0
    slip_days: int = 0
    """Used on this assignment."""
    slip_days_left: int | None = None
    """After this assignment; None if the course has no slip days."""

    @property
    def seconds_late(self) -> float:
        delay = self.handed_in and self.due and (self.handed_in - self.due).total_seconds()
        return max(delay or 0.0, 0.0)

    @property
    def cost(self) -> str:
        """Of being late, in words."""
        penalty = f"a penalty of {points(self.penalty)}" if self.penalty else "no penalty"
        return penalty + f" and {count(self.slip_days, 'slip day')} used" * bool(self.slip_days)


class _Scored(NamedTuple):
    """A submitted notebook, as the gradebook has it."""

    id: str
    score: float
    penalty: float | None


def timings(course: Course, gradebook: api.Gradebook, assignment: str) -> dict[str, Timing]:
    """By student, from the present scores, dates and policy. It writes nothing."""
    policy = _Policy(course)
    found = dict(_after_slip_days(course, gradebook, assignment, policy)).get(assignment, {})
    for student, rows in _notebooks(gradebook, assignment).items():
        if student in found:
            penalty = sum(policy.penalty(student, row.score, found[student]) or 0.0 for row in rows)
            found[student] = found[student]._replace(penalty=penalty)
    for holder, group in participants.groups(course, gradebook, assignment).items():
        for member in group.members if holder in found else ():
            found[member] = found[member]._replace(penalty=found[holder].penalty)
    return found


def apply_penalties(course: Course, gradebook: api.Gradebook, assignment: str) -> None:
    """Store the penalties where nbgrader reads them, and commit.

    Slip days that one assignment uses are lost to the later ones, so those are stored too.
    """
    policy, changes = _Policy(course), []
    for name, found in _after_slip_days(course, gradebook, assignment, policy):
        for student, rows in _notebooks(gradebook, name).items():
            for row in rows:
                penalty = policy.penalty(student, row.score, found.get(student, Timing()))
                if penalty != row.penalty:
                    changes.append({"id": row.id, "late_submission_penalty": penalty})
    if changes:
        gradebook.db.execute(sa.update(_Notebook), changes)
        gradebook.db.commit()


def _after_slip_days(
    course: Course, gradebook: api.Gradebook, assignment: str, policy: "_Policy"
) -> Iterator[tuple[str, dict[str, Timing]]]:
    """Timings without penalties: this assignment's or, with slip days, those of the whole term."""
    bank, names = policy.bank, [assignment]
    if bank:
        dates = gradebook.db.execute(sa.select(api.Assignment.duedate, api.Assignment.name))
        names = [name for _, name in sorted((due or dt.datetime.max, name) for due, name in dates)]
    left: dict[str, int] = defaultdict(lambda: bank.slip_days if bank else 0)
    for name in names:
        found: dict[str, Timing] = {}
        for students, timing in _handed_in(course, gradebook, name):
            found |= dict.fromkeys(students, timing)
            if bank:
                used = bank.slip_days_for(timing.seconds_late, min(left[s] for s in students))
                for student in students:
                    left[student] -= used
                    found[student] = timing._replace(slip_days=used, slip_days_left=left[student])
        yield name, found


def _handed_in(
    course: Course, gradebook: api.Gradebook, assignment: str
) -> Iterator[tuple[list[str], Timing]]:
    """For each graded submission, whose it is. A group has the latest of its members' due dates."""
    due, own = due_date(gradebook, assignment), own_due_dates(gradebook, assignment)
    groups = participants.groups(course, gradebook, assignment)
    covered = {member for group in groups.values() for member in group.members} - groups.keys()
    query = (
        sa.select(_Submission.student_id, _Submission.timestamp)
        .join(api.Assignment, api.Assignment.id == _Submission.assignment_id)
        .where(api.Assignment.name == assignment, _Submission.notebooks.any())
    )
    for student, handed_in in gradebook.db.execute(query).all():
        if student not in covered:
            students = groups[student].members if student in groups else [student]
            yield students, Timing(handed_in, due and max(own.get(s, due) for s in students))


def _notebooks(gradebook: api.Gradebook, assignment: str) -> dict[str, list[_Scored]]:
    """By student."""
    query = (
        sa.select(_Submission.student_id, _Notebook.id, _Notebook.late_submission_penalty)
        .join(_Notebook, _Notebook.assignment_id == _Submission.id)
        .join(api.Assignment, api.Assignment.id == _Submission.assignment_id)
        .where(api.Assignment.name == assignment)
    )
    rows = gradebook.db.execute(query).all()
    earned = (
        sa.select(api.Grade.notebook_id, sa.func.sum(api.Grade.score))
        .join(_Notebook, _Notebook.id == api.Grade.notebook_id)
        .join(api.Notebook, api.Notebook.id == _Notebook.notebook_id)
        .join(api.Assignment, api.Assignment.id == api.Notebook.assignment_id)
        .where(api.Assignment.name == assignment)
        .group_by(api.Grade.notebook_id)
    )
    scores, found = dict(gradebook.db.execute(earned).all()), defaultdict(list)
    for student, notebook, stored in rows:
        found[student].append(_Scored(notebook, scores.get(notebook, 0.0), stored))
    return found


def due_date(gradebook: api.Gradebook, assignment: str) -> dt.datetime | None:
    return gradebook.db.scalar(sa.select(api.Assignment.duedate).filter_by(name=assignment))


def extensions(gradebook: api.Gradebook, assignment: str) -> dict[str, dt.timedelta]:
    query = (
        sa.select(_Submission.student_id, _Submission.extension)
        .join(api.Assignment, api.Assignment.id == _Submission.assignment_id)
        .where(api.Assignment.name == assignment, _Submission.extension.is_not(None))
    )
    return dict(sorted(gradebook.db.execute(query)))


def own_due_dates(gradebook: api.Gradebook, assignment: str) -> dict[str, dt.datetime]:
    """Of those who have longer than the class: by an extension here, or by the LMS's word."""
    if (due := due_date(gradebook, assignment)) is None:
        return {}
    found = {student: due + extra for student, extra in extensions(gradebook, assignment).items()}
    for student, participant in participants.read(gradebook, assignment).items():
        if participant.due and participant.due > found.get(student, due):
            found[student] = participant.due
    return found


def set_due_date(gradebook: api.Gradebook, assignment: str, due: dt.datetime | None) -> None:
    """The caller commits."""
    # nbgrader fails on an extension that has no date to extend.
    if due is None and (extended := extensions(gradebook, assignment)):
        raise CourseError(
            f"{', '.join(extended)} still had an extension. Remove each with `--extend none` first."
        )
    assignment_row(gradebook, assignment).duedate = due
    gradebook.db.flush()


def extend(
    gradebook: api.Gradebook, assignment: str, student: str, until: dt.datetime | None
) -> None:
    """Give this student until then, whether or not they have handed in; None takes it back.

    It replaces a date from the LMS. The caller commits.
    """
    if (due := due_date(gradebook, assignment)) is None:
        raise CourseError(f"{assignment} has no due date to extend. Set one with --due.")
    if until and until < due:
        raise CourseError(f"The extension of {student} would end before the due date. Check it.")
    submissions.set_extension(gradebook, assignment, student, until - due if until else None)
    participants.forget_due_date(gradebook, assignment, student)


class _Policy:
    """The configured plug-in."""

    def __init__(self, course: Course) -> None:
        sys.path.append(str(course.root))  # where nbgrader, too, finds a course's own plug-in
        try:
            with _blaming_the_policy():
                step = AssignLatePenalties(config=course.config)
                quiet = logging.Logger("quiet", logging.CRITICAL)
                self._plugin = plugin = step.plugin_class(parent=step, log=quiet)
        finally:
            sys.path.remove(str(course.root))
        self.bank = plugin if isinstance(plugin, late.PerDay) and plugin.slip_days else None

    def penalty(self, student: str, score: float, timing: Timing) -> float | None:
        """Kept between nothing and the score, as nbgrader keeps it."""
        if (seconds := timing.seconds_late - late.DAY * timing.slip_days) <= 0:
            return None
        with _blaming_the_policy():
            lost = self._plugin.late_submission_penalty(student, score, seconds)
            return None if lost is None else max(0.0, min(float(lost), score))


@contextmanager
def _blaming_the_policy() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise CourseError(f"The late policy in {CONFIG} fails: {cause}. Correct it.") from error
