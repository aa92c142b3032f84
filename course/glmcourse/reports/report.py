"""One page for the staff on how the class did, which leads to each student's work and feedback."""

import base64
import hashlib
import os
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from nbgrader import api

from glmcourse import reports
from glmcourse.assignment.outline import Item
from glmcourse.course.clock import Clock
from glmcourse.course.folder import Course
from glmcourse.gradebook.database import open_gradebook
from glmcourse.grading.standing import Mark, Standing, Standings
from glmcourse.lms.enrolment import Enrolment
from glmcourse.lms.state import CollectState
from glmcourse.reports import attention, feedback, work
from glmcourse.reports.similar import leads

_BINS = 10
_SCRIPT = Path(__file__).with_name("templates") / "report.js"


class CommonMistake(NamedTuple):
    item: Item
    name: str
    hint: str
    students: list[str]


@dataclass(frozen=True)
class ExerciseResults:
    item: Item
    marks: list[Mark]

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(map(_outcome, self.marks))

    @property
    def given(self) -> list[float]:
        """By a TA. The zeros of blank answers would pass for a mean before marking has begun."""
        return [mark.score for mark in self.marks if mark.by_hand]

    @property
    def waiting(self) -> int:
        return sum(mark.unmarked for mark in self.marks)


def write(course: Course, standings: Standings) -> Path:
    name, clock = standings.assignment, Clock(course)
    path = course.root / "reports" / f"{name}.html"
    with open_gradebook(course) as gradebook:
        people = Enrolment(course, gradebook, name).people
        links = {
            s.student: _write_student(course, gradebook, standings, s, path.parent, clock)
            for s in standings.students
        }
    state, scored, submissions = (
        CollectState(course, name),
        standings.scored(),
        standings.submissions(),
    )
    scores, sections = [standing.score or 0.0 for standing in scored], defaultdict(list)
    for standing, score in zip(scored, scores, strict=True):
        sections[people[standing.student].section].append(score)
    called_late = {student for student, receipt in state.receipts().items() if receipt.late}
    similar_page, similar = leads.write(course, standings)
    script = _SCRIPT.read_text("utf-8")
    page = reports.template("report.html").render(
        standings=standings,
        by_id={standing.student: standing for standing in standings.students},
        people=people,
        links=links,
        scored=scored,
        scores=scores,
        sections=sections,
        median=statistics.median,
        mean=statistics.fmean,
        histogram=histogram(scores, standings.max_score),
        categories=attention.categories(standings, called_late),
        unmatched=state.unmatched(),
        similar=similar,
        similar_page=quote(similar_page.name),
        submissions=len(submissions),
        exercises=[
            ExerciseResults(item, [standing.marks[index] for standing in submissions])
            for index, item in enumerate(standings.items)
        ],
        mistakes=mistakes(submissions),
        clock=clock,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    reports.write_page(path, page)
    return path


def _write_student(
    course: Course,
    gradebook: api.Gradebook,
    standings: Standings,
    s: Standing,
    top: Path,
    clock: Clock,
) -> dict[str, str]:
    """Links to their pages. The feedback is a copy, since writing feedback/ is handing it back."""
    name, author = standings.assignment, s.filed_under
    folder, pages = top / name / s.student, {}
    if s.status != "missing":
        found = work.sections(course, name, author) if s.scored else []
        handed_in = _link(course.submitted(author, name), folder)
        pages["work"] = work.page(found, f"{s.student} {s.name}", s, handed_in)
    if s.has_result:
        pages["feedback"] = feedback.page(gradebook, standings, s, clock)
    for kind in ("work", "feedback"):
        if kind in pages:
            reports.write_page(folder / f"{kind}.html", pages[kind])
        else:
            (folder / f"{kind}.html").unlink(missing_ok=True)
    return {kind: _link(folder / f"{kind}.html", top) for kind in pages}


def _link(target: Path, start: Path) -> str:
    return quote(Path(os.path.relpath(target, start)).as_posix())


def histogram(scores: list[float], max_score: float) -> list[int]:
    """Counts by tenths of the maximum; the last takes full marks and above."""
    tenths = Counter(min(int(_BINS * s / (max_score or 1) + 1e-9), _BINS - 1) for s in scores)
    return [tenths[index] for index in range(_BINS)]


def mistakes(scored: list[Standing]) -> list[CommonMistake]:
    """The most common first."""
    found: dict[tuple[str, str], CommonMistake] = {}
    for standing in scored:
        for mark in standing.marks:
            for name, hint in {v.mistake: v.hint for v in mark.verdicts if v.mistake}.items():
                entry = found.setdefault(
                    (mark.item.name, name), CommonMistake(mark.item, name, hint, [])
                )
                entry.students.append(standing.student)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))


def _outcome(mark: Mark) -> str:
    if mark.unmarked:
        return "undecided"
    if mark.full:
        return "passed"
    blank = mark.verdicts and all(verdict.kind == "blank" for verdict in mark.verdicts)
    return "blank" if blank else "wrong"
