"""Many θ going downhill at once, to see which local minimum of J each one leads to.

Every array has one more axis in front, along which the θ run. A search needs hundreds of rough
descents, and one at a time they would spend nine tenths of their time in Python.
"""

from typing import Any

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, diagonal
from glmlib.engine.blocks import row_slices
from glmlib.engine.conditioning import solve_each
from glmlib.engine.objective import Objective
from glmlib.likelihood import vector_hessian

# The entries of one working array, so that it stays in cache.
_ENTRIES = 2**16


class BatchedLevenberg:
    """The objective must be small. A descent may give each θ its own t and weights."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.model, self.t = objective, objective.model, objective.t
        self.X = objective.X.dense()
        self.weights = np.ones(objective.rows) if objective.weights is None else objective.weights
        self.parts = objective.parts
        penalty = objective.penalty_rows()
        self.stiffness = penalty.T @ penalty
        unit = objective.mean_size**2 if self.model.family.least_squares else 1.0
        self.rounding = 1e-14 * unit * self.weights.sum()

    def z(self, thetas: Array) -> Array:
        z = thetas @ self.X.T if self.parts == 1 else self.X @ thetas
        return z if self.objective.offset is None else z + self.objective.offset

    def costs(self, thetas: Array) -> Array:
        groups = self._groups(len(thetas), 4)
        return np.concatenate([self._costs(thetas[g], self.t, self.weights) for g in groups])

    def descend(
        self,
        thetas: Array,
        steps: int,
        ceiling: float = np.inf,
        t: Array | None = None,
        weights: Array | None = None,
    ) -> Array:
        """Levenberg's method: Newton's, with a damping that grows whenever a step fails.

        A θ stops once some z passes the ceiling.
        """
        slack = 1e-2 if weights is None else 1e3  # Other weights serve only to find a start.
        thetas, damping, costs = thetas.copy(), np.ones(len(thetas)), np.empty(len(thetas))

        def data(which: Array | slice) -> tuple[Array, Array]:
            own_weights = self.weights if weights is None else weights[which]
            return self.t if t is None else t[which], own_weights

        for group in self._groups(len(thetas), 4):
            costs[group] = self._costs(thetas[group], *data(group))
        moving = costs < np.inf
        for _ in range(steps):
            if not len(active := np.flatnonzero(moving)):
                break
            for group in self._groups(len(active), 4 + self.objective.columns // 2):
                which = active[group]
                step, promised = self._steps(thetas[which], *data(which), damping[which])
                moving[which] = np.abs(promised) > self.resolution(costs[which]) * slack
                if ceiling < np.inf:  # Far beyond it, rounding could pass for a fall in the cost.
                    rise = (-self.X @ step).max(axis=(1, 2), keepdims=True)
                    step /= np.maximum(rise / 3, 1)
                trial_costs = self._costs(thetas[which] - step, *data(which))
                lower = trial_costs < costs[which]
                thetas[which[lower]] -= step[lower]
                costs[which[lower]] = trial_costs[lower]
                damping[which] = np.where(lower, damping[which] / 5, 3 * damping[which] + 0.3)
                moving[which] &= damping[which] < 1e4  # or else it is up against overflow
                if ceiling < np.inf:
                    moving[which] &= self.z(thetas[which]).max(axis=(1, 2)) <= ceiling
        return thetas

    def resolution(self, cost: Any) -> Any:
        """The least difference from this cost that counts, even beside a perfect fit."""
        return 1e-7 * abs(cost) + self.rounding

    def _groups(self, count: int, entries_per_row: int) -> list[slice]:
        return row_slices(count, _ENTRIES // (self.t.size * entries_per_row))

    def _costs(self, thetas: Array, t: Array, weights: Array) -> Array:
        total = np.vecdot(weights, likelihood.losses(self.model, t, self.z(thetas)))
        flat = thetas.reshape(len(thetas), self.objective.size)
        total += np.vecdot(flat, flat @ self.stiffness) / 2
        return np.where(np.isfinite(total), total, np.inf)

    def _steps(
        self, thetas: Array, t: Array, weights: Array, damping: Array
    ) -> tuple[Array, Array]:
        z = self.z(thetas)
        scores = likelihood.score_rule(self.model)(t, z)
        curvatures = likelihood.curvatures(self.model, t, z)
        if self.parts == 1:
            pull = (weights * scores) @ self.X
            damped = weights * (curvatures + damping[:, None] * np.abs(curvatures))
        else:
            pull = self.X.T @ (weights[..., None] * scores)
            # The Dirichlet's curvature falls short of the expected one by the score.
            diagonal(curvatures)[:] += damping[:, None, None] * np.abs(scores)
            damped = weights[..., None, None] * curvatures
        hessians = self._grams(damped) if self.parts == 1 else vector_hessian(self._grams, damped)
        count, size = len(thetas), self.objective.size
        gradients = thetas.reshape(count, size) @ self.stiffness - pull.reshape(count, size)
        step = solve_each(hessians + self.stiffness, gradients)
        return step.reshape(thetas.shape), np.vecdot(step, gradients)

    def _grams(self, c: Array) -> Array:
        return (self.X.T * c[:, None]) @ self.X
