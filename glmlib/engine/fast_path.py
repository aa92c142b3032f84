"""The fast path to the maximum: Newton's method on X as it is, with no copy and no diagnosis.

It gives up at the first difficulty. When it succeeds, the success is the proof: X is finite,
its columns are independent, and the steps have shrunk to nothing, which under separation they
never do.
"""

import numpy as np

from glmlib import solvers
from glmlib.arrays import Array, weigh
from glmlib.engine.blocks import check_by_block
from glmlib.engine.conditioning import WELL_CONDITIONED, Inverse
from glmlib.engine.newton import TOLERANCE, GuardedCost, Run
from glmlib.engine.objective import Objective
from glmlib.engine.starts import Projection, newton_start, project, suits_moment_start

# Primes, so that a sample does not fall in step with rows that repeat in a cycle.
_STRIDES = (47, 37, 29, 23, 17, 13, 11, 7, 5)
# A sample's maximum is about this far from that of all the rows, so more digits would be wasted.
_PILOT_TOLERANCE = 0.1
# Up to about this many rows, the start from the moments is faster than that from a sample.
_MOST_ROWS_FOR_MOMENTS = 100_000


def local_maximum(objective: Objective, tolerance: float = TOLERANCE) -> Run | None:
    """A peak of the likelihood, or None if the problem needs `fallback`."""
    if objective.model.least_squares:
        return _least_squares(objective)
    # On few rows, a sample's own steps would take longer than they save.
    J = None if objective.small else _from_pilot(objective, tolerance)
    if not (J := J or _from_guess(objective, tolerance)):
        return None
    for theta in solvers.newton(J, J.theta, halving=True):  # θ := θ − H⁻¹∇J
        if J.stops_at(theta):
            break
    if J.converged and J.inverse and J.inverse.inflation <= WELL_CONDITIONED:
        return Run(objective, theta, J.steps, True, J.inverse, J.gram)
    return None


def may_end_on_edge(objective: Objective) -> bool:
    """On few rows, or with several peaks, the maximum may lie on a ridge that ends on an edge."""
    return (objective.small or not objective.model.convex) and len(edge_rows(objective)) > 0


def edge_rows(objective: Objective) -> Array:
    """The rows that are best fitted by a z on the edge of its range."""
    model = objective.model
    if not model.bounded or model.family.vector:  # One row alone has no best vector of α.
        return np.empty(0, int)
    return np.flatnonzero(
        check_by_block(lambda t: model.margin(model.link.link(t)) == 0, objective.t)
    )


def sample_stride(objective: Objective, enough: int, longest: int) -> int:
    """A stride that leaves enough rows to stand for them all; 1 if there are too few."""
    longest = min(longest, objective.rows // enough)
    return next((stride for stride in _STRIDES if stride <= longest), 1)


def _least_squares(objective: Objective) -> Run | None:
    """The normal equations: J is quadratic, so one Newton step from 0 is exact."""
    projection = project(objective, weights=lambda block: block.weights)
    if projection is None or not (inflation := projection.inverse.inflation) <= WELL_CONDITIONED:
        return None
    theta = projection.theta
    objective.checksum = (theta + theta, projection.moments)  # ∇J(2θ) = 2XᵀXθ − Xᵀy = Xᵀy
    # A second step repairs the digits that correlated columns, or one dominant term, have cost.
    # Those of a coefficient that is smaller than its standard error are not worth it.
    effects = theta * theta * projection.inverse.diagonal
    least, dominant = effects[effects.argmin()], effects[effects.argmax()]
    limit = inflation * inflation * dominant / 1e10
    if least < limit and not _noise(objective, projection) > limit:
        theta = theta - projection.inverse.solve(objective.gradient(theta))
    return Run(objective, theta, 1, True, projection.inverse) if dominant < np.inf else None


def _noise(objective: Objective, projection: Projection) -> float:
    """The mean squared residual, without a pass over X, or 0 where that loses it to rounding."""
    y = objective.t if objective.offset is None else objective.t - objective.offset
    total = y.dot(weigh(y, objective.weights))
    left = total - projection.theta.dot(projection.moments)
    return left / objective.rows if left > 1e-8 * total else 0.0


def _from_pilot(objective: Objective, tolerance: float) -> GuardedCost | None:
    """J at the maximum for a sample of the rows, with the sample's Hessian."""
    if objective.rows < _MOST_ROWS_FOR_MOMENTS and suits_moment_start(objective):
        return None
    stride = sample_stride(objective, max(800, 60 * objective.size), longest=17)
    if stride == 1 or not (sample := local_maximum(objective.thinned(stride), _PILOT_TOLERANCE)):
        return None
    assert sample.inverse is not None and sample.gram is not None
    inverse = Inverse(sample.inverse.root / stride**0.5, sample.inverse.diagonal * stride)
    J = GuardedCost(objective, sample.theta, inverse, sample.gram * stride, tolerance)
    del sample  # Its copy of the rows makes way for the blocks.
    # A row far out in X, which the sample lacks, can make this a worse start than a guess.
    if objective.at(J.theta).possible and J.step_size(inverse.solve(J.gradient(J.theta))) < 1:
        return J
    objective.checksum = None  # That gradient may have overflowed.
    return None


def _from_guess(objective: Objective, tolerance: float) -> GuardedCost | None:
    projection = newton_start(objective)
    if projection is None or not projection.inverse.inflation <= WELL_CONDITIONED:
        return None
    if objective.model.bounded and not objective.at(projection.theta).possible:
        return None
    return GuardedCost(objective, projection.theta, None, projection.gram, tolerance)
