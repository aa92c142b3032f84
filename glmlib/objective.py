"""What the solvers minimise: J(θ) on one data set, plus the penalty, summed block by block."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, weigh
from glmlib.blocks import BLOCK_ENTRIES, BLOCK_ROWS, Design, add_up, fill, row_slices
from glmlib.model import Model


@dataclass(eq=False)
class Objective:
    """J(θ) + ½‖Sθ‖², where S is `penalty`. t is T(y)."""

    model: Model
    design: Design
    t: Array
    weights: Array | None = None
    offset: Array | None = None
    penalty: Array | None = None
    witness: tuple[Array, Array] | None = field(default=None, init=False)
    """Some θ and its gradient. Computing that again shows whether X has changed."""

    def __post_init__(self) -> None:
        self.rows, self.columns = self.design.shape
        self.shape = (self.columns, *self.t.shape[1:])
        parts = self.t.size // self.rows
        self.size = self.columns * parts
        # With many classes, a row's curvature takes far more room than its x.
        self.width = max(self.columns - 1, parts * parts // 16, 1)
        self.small = self.rows * self.width <= BLOCK_ENTRIES and self.rows <= BLOCK_ROWS
        self.blocks: list[Objective] = []

    def at(self, theta: Array) -> "Point":
        return Point(self, theta)

    def take(self, rows: slice) -> "Objective":
        """These rows alone, without the penalty. Nothing is copied."""
        weights, offset = (None if v is None else v[rows] for v in (self.weights, self.offset))
        design = Design(self.design.X[rows], self.design.ones)
        return Objective(self.model, design, self.t[rows], weights, offset)

    def thinned(self, stride: int) -> "Objective":
        """Every `stride`-th row, with its share of the penalty: about J / stride."""
        part = self.take(slice(None, None, stride))
        design = Design(part.design.dense(), False)
        penalty = None if self.penalty is None else self.penalty / np.sqrt(stride)
        return Objective(
            self.model, design, np.asfortranarray(part.t), part.weights, part.offset, penalty
        )

    def times(self, theta: Array) -> Array:
        """Xθ."""
        if self.small:
            return self.design.times(theta)
        return fill(
            np.empty_like(self.t), lambda rows: self.take(rows).design.times(theta), self.columns
        )

    def z(self, theta: Array) -> Array:
        """The linear predictor of every row."""
        return self.times(theta) if self.offset is None else self.times(theta) + self.offset

    def penalty_rows(self) -> Array:
        """S as it acts on θ.ravel(); no rows if there is no penalty."""
        if self.penalty is None:
            return np.empty((0, self.size))
        return np.kron(self.penalty, np.eye(self.size // self.columns))


class Point:
    """The objective at one θ. Each quantity is computed when first asked for."""

    def __init__(self, objective: Objective, theta: Array) -> None:
        self.objective, self.theta = objective, theta
        self._z = objective.z(theta) if objective.small else None
        self._cost: float | None = None
        self._gradient: Array | None = None

    def moved(self, step: Array) -> "Point":
        """The point θ − step."""
        return Point(self.objective, self.theta - step)

    @property
    def z(self) -> Array:
        return self.objective.z(self.theta) if self._z is None else self._z

    @property
    def cost(self) -> float:
        """∞ where some row has no possible mean."""
        if self._cost is None:
            self._cost = self._add_up(_cost)
            if (penalty := self.objective.penalty) is not None:
                self._cost += np.sum((penalty @ self.theta) ** 2) / 2
        return self._cost

    @property
    def gradient(self) -> Array:
        if self._gradient is None:
            objective = self.objective
            self._gradient = -self._add_up(_score)
            if objective.penalty is not None:
                self._gradient += objective.penalty.T @ (objective.penalty @ self.theta)
            objective.witness = objective.witness or (self.theta, self._gradient)
        return self._gradient

    @property
    def possible(self) -> bool:
        """Whether every row has a possible mean."""
        model = self.objective.model
        return not model.bounded or not self._add_up(lambda _, z: int(not model.room(z).min() > 0))

    def hessian(self, expected: bool = False) -> Array:
        hessian = self._add_up(lambda block, z: _hessian(block, z, expected))
        if self.objective.penalty is not None:
            penalty = self.objective.penalty_rows()
            hessian += penalty.T @ penalty
        return hessian

    def curvatures(self, expected: bool = False) -> Array:
        """Each row's weight in the Hessian."""
        return _curvatures(self.objective, self.z, expected)

    def _add_up(self, term: Callable[[Objective, Array], Any]) -> Any:
        objective = self.objective
        if self._z is not None:
            return term(objective, self._z)
        if not objective.blocks:
            objective.blocks = [
                objective.take(s) for s in row_slices(objective.rows, objective.width)
            ]
        return add_up(lambda block: term(block, block.z(self.theta)), objective.blocks)


def _cost(block: Objective, z: Array) -> float:
    return likelihood.total_cost(block.model, block.t, z, block.weights)


def _score(block: Objective, z: Array) -> Array:
    scores = likelihood.score_rule(block.model)(block.t, z)
    return block.design.transposed_times(weigh(scores, block.weights))


def _curvatures(block: Objective, z: Array, expected: bool) -> Array:
    return weigh(likelihood.curvatures(block.model, block.t, z, expected), block.weights)


def _hessian(block: Objective, z: Array, expected: bool) -> Array:
    return likelihood.assemble_hessian(block.design.gram, _curvatures(block, z, expected))
