"""The statements of a rebuilt notebook, and what can be told of them without running them."""

import bisect
import builtins
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from glmcourse.assignment.master import Master, Names, Test
from glmcourse.assignment.statements import Statement, parse
from glmcourse.course import notebooks
from glmcourse.submission.rebuild import Entry

_BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}
_BINDS_UNSEEN = re.compile(r"import \*|_magic\('(run|writefile|file)'|\b(exec|globals|vars)\(")
_READS_UNSEEN = re.compile(r"_+|_i?\d+|In|Out|eval|exec|globals|locals|vars")
_RUNS_IN_NOTEBOOK = re.compile(r"_magic\('run', .*(-i |\.ipy)")


class Step(NamedTuple):
    number: int
    cell: int
    """Its cell's place in the rebuilt notebook."""
    statement: Statement
    own: bool
    """Written by the student."""
    stub: bool
    """Meant to be replaced, so it never replaces an answer."""
    prompt: int
    """The cell's number in Restart and Run All if this expression ends it, or else 0."""

    @property
    def file(self) -> str:
        return f"<cell {self.cell}>"


class Program:
    def __init__(self, master: Master, entries: list[Entry]) -> None:
        self.master, self.entries = master, entries
        self.steps: list[Step] = []
        self.broken: list[Step] = []
        self._writers: dict[str, list[Step]] = defaultdict(list)
        provided, count = {statement.source for _, statement in master.provided}, 0
        for cell, entry in enumerate(entries):
            statements = parse(source := self._source(entry))
            count += bool(source.strip())
            is_test = not entry.work and notebooks.is_test(master.release["cells"][entry.index])
            for statement in statements:
                # A copy of a provided statement is not the student's, wherever it stands.
                own = entry.work is not None and not (entry.extra and statement.source in provided)
                stub = statement.kind == "stub" or statement.source in master.stubs
                last = statement is statements[-1] and statement.kind == "expression"
                step = Step(len(self.steps), cell, statement, own and not stub, stub, count * last)
                rivals = (other for name in statement.binds for other in self._writers[name])
                if statement.kind == "broken":
                    self.broken.append(step)
                elif is_test and statement.kind != "import":
                    continue  # the judge runs tests
                elif not (entry.restored and any(other.own for other in rivals)):
                    self.steps.append(step)
                    for name in () if stub else statement.binds | statement.changes:
                        self._writers[name].append(step)
        self._binders_unseen = [
            step
            for step in self.steps
            if (step.own and _BINDS_UNSEEN.search(step.statement.source))
            or (step.statement.kind == "import" and step.statement.binds & master.answer_names)
        ]

    @functools.cached_property
    def without_illustrations(self) -> list[Step]:
        """The notebook, less the provided statements that only show something."""
        steps = {
            s for s in self.steps if s.own or s.statement.source not in self.master.illustrations
        }
        plain = (s for t in self.master.tests if not t.declared for s in parse(t.source))
        wanted = {name for s in [*plain, *(s.statement for s in steps)] for name in s.reads}
        data = {name for s in self.master.data for name in s.binds}
        used = self._reach(wanted, self._setters)[1].union(*(s.statement.binds for s in steps))
        # A magic such as `%timeit` holds its code as text.
        if data & used or "get_ipython" in used or self.reads_unseen():
            wanted |= data  # all or none, since arrays may share their memory
        return sorted(steps | self._reach(wanted, self._setters)[0])

    def without_scratch(self, test: Test, lent: Names) -> list[Step]:
        """Only what this test needs, each name taken from the likeliest place."""

        def writers(name: str) -> list[Step]:
            steps = [] if name in lent else self._setters(name)
            answer = [s for s in steps if self._in_cell(s, test.position)]
            if any(name in step.statement.binds for step in answer):
                return [s for s in steps if s in answer or (not s.own and s < answer[0])]
            course = [s for s in steps if not s.own or self._is_answer_to(name, s)]
            defined = [s for s in steps if s.statement.kind in ("definition", "import")]
            if name in _BUILTINS or any(name in step.statement.binds for step in course):
                return answer + course
            return defined or steps

        reads = test.needs.union(*(s.reads for s in parse(test.source) if not test.declared))
        kept_above = (s for s in self._binders_unseen if s.cell < self.place_of(test.index))
        return sorted({*self._reach(reads, writers)[0], *kept_above})

    def uses(self, test: Test, names: Names) -> Names:
        """Those of `names` that this answer may use."""
        return names if self._binders_unseen else names & self._reach(test.needs)[1]

    @functools.cached_property
    def needed(self) -> set[Step]:
        """What any answer may use."""
        names = (name for test in self.master.tests for name in test.needs)
        return {*self._reach(names)[0], *self._binders_unseen}

    def changes_later(self, test: Test) -> bool:
        """Whether the student, and not the course, may change this answer below its test."""
        place, (steps, _) = self.place_of(test.index), self._reach(test.needs)
        later = [step for step in [*steps, *self._binders_unseen] if step.cell > place]
        by_course = any(not s.own and s.statement.binds & test.targets for s in later)
        reused = test.targets & self.master.reused_names
        return any(step.own for step in later) and not by_course and not reused

    def reads_unseen(self) -> bool:
        """Whether the student's code may read a name that it does not spell out."""
        return any(
            _RUNS_IN_NOTEBOOK.search(s.source) or any(map(_READS_UNSEEN.fullmatch, s.reads))
            for s in (step.statement for step in self.steps if step.own)
        )

    def has_rival(self, step: Step) -> bool:
        """Whether the student binds one of its names elsewhere too."""
        return any(s.own and s != step for n in step.statement.binds for s in self._writers[n])

    def answer_to(self, test: Test) -> list[Step]:
        """The student's statements that make up this exercise's answer, drafts included."""
        return [
            step
            for name in test.targets
            for step in self._writers[name]
            if step.own
            and (
                (test.start, False) < self._address(step) <= (test.index, False)
                or (name in step.statement.binds and name not in self.master.reused_names)
            )
        ]

    def syntax_errors(self, test: Test) -> list[Step]:
        return [
            step
            for step in self.broken
            if step.statement.binds & test.targets or self._in_cell(step, test.position)
        ]

    def place_of(self, index: int) -> int:
        """Where a released cell stands in the rebuilt notebook."""
        return bisect.bisect_left(self.entries, index, key=lambda entry: entry.index)

    def own_line(self, place: Any) -> str:
        """The student's line at a place that their process reported, quoted from our own copy."""
        for step in (step for step in self.steps if step.own):
            for number, line in enumerate(step.statement.source.split("\n"), step.statement.line):
                if place == (step.file, number):
                    return f" Your line: `{line.strip()[:200]}`"
        return ""

    def _reach(
        self, names: Iterable[str], writers: Callable[[str], list[Step]] | None = None
    ) -> tuple[set[Step], set[str]]:
        """The statements that these names depend on, and all the names on the way."""
        steps, seen, wanted = set[Step](), set[str](), list(names)
        for name in wanted:
            if name not in seen:
                seen.add(name)
                found = writers(name) if writers else self._writers[name]
                steps.update(found)
                wanted += (read for step in found for read in step.statement.reads)
        return steps, seen

    def _setters(self, name: str) -> list[Step]:
        """Its writers, less illustrations that only call a module's function."""
        steps = self._writers[name]
        if not any(s.statement.kind == "import" and name in s.statement.binds for s in steps):
            return steps
        shown = self.master.illustrations
        return [s for s in steps if name in s.statement.binds or s.statement.source not in shown]

    def _address(self, step: Step) -> tuple[int, bool]:
        return self.entries[step.cell].index, self.entries[step.cell].extra

    def _in_cell(self, step: Step, index: int) -> bool:
        return self._address(step) == (index, False)

    def _is_answer_to(self, name: str, step: Step) -> bool:
        index, extra = self._address(step)
        return not extra and name in self.master.answers.get(index, ())

    def _source(self, entry: Entry) -> str:
        if entry.work:
            return entry.work.source if entry.work.kind == "code" else ""
        cell = self.master.release["cells"][entry.index]
        return notebooks.text(cell) if cell["cell_type"] == "code" else ""
