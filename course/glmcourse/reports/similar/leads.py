"""Gather the evidence by the students that it links, and show the work side by side."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from glmcourse import reports
from glmcourse.course.folder import Course
from glmcourse.grading.standing import Standings
from glmcourse.reports.similar.evidence import SOLUTIONS, Comparison, Resemblance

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
    evidence: list[Resemblance]
    answers: list[SideBySide]

    @property
    def summary(self) -> str:
        return _sentence(self.evidence)


def write(course: Course, standings: Standings) -> tuple[Path, list[Lead]]:
    comparison = Comparison(course, standings)
    evidence = comparison.evidence()
    linked = DisjointSet(each.student for each in evidence)
    for each in evidence:
        if each.other != SOLUTIONS:
            linked.add(each.other)
            linked.merge(each.student, each.other)
    grouped = defaultdict(list)
    for each in evidence:
        grouped[linked[each.student]].append(each)
    leads = sorted(
        Lead(sorted(linked.subset(one)), found, _side_by_side(comparison, found))
        for one, found in grouped.items()
    )
    names = {s.student: f"{s.student} {s.name}".strip() for s in standings.students}
    page = reports.template("similar.html").render(
        standings=standings, leads=leads, names=names | {SOLUTIONS: "Our solution"}
    )
    path = course.root / "reports" / f"{standings.assignment}-similar.html"
    reports.write_page(path, page)
    return path, leads


def rows(leads: list[Lead]) -> list[tuple[str, str, str]]:
    """One for each pair."""
    pairs = defaultdict(list)
    for each in (each for lead in leads for each in lead.evidence):
        pairs[each.student, each.other].append(each)
    return sorted((*pair, _sentence(found)) for pair, found in pairs.items())


def _sentence(evidence: list[Resemblance]) -> str:
    text = "; ".join(dict.fromkeys(each.what for each in evidence))
    return text[0].upper() + text[1:]


def _side_by_side(comparison: Comparison, evidence: list[Resemblance]) -> list[SideBySide]:
    answers = []
    for name, item in comparison.items.items():
        if here := [each for each in evidence if name in each.items]:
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
