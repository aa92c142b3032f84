"""Marks given by hand. The score and comment go into nbgrader's tables; who and why, into ours.

Writes are made in the open transaction, and the caller commits.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa
from nbgrader import api

from glmcourse.gradebook.cells import RecordedCells
from glmcourse.gradebook.database import CLAIMS, MARK_LOG, RESULTS, RUBRICS

_GRADE, _COMMENT = api.Grade.__table__, api.Comment.__table__
_NOTEBOOK, _SUBMISSION = api.SubmittedNotebook.__table__, api.SubmittedAssignment.__table__
_WAITING = sa.case(
    (_GRADE.c.manual_score.is_(None), _GRADE.c.auto_score.is_(None)),
    else_=_GRADE.c.needs_manual_grade,
)


@dataclass(frozen=True)
class LoggedMark:
    """One mark in the log. Stored as JSON, so fields may be added but not changed."""

    marker: str
    at: float
    """Seconds since 1970."""
    score: float
    ticked: list[str]
    """The ids of rubric items."""
    adjustment: float
    """Points beyond those of the items."""
    summary: str
    """The start of the comment, which lists the items."""
    remark: str
    """The rest of the comment."""
    request: str = ""
    """Chosen by the browser, so that a save which is sent twice counts once."""
    reason: str = ""
    """Why an earlier score was replaced."""
    rescored_by: str = ""
    """Who changed the rubric, if that is what gave this score."""


class GradeRow(NamedTuple):
    """One student's grade on one cell."""

    student: str
    grade_id: str
    auto_score: float | None
    manual_score: float | None
    extra_credit: float | None
    waiting: bool
    """For a first mark or, if it has one, to be marked again."""
    comment_id: str | None
    comment: str | None
    submission_digest: str | None
    job_digest: str | None
    latest: dict[str, Any] | None

    @property
    def score(self) -> float | None:
        return self.auto_score if self.manual_score is None else self.manual_score

    @property
    def entry(self) -> LoggedMark | None:
        """What the log says of the mark, unless formgrader has changed it since."""
        latest = self.latest
        if latest and latest["score"] == self.manual_score:
            return (
                LoggedMark(**latest) if (self.comment or "").startswith(latest["summary"]) else None
            )
        return None

    @property
    def remark(self) -> str:
        summary = self.latest["summary"] if self.latest else ""
        return (self.comment or "").removeprefix(summary).strip()


class Marks:
    def __init__(self, gradebook: api.Gradebook, assignment: str) -> None:
        self._db, self._assignment = gradebook.db, assignment
        self.cells = RecordedCells.read(gradebook, assignment)

    def rows(
        self, cell: str, answer: str, students: Collection[str] | None = None
    ) -> list[GradeRow]:
        """In order of student id. nbgrader keeps a test's comment at its `answer`."""
        student, grade, comment = _SUBMISSION.c.student_id, _GRADE.c, _COMMENT.c
        commented = self.cells.commented.get(answer)
        latest = sa.select(MARK_LOG.c.entry).where(MARK_LOG.c.grade_id == grade.id)
        query = (
            sa.select(student, grade.id, grade.auto_score, grade.manual_score, grade.extra_credit)
            .add_columns(_WAITING, comment.id, comment.manual_comment)
            .add_columns(RESULTS.c.submission_digest, RESULTS.c.job_digest)
            .add_columns(latest.order_by(MARK_LOG.c.id.desc()).limit(1).scalar_subquery())
            .select_from(_GRADE)
            .join(_NOTEBOOK, _NOTEBOOK.c.id == grade.notebook_id)
            .join(_SUBMISSION, _SUBMISSION.c.id == _NOTEBOOK.c.assignment_id)
            .outerjoin(
                _COMMENT,
                (comment.notebook_id == grade.notebook_id)
                & (comment.cell_id == (commented.id if commented else "")),
            )
            .outerjoin(
                RESULTS, (RESULTS.c.assignment == self._assignment) & (RESULTS.c.student == student)
            )
            .where(grade.cell_id == self._id(cell))
        )
        if students is not None:
            query = query.where(student.in_(students))
        return sorted(map(GradeRow._make, self._execute(query)))

    def progress(self) -> dict[str, tuple[int, int]]:
        """By cell, how many wait for a TA and how many a TA has finished. Others are left out."""
        names = self.cells.names
        query = (
            sa.select(_GRADE.c.cell_id, sa.func.count().filter(_WAITING), sa.func.count())
            .where(_GRADE.c.cell_id.in_(names), _WAITING | _GRADE.c.manual_score.is_not(None))
            .group_by(_GRADE.c.cell_id)
        )
        return {names[cell]: (left, total - left) for cell, left, total in self._execute(query)}

    def write(
        self, row: GradeRow, entry: LoggedMark, *, waiting: bool = False, manual: bool = True
    ) -> None:
        """Unless `manual`, the score is the test's own, and will follow it through a regrade."""
        score = entry.score if manual else None
        comment = "\n\n".join(filter(None, (entry.summary, entry.remark))) or None
        grade = sa.update(_GRADE).filter_by(id=row.grade_id)
        self._execute(grade.values(manual_score=score, needs_manual_grade=waiting))
        self._execute(sa.update(_COMMENT).filter_by(id=row.comment_id), {"manual_comment": comment})
        self._execute(sa.insert(MARK_LOG), {"grade_id": row.grade_id, "entry": vars(entry)})

    def reopen(self, cell: str) -> None:
        """Every mark on this cell stays, and is to be looked at again."""
        marked = sa.update(_GRADE).where(_GRADE.c.manual_score.is_not(None))
        self._execute(marked.filter_by(cell_id=self._id(cell)), {"needs_manual_grade": True})

    def history(self, row: GradeRow) -> list[LoggedMark]:
        """The latest first."""
        query = sa.select(MARK_LOG.c.entry).filter_by(grade_id=row.grade_id)
        return [
            LoggedMark(**entry) for (entry,) in self._execute(query.order_by(MARK_LOG.c.id.desc()))
        ]

    def rubric(self, cell: str) -> tuple[list[dict[str, Any]], str] | None:
        """The items, and the marking guide as it was when they were stored."""
        query = sa.select(RUBRICS.c.rubric, RUBRICS.c.guide).filter_by(cell_id=self._id(cell))
        return self._execute(query).first()

    def store_rubric(self, cell: str, items: list[dict[str, Any]], guide: str) -> None:
        key = {"cell_id": self._id(cell)}
        self._execute(sa.delete(RUBRICS).filter_by(**key))
        self._execute(sa.insert(RUBRICS), {**key, "rubric": items, "guide": guide})

    def lock(self) -> None:
        """Comes first in a transaction that writes: no mark can then change after it is read."""
        self._execute(sa.delete(CLAIMS).where(CLAIMS.c.until < time.time()))

    def claims(self, cell: str) -> dict[str, str]:
        """By student, the marker who holds the answer."""
        query = sa.select(CLAIMS.c.student, CLAIMS.c.marker).filter_by(cell_id=self._id(cell))
        return dict(self._execute(query).all())

    def claim(
        self, cell: str, students: Iterable[str], tab: str, marker: str, until: float
    ) -> None:
        claim = {"cell_id": self._id(cell), "tab": tab, "marker": marker, "until": until}
        if rows := [{**claim, "student": student} for student in students]:
            self._execute(sa.insert(CLAIMS), rows)

    def release(self, *tabs: str | None) -> None:
        self._execute(sa.delete(CLAIMS).where(CLAIMS.c.tab.in_(tabs)))

    def _id(self, cell: str) -> str:
        return self.cells.graded[cell].id

    def _execute(self, statement: Any, parameters: Any = None) -> Any:
        return self._db.connection().execute(statement, parameters)
