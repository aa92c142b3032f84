"""The solution notebook, analysed once: what each answer defines, and what each test needs."""

import ast
import functools
import re
from collections import Counter
from dataclasses import dataclass, replace

from glmcourse.assignment.statements import Statement, parse
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.notebooks import Notebook

_SLOW_IMPORT = re.compile(r"(from|import) (statsmodels|sklearn|matplotlib|glmkit\.figures)[^*;]*$")
"""Often there only for an illustration."""
_DATA_IMPORT = re.compile(r"from glmkit\b.* import .*\b(datasets|figures)\b")
_ASSIGNMENT = re.compile(r"\w+(\[[^=]*\]|(, \w+)*) = ")
_IMPORT_VERIFY = "from glmcourse.hidden import verify"

Names = frozenset[str]


@dataclass(frozen=True)
class Test:
    id: str
    points: float
    source: str
    """The whole cell, as nbgrader runs it."""
    declared: tuple[tuple[str, ...], ...]
    """If its hidden block only calls `verify`: each call's two texts, then its names."""
    script: str
    """The test after the provided statements that it needs, to run outside the notebook."""
    needs: Names
    """The student's names that the script reads."""
    targets: Names
    """Those of `needs` that this exercise is to define."""
    position: int
    """The index of its answer cell, or −1."""
    index: int
    start: int
    """The index of the last answer or test of the exercise before, or −1."""


class Master:
    def __init__(self, solution: Notebook, release: Notebook) -> None:
        self.solution, self.release = solution, release
        self.answers: dict[int, Names] = {}
        """For each answer cell's index, the names that its solution defines."""
        self.tests: list[Test] = []
        self.stubs: set[str] = set()
        """The statements that students are to replace."""
        self.provided: list[tuple[int, Statement]] = []
        """The statements of the cells that are not the student's to write."""
        above: list[Statement | Names] = []
        pairs = zip(solution["cells"], release["cells"], strict=True)
        for index, (cell, released) in enumerate(pairs):
            if cell["cell_type"] != "code":
                continue
            shown = parse(notebooks.text(released))
            if notebooks.is_solution(cell):
                unchanged = {statement.source for statement in shown}
                solved = parse(notebooks.text(cell))
                kept = [s for s in solved if s.source in unchanged or s.kind == "import"]
                self.stubs |= unchanged - {statement.source for statement in solved}
                names = (s.binds | s.changes for s in solved if s not in kept)
                self.answers[index] = frozenset().union(*names) - _modules(above + kept)
                above += [*kept, self.answers[index]]
                continue
            self.provided += ((index, statement) for statement in shown)
            if notebooks.is_test(cell):
                # The visible check only informs.
                body = [s for s in parse(notebooks.text(cell)) if not s.source.startswith("check(")]
                self.tests.append(self._test(index, body, above))
                modules = _modules(above + body)  # `np.testing.assert_…` does not change numpy
                above += (replace(s, changes=s.changes - modules) for s in body)
            else:
                above += shown

    @functools.cached_property
    def illustrations(self) -> frozenset[str]:
        """The sources of provided statements that run only if something reads their names."""
        cells = self.release["cells"]
        shown = {
            i for i, c in enumerate(cells) if notebooks.is_illustration(c) or notebooks.is_test(c)
        }
        needed = {statement.source for index, statement in self.provided if index not in shown}
        if any(test.declared for test in self.tests):
            needed = {source for source in needed if not _SLOW_IMPORT.match(source)}
            needed -= {statement.source for statement in self.data}
        return frozenset(statement.source for _, statement in self.provided) - needed

    @functools.cached_property
    def data(self) -> list[Statement]:
        """The provided assignments that load the course's data, or make other values from it.

        A declared test brings inputs of its own, so these too are often only for illustrations.
        """
        names, found = set[str](), []
        for index, statement in self.provided:
            shown = notebooks.is_illustration(self.release["cells"][index])
            if loader := _DATA_IMPORT.match(statement.source):
                names.add(loader[1])
            elif statement.reads & names and _ASSIGNMENT.match(statement.source) and not shown:
                names |= statement.binds
                found.append(statement)
        return found

    @functools.cached_property
    def answer_names(self) -> Names:
        """The names by which an answer is known, wherever it stands."""
        return frozenset().union(*(test.targets for test in self.tests))

    @functools.cached_property
    def reused_names(self) -> Names:
        """Those that several exercises define, so that only its place says which one is meant."""
        uses = Counter(name for names in self.answers.values() for name in names)
        return frozenset(name for name in self.answer_names if uses[name] > 1)

    def _test(self, index: int, body: list[Statement], above: list[Statement | Names]) -> Test:
        cell = self.solution["cells"][index]
        name = notebooks.grade_id(cell)
        if any(statement.kind == "broken" for statement in body):
            raise CourseError(f"The test cell `{name}` has a syntax error. Correct it in source/.")
        block = parse(notebooks.hidden_part(cell))
        declared = _verify_calls(block)
        script = list(block if declared else body)
        # Walk back from the test: each name comes from whatever bound it last.
        unresolved, needs = set[str](), set[str]()
        for statement in reversed(script):
            unresolved = (unresolved - statement.binds) | statement.reads
        for item in reversed(above):
            if isinstance(item, frozenset):
                needs |= unresolved & item
                unresolved -= item
            elif unresolved & (item.binds | item.changes) and item.kind != "broken":
                script.insert(0, item)
                unresolved = (unresolved - item.binds) | item.reads
        position = max(self.answers, default=-1)
        marked = [*self.answers, *(test.index for test in self.tests)]
        return Test(
            name,
            notebooks.points(cell),
            notebooks.text(cell),
            declared,
            "\n".join(statement.source for statement in script),
            frozenset(needs),
            frozenset(needs & self.answers.get(position, needs) or needs),
            position,
            index,
            start=max((other for other in marked if other < position), default=-1),
        )


def _modules(above: list[Statement | Names]) -> Names:
    imports = (s.binds for s in above if isinstance(s, Statement) and s.kind == "import")
    return frozenset().union(*imports)


def _verify_calls(block: tuple[Statement, ...]) -> tuple[tuple[str, ...], ...]:
    calls = []
    for statement in block:
        match statement.source != _IMPORT_VERIFY and ast.parse(statement.source).body:
            case False:
                continue
            case [
                ast.Expr(
                    ast.Call(
                        ast.Name("verify"),
                        [ast.Constant(str(assignment)), ast.Constant(str(exercise)), *names],
                        [],
                    )
                )
            ] if all(isinstance(name, ast.Name) for name in names):
                calls.append((assignment, exercise, *map(ast.unparse, names)))
            case _:
                return ()
    return tuple(calls)
