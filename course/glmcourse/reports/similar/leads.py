"""Gather the matches by the students that they link, and show the work side by side."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from glmcourse import reports
from glmcourse.course import files
from glmcourse.course.folder import Course
from glmcourse.grading.standing import Standings
from glmcourse.reports.similar.evidence import SOLUTIONS, Comparison, Evidence

_MOST_SHOWN = 6


class SideBySide(NamedTuple):
    """One answer, as several wrote it."""

    title: str
    is_code: bool
    texts: dict[str, list[tuple[str, bool]]]
    """By student, in pieces, each saying whether another of them has it too."""
    more: int
    """Students who are not shown."""


class Lead(NamedTuple):
    students: list[str]
    matches: list[Evidence]
    answers: list[SideBySide]

    @property
    def evidence(self) -> str:
        return _sentence(self.matches)


def write(course: Course, standings: Standings) -> tuple[Path, list[Lead]]:
    comparison = Comparison(course, standings)
    matches = comparison.matches()
    linked = DisjointSet(match.student for match in matches)
    for match in matches:
        if match.other != SOLUTIONS:
            linked.add(match.other)
            linked.merge(match.student, match.other)
    grouped = defaultdict(list)
    for match in matches:
        grouped[linked[match.student]].append(match)
    leads = sorted(
        Lead(sorted(linked.subset(one)), found, _side_by_side(comparison, found))
        for one, found in grouped.items()
    )
    names = {s.student: f"{s.student} {s.name}".strip() for s in standings.students}
    page = reports.template("similar.html").render(
        standings=standings, leads=leads, names=names | {SOLUTIONS: "Our solution"}
    )
    path = course.root / "reports" / f"{standings.assignment}-similar.html"
    files.write(path, page.encode(errors="replace"))
    return path, leads


def rows(leads: list[Lead]) -> list[tuple[str, str, str]]:
    """One for each pair."""
    pairs = defaultdict(list)
    for match in (match for lead in leads for match in lead.matches):
        pairs[match.student, match.other].append(match)
    return sorted((*pair, _sentence(found)) for pair, found in pairs.items())


def _sentence(matches: list[Evidence]) -> str:
    text = "; ".join(dict.fromkeys(match.what for match in matches))
    return text[0].upper() + text[1:]


def _side_by_side(comparison: Comparison, matches: list[Evidence]) -> list[SideBySide]:
    answers = []
    for name, item in comparison.items.items():
        if here := [match for match in matches if name in match.items]:
            phrasing = here[0].phrasing
            students = sorted({one for f in here for one in (f.student, f.other)})
            texts = {one: comparison.texts[one][name] for one in students[:_MOST_SHOWN]}
            holders = Counter(
                phrase for text in texts.values() for phrase in phrasing.phrases(text)
            )
            shared = {phrase for phrase, number in holders.items() if number > 1}
            marked = {one: phrasing.marked(text, shared) for one, text in texts.items()}
            answers.append(
                SideBySide(item.title, not item.manual, marked, len(students) - len(texts))
            )
    return answers
