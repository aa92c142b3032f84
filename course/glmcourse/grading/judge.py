"""Reach the verdicts, outside the student's process. Every test starts as failed.

First the notebook runs as it stands, and each test is tried on what it leaves behind. A test that
fails gets a retrial in a fresh process, with only the statements that it needs, and with the
reference lent for earlier answers that failed. So neither scratch work nor another exercise can
cost it.
"""

import ast
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from glmcourse.errors import CourseError, GraderFault
from glmcourse.grading.master import Master, Test
from glmcourse.grading.program import Program, Step
from glmcourse.grading.result import Verdict
from glmcourse.grading.run import Output, Run, why_ended
from glmcourse.grading.session import Session
from glmcourse.grading.statements import ANY_NAME
from glmcourse.hidden import WrongAnswer
from glmcourse.limits import Limits
from glmcourse.sandbox.wire import Closed, RemoteError
from glmkit.checking.assess import describe_error

_MOST_VERSIONS = 5
"""Earlier versions of an answer that a retrial tries, besides the last."""

_FAILURES = ("wrong", "blank", "stopped")
_BLANK = Verdict("blank", "Not answered.")
_ENDED = Verdict("stopped", f"It {why_ended(Closed())}.")


class Judge:
    """Judges one submission."""

    def __init__(
        self,
        master: Master,
        program: Program,
        solution: Program,
        start: Callable[[bool], Session],
        limits: Limits,
    ) -> None:
        """`start(True)` gives a process with the student's files, `start(False)` one without."""
        self._master, self._program, self._solution = master, program, solution
        self._start, self._limits = start, limits
        self._fatal: dict[int, str] = {}
        self._spent = 0.0
        self._reference: Run | None = None
        self._closing = ExitStack()
        self.causes: dict[str, str] = {}
        """By test, the exception in full. It may hold hidden inputs: for staff, on the solution."""

    def verdicts(self) -> tuple[dict[str, Verdict], dict[int, list[Output]]]:
        """The verdict on each test, and the outputs of each cell."""
        with self._closing:
            first, outputs = self._as_it_stands()
            final = dict(first)
            for test in self._master.tests:
                if not first[test.id].passed and self._program.definitions(test.targets):
                    final[test.id] = self._retrial(test, first, final)
        return {t.id: self._explained(t, final[t.id]) for t in self._master.tests}, outputs

    def _as_it_stands(self) -> tuple[dict[str, Verdict], dict[int, list[Output]]]:
        verdicts: dict[str, Verdict] = {}
        with Run(lambda: self._start(True), self._fatal) as run:
            run.execute(self._within_budget(run), show=True)
            self._catch_up(run)
            for test in self._master.tests:
                stopped = self._earlier(test, verdicts, "stopped")
                # The retrial will do; here it would only wait for the same loop again.
                skip = self._program.overwritten(test) or (
                    stopped and self._program.needed_by(test, stopped)[1]
                )
                verdicts[test.id] = _BLANK if skip else self._attempt(test, run)
            self._spent += run.spent
        for step in self._program.broken:
            run.outputs[step.cell].append(("error", _syntax_error(step)))
        return verdicts, run.outputs

    def _within_budget(self, run: Run) -> Iterator[Step]:
        needed: set[Step] | None = None
        for step in self._program.whole():
            if run.spent > self._limits.total_seconds / 2:
                return
            if run.spent > self._limits.scratch_seconds and needed is None:
                needed = {s for t in self._master.tests for s in self._program.needed_by(t)[0]}
            if needed is None or step in needed:
                yield step

    def _catch_up(self, run: Run) -> None:
        """Repeat what failed only because it stood above the cell that it needs."""
        for number, error in list(run.errors.items()):
            step = self._program.steps[number]
            only_definition = set(self._program.definitions(step.statement.binds)) == {step}
            if error.name == "NameError" and only_definition:
                run.execute([step])

    def _earlier(self, test: Test, verdicts: Mapping[str, Verdict], *kinds: str) -> frozenset[str]:
        """The names of earlier answers whose verdict is of these kinds."""
        earlier = (t for t in self._master.tests if t.position < test.position)
        chosen = (t.targets for t in earlier if verdicts[t.id].kind in kinds)
        return frozenset().union(*chosen) - test.targets

    def _retrial(
        self, test: Test, first: Mapping[str, Verdict], final: Mapping[str, Verdict]
    ) -> Verdict:
        # What the test itself reads of an earlier right answer stays the student's own.
        own = test.needs & self._earlier(test, final, "passed")
        verdict, failed = first[test.id], self._earlier(test, first, *_FAILURES) - own
        steps, lent = self._program.needed_by(test, failed)
        # A process can also be ended from outside, by a machine that is short of memory.
        explained = verdict.mistake or not (failed or verdict == _ENDED)
        if lent or not (explained and self._program.is_tidy()) or self._program.overwritten(test):
            verdict = self._alone(test, steps, lent)
        at_fault = lent & self._earlier(test, final, *_FAILURES)
        if not (verdict.passed or verdict.mistake):
            # An answer can pass its own test and still fail this caller: by returning a list, say.
            earlier = self._earlier(test, first, "passed", *_FAILURES) - own
            steps, more = self._program.needed_by(test, earlier)
            if more - lent and ((again := self._alone(test, steps, more)).passed or again.mistake):
                verdict, at_fault = again, more
        if verdict.passed and at_fault:
            names = " and ".join(f"`{name}`" for name in sorted(at_fault))
            return Verdict("passed", f"Follow-through credit: right, given the course's {names}.")
        return verdict

    def _alone(self, test: Test, steps: list[Step], lent: set[str]) -> Verdict:
        """In a fresh process, on each version of the answer until one passes."""
        with Run(lambda: self._start(True), self._fatal, lambda: self._references(lent)) as run:
            *earlier, last = _versions(steps, test)
            for number, version in enumerate(earlier):
                run.execute(version)
                if number < _MOST_VERSIONS and (verdict := self._attempt(test, run)).passed:
                    break
            else:
                run.execute(last)
                self._catch_up(run)
                verdict = self._attempt(test, run)
            self._spent += run.spent
        return verdict

    def _references(self, names: set[str]) -> dict[str, Any]:
        """Handles on the solution's answers, which run in a confined process of their own."""
        if not names:
            return {}
        if self._reference is None:
            self._reference = self._closing.enter_context(Run(lambda: self._start(False), {}))
            self._reference.execute(self._solution.whole())
        else:
            self._reference.restart()  # what one attempt did to it must not reach the next
        return self._reference.session.ask("get", sorted(names))

    def _attempt(self, test: Test, run: Run) -> Verdict:
        if self._spent + run.spent > self._limits.total_seconds:
            total = self._limits.total_seconds
            return Verdict("stopped", f"The notebook used up its {total:g} s before this test.")
        session = run.session
        try:
            with session.step(), warnings.catch_warnings(action="ignore"):
                names = session.ask("get", sorted(test.needs))
                if not isinstance(names, dict) or not test.needs <= names.keys():
                    return _BLANK
                own = {name: names[name] for name in test.needs}
                exec(test.script, {"print": lambda *_, **__: None, **own})
        except Closed as error:
            run.restart()
            self.causes[test.id] = why_ended(error)
            return Verdict("stopped", f"It {why_ended(error)}.")
        except (CourseError, GraderFault):
            raise
        except Exception as error:
            self.causes[test.id] = f"{type(error).__name__}: {error}".strip()
            return self._failure(test, error)
        return Verdict("passed")

    def _failure(self, test: Test, error: Exception) -> Verdict:
        """Only our own words: an exception's message may quote a hidden input."""
        if isinstance(error, WrongAnswer):
            finding, mistake = error.finding, error.finding.mistake
            verdict = Verdict("wrong", finding.reason + self._at(finding.outcome.place))
            return replace(verdict, mistake=mistake.name, hint=mistake.hint) if mistake else verdict
        if isinstance(error, RemoteError):
            return Verdict("wrong", describe_error(error.name) + self._at(error.place))
        if isinstance(error, NameError | ImportError | OSError):
            # No value that a student returns can cause these.
            raise CourseError(
                f"The hidden test `{test.id}` is at fault ({self.causes[test.id]}), and no student "
                "was charged for it. Correct it in source/, then run `glmcourse audit`."
            )
        return Verdict("wrong", "The result is not what the hidden test expects.")

    def _at(self, place: Any) -> str:
        match place:
            case (str(file), int(number)) if line := self._program.own_line(file, number):
                return f" Your line: `{line}`"
        return ""

    def _explained(self, test: Test, verdict: Verdict) -> Verdict:
        """Tell an answer that was never written from one that never came to exist."""
        if verdict != _BLANK:
            return verdict
        for step in self._program.broken:
            if step.statement.binds & test.targets or self._program.in_answer_cell(step, test):
                return Verdict("wrong", _syntax_error(step))
        for step in self._program.definitions(test.targets):
            if step.number in self._fatal:
                return Verdict("stopped", f"It {self._fatal[step.number]}.")
            return Verdict("wrong", "The statement that should define it raises an exception.")
        return verdict


def _versions(steps: list[Step], test: Test) -> list[list[Step]]:
    """Cut the steps before each cell that redefines something which a complete answer had."""
    versions: list[list[Step]] = [[]]
    bound, sources = set[str](), set[str]()
    for _, group in itertools.groupby(steps, lambda step: step.cell):
        cell = list(group)
        new = [s.statement for s in cell if s.statement.source not in sources]
        written = {name for statement in new for name in statement.binds | statement.changes}
        redefined = written if ANY_NAME in written | bound else written & bound
        if test.targets <= bound and redefined:
            versions.append([])
        versions[-1] += cell
        bound |= written
        sources.update(s.source for s in new if s.kind == "import")
    return versions


def _syntax_error(step: Step) -> str:
    if not step.statement.source:
        return "The cell is too long to run."
    line, problem = step.statement.line, "it cannot be parsed"
    try:
        ast.parse(step.statement.source, "<cell>")
    except SyntaxError as error:
        line, problem = line + (error.lineno or 1) - 1, error.msg
    except (ValueError, RecursionError, MemoryError):
        pass
    return f"Syntax error on line {line} of the cell: {problem}."
