"""A derivation is a chain of equal expressions. Building one checks every link of the chain."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from glmlib.derivations.printing import equality, equations, latex

# Examples i = 1, …, m, and features 0, …, n.
m, n, i, j, k, r = sp.symbols("m n i j k r", integer=True, nonnegative=True)
theta, x, y, z, h = (sp.IndexedBase(name) for name in ("theta", "x", "y", "z", "h"))
LINEAR_PREDICTOR = sp.Sum(theta[r] * x[i, r], (r, 0, n))

_SIZES = {m: 2, n: 1}
_INDEX_PAIRS = ({j: 0, k: 1}, {j: 1, k: 1})
_DIGITS = 40


def over_examples(term: sp.Expr) -> sp.Expr:
    return sp.Sum(term, (i, 1, m))


class Step(NamedTuple):
    why: str
    expression: sp.Expr


@dataclass(frozen=True, repr=False)
class Derivation:
    """`start` equals each of `steps` in turn, given the definitions in `where`.

    A step that does not follow raises ValueError. Texts are Markdown, with maths between $ signs.
    """

    title: str
    start: sp.Expr
    steps: list[Step]
    where: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    """Each definition may use the ones after it. One with the index i holds for every i."""
    conclusion: str = ""

    def __post_init__(self) -> None:
        chain = [self.start, *(step.expression for step in self.steps)]
        for indices in _INDEX_PAIRS:
            values = [_evaluate(_write_out(e, self.where, indices), seed=indices[j]) for e in chain]
            for step, (before, after) in zip(self.steps, pairwise(values), strict=True):
                if any(
                    abs(a - b) > 1e-25 * (1 + abs(a)) for a, b in zip(before, after, strict=True)
                ):
                    raise ValueError(f"{self.title}: this step does not follow: {step.why}")

    @property
    def result(self) -> sp.Expr:
        return self.steps[-1].expression

    def __repr__(self) -> str:
        lines = [self.title, *(f"  where {name} = {value}" for name, value in self.where.items())]
        lines += [f"  {self.start}", *(f"  = {step.expression}" for step in self.steps)]
        return "\n".join(lines)

    def _repr_markdown_(self) -> str:
        given = {latex(name): value for name, value in reversed(list(self.where.items()))}
        parts = [f"**{self.title}**", *(["Write", equations(given)] if given else [])]
        for number, (why, expression) in enumerate(self.steps):
            parts += [why, equality("" if number else latex(self.start), expression)]
        return "\n\n".join([*parts, self.conclusion]).strip()


def _write_out(expression: sp.Expr, where: Mapping[sp.Expr, sp.Expr], indices: dict) -> sp.Expr:
    """Put in the definitions, spell out the sums at a small size, and differentiate."""
    for name, value in where.items():
        if isinstance(name, sp.Indexed):
            expression = expression.replace(
                lambda e, name=name: isinstance(e, sp.Indexed) and e.base == name.base,
                lambda e, name=name, value=value: value.subs(
                    zip(name.indices, e.indices, strict=True)
                ),
            )
        else:
            expression = expression.xreplace({name: value})
    expression = expression.xreplace(_SIZES | indices).replace(
        lambda e: isinstance(e, sp.Sum | sp.Product), _spell_out
    )
    # A function with no definition stands for any function, so give it an unremarkable one.
    expression = expression.replace(
        lambda e: isinstance(e, AppliedUndef),
        lambda e: sp.exp(e.args[0] * _draw(e.name, 0)) + e.args[0] ** 3,
    )
    return expression.doit()


def _spell_out(series: sp.Expr) -> sp.Expr:
    terms = [series.function]
    for index, first, last in series.limits:
        terms = [t.xreplace({index: sp.Integer(v)}) for t in terms for v in range(first, last + 1)]
    return (sp.Add if isinstance(series, sp.Sum) else sp.Mul)(*terms)


def _evaluate(expression: sp.Expr, seed: int) -> list[sp.Expr]:
    """The entries at an arbitrary point. `simplify` misses true identities; 40 digits do not."""
    unknowns = expression.atoms(sp.Indexed, sp.Symbol)
    point = {u: (-1 if u.is_negative else 1) * _draw(str(u), seed) for u in unknowns}
    entries = list(expression) if expression.is_Matrix else [expression]
    values = [entry.xreplace(point).evalf(_DIGITS) for entry in entries]
    if not all(value.is_finite for value in values):
        raise ValueError(f"Cannot evaluate {expression}.")
    return values


def _draw(name: str, seed: int) -> sp.Expr:
    """Small enough that a few of them can be probabilities; the same for the same name."""
    return sp.Float(random.Random(f"{name} {seed}").uniform(0.1, 0.4), _DIGITS)
