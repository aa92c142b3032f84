"""Where each student stands on an assignment. Export, report and feedback all read this."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sqlalchemy as sa
from nbgrader import api

from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.outline import Item, outline
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.result import Verdict
from glmcourse.course.words import some
from glmcourse.gradebook import deadlines, participants
from glmcourse.gradebook.cells import RecordedCells
from glmcourse.gradebook.database import open_gradebook
from glmcourse.gradebook.deadlines import Timing
from glmcourse.gradebook.participants import Group
from glmcourse.gradebook.results import Record, auto_score, records
from glmcourse.grading.batch import Submission
from glmcourse.grading.prepare import prepare

Status = Literal["graded", "needs_manual", "ungraded", "unreadable", "missing"]


@dataclass(frozen=True)
class Mark:
    """One student's points on one item."""

    item: Item
    score: float
    extra_credit: float
    """Included in the score."""
    overridden: bool
    """A TA replaced what a test gave, or decided where it could not."""
    unmarked: bool
    redo: bool
    """Its mark was given before the answer, or the points, changed."""
    verdicts: list[Verdict]
    comment: str
    by_hand: bool
    """A TA gave points."""

    @property
    def full(self) -> bool:
        return self.score - self.extra_credit >= self.item.max_score


@dataclass
class Standing:
    student: str
    name: str
    status: Status = "missing"
    marks: list[Mark] = field(default_factory=list)
    """Empty unless there is a score."""
    timing: Timing = field(default_factory=Timing)
    problem: str = ""
    """Why it is unreadable or ungraded or, beside a score, why that is an earlier one."""
    file: str = ""
    repairs: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What a TA should look at."""
    old_tests: bool = False
    """The tests or the grader have changed since it was graded."""
    group: Group | None = None
    holder: str = ""
    """The member of their group under whose id the work is kept, if that is someone else."""
    draft: bool = False
    """The LMS calls the work a draft."""

    @property
    def scored(self) -> bool:
        return self.status in ("graded", "needs_manual")

    @property
    def has_result(self) -> bool:
        """A score, or the reason why the work is unreadable."""
        return self.status not in ("missing", "ungraded")

    @property
    def filed_under(self) -> str:
        return self.holder or self.student

    @property
    def earned(self) -> float:
        return sum(mark.score for mark in self.marks)

    @property
    def score(self) -> float | None:
        """After the late penalty."""
        return self.earned - self.timing.penalty if self.scored else None

    @property
    def note(self) -> str:
        kept = self.scored and self.problem
        return f"{self.problem} The earlier result is kept." if kept else self.problem


@dataclass(frozen=True)
class Standings:
    assignment: str
    items: list[Item]
    due: dt.datetime | None
    students: list[Standing]

    @property
    def max_score(self) -> float:
        return sum(item.max_score for item in self.items)

    def of(self, students: list[str]) -> "Standings":
        if unknown := sorted(set(students) - {standing.student for standing in self.students}):
            raise CourseError(f"No student has the id {some(unknown)}.")
        return replace(self, students=[s for s in self.students if s.student in students])

    def having(self, status: Status) -> list[Standing]:
        return [standing for standing in self.students if standing.status == status]

    def scored(self) -> list[Standing]:
        return [standing for standing in self.students if standing.scored]

    def submissions(self) -> list[Standing]:
        """Those with a score, taking each group once."""
        return [standing for standing in self.scored() if not standing.holder]

    def unfinished(self) -> list[str]:
        """What stands between these scores and final ones."""
        name = self.assignment
        return [
            *self._about("ungraded", f"is not graded yet (run `glmcourse grade {name}`)"),
            *self._about("needs_manual", f"has answers to mark (run `glmcourse mark {name}`)"),
        ]

    def cautions(self) -> list[str]:
        name, found = self.assignment, self._about("unreadable", "is unreadable, and has no score,")
        found += (f"{s.student}, {name}: {s.note}" for s in self.scored() if s.problem)
        if drafts := [standing.student for standing in self.scored() if standing.draft]:
            found.append(f"{name} was scored from a draft, never submitted, for {some(drafts)}.")
        if any(standing.old_tests for standing in self.students):
            found.append(f"The tests or the grader have changed. Run `glmcourse grade {name}`.")
        return found

    def _about(self, status: Status, words: str) -> list[str]:
        students = [standing.student for standing in self.having(status)]
        return [f"{self.assignment} {words} for {some(students)}."] if students else []


@contextmanager
def locked(course: Course, assignment: str) -> Iterator[Standings]:
    """The standings, with collecting and grading kept waiting until the block ends."""
    with course.lock(assignment):
        with open_gradebook(course) as gradebook:
            found = _Reader(course, gradebook, assignment).standings()
        yield found


def read(course: Course, assignment: str) -> Standings:
    with locked(course, assignment) as standings:
        return standings


class _Reader:
    def __init__(self, course: Course, gradebook: api.Gradebook, assignment: str) -> None:
        self._course, self._gradebook, self._assignment = course, gradebook, assignment
        self._timings = deadlines.timings(course, gradebook, assignment)
        self._records = {record.student: record for record in records(gradebook, assignment)}
        self._submitters = set(course.submitters(assignment))
        cells = RecordedCells.read(gradebook, assignment)
        self._cells, self._items = cells.names, outline(course, assignment, cells.points)
        self._grades = self._by_student(api.Grade)
        self._comments = self._by_student(api.Comment, api.Comment.manual_comment != "")
        self._tests = ""
        if self._records:
            # A source that is being edited is no reason to withhold the grades.
            with suppress(CourseError):
                self._tests = prepare(course, Assignment.read(course, assignment), True).digest

    def standings(self) -> Standings:
        query = sa.select(api.Student.id, api.Student.first_name, api.Student.last_name)
        names = dict.fromkeys(self._submitters, "")
        for student, *parts in self._gradebook.db.execute(query):
            names[student] = " ".join(filter(None, parts))
        found = {student: self._standing(student, names[student]) for student in sorted(names)}
        students = self._with_groups(found)
        due = deadlines.due_date(self._gradebook, self._assignment)
        return Standings(self._assignment, self._items, due, students)

    def _with_groups(self, found: dict[str, Standing]) -> list[Standing]:
        """Every member of a group stands where its holder does."""
        gradebook, assignment = self._gradebook, self._assignment
        for student, participant in participants.read(gradebook, assignment).items():
            if student in found:
                found[student].draft = participant.draft
        for holder, group in participants.groups(self._course, gradebook, assignment).items():
            found[holder].group = group
            for member in (found.keys() & group.members) - {holder}:
                name, timing = found[member].name, self._timings.get(member, Timing())
                found[member] = replace(
                    found[holder], student=member, name=name, holder=holder, timing=timing
                )
        return list(found.values())

    def _by_student(self, model: Any, *conditions: Any) -> dict[str, dict[str, Any]]:
        """The rows of one table of marks, by student and then by cell."""
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            sa.select(submission.student_id, model.__table__)
            .join(notebook, notebook.id == model.notebook_id)
            .join(submission, submission.id == notebook.assignment_id)
            .where(model.cell_id.in_(self._cells), *conditions)
        )
        rows: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in self._gradebook.db.execute(query):
            rows[row.student_id][self._cells[row.cell_id]] = row
        return dict(rows)

    def _standing(self, student: str, name: str) -> Standing:
        record = self._records.get(student)
        if not (record or student in self._grades or student in self._submitters):
            return Standing(student, name)
        if reason := self._why_ungraded(student, record):
            return Standing(student, name, "ungraded", problem=reason)
        if record and record.result.unreadable:
            return Standing(student, name, "unreadable", problem=record.result.unreadable)
        verdicts = record.result.verdicts if record else {}
        marks = [self._mark(student, item, verdicts) for item in self._items]
        waiting = any(mark.unmarked or mark.redo for mark in marks)
        standing = Standing(student, name, "needs_manual" if waiting else "graded", marks)
        standing.timing = self._timings.get(student, Timing())
        if record:
            standing.problem, standing.file = record.failure, record.result.file
            standing.repairs, standing.notices = record.result.repairs, record.result.notices
            standing.old_tests = self._tests not in ("", record.job_digest)
        return standing

    def _why_ungraded(self, student: str, record: Record | None) -> str:
        if record and not record.job_digest:  # the grader failed, which is not the student's doing
            return record.result.unreadable
        if not (record and record.result.unreadable) and student not in self._grades:
            return "It has not been graded yet."
        if student in self._submitters and self._changed(student, record):
            return "It has changed since it was graded."
        if record and record.result.unreadable:
            return ""
        grades, judged = self._grades[student], record.result.verdicts if record else {}
        for item in self._items:
            for name, points in item.points.items():
                due = not item.manual and name not in judged
                if name not in grades or (due and _earned(grades[name]) is None):
                    return f"It has not been graded on {item.title}."
                if name in judged and not _is_out_of(points, judged[name], grades[name]):
                    return f"The points of {item.title} have changed since it was graded."
        return ""

    def _changed(self, student: str, record: Record | None) -> bool:
        submission = Submission.read(self._course, student, self._assignment)
        if record:
            return not submission.has_digest(record.submission_digest, record.failed_digest)
        # Plain nbgrader keeps no digest, so the times are all that there is to go by.
        graded = self._course.autograded(student, self._assignment).glob("*.ipynb")
        handed_in = self._course.submitted(student, self._assignment).rglob("*.ipynb")
        when = max((path.stat().st_mtime for path in graded), default=0)
        newer = any(path.lstat().st_mtime > when for path in handed_in)
        return newer or submission.timestamp != self._timings.get(student, Timing()).handed_in

    def _mark(self, student: str, item: Item, verdicts: dict[str, Verdict]) -> Mark:
        grades = [self._grades[student][name] for name in item.points]
        counted = [grade for grade in grades if _earned(grade) is not None]
        by_hand = [grade for grade in grades if grade.manual_score is not None]
        extra_credit = sum(grade.extra_credit or 0.0 for grade in counted)
        comment = self._comments.get(student, {}).get(item.name)
        return Mark(
            item,
            score=sum(_earned(grade) or 0.0 for grade in counted) + extra_credit,
            extra_credit=extra_credit,
            overridden=not item.manual and any(g.manual_score != g.auto_score for g in by_hand),
            unmarked=len(counted) < len(grades),
            redo=any(grade.needs_manual_grade for grade in by_hand),
            verdicts=[verdicts[name] for name in item.points if name in verdicts],
            comment=comment.manual_comment if comment else "",
            by_hand=bool(by_hand),
        )


def _is_out_of(points: float, verdict: Verdict, grade: Any) -> bool:
    """A release changes a cell's points at once, but its scores only change with grading."""
    expected = auto_score(verdict, points) or 0.0
    return math.isclose(grade.auto_score or 0.0, expected, rel_tol=1e-5)


def _earned(grade: Any) -> float | None:
    return grade.auto_score if grade.manual_score is None else grade.manual_score
