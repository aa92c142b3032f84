"""A cheap sign that a peak of the inverse Gaussian with the log link is the highest.

Its J is a sum of squares in 1/μ. Divide each mean by some v, and fit the intercept again. With the
shares P ∝ weight/μ and Q = P·y/μ, which both add up to 1 at a peak, and with ΣPv = 1,

    the new J is lower exactly when   gain = 2Σ(P − Q)v   exceeds   price = ΣQ(v − 1)².

So gain/price is above 1 at a higher peak, and it stays high far around that peak. It is probed
along lines out of the known one. That would miss a peak that fits a few rows and gives up on the
others, so those are ruled out first. This is no proof; `benchmarks/peaks.py` tests it.
"""

import numpy as np

from glmlib.arrays import Array, sum_of_largest, weigh
from glmlib.engine.blocks import Blocks, row_slices
from glmlib.engine.conditioning import invert_by_cholesky
from glmlib.engine.objective import Objective, Point

# In simulations, data with a higher peak had a share of 0.9 or more, or a ratio of 0.8 or more.
_MOST_SHARE, _MOST_RATIO = 0.8, 0.6
# The lines run along the axes of the ratio's curvature, and towards this many rows.
_TARGET_ROWS = 12
# The first probe moves log μ by this much in a typical row. Each further one goes twice as far.
_FIRST_STEP, _PROBES = 0.25, 5


def no_higher_peak_in_reach(point: Point) -> bool:
    objective = point.objective
    if not objective.intercept or objective.penalty is not None:
        return False
    # What an exact fit to each row takes off J at infinite means, over what this peak takes off.
    total = point.add_up(lambda block, z: weigh(np.exp(-z), block.weights).sum())
    shares = weigh(1 / (total * objective.t), objective.weights)
    if sum_of_largest(shares, objective.columns) > _MOST_SHARE:
        return False
    if (lines := _lines(point, total, shares)) is None:
        return False
    in_cache = Blocks(row_slices(objective.rows, 2**15 // lines.shape[1]), 1)
    sums = in_cache.add_up(lambda rows: _probe(objective.take(rows), point.theta, lines)) / total
    Pv, Qv, Qvv = sums[:-1, :, 0], sums[:-1, :, 1], sums[1:, :, 1]
    gain, price = 2 * (1 - Qv / Pv), Qvv / Pv**2 - 2 * Qv / Pv + 1
    # The worse the fit, the narrower a higher peak can be, so the limit is lower.
    return bool((gain <= _MOST_RATIO / shares.sum() * price).all())


def _lines(point: Point, total: float, shares: Array) -> Array | None:
    """A column for each line: the change in −θ at its first probe."""
    objective = point.objective
    by_P = point.hessian(expected=True) / total  # ΣPxxᵀ
    by_Q = (point.hessian() / total + by_P) / 2
    if objective.columns == 1 or not (inverse := invert_by_cholesky(by_Q)):
        return None
    whiten = inverse.root[:, 1:]  # The columns X·whiten have mean 0 and covariance I under Q.
    axes = np.linalg.eigh(whiten.T @ by_P @ whiten)[1]
    # The rows that have much to gain, and are far enough out to be fitted apart from the rest.
    outlying = objective.by_row(lambda block: np.square(block.X @ whiten).sum(axis=1))
    count = min(_TARGET_ROWS, objective.rows)
    targets = np.argpartition(outlying * shares, -count)[-count:]
    towards = (objective.X.take(targets).dense() @ whiten).T / np.sqrt(outlying[targets] + 1e-300)
    return _FIRST_STEP * whiten @ np.hstack([axes, -axes, towards, -towards])


def _probe(block: Objective, theta: Array, lines: Array) -> Array:
    """ΣPv and ΣQv for each probe and line, before P and Q are scaled. v² is the next probe's v."""
    rate = np.exp(-block.z(theta))
    P = weigh(rate, block.weights)
    both = np.array([P, P * block.t * rate]).T
    v = np.exp((block.X @ lines).T)
    return np.array([v @ both, *(np.square(v, out=v) @ both for _ in range(_PROBES))])
