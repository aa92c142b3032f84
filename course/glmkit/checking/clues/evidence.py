"""What the clues have to go on: the public examples, and the student's own code."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from glmkit.checking import assess, probes, side_rules, source
from glmkit.checking.clues.scratch import Scratch
from glmkit.checking.compare import difference, flattened
from glmkit.checking.source import Definition
from glmkit.checking.spec import Case, Outcome, Spec
from glmkit.checking.work import Stopped, TrialMeter

# Work is counted, not timed, so that the feedback page says what the check said. A unit is a line
# of the student's code; all the units together take about 0.7 s.
_BUDGET = 62_000
_COST_OF_A_CALL = {"function": 6, "formula": 140, "family": 800, "applied": 20_000}
_COST_OF_COMPILING = 15
_CALLS_PER_UNIT = 4
_MOST_LINES, _MOST_CALLS = 4000, 150_000
# An edit that never ends must not use up the budget, as `np.max(np.c_)` would.
_MOST_IN_A_SCREENING = 500, 4000


class Clue(NamedTuple):
    text: str
    complete: bool = True
    """Whether it accounts for the failure, so that no more clues are looked for."""
    label: str = "Clue"


class Example(NamedTuple):
    case: Case
    got: Any
    expected: Any
    error: str
    right: bool

    @property
    def broken(self) -> bool:
        """Whether it gave NaN or an infinity where a number is expected."""
        got, expected = flattened(self.got), flattened(self.expected)
        return not np.isfinite(got).all() and bool(np.isfinite(expected).all())

    @property
    def extreme(self) -> bool:
        """Whether it tests a limit: a huge or tiny number, an overflow, or no step at all."""
        sizes = abs(np.concatenate([flattened(self.expected), *map(flattened, self.case.values())]))
        return self.broken or self.trivial or any((sizes >= 100) | ((sizes > 0) & (sizes < 1e-6)))

    @property
    def trivial(self) -> bool:
        """The expected result is an argument, as after no steps."""
        expected = flattened(self.expected)
        return any(np.array_equal(flattened(value), expected) for value in self.case.values())


def convincing(expected: Iterable[Any], freedom: int = 1) -> bool:
    """Whether matching these results is more than chance, after this many free choices.

    One round number matches too many formulas.
    """
    values = np.concatenate([np.empty(0), *map(flattened, expected)])
    if len(values) >= 6 * freedom and len(np.unique(values)) > 1:  # such as a table of 0 and 1
        return True
    values = np.unique(abs(values[np.isfinite(values) & (values != 0)]))
    unround = bool(np.any(abs(values * 3600 - np.round(values * 3600)) > 1e-3))
    digits = sum(len(f"{value:.7e}".split("e")[0].rstrip("0")) - 1 for value in values)
    if freedom == 1:
        return len(values) > 1 or unround
    return len(values) > freedom or (len(values) == freedom and digits >= 3 * freedom)


@dataclass
class Evidence:
    spec: Spec
    """The examples as the check ran them."""
    outcomes: list[Outcome]
    names: dict[str, Any]
    """The notebook's variables."""
    exercises: list[str]
    """Their names, in the notebook's order."""
    provided: Sequence[str]
    """The functions that the notebook gives."""
    budget: float = _BUDGET
    read: Callable[[Any, Any], Any] | None = None
    """Turns a result into the form of the expected one, so that only its values are judged."""

    @cached_property
    def scratch(self) -> Scratch | None:
        return Scratch.of(
            self.spec.name, self.exercises[: self.exercises.index(self.spec.name)], self.names
        )

    @cached_property
    def definitions(self) -> list[Definition]:
        """The answer's own `def`, then those of its helpers; none if the first is unknown."""
        name = self.spec.name
        trusted = {*self.exercises, *self.provided} - {name}
        suspects = {key: value for key, value in self.names.items() if key not in trusted}
        helpers = [used for used in source.reached(name, suspects)[:-1] if used in suspects]
        found = [source.definition(self.names.get(used)) for used in [name, *helpers]]
        return [each for each in found if each] if found[0] else []

    @cached_property
    def in_floats(self) -> tuple[list[Case], list[Outcome]]:
        """The cases without integers where they can be run so, and their outcomes."""
        cases, outcomes = list(self.spec.cases), list(self.outcomes)
        if self.spec.probe == "function" and self.scratch:
            for index, case in enumerate(side_rules.in_floats(cases)):
                if case is not cases[index]:
                    cases[index], outcomes[index] = case, self.run(self.scratch.function, case)
        return cases, outcomes

    @cached_property
    def examples(self) -> list[Example]:
        """The mathematics alone: in floats, and whether or not an argument was changed."""
        return [
            Example(case, outcome.value, expected, outcome.error, self.agrees(outcome, expected))
            for case, outcome, expected in zip(*self.in_floats, self.spec.expected, strict=True)
        ]

    @cached_property
    def wrong(self) -> list[Example]:
        return [example for example in self.examples if not example.right]

    @cached_property
    def enough_for_two_faults(self) -> bool:
        """Whether the expected results are too many to match by chance after two free choices."""
        return convincing([each.expected for each in self.examples], freedom=2)

    def agrees(self, outcome: Outcome, expected: Any) -> bool:
        value = self.read(outcome.value, expected) if self.read else outcome.value
        return not outcome.error and self.equal(value, expected)

    def equal(self, got: Any, expected: Any) -> bool:
        return not difference(got, expected, self.spec.rtol, self.spec.atol)

    def run(self, function: Any, case: Case) -> Outcome:
        """Call a scratch function on one case. An endless loop counts as an error."""
        spec = replace(self.spec, cases=[case])
        try:
            outcomes = self.metered(lambda: probes.run(spec.probe, function, [case], spec.options))
        except Stopped:
            return Outcome(error="Stopped")
        return assess.comparable(spec, outcomes)[0]

    def exception(self, function: Any, case: Case, **on_float_error: Any) -> Exception | None:
        """Call a scratch function on one case, for what it raises. Keywords go to `np.errstate`."""
        try:
            with np.errstate(**on_float_error):
                spec = self.spec
                self.metered(lambda: probes.attempt(spec.probe)(function, case, **spec.options))
        except Exception as error:
            return error
        except Stopped:
            pass
        return None

    def metered(self, call: Callable[[], Any], cost: float | None = None) -> Any:
        """`cost` is that of the call itself, where it does not go through the probe."""
        meter = TrialMeter(*_MOST_IN_A_SCREENING) if cost else TrialMeter(_MOST_LINES, _MOST_CALLS)
        try:
            with meter:
                return call()
        finally:
            # sympy's caches make its calls vary from run to run, so it has a flat rate.
            counted = cost or self.spec.probe == "function" or meter.calls > _MOST_CALLS
            calls = meter.calls / _CALLS_PER_UNIT if counted else 0
            self.budget -= (cost or _COST_OF_A_CALL[self.spec.probe]) + meter.lines / 2 + calls

    def edited(self, definition: Definition, **extra: Any) -> Any:
        """The scratch function with this definition as it now stands."""
        assert self.scratch
        self.budget -= _COST_OF_COMPILING
        return self.scratch.with_tree(definition, **extra)
