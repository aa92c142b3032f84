"""Newton's method as `fit` runs it: when to reuse the Hessian, shorten a step, and stop."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from glmlib import families, solvers
from glmlib.arrays import Array
from glmlib.maximum.conditioning import Inverse, by_cholesky, invert_hessian
from glmlib.objective import Objective, Point

# The error left in z, in the units of `z_unit`.
TOLERANCE = 1e-10


@dataclass
class Run:
    """Where a solver ended."""

    objective: Objective
    theta: Array
    steps: int
    converged: bool
    inverse: Inverse | None = None
    """Of the Hessian at or near θ."""


def largest_change(point: Point, step: Array) -> float:
    """The most that the step moves any row's z, as a share of what matters for that row."""
    model, unit = point.objective.model, point.objective.z_unit

    def in_block(block: Objective, z: Array) -> float:
        scale = unit + np.abs(z)
        if model.bounded:
            scale = np.minimum(scale, model.room(z))
        return np.abs(block.times(step) / scale).max()

    return point.add_up(in_block, np.maximum)


class Newton:
    """One run of Newton's method.

    It stops on the size of the step in z, never on the cost: under separation the cost settles
    while the steps stay large. `size(point, step)` measures that. A `patient` run also copes with
    a singular Hessian and with rounding, so it is only for data known not to be separated.
    """

    def __init__(
        self,
        size: Callable[[Point, Array], float],
        inverse: Inverse | None = None,
        tolerance: float = TOLERANCE,
        patient: bool = False,
    ) -> None:
        self.size, self.inverse, self.tolerance, self.patient = size, inverse, tolerance, patient
        self.decrement = np.inf
        self.shrinkage = 0.0  # of the decrement over the last step, under the same Hessian
        self.fresh = False
        self.stalls = 0
        self.answer: Array | None = None

    def run(self, start: Point, max_steps: int) -> Run:
        point, steps = start, 0
        for point in islice(solvers.newton(start, self._solve, self._move), max_steps + 1):  # noqa: B007
            steps += 1
        theta = point.theta if self.answer is None else self.answer
        return Run(start.objective, theta, steps, self.answer is not None, self.inverse)

    def _solve(self, point: Point) -> Array:
        """H⁻¹∇J, with the last H for as long as that converges faster than a new one would."""
        objective = point.objective
        cheap = objective.small and objective.rows * objective.size**2 < 1e6
        good_enough = 1e-4 if cheap else min(0.03 + objective.size / 600, 0.25)
        self.fresh = self.inverse is None or self.patient or not self.shrinkage < good_enough
        if self.fresh:
            self.inverse = invert_hessian(point) if self.patient else _plain_inverse(point)
        if self.inverse is None:
            return np.nan * point.theta
        step = self.inverse.solve(point.gradient)
        self.decrement = abs(np.vdot(step, point.gradient)) ** 0.5
        return step

    def _move(self, point: Point, step: Array) -> Point | None:
        size = self.size(point, step)
        if self.inverse is None or not size < np.inf:
            return None
        if self._is_last(point, step, size):
            self.answer = point.theta - step
            return None
        if size > 30:  # Where the cost is nearly flat, the quadratic model means nothing.
            step = step * (30 / size)
        trial = point.moved(step)
        # A much smaller gradient vouches for a step, also where the cost cannot resolve it.
        if size < 0.03 or (point.objective.model.convex and not self.patient):
            self.shrinkage = self.inverse.norm(trial.gradient) / self.decrement
            if (self.shrinkage < 0.5 or size < 1e-5) and trial.possible:
                return trial
        self.shrinkage = 1.0
        lower = solvers.halve_until_lower(point, step)
        if lower and self.size(point, point.theta - lower.theta) < 1e-6 * min(size, 30):
            self.stalls += 1
        return lower if self.stalls < 5 else None

    def _is_last(self, point: Point, step: Array, size: float) -> bool:
        """Whether the error left after this step is within the tolerance."""
        # Under a stand-in for the Hessian, a small step proves nothing.
        if size > self.tolerance**0.5 or not (self.inverse and self.inverse.exact):
            return False
        if point.objective.model.bounded and not self.patient:
            size = max(size, largest_change(point, step))
        # With a fresh Hessian the error is squared; with an old one it shrinks as it last did.
        rate = 10 * size if self.fresh else self.shrinkage or 1.0
        return size * rate <= self.tolerance


def runaway_z(objective: Objective) -> float:
    """The z beyond which a Dirichlet's α counts as infinite: its cost has few digits left."""
    return np.log(1e11) if objective.model.family is families.dirichlet else np.inf


def patient_newton(start: Point, max_steps: int = 300) -> Run:
    return Newton(largest_change, patient=True).run(start, max_steps)


def lowest(runs: list[Run]) -> Run:
    """The run of least cost, with ties going to one that converged."""

    def rank(run: Run) -> float:
        cost = run.objective.at(run.theta).cost
        return cost - 1e-9 * abs(cost) * run.converged

    return min(runs, key=rank)


def _plain_inverse(point: Point) -> Inverse | None:
    inverse = by_cholesky(point.hessian())
    if (
        inverse is None
        and not point.objective.model.convex
        and (inverse := by_cholesky(point.hessian(expected=True)))
    ):
        inverse.exact = False
    return inverse
