"""Hand out answers, so that no two markers have the same one."""

import itertools
import time
from typing import NamedTuple

from glmcourse.marking.questions import Answer, Question

CLAIM_SECONDS = 180
"""An open page renews its claims long before this. Those of one that has crashed run out."""

_PLENTY = 5
"""With fewer answers free, none is handed out ahead of need: another marker may want it."""


class Tab(NamedTuple):
    """One open page."""

    id: str
    marker: str


def keep(question: Question, tab: Tab, students: list[str], version: str) -> str:
    """Claim an answer that the page has. Returns why it should no longer mark it, if so."""
    rows, claims = question.rows(students), question.marks.claims(question.name)
    _claim(question, tab, [row.student for row in rows if row.student not in claims])
    if [answer.version for answer in question.answers(rows)] != [version]:
        return "This answer or its mark has changed since it was opened."
    holder = next((claims[student] for student in students if student in claims), None)
    return f"{holder} has this answer open." if holder else ""


def hand_out(question: Question, tab: Tab, in_hand: int, skipped: list[str]) -> list[Answer]:
    """Enough for the page to have one to show, and the next one ready."""
    if in_hand >= 2:
        return []
    taken = {*question.marks.claims(question.name), *skipped}
    free = _free(question, taken)
    if not (free or in_hand):
        question.sort()  # more may have been graded, or sent back to the queue
        free = _free(question, taken)
    given = free[: (2 if len(free) == _PLENTY else 1) - in_hand]
    _claim(question, tab, [student for answer in given for student in answer.students])
    return given


def _free(question: Question, taken: set[str]) -> list[Answer]:
    free = (answer for answer in question.queued() if taken.isdisjoint(answer.students))
    return list(itertools.islice(free, _PLENTY))


def _claim(question: Question, tab: Tab, students: list[str]) -> None:
    question.marks.claim(question.name, students, *tab, time.time() + CLAIM_SECONDS)
