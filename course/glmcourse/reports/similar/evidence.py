"""The kinds of evidence. Each bar is high, because short right answers are naturally alike."""

import functools
import json
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from glmcourse.assignment.outline import Item
from glmcourse.course import notebooks
from glmcourse.course.folder import Course
from glmcourse.course.result import Passage
from glmcourse.course.words import count
from glmcourse.gradebook import participants, results
from glmcourse.gradebook.database import open_gradebook
from glmcourse.grading.standing import Standing, Standings
from glmcourse.reports import work
from glmcourse.reports.similar import overlap, phrases
from glmcourse.reports.similar.phrases import Phrasing

SOLUTIONS = ""
"""In place of the other student."""

_LEAST_WORDS = 25
_LEAST_QUOTED = 15
_LEAST_TOKENS = 60
_LEAST_EXERCISES = 3


class Resemblance(NamedTuple):
    student: str
    other: str
    what: str
    items: tuple[str, ...]
    """The names of the answers in which it shows."""
    phrasing: Phrasing
    """Picks out the text that is shared."""


class Comparison:
    def __init__(self, course: Course, standings: Standings) -> None:
        self._standings = standings.submissions()
        self._students = [standing.student for standing in self._standings]
        self.items = {item.name: item for item in standings.items}
        name = standings.assignment
        with open_gradebook(course) as gradebook:
            known = participants.read(gradebook, name)
            self._groups = {student: each.group_name for student, each in known.items()}
            self.texts = {s: self._as_text(own) for s, own in results.work(gradebook, name)}
            """By student, and then by answer."""
            for student in set(self._students) - self.texts.keys():
                self.texts[student] = self._as_text(work.passages(course, gradebook, name, student))
        self.texts[SOLUTIONS] = {name: item.model_answer for name, item in self.items.items()}

        cells = [
            c for path in course.notebooks(name) for c in json.loads(path.read_bytes())["cells"]
        ]
        self._given = "\n".join(map(_given_part, cells))
        # The declared alternatives and mistakes are what we expect many students to write.
        declared = (path.read_text("utf-8") for path in sorted(course.exercises.rglob("*.py")))
        self._expected = [self._given, *map(notebooks.text, cells), *declared]
        self._written = [item for item in standings.items if not _is_code(item)]
        self._coded = [item for item in standings.items if _is_code(item)]

    def evidence(self) -> list[Resemblance]:
        kinds = self._prose, self._comments, self._code, self._mistakes, self._solutions
        return [
            found
            for kind in kinds
            for found in kind()
            if not (group := self._groups.get(found.student))
            or group != self._groups.get(found.other)
        ]

    def _prose(self) -> Iterator[Resemblance]:
        for item in self._written:
            own = self._own(phrases.PROSE, [item], phrases.PROSE.phrases(self._given))
            for pair in overlap.pairs(own, _LEAST_WORDS, 0.6, whole=False, merge_copies=True):
                what = f"nearly the same words in “{item.title}”"
                yield self._of_pair(pair, what, [item.name], phrases.PROSE)

    def _comments(self) -> Iterator[Resemblance]:
        # Commented-out code and a copy of the task's words are no evidence.
        usual = self._usual(phrases.COMMENTS) | phrases.PROSE.phrases(self._given)
        own = self._own(phrases.COMMENTS, self._coded, usual)
        for pair in overlap.pairs(own, _LEAST_WORDS, 0.7, whole=False, merge_copies=True):
            places = self._places(phrases.COMMENTS, pair, own, 1)
            yield self._of_pair(pair, "the same comments in their code", places, phrases.COMMENTS)

    def _code(self) -> Iterator[Resemblance]:
        own = self._own(phrases.STRUCTURE, self._coded, self._usual(phrases.STRUCTURE))
        reported = set()
        for pair in overlap.pairs(own, _LEAST_TOKENS, 0.75, whole=True, merge_copies=True):
            if len(places := self._places(phrases.STRUCTURE, pair, own, 8)) >= _LEAST_EXERCISES:
                reported.add(pair)
                what = f"the same unusual code in {count(len(places), 'exercise')}"
                yield self._of_pair(pair, what, places, phrases.STRUCTURE)
        # One exercise is enough only if it is long, has the same names, and hardly anyone has it.
        usual = self._usual(phrases.CODE)
        for item in self._coded:
            own = self._own(phrases.CODE, [item], usual)
            for pair in overlap.pairs(own, _LEAST_TOKENS, 0.85, whole=True, merge_copies=False):
                if pair not in reported:
                    what = f"the same long, unusual code in “{item.title}”"
                    yield self._of_pair(pair, what, [item.name], phrases.CODE)

    def _mistakes(self) -> Iterator[Resemblance]:
        made = list(map(self._mistakes_of, self._standings))
        for one, other in overlap.unlikely_pairs(made, _LEAST_EXERCISES, 0.75):
            shared = {name for name, _ in made[one] & made[other]}
            what = f"the same rare mistakes in {count(len(shared), 'exercise')}"
            yield self._of_pair(
                (one, other), what, [n for n in self.items if n in shared], phrases.CODE
            )

    def _mistakes_of(self, standing: Standing) -> set[tuple[str, Hashable]]:
        """Each wrong answer's name with its known mistake or, failing that, its code."""
        found, texts = set[tuple[str, Hashable]](), self.texts[standing.student]
        for mark in standing.marks:
            if wrong := [verdict for verdict in mark.verdicts if verdict.kind == "wrong"]:
                name = mark.item.name
                found.add((name, wrong[0].mistake or frozenset(phrases.CODE.phrases(texts[name]))))
        return found

    def _solutions(self) -> Iterator[Resemblance]:
        given, phrasing = phrases.QUOTATION.phrases(self._given), phrases.QUOTATION
        for item in self._written:
            ours = phrasing.phrases(item.model_answer) - given
            least = min(_LEAST_QUOTED, max(len(ours), _LEAST_QUOTED // 2))
            for student, own in zip(
                self._students, self._own(phrasing, [item], given), strict=True
            ):
                if len(own & ours) >= least:
                    what = f"text from our solutions in “{item.title}”"
                    yield Resemblance(student, SOLUTIONS, what, (item.name,), phrasing)
        phrasing = phrases.QUOTED_COMMENTS
        secret = {item.name: phrasing.phrases(item.model_answer) - given for item in self._coded}
        every = set().union(*secret.values())
        quoted = [own & every for own in self._own(phrasing, self._coded, given)]
        # What much of the class has was given out, in a lecture or an earlier release.
        holders, most = Counter(p for own in quoted for p in own), max(2, len(quoted) // 10)
        for student, own in zip(self._students, quoted, strict=True):
            if len(rare := {phrase for phrase in own if holders[phrase] <= most}) >= _LEAST_QUOTED:
                places = tuple(name for name in secret if secret[name] & rare)
                yield Resemblance(
                    student, SOLUTIONS, "comments from our solutions", places, phrasing
                )

    def _as_text(self, written: dict[str, list[Passage]]) -> dict[str, str]:
        return {name: "\n\n".join(p.text for p in written.get(name, ())) for name in self.items}

    def _own(self, phrasing: Phrasing, items: list[Item], usual: set[int]) -> list[set[int]]:
        """For each student, the phrases of these answers that are not `usual`."""
        cut = functools.lru_cache(1000)(lambda text: phrasing.phrases(text) - usual)
        return [
            set().union(*(cut(self.texts[student][item.name]) for item in items))
            for student in self._students
        ]

    def _usual(self, phrasing: Phrasing) -> set[int]:
        return set().union(*map(phrasing.phrases, self._expected))

    def _places(
        self, phrasing: Phrasing, pair: tuple[int, int], own: list[set[int]], least: int
    ) -> list[str]:
        shared, texts = own[pair[0]] & own[pair[1]], self.texts[self._students[pair[0]]]
        return [
            i.name for i in self._coded if len(phrasing.phrases(texts[i.name]) & shared) >= least
        ]

    def _of_pair(
        self, pair: tuple[int, int], what: str, items: list[str], by: Phrasing
    ) -> Resemblance:
        return Resemblance(self._students[pair[0]], self._students[pair[1]], what, tuple(items), by)


def _is_code(item: Item) -> bool:
    return not item.manual or item.model_answer.startswith("```")


def _given_part(cell: notebooks.Cell) -> str:
    """As nbgrader releases it: an answer cell that marks no solution is all solution."""
    text = notebooks.visible_part(cell)
    if not notebooks.is_solution(cell):
        return text
    first, *rest = text.split("BEGIN SOLUTION")
    return first + "".join(part.partition("END SOLUTION")[2] for part in rest) if rest else ""
