"""Newton's method as `fit` runs it: when to reuse the Hessian, shorten a step, and stop."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.engine.basis import Basis
from glmlib.engine.conditioning import Inverse, invert_by_cholesky, invert_hessian
from glmlib.engine.objective import Objective, Point
from glmlib.likelihood import no_higher

# The error left in z, in the units of `z_unit`.
TOLERANCE = 1e-10
# From a good start, a run that needs more steps than this has met some difficulty.
_USUAL_STEPS = 20
# Where the cost is nearly flat, its quadratic model means nothing beyond a step of this size.
_LONGEST_STEP = 30
# A step that is halved 20 times has shrunk to a millionth. Five of those, and the run is stuck.
_STALL_HALVINGS, _MOST_STALLS = 20, 5


@dataclass
class Run:
    """Where a solver ended."""

    objective: Objective
    theta: Array
    steps: int
    converged: bool
    inverse: Inverse | None = None
    """Of the Hessian at or near θ."""
    gram: Array | None = None
    """About XᵀX, if the start needed it."""
    basis: Basis | None = None
    """Of the objective's columns, if they are not the user's."""
    searched: bool = False
    """Whether θ is the best of a search from many starts."""
    shape_estimated: bool = False

    @property
    def end(self) -> Point:
        return self.objective.at(self.theta)


@dataclass(eq=False)
class GuardedCost:
    """J for one run of `solvers.newton`: it reuses the Hessian, limits the step and stops.

    It stops on the size of the step in z, never on the cost: under separation the cost settles
    while the steps stay large. A `modified` run also copes with a Hessian that is not positive
    definite, and with rounding, so it is only for data known not to be separated.
    """

    objective: Objective
    theta: Array
    inverse: Inverse | None = None
    gram: Array | None = None
    """About XᵀX. With it, a step is measured without a pass over X."""
    tolerance: float = TOLERANCE
    max_steps: int = _USUAL_STEPS
    modified: bool = False

    def __post_init__(self) -> None:
        objective = self.objective
        self.J = objective.simplest()
        # Whether a new Hessian costs little more than an update of the last one.
        self.hessian_is_cheap = objective.rows < min(5000, 1e6 / objective.size**2)
        self.steps = self.stalls = self.halvings = 0
        self.converged = self.failed = self.hessian_is_new = False
        # Of the last step: its size in z, and by what factor it shrank Newton's decrement.
        self.size, self.decrement, self.shrinkage = inf, inf, 0.0
        # Kept so that no pass over X is made twice.
        self._cost: float | None = None
        self._gradient: tuple[Array, Array] | None = None
        self._before: tuple[Array, Array] | None = None

    # What `solvers.newton` asks of J

    def gradient(self, theta: Array) -> Array:
        if self._gradient is None or theta is not self._gradient[0]:
            self._gradient = theta, self.J.gradient(theta)
        return self._gradient[1]

    def hessian(self, theta: Array) -> Inverse | None:
        """H, factorised. While the steps shrink fast, it is cheaper to update the last one."""
        objective, cheap = self.objective, self.hessian_is_cheap
        good_enough = 5e-3 if cheap else min(0.03 + objective.size / 600, 0.25)
        self.hessian_is_new = not self.inverse or self.modified or not self.shrinkage < good_enough
        if self.modified:
            self.inverse = invert_hessian(objective.at(theta))
        elif self.hessian_is_new:
            self.inverse = invert_by_cholesky(self.J.hessian(theta))
            if not (self.inverse or objective.model.convex):  # Take a step of Fisher scoring.
                information = self.J.hessian(theta, expected=True)
                self.inverse = invert_by_cholesky(information, exact=False)
        elif self.inverse and self._before and not cheap and self.size <= _LONGEST_STEP:
            last, gradient = self._before
            self.inverse = self.inverse.updated(theta - last, gradient, self.gradient(theta))
        return self.inverse

    def solve(self, hessian: Inverse | None, gradient: Array) -> Array:
        """H⁻¹∇J, or no step at all if there is none to trust."""
        step = hessian.solve(gradient) if hessian else np.nan * gradient
        self._before, self.halvings = (self.theta, gradient), 0
        self.size = size = self.step_size(step)
        if not size < inf:
            self.failed = True
            return np.zeros_like(step)
        self.decrement = abs(np.vdot(step, gradient)) ** 0.5
        self.converged = size * size <= self.tolerance and self._is_last(step)
        return step * (_LONGEST_STEP / size) if size > _LONGEST_STEP else step

    def falls(self, theta: Array, trial: Array) -> bool:
        if self.converged or self.failed or (not self.halvings and self._gradient_falls(trial)):
            self._cost = None
            return True
        self.shrinkage = 1.0
        if self._cost is None:
            self._cost = self.J(theta)
        if no_higher(cost := self.J(trial), self._cost):
            self._cost = cost
            return True
        self.halvings += 1
        return False

    # When to stop

    def stops_at(self, theta: Array) -> bool:
        """Note the new θ, and say whether the run has converged, or cannot go on."""
        self.steps += 1
        self.stalls += self.halvings >= _STALL_HALVINGS
        stuck = self.failed or self.stalls == _MOST_STALLS or theta is self.theta
        self.theta = theta
        return self.converged or stuck or self.steps == self.max_steps

    def step_size(self, step: Array) -> float:
        """How far the step moves z: the root mean square if `gram` is known, or else the most."""
        objective = self.objective
        if self.gram is None:
            return largest_change(objective.at(self.theta), step)
        return sqrt(abs(np.vdot(step, self.gram.dot(step))) / objective.rows) / objective.z_unit

    def _gradient_falls(self, trial: Array) -> bool:
        """A much smaller gradient vouches for a step, also where the cost cannot resolve it."""
        model = self.objective.model
        if self.size >= 0.03 and (self.modified or not model.convex):
            return False
        assert self.inverse is not None
        self.shrinkage = self.inverse.norm(self.gradient(trial)) / self.decrement
        smaller = self.shrinkage < 0.5 or self.size < 1e-5
        return smaller and (not model.bounded or self.objective.at(trial).possible)

    def _is_last(self, step: Array) -> bool:
        """Whether the error left after this small step is within the tolerance."""
        # Under a stand-in for the Hessian, a small step proves nothing.
        if not (self.inverse and self.inverse.exact):
            return False
        size = self.size
        if self.objective.model.bounded and self.gram is not None:
            size = max(size, largest_change(self.objective.at(self.theta), step))
        # With a new Hessian the error is squared; with an old one it shrinks as it last did.
        # One that is not updated falls further behind at each step, so it needs a margin.
        margin = 10 if self.hessian_is_cheap else 1
        rate = 10 * size if self.hessian_is_new else margin * self.shrinkage or 1.0
        return bool(size * rate <= self.tolerance)


def largest_change(point: Point, step: Array) -> float:
    """The most that the step moves any row's z, as a share of what matters for that row."""
    model, unit = point.objective.model, point.objective.z_unit

    def in_block(block: Objective, z: Array) -> float:
        scale = unit + np.abs(z)
        if model.bounded:
            scale = np.minimum(scale, model.margin(z))
        return np.abs(block.X @ step / scale).max()

    return point.add_up(in_block, np.maximum)


def modified_newton(start: Point, max_steps: int = 300) -> Run:
    return _minimise(GuardedCost(start.objective, start.theta, max_steps=max_steps, modified=True))


def warm_start(start: Point, inverse: Inverse | None) -> Run | None:
    """The peak near the answer to a similar problem, with that one's Hessian. None if it is far."""
    if not start.possible:
        return None
    run = _minimise(GuardedCost(start.objective, start.theta, inverse))
    return run if run.converged else None


def _minimise(J: GuardedCost) -> Run:
    theta = next(filter(J.stops_at, solvers.newton(J, J.theta, halving=True)))
    return Run(J.objective, theta, J.steps, J.converged, J.inverse)
