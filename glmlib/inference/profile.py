"""Profile-likelihood intervals: the values of one coefficient that a test would not reject.

Each trial value is held fixed while the other coefficients are fitted again.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from glmlib.arrays import Array
from glmlib.engine.conditioning import Inverse
from glmlib.engine.design import Design
from glmlib.engine.maximum import maximise
from glmlib.engine.newton import modified_newton, warm_start
from glmlib.engine.objective import Objective
from glmlib.engine.starts import starting_points
from glmlib.errors import BoundaryError, DomainError
from glmlib.inference.solution import Solution

# If the deviance has not risen enough this many Wald intervals away, it never does.
_FARTHEST = 2**20


def margins(solution: Solution, rise: float) -> Array:
    """How far each coefficient can go down, and up, before the deviance has risen by `rise`."""
    root, size = solution.root, len(solution.theta)
    spread = solution.restore(root)
    errors = np.hypot.reduce(np.abs(spread), axis=1)
    if not (np.isfinite(errors).all() and 0 < rise < np.inf):
        return np.outer([-1, 1], errors * np.sqrt(rise))
    # On these columns the information is the identity, and stays so under a rotation.
    X = solution.point().objective.X @ root
    ends = np.empty((2, size))
    for j, direction in enumerate(spread / errors[:, None]):
        others = np.linalg.qr(direction[:, None], mode="complete")[0][:, 1:]
        rest = replace(solution.objective, X=Design((others.T @ X.T).T, False), intercept=False)
        ends[:, j] = [side * _end(solution, rest, side * (X @ direction), rise) for side in (-1, 1)]
    return ends * errors


def _end(solution: Solution, rest: Objective, along: Array, rise: float) -> float:
    """The s at which z + s·along, with the rest fitted again, has that much more deviance."""
    from scipy.optimize import brentq

    lowest = replace(rest, offset=solution.z).at(np.zeros(rest.shape)).cost
    wald, theta = np.sqrt(rise), np.zeros(rest.shape)

    @cache
    def excess(s: float) -> float:
        """In the root of the deviance, which is nearly linear in s."""
        nonlocal theta
        if s == 0:
            return -wald
        theta, cost = _refit(solution, replace(rest, offset=solution.z + s * along), theta)
        return min(np.sqrt(2 * max(cost - lowest, 0)), 10 * wald) - wald

    near, far = 0.0, wald
    while excess(far) < 0:
        if far > _FARTHEST * wald:
            return np.inf
        near, far = far, 2 * far
    return brentq(excess, near, far, xtol=1e-8 * wald)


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
