"""What the solvers minimise: J(θ) on one data set, plus the penalty, summed block by block."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from operator import add
from typing import Any

import numpy as np

from glmlib.arrays import Array, pick, weigh
from glmlib.engine.blocks import Blocks, Plus
from glmlib.engine.design import WHOLE, Design
from glmlib.likelihood import Cost, curvatures, losses

# The multiplications in a Hessian, up to which plain numpy is as fast as the engine. Reading X
# takes as long as ten more columns.
_LITTLE_WORK = 10**6


@dataclass(eq=False)
class Objective(Cost):
    """The lecture's `Cost`, summed over blocks of rows, plus ½‖Sθ‖², where S is `penalty`."""

    X: Design
    penalty: Array | None = None
    intercept: bool = False
    """Whether the first column is the intercept's."""
    checksum: tuple[Array, Array] | None = field(default=None, init=False)
    """Some θ and its gradient. Computing that again shows whether X has changed."""
    _last_z: tuple[bytes, Array] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.rows, self.columns = self.X.shape
        self.shape = (self.columns, *self.t.shape[1:])
        self.parts = self.t.size // self.rows
        self.size = self.columns * self.parts
        self.blocks = self._blocks()
        self.small = self.blocks is WHOLE

    def _blocks(self, for_gram: bool = False) -> Blocks:
        # The arrays that a row's formulas hold at a time. The chain rule takes more.
        arrays = 12 if self.model.chain and not self.model.closed_forms else 6
        return self.X.blocks(self.parts, arrays, for_gram)

    def z(self, theta: Array) -> Array:
        """A small objective keeps the last z, as its gradient and Hessian both need it."""
        if not self.small:
            return super().z(theta)
        last, key = self._last_z, theta.tobytes()
        if last is None or last[0] != key:
            self._last_z = last = key, super().z(theta)
            last[1].setflags(write=False)
        return last[1]

    def __call__(self, theta: Array) -> float:
        cost = self.add_up(Cost.__call__, theta)
        return cost if self.penalty is None else cost + np.sum((self.penalty @ theta) ** 2) / 2

    def gradient(self, theta: Array) -> Array:
        gradient = self.add_up(Cost.gradient, theta)
        if self.penalty is not None:
            gradient += self.penalty.T @ (self.penalty @ theta)
        self.checksum = self.checksum or (theta, gradient)
        return gradient

    def hessian(self, theta: Array, expected: bool = False) -> Array:
        hessian = self.add_up(Cost.hessian, theta, expected, for_gram=True)
        if self.penalty is not None:
            penalty = self.penalty_rows()
            hessian += penalty.T @ penalty
        return hessian

    def gram(self, c: Array | None) -> Array:
        return self.X.gram(c)

    def simplest(self) -> Cost:
        """On little data the engine adds nothing, so J is the lecture's own, on a plain array."""
        X, work = self.X, self.rows * self.size * (self.size + 10)
        if self.penalty is None and work <= _LITTLE_WORK and X.written_out:
            return Cost(self.model, X.values, self.t, self.weights, self.offset)
        return self

    def at(self, theta: Array) -> "Point":
        return Point(self, theta)

    def take(self, rows: slice | Array, dense: bool = False) -> "Objective":
        """These rows alone, without the penalty: a block, or with `dense` a copy to keep."""
        weights, offset = (None if v is None else v[rows] for v in (self.weights, self.offset))
        part, t = self.X.take(rows), pick(self.t, rows)
        X, t = (Design(part.dense(), False), np.asfortranarray(t)) if dense else (part.loaded(), t)
        return Objective(self.model, X, t, weights, offset, intercept=self.intercept)

    def thinned(self, stride: int) -> "Objective":
        """Every `stride`-th row, with its share of the penalty: about J / stride."""
        part = self.take(slice(None, None, stride), dense=True)
        part.penalty = None if self.penalty is None else self.penalty / np.sqrt(stride)
        return part

    def add_up(
        self, term: Callable[..., Any], *arguments: Any, plus: Plus = add, for_gram: bool = False
    ) -> Any:
        """Σ term(block, *arguments), over the blocks of rows. A gram is worth threads sooner."""
        if self.small:
            return term(self, *arguments)
        blocks = self._blocks(for_gram) if for_gram else self.blocks
        return blocks.add_up(lambda rows: term(self.take(rows), *arguments), plus)

    def by_row(self, term: Callable[["Objective"], Array], shape: tuple[int, ...] = ()) -> Array:
        """term(block), which has this shape for each row, joined over the blocks."""
        if self.small:
            return term(self)
        out = np.empty((self.rows, *shape), order="F")
        return self.blocks.fill(out, lambda rows: term(self.take(rows)))

    @cached_property
    def mean_size(self) -> float:
        """The mean of |T(y)|, or 1 if that is 0."""
        return self.blocks.add_up(lambda rows: np.abs(self.t[rows]).sum()) / self.t.size or 1.0

    @cached_property
    def z_unit(self) -> float:
        """A change in z that matters: 1, unless z carries the units of y."""
        link = self.model.link
        return float(link.link(self.mean_size)) if link.power else 1.0

    def penalty_rows(self) -> Array:
        """S as it acts on θ.ravel(); no rows if there is no penalty."""
        if self.penalty is None:
            return np.empty((0, self.size))
        return np.kron(self.penalty, np.eye(self.parts))


@dataclass(eq=False)
class Point:
    """The objective at one θ. It keeps the cost and its derivatives once they are computed."""

    objective: Objective
    theta: Array
    _cost: float | None = None
    _gradient: Array | None = None
    _hessians: dict[bool, Array] = field(default_factory=dict)

    @property
    def z(self) -> Array:
        return self.objective.z(self.theta)

    @property
    def cost(self) -> float:
        """∞ where some row has no possible mean."""
        if self._cost is None:
            self._cost = self.objective(self.theta)
        return self._cost

    @property
    def gradient(self) -> Array:
        if self._gradient is None:
            self._gradient = self.objective.gradient(self.theta)
        return self._gradient

    @property
    def possible(self) -> bool:
        """Whether every row has a possible mean."""
        model = self.objective.model
        return not model.bounded or not self.add_up(lambda _, z: int(not model.margin(z).min() > 0))

    def hessian(self, expected: bool = False) -> Array:
        if expected not in self._hessians:
            self._hessians[expected] = self.objective.hessian(self.theta, expected)
        return self._hessians[expected]

    def add_up(self, term: Callable[[Objective, Array], Any], plus: Plus = add) -> Any:
        """Σ term(block, its z), over the blocks of rows."""
        return self.objective.add_up(lambda block: term(block, block.z(self.theta)), plus=plus)


@dataclass(eq=False)
class CachedCost:
    """J as `glmlib.solvers` asks for it, by θ. It keeps the current point and the last trial."""

    point: Point
    trial: Point | None = field(default=None, init=False)

    def at(self, theta: Array) -> Point:
        if theta is self.point.theta:
            return self.point
        if self.trial is None or theta is not self.trial.theta:
            self.trial = Point(self.point.objective, theta)
        return self.trial

    def gradient(self, theta: Array) -> Array:
        self.point = self.at(theta)
        return self.point.gradient


def row_losses(point: Point) -> Array:
    """Each row's share of J."""

    def in_block(block: Objective) -> Array:
        return weigh(losses(block.model, block.t, block.z(point.theta)), block.weights)

    return point.objective.by_row(in_block)


def row_curvatures(block: Cost, z: Array, expected: bool) -> Array:
    """Each row's weight in the Hessian."""
    return weigh(curvatures(block.model, block.t, z, expected), block.weights)
