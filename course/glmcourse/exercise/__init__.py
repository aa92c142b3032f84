"""Declare an exercise once; its hidden test, visible check and audit follow from that.

Declarations live in `course/exercises/<assignment>/`. See the instructors' guide.
"""

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from glmcourse.course.errors import CourseError
from glmcourse.exercise.held_out import Baseline, HeldOut, Quantity, Split
from glmkit.checking import forms, probes
from glmkit.checking.assess import comparable
from glmkit.checking.spec import Case, Follows, Mistake, Outcome, SideRule, Spec
from glmkit.checking.values import Code

__all__ = [
    "INTEGERS",
    "SHAPE",
    "SIDE_RULES",
    "UNCHANGED",
    "AnyTable",
    "Applied",
    "Baseline",
    "Case",
    "Code",
    "EdgeCase",
    "Exercise",
    "FamilyForm",
    "FollowUp",
    "Formula",
    "Function",
    "Quantity",
]

Answer = Callable[..., Any]
F = TypeVar("F", bound=Answer)

INTEGERS = SideRule("integers")
"""It works on integers, in each argument that another case gives as floats."""
UNCHANGED = SideRule("unchanged")
"""It leaves its arguments as they were."""
SHAPE = SideRule("shape")
"""Its result has no extra or missing axis of length 1, such as (1, 1) for a number."""
SIDE_RULES = (INTEGERS, UNCHANGED, SHAPE)


class EdgeCase(NamedTuple):
    """The side rule that it is right `when` something holds, in the cases that `applies` picks."""

    when: str
    applies: Callable[[Case], bool]


@dataclass(eq=False)
class Exercise:
    """What all kinds share. `name` is the function that the student writes."""

    probe: ClassVar[Literal["function", "formula", "family", "applied"]]

    name: str
    expected: Answer = field(kw_only=True)
    """A right answer, with the student's signature."""
    rtol: float = field(default=1e-6, kw_only=True)
    atol: float = field(default=1e-9, kw_only=True)
    mistakes: list[tuple[Answer, str]] = field(default_factory=list, init=False)
    minor_mistakes: list[Answer] = field(default_factory=list, init=False)
    alternatives: list[Answer] = field(default_factory=list, init=False)

    def mistake(self, hint: str, *, minor: bool = False) -> Callable[[F], F]:
        """Register a wrong answer. Its function's name is what the class report calls it.

        A `minor` one breaks side rules only. The audit proves that just these keep any points.
        """

        def register(answer: F) -> F:
            self.mistakes.append((answer, hint))
            if minor:
                self.minor_mistakes.append(answer)
            return answer

        return register

    def alternative(self, answer: F) -> F:
        """Register a right answer that is written differently from the solution."""
        self.alternatives.append(answer)
        return answer

    def spec(self, seed: int | None) -> Spec:
        """The hidden test for this seed, or the visible check for None."""
        raise NotImplementedError

    def faults(self) -> Iterable[str]:
        """What `audit` should report that only this kind of exercise can tell."""
        return ()

    def outcomes(self, spec: Spec, answer: Answer) -> list[Outcome]:
        return probes.run(spec.probe, answer, spec.cases, spec.options)

    def _spec(self, cases: list[Case], **options: Any) -> Spec:
        bare = Spec(self.name, self.probe, cases, [], self.rtol, self.atol, options)
        any_library = {key: value for key, value in options.items() if key != "from_scratch"}
        right = comparable(bare, self.outcomes(replace(bare, options=any_library), self.expected))
        for outcome in right:
            if outcome.error or outcome.changed:
                cause = outcome.detail or outcome.error or "it changes its arguments"
                raise CourseError(f"The expected answer of `{self.name}` fails: {cause}")
        expected = [outcome.value for outcome in right]
        return replace(bare, expected=expected, mistakes=_MistakesOnDemand(self, bare))


@dataclass
class _MistakesOnDemand:
    """Runs the mistakes when an answer first fails, so that right answers do not pay for them."""

    exercise: Exercise
    spec: Spec

    def __iter__(self) -> Iterator[Mistake]:
        return iter(self._mistakes)

    @functools.cached_property
    def _mistakes(self) -> list[Mistake]:
        exercise, spec = self.exercise, self.spec
        return [
            Mistake(mistake_name(answer), hint, comparable(spec, exercise.outcomes(spec, answer)))
            for answer, hint in exercise.mistakes
        ]


def mistake_name(answer: Answer) -> str:
    return answer.__name__.strip("_").replace("_", " ")


@dataclass(eq=False, kw_only=True)
class _WithInputs(Exercise):
    examples: list[Case]
    """Public inputs: small, round numbers that a student can follow by hand."""
    inputs: Callable[[np.random.Generator], Iterable[Case]]
    """Draws the hidden inputs. The hidden test runs the examples too."""

    def cases(self, seed: int | None) -> list[Case]:
        if seed is None:
            return self.examples
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return [*self.examples, *self.inputs(rng)]


@dataclass(eq=False, kw_only=True)
class Function(_WithInputs):
    """A function of numbers and arrays, called with each case's values in order."""

    probe = "function"

    call: str = ""
    """An expression to evaluate instead, such as `"poisson().mean(eta)"`."""
    side_rules: Sequence[SideRule | EdgeCase] = ()
    """An answer that breaks only these loses a fifth of the points, not all of them."""
    from_scratch: bool = False
    """Whether an answer that calls statsmodels or scikit-learn earns nothing."""

    def spec(self, seed: int | None) -> Spec:
        cases = self.cases(seed)
        ban = {"from_scratch": True} if self.from_scratch else {}
        spec = self._spec(cases, name=self.name, call=self.call, **ban)
        return replace(spec, side_rules=[_on_cases(rule, cases) for rule in self.side_rules])


def _on_cases(rule: SideRule | EdgeCase, cases: list[Case]) -> SideRule:
    if isinstance(rule, SideRule):
        return rule
    picked = tuple(index for index, case in enumerate(cases) if rule.applies(case))
    if not 0 < len(picked) < len(cases):
        raise CourseError(f"The edge case '{rule.when}' must apply to some examples, not to all.")
    return SideRule("edge", picked, rule.when)


@dataclass(eq=False, kw_only=True)
class Formula(_WithInputs):
    """A derivation: called with a symbol for each name in a case, then evaluated at its values."""

    probe = "formula"

    def spec(self, seed: int | None) -> Spec:
        return self._spec(self.cases(seed))


@dataclass(eq=False, kw_only=True)
class FamilyForm(_WithInputs):
    """η, T, a and b of a family, in any valid parametrisation.

    The answer takes (y, parameters and known constants, eta) and returns `dict(eta, T, a, b)`.
    A case lists several y first, then equally many values of each parameter; a known constant has
    one value. Only the density that `expected` implies is compared.
    """

    probe = "family"

    dimension: int = 1
    known: tuple[str, ...] = ()

    def spec(self, seed: int | None) -> Spec:
        return self._spec(self.cases(seed), dimension=self.dimension, known=self.known)


@dataclass(eq=False, kw_only=True)
class FollowUp(Exercise):
    """A formula in (eta, known constants), judged in the student's own parametrisation of `form`.

    `expected` and the mistakes are written in the parametrisation of `form.expected`.
    """

    probe = "formula"

    form: FamilyForm
    gives: Literal["mean", "covariance", "parameter"]
    """E[T], Cov[T], or something that does not depend on the choice of T."""

    def spec(self, seed: int | None) -> Spec:
        form = replace(self.form.spec(seed), mistakes=())
        parts = [outcome.value for outcome in self.outcomes(form, self.form.expected)]
        usual = [{"eta": part["eta"], "T": part["T"]} for part in parts]
        for part in usual:
            if np.linalg.matrix_rank(part["T"] - part["T"][0]) < self.form.dimension:
                raise CourseError(f"Each case of `{form.name}` needs more distinct values of y.")
        spec = self._spec(forms.cases_in_eta(form, usual))
        return replace(spec, follows=Follows(form, self.gives, usual))


@dataclass(eq=False, kw_only=True)
class Applied(HeldOut, Exercise):
    """A model of the student's choice: `answer(train, new)` gets two data frames.

    It returns predictions for `new`, or a dict of `predictions` and the declared quantities.
    """

    probe = "applied"

    from_scratch: bool = False
    """As in `Function`."""

    def spec(self, seed: int | None) -> Spec:
        return self._spec_for(self.split(hidden=seed is not None))

    def faults(self) -> Iterable[str]:
        return self.unfair(self._spec_for, [self.expected, *self.alternatives])

    def _spec_for(self, split: Split) -> Spec:
        spec = self._spec([self.case(split)], from_scratch=self.from_scratch)
        return self.with_rules(spec, split)


@dataclass(eq=False, kw_only=True)
class AnyTable(Exercise):
    """A choice among applied exercises. The answer is tried on each, and its best result counts.

    It returns None for a table that it is not written for.
    """

    probe = "applied"

    choices: Sequence[Applied]

    def spec(self, seed: int | None) -> Spec:
        specs = [choice.spec(seed) for choice in self.choices]
        bare = replace(specs[0], name=self.name, cases=[spec.cases[0] for spec in specs])
        expected = [spec.expected[0] for spec in specs]
        return replace(bare, expected=expected, mistakes=_MistakesOnDemand(self, bare))

    def faults(self) -> Iterable[str]:
        return [fault for choice in self.choices for fault in choice.faults()]
