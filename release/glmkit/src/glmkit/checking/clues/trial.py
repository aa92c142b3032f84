"""Judge edited functions: quickly on one example, and then as the check does on all of them."""

import functools
from collections.abc import Collection, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from glmkit.checking.clues.evidence import Evidence, Example, convincing
from glmkit.checking.clues.results import factors
from glmkit.checking.compare import flattened, numbers
from glmkit.checking.spec import Case
from glmkit.checking.values import Code
from glmkit.checking.work import Stopped

_COST_OF_A_SCREENING, _COST_OF_SCREENING_A_FORM = 2, 400


class Target(NamedTuple):
    """Results that an edit may reach: the expected ones, or those of one recognisable fault."""

    results: Sequence[Any]
    factor: Sequence[str] = ()
    """The words for a factor by which they are wrong."""
    hint: str = ""
    """That of the listed mistake whose results they are."""

    @property
    def right(self) -> bool:
        return not (self.factor or self.hint)


class Trial:
    """Most edits fail at once, on an ordinary example that is wrong now."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        examples, spec = evidence.examples, evidence.spec
        index = min(range(len(examples)), key=lambda k: (examples[k].right, examples[k].broken))
        self._case, got = examples[index].case, flattened(examples[index].got)
        self._arguments = {k: _argument(v, spec.probe) for k, v in self._case.items()}
        self.expected = flattened(examples[index].expected)
        self.has_right_size = got.shape == self.expected.shape
        rows = (
            (target, flattened(target.results[index]))
            for target in _targets(evidence, self.has_right_size)
        )
        self._targets, values = zip(
            *(r for r in rows if r[1].shape == self.expected.shape), strict=True
        )
        self._values = np.array(values)
        self._margins = spec.atol + spec.rtol * np.nan_to_num(abs(self._values), posinf=0)
        self.names: dict[str, Any] = {"np": np}
        """What a function needs for `result`, besides the notebook's names."""
        self.on_numbers = True
        if spec.probe in ("formula", "family"):
            self.names["sp"] = _numeric_sympy()
            again = self.result(evidence.edited(evidence.definitions[0], **self.names))
            if not got.size or not evidence.equal(again, got):
                self.names, self.on_numbers = {"np": np}, False

    def result(self, function: Any) -> np.ndarray:
        """The numbers that it returns for the example; none if it raises."""
        evidence, spec = self._evidence, self._evidence.spec
        if not self.on_numbers:
            return flattened(evidence.run(function, self._case).value)
        given = {k: v.copy() if hasattr(v, "copy") else v for k, v in self._arguments.items()}
        call, cost = functools.partial(function, *given.values()), _COST_OF_A_SCREENING
        if text := spec.options.get("call"):
            call = functools.partial(Code(text).build, **given, **{spec.name: function})
        elif spec.probe == "family":
            call = functools.partial(_log_densities, function, given, **spec.options)
            cost = _COST_OF_SCREENING_A_FORM
        try:
            result = evidence.metered(call, cost)
        except (Exception, Stopped):
            return np.empty(0)
        # numpy can take long to find out that some other object holds no numbers.
        plain = isinstance(result, float | int | list | tuple | dict) or hasattr(result, "shape")
        return flattened(result) if plain else np.empty(0)

    def screen(self, function: Any) -> list[Target]:
        """The targets that it reaches on the example."""
        got = self.result(function)
        if got.shape != self.expected.shape:
            return []
        near = ((got == self._values) | (abs(got - self._values) <= self._margins)).all(axis=1)
        return [self._targets[k] for k in near.nonzero()[0]]

    def still_failing(self, function: Any, target: Target) -> list[Example] | None:
        """The examples in which it misses the target. None if too many do to show anything."""
        evidence = self._evidence
        outcomes = [evidence.run(function, each.case) for each in evidence.examples]
        passes = list(map(evidence.agrees, outcomes, target.results))
        pairs = list(zip(evidence.examples, outcomes, passes, strict=True))
        failing = [each for each, _, now in pairs if not now]
        if target.right:
            return failing if mends_enough(evidence, passes) else None
        # An edit that leaves an example as it was only mends a special case.
        changed = all(not evidence.agrees(o, e.got) for e, o, _ in pairs if not e.extreme)
        return (
            []
            if changed and all(each.broken for each in failing) and mends_enough(evidence, passes)
            else None
        )


def mends_enough(evidence: Evidence, passes: list[bool]) -> bool:
    """Whether a change that passes these examples is no accident. The rest have a second fault."""
    pairs = list(zip(evidence.examples, passes, strict=True))
    mended = [each.expected for each, now in pairs if now and not each.right]
    ordinary = [now for each, now in pairs if not each.extreme]
    return all(passes) or (
        3 * sum(ordinary) >= 2 * len(ordinary)
        and 2 * sum(passes) >= len(passes)
        and all(now or each.extreme or not each.right for each, now in pairs)
        and convincing(mended, freedom=2)
    )


def _targets(evidence: Evidence, has_right_size: bool) -> list[Target]:
    examples = evidence.examples
    expected = [each.expected for each in examples]
    targets = [Target(expected)]
    if evidence.spec.probe == "family" or not evidence.enough_for_two_faults:
        return targets
    if all(numbers(each) is not None for each in expected):
        for words, values in factors([each.case for each in examples], by_arguments=False):
            targets.append(Target(list(map(np.multiply, expected, values)), factor=words))
    # An edit that cures an error or a shape can as easily bring in a mistake as reveal one.
    for mistake in evidence.spec.mistakes if has_right_size else ():
        results = [outcome.value for outcome in mistake.outcomes]
        pairs = list(zip(examples, mistake.outcomes, strict=True))
        # An answer that makes this mistake fails wherever the mistake does.
        if (
            not any(known.error for _, known in pairs)
            and all(evidence.agrees(known, each.expected) for each, known in pairs if each.right)
            and convincing(results, freedom=2)
        ):
            targets.append(Target(results, hint=mistake.hint))
    return targets


def _argument(value: Any, probe: str) -> Any:
    if probe in ("formula", "family"):
        return tuple(_argument(x, probe) for x in value) if np.ndim(value) else np.float64(value)
    return value.build() if isinstance(value, Code) else value


def _log_densities(function: Any, case: Case, dimension: int, known: Collection[str]) -> np.ndarray:
    """What the probe of a family's form gives, from calls with numbers in place of symbols."""
    response, *parameters = (name for name in case if name not in known)
    columns = []
    for setting in zip(*(case[name] for name in parameters), strict=True):
        point, eta = case | dict(zip(parameters, setting, strict=True)), np.ones(dimension)
        column = []
        for y in [case[response][0], *case[response]]:  # the first call only finds η
            parts = function(*(point | {response: y}).values(), eta if dimension > 1 else eta[0])
            eta = np.ravel(parts["eta"])
            column.append(np.log(parts["b"]) + eta @ np.ravel(parts["T"]) - parts["a"])
        columns.append(column[1:])
    return np.transpose(columns)


@functools.cache
def _numeric_sympy() -> SimpleNamespace:
    """sympy's usual names, for floats. A derivation runs many times faster on these."""
    from scipy import special

    same = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "pi")}
    same |= {name: getattr(special, name) for name in ("gamma", "loggamma", "digamma", "factorial")}
    renamed = {"ln": np.log, "E": np.e, "Abs": abs, "Matrix": np.array, "S": float}
    return SimpleNamespace(
        **same, **renamed, Rational=lambda p, q=1: p / q, KroneckerDelta=lambda i, j: float(i == j)
    )
