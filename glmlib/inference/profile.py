"""Profile-likelihood intervals: the values of one coefficient that a test would not reject.

Each trial value is held fixed while the other coefficients are fitted again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.engine.conditioning import Inverse, invert_by_cholesky
from glmlib.engine.design import Design
from glmlib.engine.maximum import maximise
from glmlib.engine.newton import modified_newton, warm_start
from glmlib.engine.objective import CachedCost, Objective
from glmlib.engine.starts import starting_points
from glmlib.errors import BoundaryError, ConvergenceError, DomainError
from glmlib.inference.solution import Solution
from glmlib.likelihood import no_higher

# If the deviance has not risen enough this many Wald intervals away, it never does.
_FARTHEST = 2**20


Profile = Callable[[float], float]
"""From a coefficient's distance from its estimate, in standard errors, to the lowest cost there."""


def margins(solution: Solution, rise: float) -> Array:
    """How far each coefficient can go down, and up, before the deviance has risen by `rise`."""
    spread = solution.restore(solution.root)
    errors = np.hypot.reduce(np.abs(spread), axis=1)
    ends = np.outer([-1, 1], np.full(len(errors), np.sqrt(rise)))
    if np.isfinite(errors).all() and 0 < rise < np.inf:
        make = _vector_profile if solution.model.family.vector else _scalar_profile
        lowest = solution.point().cost
        # In the coordinates of `root` the information is the identity, and stays so when rotated.
        for j, direction in enumerate(spread / errors[:, None]):
            others = solution.root @ np.linalg.qr(direction[:, None], mode="complete")[0][:, 1:]
            for end, side in zip(ends, (-1, 1), strict=True):
                profile = make(solution, side * solution.root @ direction, others)
                end[j] = side * _end(profile, lowest, np.sqrt(rise))
    return (ends * errors).reshape(2, *solution.theta.shape)


def _end(profile: Profile, lowest: float, wald: float) -> float:
    """The distance at which the deviance has risen by wald²."""
    from scipy.optimize import brentq

    @cache
    def excess(s: float) -> float:
        """In the root of the deviance, which is nearly linear in s."""
        return min(np.sqrt(2 * max(profile(s) - lowest, 0)), 10 * wald) - wald if s else -wald

    near, far = 0.0, wald
    while excess(far) < 0:
        if far > _FARTHEST * wald:
            return np.inf
        near, far = far, 2 * far
    return brentq(excess, near, far, xtol=1e-8 * wald)


def _scalar_profile(solution: Solution, along: Array, others: Array) -> Profile:
    """The fixed coefficient becomes an offset, and the rest is a model like any other."""
    X, theta = solution.objective.X, np.zeros(others.shape[1])
    rest, z_along = (
        replace(solution.objective, X=Design(X @ others, False), intercept=False),
        X @ along,
    )

    def profile(s: float) -> float:
        nonlocal theta
        theta, cost = _refit(solution, replace(rest, offset=solution.z + s * z_along), theta)
        return cost

    return profile


def _refit(solution: Solution, objective: Objective, start: Array) -> tuple[Array, float]:
    """A start for the next trial, and the lowest cost."""
    if not objective.size:
        return start, objective.at(start).cost
    identity = Inverse(np.eye(objective.size), np.ones(objective.size))
    if run := warm_start(objective.at(start), identity):
        return run.theta, run.end.cost
    try:
        if objective.model.convex:
            labels = replace(solution.data.labels, columns=["the other columns"] * objective.size)
            return start, maximise(objective, labels).end.cost
        # Follow the fit's own peak: a search for others at every trial would take minutes.
        point = objective.at(start)
        run = modified_newton(point if point.possible else starting_points(objective, (0.0,))[0])
        return run.theta if run.converged else start, run.end.cost
    except BoundaryError as edge:
        return start, objective.at(edge.theta).cost
    except DomainError:  # No θ with this coefficient gives every row a possible mean.
        return start, np.inf


def _vector_profile(solution: Solution, along: Array, others: Array) -> Profile:
    """One entry of θ is not a whole column of X, so here the steps themselves leave it alone."""

    def profile(s: float) -> float:
        start = solution.theta + s * along.reshape(solution.theta.shape)
        if not others.size:
            return solution.objective(start)
        J = _RestrictedCost(solution.objective.at(start), others)
        for theta in islice(solvers.newton(J, start, halving=True), 100):
            if J.promised_fall < 1e-12:
                return J.at(theta).cost
        raise _unsettled()

    return profile


@dataclass(eq=False)
class _RestrictedCost(CachedCost):
    """J for `solvers.newton`, where θ may move only along the columns of `free`."""

    free: Array
    promised_fall: float = np.inf

    def hessian(self, theta: Array) -> Inverse | None:
        point, free = self.at(theta), self.free
        inverse = invert_by_cholesky(free.T @ point.hessian() @ free)
        return inverse or invert_by_cholesky(free.T @ point.hessian(expected=True) @ free)

    def solve(self, hessian: Inverse | None, gradient: Array) -> Array:
        if hessian is None or not self.point.cost < np.inf:
            raise _unsettled()
        step = self.free @ hessian.solve(gradient.ravel() @ self.free)
        self.promised_fall = step @ gradient.ravel() / 2
        return step.reshape(gradient.shape)

    def falls(self, theta: Array, trial: Array) -> bool:
        return no_higher(self.at(trial).cost, self.point.cost)


def _unsettled() -> ConvergenceError:
    return ConvergenceError(
        'The other coefficients could not be fitted again for the profile. Use method="wald".'
    )
