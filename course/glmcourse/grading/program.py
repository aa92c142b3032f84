"""The statements of a rebuilt notebook, and which of them an exercise depends on."""

import builtins
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from glmcourse import notebooks
from glmcourse.grading.master import Master, Test
from glmcourse.grading.rebuild import Entry
from glmcourse.grading.statements import Statement, parse

_SLOW_MODULES = [
    "matplotlib.pyplot",
    "scipy.integrate",
    "scipy.linalg",
    "scipy.optimize",
    "scipy.stats",
]


class Step(NamedTuple):
    number: int
    cell: int
    """Its cell's place in the rebuilt notebook."""
    statement: Statement
    own: bool
    """Written by the student."""

    @property
    def file(self) -> str:
        return f"<cell {self.cell}>"


class Program:
    def __init__(self, master: Master, entries: list[Entry]) -> None:
        self._master, self._entries = master, entries
        self.steps: list[Step] = []
        self.broken: list[Step] = []
        provided = {statement.source for _, statement in master.provided}
        for number, entry in enumerate(entries):
            for statement in parse(self._source(number)):
                # A copy of a provided statement is not the student's, wherever it stands.
                own = entry.work is not None and not (entry.extra and statement.source in provided)
                if statement.kind == "broken":
                    self.broken.append(Step(-1, number, statement, own))
                elif statement.kind != "stub" and statement.source not in master.stubs:
                    self.steps.append(Step(len(self.steps), number, statement, own))
        self._writers: dict[str, list[Step]] = defaultdict(list)
        for step in self.steps:
            for name in step.statement.binds | step.statement.changes:
                self._writers[name].append(step)

    def whole(self) -> list[Step]:
        """The notebook as it stands, less the illustrations whose names nothing reads."""
        illustrations = self._master.illustrations
        kept = [s for s in self.steps if s.own or s.statement.source not in illustrations]
        wanted = [name for step in kept for name in step.statement.reads]
        wanted += (name for test in self._master.tests for name in test.needs)
        steps, seen = {step.number: step for step in kept}, set()
        for name in wanted:
            if name not in seen:
                seen.add(name)
                for step in self._writers.get(name, ()):
                    if step.number not in steps and name in step.statement.binds:
                        steps[step.number] = step
                        wanted += step.statement.reads
        return sorted(steps.values())

    def preloads(self) -> list[str]:
        """Imports worth doing once for the class: the set-up's, and slow libraries in use here."""
        own = "\n".join(step.statement.source for step in self.steps if step.own)
        provided = [step.statement.source for step in self._imports() if not step.own]
        return provided + [f"import {m}" for m in _SLOW_MODULES if _mentions(own, m)]

    def needed_by(
        self, test: Test, lendable: frozenset[str] = frozenset()
    ) -> tuple[list[Step], set[str]]:
        """The fewest steps that this exercise needs, and which `lendable` names it reaches."""
        steps = {step.number: step for step in self._imports()}
        wanted, seen = list(test.needs), set[str]()
        answer_cells = {s.cell for s in self.definitions(test.targets)}
        for name in wanted:
            if name in seen:
                continue
            seen.add(name)
            if name in lendable:
                continue
            for step in self._writers.get(name, ()):
                if self._counts(step, name, test, answer_cells):
                    steps[step.number] = step
                    wanted += step.statement.reads
        return sorted(steps.values()), seen & lendable

    def definitions(self, names: Iterable[str]) -> list[Step]:
        """The student's statements that bind any of these names."""
        writers = ((name, step) for name in names for step in self._writers.get(name, ()))
        return [step for name, step in writers if step.own and name in step.statement.binds]

    def overwritten(self, test: Test) -> bool:
        """Whether provided code later replaces this answer, so the notebook's end says nothing."""
        writers = ((name, step) for name in test.targets for step in self._writers.get(name, ()))
        return any(
            name in s.statement.binds and self._provided_after(s, test) for name, s in writers
        )

    def in_answer_cell(self, step: Step, test: Test) -> bool:
        entry = self._entries[step.cell]
        return entry.index == test.position and not entry.extra

    def is_tidy(self) -> bool:
        """Whether the student only defined things, each once: then nothing can interfere."""
        return all(self._is_tidy(step.statement) for step in self.steps if step.own)

    def own_line(self, file: str, line: int) -> str:
        """The student's line at a place that their process reported, from our own copy."""
        for step in self.steps:
            lines = step.statement.source.split("\n")
            if step.own and step.file == file and 0 <= line - step.statement.line < len(lines):
                return lines[line - step.statement.line].strip()[:200]
        return ""

    def _imports(self) -> list[Step]:
        imports = (step for step in self.steps if step.statement.kind == "import")
        return [s for s in imports if s.own or s.statement.source not in self._master.illustrations]

    def _is_tidy(self, statement: Statement) -> bool:
        writers = (step for name in statement.binds for step in self._writers[name])
        rivals = [step.statement for step in writers if step.statement.source != statement.source]
        if statement.kind == "import":
            rivals = [rival for rival in rivals if rival.binds]  # using a module does not rebind it
        shadows = statement.binds & vars(builtins).keys()
        plain = statement.kind in ("definition", "import") and not statement.changes
        return plain and not rivals and not shadows

    def _counts(self, step: Step, name: str, test: Test, answer_cells: set[int]) -> bool:
        statement = step.statement
        if not step.own:
            if name in test.targets and self._provided_after(step, test):
                return False
            return name in statement.binds or statement.source not in self._master.illustrations
        if step.cell in answer_cells or (
            statement.kind == "definition" and name in statement.binds
        ):
            return True
        # Scratch work may supply a name, but not replace or tamper with one that exists without it.
        if name in self._master.answer_names:
            return name in statement.binds or not self._entries[step.cell].extra
        imported = any(other.statement.kind == "import" for other in self._writers[name])
        return not imported and name not in self._master.supplied

    def _provided_after(self, step: Step, test: Test) -> bool:
        return not step.own and self._entries[step.cell].index > test.position

    def _source(self, number: int) -> str:
        entry = self._entries[number]
        if entry.work:
            return entry.work.source if entry.work.kind == "code" else ""
        cell = self._master.release["cells"][entry.index]
        return notebooks.text(cell) if cell["cell_type"] == "code" else ""


def _mentions(source: str, module: str) -> bool:
    return all(part in source for part in module.split("."))
