"""Save a mark, or a changed rubric, without overwriting what its author has not seen."""

import math
import time
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from glmcourse.course.errors import CourseError
from glmcourse.course.words import points
from glmcourse.gradebook.marks import GradeRow, LoggedMark
from glmcourse.marking.questions import Question
from glmcourse.marking.rubric import Rubric

REGRADED = "Regraded from"
"""Starts the paragraph that a reason adds to the comment."""

Recipients = Literal["none", "full", "all", "again"]
"""Which marked answers get a new item. With `again`, none does, and all go back to the queue."""


@dataclass(frozen=True)
class SentMark:
    """As the page sends it."""

    request: str
    marker: str
    students: list[str]
    version: str
    ticked: list[str]
    adjustment: float
    score: float
    remark: str
    reason: str


class Saved(NamedTuple):
    version: str
    """For a further change to the same answer."""
    refused: list[str]
    """The students for whom it was not saved."""
    why: str = ""


def save(question: Question, mark: SentMark) -> Saved:
    rows, rubric = question.rows(mark.students), question.rubric()
    new = [row for row in rows if not _logged(question, row, mark.request)]
    score = rubric.score(mark.ticked, mark.adjustment)
    if new and not (rubric.allows(mark.ticked) and math.isclose(score, mark.score, abs_tol=1e-6)):
        return Saved(mark.version, mark.students, "The rubric has changed.")
    answers = question.answers(new)
    unchanged = [row for answer in answers if answer.version == mark.version for row in answer.rows]
    if unchanged and not question.marks.rubric(question.name):
        question.store(rubric)  # from now on, editing the guide cannot change what a tick means
    for row in unchanged:
        _write(question, rubric, row, mark, score)

    refused = sorted({row.student for row in new} - {row.student for row in unchanged})
    refused += sorted(set(mark.students) - {row.student for row in rows})
    ours = [row for row in question.rows(mark.students) if _stands(row, mark.request)]
    version = question.answers(ours)[0].version if ours else mark.version
    return Saved(version, refused, "The answer or its mark had changed." * bool(refused))


def _logged(question: Question, row: GradeRow, request: str) -> bool:
    return bool(row.latest) and any(e.request == request for e in question.marks.history(row))


def _stands(row: GradeRow, request: str) -> bool:
    latest = LoggedMark(**row.latest) if row.latest else None
    return bool(
        latest and (latest.request, latest.score, latest.remark) == (request, row.score, row.remark)
    )


def _write(question: Question, rubric: Rubric, row: GradeRow, mark: SentMark, score: float) -> None:
    reason, remark = mark.reason.strip(), mark.remark.strip()
    before = row.score, set(row.entry.ticked if row.entry else ()), row.remark
    if not row.waiting and before == (score, set(mark.ticked), remark):
        return  # it was only looked at, so it stays its marker's
    if row.auto_score is not None and score not in (row.score, row.auto_score) and not reason:
        raise CourseError("Give a reason for replacing the grader's score.")
    if reason and row.score is not None:
        changed = f"{REGRADED} {points(row.score)} to {points(score)}: {reason}"
        remark = f"{remark}\n\n{changed}".strip()
    summary = rubric.summary(mark.ticked, mark.adjustment)
    choice = score, mark.ticked, mark.adjustment, summary, remark
    entry = LoggedMark(mark.marker, time.time(), *choice, request=mark.request, reason=reason)
    question.marks.write(row, entry, manual=question.item.manual or score != row.auto_score)


class Rescoring:
    """What a new rubric does to the answers that are already marked."""

    def __init__(
        self, question: Question, rubric: Rubric, recipients: dict[str, Recipients]
    ) -> None:
        rubric.check()
        self._question, self._rubric = question, rubric
        self.again = "again" in recipients.values()
        marked = [row for row in question.rows() if row.manual_score is not None]
        self._marks = [
            (row, entry, self._rescored(row, entry, recipients))
            for row in marked
            if (entry := row.entry)
        ]
        self._elsewhere = [row for row in marked if not row.entry]

    @property
    def changes(self) -> Counter[tuple[float, float]]:
        """The number of students who go from one score to another, or to the same."""
        return Counter((old.score, new.score) for _, old, new in self._marks)

    @property
    def kept(self) -> int:
        """Marks from formgrader have no items, so they stay as they are."""
        return len(self._elsewhere)

    def apply(self, editor: str) -> None:
        marks = self._question.marks
        self._question.store(self._rubric)
        for row, old, new in self._marks:
            if new != replace(old, remark=row.remark):
                new = replace(new, at=time.time(), request="", reason="", rescored_by=editor)
                marks.write(row, new, waiting=row.waiting)
        if self.again:
            marks.reopen(self._question.name)

    def _rescored(
        self, row: GradeRow, entry: LoggedMark, recipients: dict[str, Recipients]
    ) -> LoggedMark:
        full = entry.score >= self._rubric.max_score
        gets = {
            name for name, who in recipients.items() if who == "all" or (who == "full" and full)
        }
        ticked = []
        for criterion in self._rubric.criteria():
            names = [item.id for item in criterion]
            ticked += [
                *filter(entry.ticked.__contains__, names),
                *filter(gets.__contains__, names),
            ][:1]
        return replace(
            entry,
            score=self._rubric.score(ticked, entry.adjustment),
            ticked=entry.ticked if set(ticked) == set(entry.ticked) else ticked,
            summary=self._rubric.summary(ticked, entry.adjustment),
            remark=row.remark,
        )
