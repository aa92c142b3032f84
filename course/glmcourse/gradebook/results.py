"""Record and read back the results of grading."""

import datetime
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from nbgrader import api

from glmcourse.course.result import Passage, Result, Verdict
from glmcourse.gradebook.cells import RecordedCell, RecordedCells
from glmcourse.gradebook.database import RESULTS, WORK

_NO_RESPONSE = "No response."  # nbgrader's own words

_ById = dict[str, RecordedCell]


@dataclass(frozen=True)
class Record:
    student: str
    submission_digest: str
    job_digest: str
    result: Result
    failure: str = ""
    """Why the latest attempt to grade failed. `result` is then the one before it."""
    failed_digest: str = ""
    """The digest of the submission on which it failed."""


class AutoScore(NamedTuple):
    points: float | None
    """None if it is left to a TA."""
    overridden: bool


def records(
    gradebook: api.Gradebook, assignment: str, student: str | None = None
) -> Iterator[Record]:
    """In order of student id. Scores are in nbgrader's tables; these add the reasons."""
    key = {"assignment": assignment} | ({} if student is None else {"student": student})
    for row in gradebook.db.connection().execute(_by_student(RESULTS, *key), key):
        digests = row.submission_digest, row.job_digest
        yield Record(
            row.student, *digests, Result.from_json(row.result), row.failure, row.failed_digest
        )


def auto_score(verdict: Verdict, points: float) -> float | None:
    return None if verdict.share is None else round(points * verdict.share, 10)


def auto_scores(gradebook: api.Gradebook, assignment: str) -> dict[str, dict[str, AutoScore]]:
    """By student and grade id, what the grader last gave."""
    submission, notebook, grade = api.SubmittedAssignment, api.SubmittedNotebook, api.Grade
    names = RecordedCells.read(gradebook, assignment).names
    query = (
        sa.select(submission.student_id, grade.cell_id, grade.auto_score, grade.manual_score)
        .join(notebook, notebook.id == grade.notebook_id)
        .join(submission, submission.id == notebook.assignment_id)
        .where(grade.cell_id.in_(names))
    )
    found: dict[str, dict[str, AutoScore]] = {}
    for student, cell, points, by_hand in gradebook.db.execute(query):
        found.setdefault(student, {})[names[cell]] = AutoScore(points, by_hand is not None)
    return found


def work(
    gradebook: api.Gradebook, assignment: str, **only: str
) -> Iterator[tuple[str, dict[str, list[Passage]]]]:
    """Each student and their `Result.work`. `only` picks a `student`, a `cell`, or both."""
    values = {"assignment": assignment, **only}
    rows = gradebook.db.connection().execute(_by_student(WORK, *values), values)
    for student, own in itertools.groupby(rows, key=lambda row: row.student):
        yield student, {row.cell: [Passage(**one) for one in row.passages] for row in own}


class Recorder:
    """Writes one assignment's results in the open transaction; the caller commits.

    It uses nbgrader's tables directly, since its methods commit once for each cell.
    """

    def __init__(self, gradebook: api.Gradebook, assignment: str) -> None:
        self._gradebook, self._assignment = gradebook, assignment
        self._cells = RecordedCells.read(gradebook, assignment)

    def record(self, new: Record, timestamp: datetime.datetime | None) -> None:
        earlier = self._earlier(new.student)
        self._store(new)
        self._store_work(new)
        resubmitted = earlier and earlier.submission_digest != new.submission_digest
        submission = self._record_scores(
            new, earlier.result.answers if earlier and resubmitted else {}
        )
        self._update(api.SubmittedAssignment, [{"key": submission, "timestamp": timestamp}])

    def _record_scores(self, new: Record, before: dict[str, str]) -> str:
        """`before` has the digests of the answers that were marked. Returns the submission's id."""
        cells = self._cells
        submission = self._row(
            api.SubmittedAssignment, assignment_id=cells.assignment_id, student_id=new.student
        )
        for source in cells.notebooks:
            notebook = self._row(
                api.SubmittedNotebook, assignment_id=submission, notebook_id=source
            )
            graded, commented = (
                {cell.id: cell for cell in kind.values() if cell.notebook_id == source}
                for kind in (cells.graded, cells.commented)
            )
            self._record_grades(notebook, graded, new.result, before)
            self._record_comments(notebook, commented, new.result)
        return submission

    def _record_grades(
        self, notebook: str, cells: _ById, result: Result, before: dict[str, str]
    ) -> None:
        answers, verdicts, grades = result.answers, result.verdicts, []
        for row in self._marks(api.Grade, notebook, cells):
            name, points = cells[row.cell_id].name, cells[row.cell_id].max_score
            unanswered = 0.0 if answers.get(name) == "" else None
            score = auto_score(verdicts[name], points) if name in verdicts else unanswered
            rewritten = name in before and before[name] != answers.get(name)
            stale = row.needs_manual_grade or rewritten or score != row.auto_score
            needs_mark = score is None if row.manual_score is None else stale
            grades.append({"key": row.id, "auto_score": score, "needs_manual_grade": needs_mark})
        self._update(api.Grade, grades)

    def _record_comments(self, notebook: str, cells: _ById, result: Result) -> None:
        comments = []
        for row in self._marks(api.Comment, notebook, cells):
            blank = result.answers.get(cells[row.cell_id].name) == ""
            comments.append({"key": row.id, "auto_comment": _NO_RESPONSE if blank else None})
        self._update(api.Comment, comments)

    def record_failure(self, new: Record) -> bool:
        """Note that there is no new result. Returns whether an earlier one was kept."""
        earlier = self._earlier(new.student)
        if earlier and not earlier.result.unreadable:
            failure = new.result.unreadable
            self._store(replace(earlier, failure=failure, failed_digest=new.submission_digest))
            self._record_scores(earlier, {})  # the points may have changed since
            return True
        self._store(new)
        return False

    def _earlier(self, student: str) -> Record | None:
        return next(records(self._gradebook, self._assignment, student), None)

    def _store(self, record: Record) -> None:
        """Comes first in a transaction: it takes the write lock before any mark is read."""
        key = {"assignment": self._assignment, "student": record.student}
        self._execute(_delete(RESULTS, *key), key)
        self._execute(_insert(RESULTS), {**vars(record), **key, "result": record.result.to_json()})
        self._row(api.Student, id=record.student)

    def _store_work(self, record: Record) -> None:
        key = {"assignment": self._assignment, "student": record.student}
        self._execute(_delete(WORK, *key), key)
        if rows := [
            {**key, "cell": cell, "passages": list(map(vars, passages))}
            for cell, passages in record.result.work.items()
        ]:
            self._execute(_insert(WORK), rows)

    def _row(self, model: Any, **fields: str) -> str:
        """The id of the row with these fields, added if there is none."""
        table = model.__table__
        if found := self._execute(_select(table, *fields), fields).first():
            return found.id
        return self._execute(_insert(table), fields).inserted_primary_key[0]

    def _marks(self, model: Any, notebook: str, cells: _ById) -> list[Any]:
        """This submission's grade or comment rows, one for each cell."""
        table, key = model.__table__, {"notebook_id": notebook, "cells": list(cells)}
        rows = self._execute(_select_marks(table), key).all()
        if missing := cells.keys() - {row.cell_id for row in rows}:
            self._execute(
                _insert(table), [{"cell_id": c, "notebook_id": notebook} for c in missing]
            )
            rows = self._execute(_select_marks(table), key).all()
        return rows

    def _update(self, model: Any, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._execute(_update_by_key(model.__table__), rows)

    def _execute(self, statement: Any, parameters: Any = None) -> Any:
        return self._gradebook.db.connection().execute(statement, parameters)


# Building a statement takes longer than running it for one student, so each is built once.
# It takes the values of the named columns when it runs.
_insert = functools.cache(sa.insert)


@functools.cache
def _select(table: sa.Table, *columns: str) -> sa.Select[Any]:
    return sa.select(table).filter_by(**{name: sa.bindparam(name) for name in columns})


@functools.cache
def _by_student(table: sa.Table, *columns: str) -> sa.Select[Any]:
    return _select(table, *columns).order_by(table.c.student)


@functools.cache
def _select_marks(table: sa.Table) -> sa.Select[Any]:
    """Naming the `cells` lets it use nbgrader's index, which starts with the cell."""
    return _select(table, "notebook_id").where(table.c.cell_id.in_(sa.bindparam("cells")))


@functools.cache
def _update_by_key(table: sa.Table) -> sa.Update:
    return sa.update(table).where(table.c.id == sa.bindparam("key"))


@functools.cache
def _delete(table: sa.Table, *columns: str) -> sa.Delete:
    return sa.delete(table).filter_by(**{name: sa.bindparam(name) for name in columns})
