"""Newton's method as `fit` runs it: when to reuse the Hessian, shorten a step, and stop."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.engine.basis import Basis
from glmlib.engine.conditioning import Inverse, invert_by_cholesky, invert_hessian
from glmlib.engine.objective import CachedCost, Objective, Point
from glmlib.likelihood import no_higher

# The error left in z, in the units of `z_unit`.
TOLERANCE = 1e-10
# From a good start, a run that needs more steps than this has met some difficulty.
USUAL_STEPS = 20
# Where the cost is nearly flat, its quadratic model means nothing beyond a step of this size.
_LONGEST_STEP = 30
# A step that is halved 20 times has shrunk to a millionth. Five of those, and the run is stuck.
_STALL_HALVINGS, _MOST_STALLS = 20, 5

StepSize = Callable[[Point, Array], float]
"""How far a step from this point moves z."""


def largest_change(point: Point, step: Array) -> float:
    """The most that the step moves any row's z, as a share of what matters for that row."""
    model, unit = point.objective.model, point.objective.z_unit

    def in_block(block: Objective, z: Array) -> float:
        scale = unit + np.abs(z)
        if model.bounded:
            scale = np.minimum(scale, model.margin(z))
        return np.abs(block.X @ step / scale).max()

    return point.add_up(in_block, np.maximum)


@dataclass
class Run:
    """Where a solver ended."""

    objective: Objective
    theta: Array
    steps: int
    converged: bool
    inverse: Inverse | None = None
    """Of the Hessian at or near θ."""
    basis: Basis | None = None
    """Of the objective's columns, if they are not the user's."""
    searched: bool = False
    """Whether θ is the best of a search from many starts."""
    shape_estimated: bool = False
    step_size: StepSize = largest_change

    @property
    def end(self) -> Point:
        return self.objective.at(self.theta)


def minimise(J: "GuardedCost", max_steps: int = USUAL_STEPS) -> Run:
    """Run the lecture's loop until J says that it has converged, or cannot go on."""
    theta, steps, stalls = J.point.theta, 0, 0
    for theta in islice(solvers.newton(J, J.point.theta, halving=True), max_steps):
        steps += 1
        stalls += J.halvings >= _STALL_HALVINGS
        if J.converged or J.failed or stalls == _MOST_STALLS or theta is J.point.theta:
            break
    return Run(J.point.objective, theta, steps, J.converged, J.inverse, step_size=J.step_size)


@dataclass(eq=False)
class GuardedCost(CachedCost):
    """J for one run of `solvers.newton`: it reuses the Hessian, limits the step and stops.

    It stops on the size of the step in z, never on the cost: under separation the cost settles
    while the steps stay large. A `modified` run also copes with a Hessian that is not positive
    definite, and with rounding, so it is only for data known not to be separated.
    """

    step_size: StepSize = largest_change
    inverse: Inverse | None = None
    tolerance: float = TOLERANCE
    modified: bool = False

    # What the last step showed.
    size: float = np.inf
    decrement: float = np.inf
    shrinkage: float = 0.0
    """Of the decrement over the step, under the same Hessian."""
    halvings: int = 0
    hessian_is_new: bool = False
    converged: bool = False
    failed: bool = False

    def __post_init__(self) -> None:
        self.objective = objective = self.point.objective
        # Whether a new Hessian costs little more than an update of the last one.
        self.hessian_is_cheap = objective.rows < min(5000, 1e6 / objective.size**2)

    def hessian(self, theta: Array) -> Inverse | None:
        """H, factorised. While the steps shrink fast, it is cheaper to update the last one."""
        objective, cheap = self.objective, self.hessian_is_cheap
        good_enough = 5e-3 if cheap else min(0.03 + objective.size / 600, 0.25)
        self.hessian_is_new = not self.inverse or self.modified or not self.shrinkage < good_enough
        if self.modified:
            self.inverse = invert_hessian(self.at(theta))
        elif self.hessian_is_new:
            self.inverse = invert_by_cholesky(objective.hessian(theta))
            if not (self.inverse or objective.model.convex):  # Take a step of Fisher scoring.
                information = objective.hessian(theta, expected=True)
                self.inverse = invert_by_cholesky(information, exact=False)
        elif self.inverse and not cheap and self.size <= _LONGEST_STEP:
            point, last = self.at(theta), self.point
            if point is not last:
                move = theta - last.theta
                self.inverse = self.inverse.updated(move, last.gradient, point.gradient)
        return self.inverse

    def solve(self, hessian: Inverse | None, gradient: Array) -> Array:
        """H⁻¹∇J, or no step at all if there is none to trust."""
        step = hessian.solve(gradient) if hessian else np.nan * gradient
        self.size, self.halvings = self.step_size(self.point, step), 0
        if not self.size < np.inf:
            self.failed = True
            return np.zeros_like(step)
        self.decrement = abs(np.vdot(step, gradient)) ** 0.5
        self.converged = self._is_last(step)
        return step * (_LONGEST_STEP / self.size) if self.size > _LONGEST_STEP else step

    def falls(self, theta: Array, trial: Array) -> bool:
        if self.converged or self.failed or (not self.halvings and self._gradient_falls(trial)):
            return True
        self.shrinkage = 1.0
        lower = no_higher(self.at(trial).cost, self.point.cost)
        self.halvings += not lower
        return lower

    def _gradient_falls(self, theta: Array) -> bool:
        """A much smaller gradient vouches for a step, also where the cost cannot resolve it."""
        if self.size >= 0.03 and (self.modified or not self.objective.model.convex):
            return False
        assert self.inverse is not None
        trial = self.at(theta)
        self.shrinkage = self.inverse.norm(trial.gradient) / self.decrement
        return (self.shrinkage < 0.5 or self.size < 1e-5) and trial.possible

    def _is_last(self, step: Array) -> bool:
        """Whether the error left after this step is within the tolerance."""
        size = self.size
        # Under a stand-in for the Hessian, a small step proves nothing.
        if size > self.tolerance**0.5 or not (self.inverse and self.inverse.exact):
            return False
        if self.objective.model.bounded and self.step_size is not largest_change:
            size = max(size, largest_change(self.point, step))
        # With a new Hessian the error is squared; with an old one it shrinks as it last did.
        # One that is not updated falls further behind at each step, so it needs a margin.
        margin = 10 if self.hessian_is_cheap else 1
        rate = 10 * size if self.hessian_is_new else margin * self.shrinkage or 1.0
        return bool(size * rate <= self.tolerance)


def modified_newton(start: Point, max_steps: int = 300) -> Run:
    return minimise(GuardedCost(start, modified=True), max_steps)


def warm_start(start: Point, inverse: Inverse | None) -> Run | None:
    """The peak near the answer to a similar problem, with that one's Hessian. None if it is far."""
    if not start.possible:
        return None
    run = minimise(GuardedCost(start, inverse=inverse))
    return run if run.converged else None
