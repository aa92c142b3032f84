"""A cheap sign that a peak of the inverse Gaussian, with the log or identity link, is the highest.

Its J is a sum of squares in 1/μ. Divide each mean by some v, and fit their common scale again. With
the shares P ∝ weight/μ and Q = P·y/μ, which both add up to 1 at a peak, and with ΣPv = 1,

    the new J is lower exactly when   gain = 2Σ(P − Q)v   exceeds   price = ΣQ(v − 1)².

So gain/price is above 1 at a higher peak, and it stays high far around that peak. It is probed
along lines out of the known one. That would miss a peak that fits a few rows and gives up on the
others, so those are ruled out first. This is no proof; `benchmarks/peaks.py` tests it.
"""

from collections.abc import Callable
from operator import add

import numpy as np

from glmlib.arrays import Array, sum_of_largest, weigh
from glmlib.engine.blocks import TILE_ENTRIES, Blocks, Plus, row_slices
from glmlib.engine.conditioning import invert_by_cholesky
from glmlib.engine.objective import Objective, Point

# In simulations, data with a higher peak had a share of 0.9 or more, or a ratio of 0.8 or more.
# Under the identity link that holds only where the model roughly fits, which the caller checks.
_MOST_SHARE, _MOST_RATIO = 0.8, 0.6
# The lines run along the axes of the ratio's curvature, and towards this many rows.
_TARGET_ROWS = 12
# Log link: the first probe moves a typical log μ by this much, and each next one twice as far.
_FIRST_STEP, _PROBES = 0.25, 5
# Identity link: how far along its line each probe is, where 1 takes some mean to 0.
_WAY_TO_EDGE = 1 - 0.5 ** np.array([0.3, 0.7, 1.2, 2, 3, 4, 5, 6, 8, 10])


def no_higher_peak_in_reach(point: Point) -> bool:
    objective, link = point.objective, point.objective.model.link
    # The model must be free to scale all the means by one factor.
    scales = (
        objective.intercept if link.power == 0 else link.power == 1 and objective.offset is None
    )
    if not scales or objective.penalty is not None:
        return False
    # What an exact fit to each row takes off J at infinite means, over what this peak takes off.
    total = point.add_up(lambda block, z: weigh(1 / link.mean(z), block.weights).sum())
    shares = weigh(1 / (total * objective.t), objective.weights)
    if sum_of_largest(shares, objective.columns) > _MOST_SHARE:
        return False
    if (lines := _lines(point, total, shares)) is None:
        return False
    if link.power == 0:
        probe, lines = _probe_log, _FIRST_STEP * lines
    else:
        probe, lines = _probe_identity, lines / _over_rows(point, _steepest, lines, np.maximum)
    Pv, Qv, Qvv = _over_rows(point, probe, lines, add) / total
    gain, price = 2 * (1 - Qv / Pv), Qvv / Pv**2 - 2 * Qv / Pv + 1
    # The worse the fit, the narrower a higher peak can be, so the limit is lower.
    return bool((gain <= _MOST_RATIO / shares.sum() * price).all())


def _lines(point: Point, total: float, shares: Array) -> Array | None:
    """A column for each line: a direction for −θ."""
    objective, power = point.objective, point.objective.model.link.power or 0
    by_P = point.hessian(expected=True) / total  # ΣPggᵀ, where g is the gradient of log μ
    by_Q = (point.hessian() / total + (1 + power) * by_P) / (2 + power)
    if objective.columns == 1 or not (inverse := invert_by_cholesky(by_Q)):
        return None
    # Leave out the direction that only scales the means. Under the log link it comes first.
    whiten = inverse.root
    if power:
        whiten = whiten @ np.linalg.qr(whiten.T @ by_Q @ point.theta[:, None], mode="complete")[0]
    whiten = whiten[:, 1:]  # The entries of gᵀ·whiten have mean 0 and covariance I under Q.
    axes = np.linalg.eigh(whiten.T @ by_P @ whiten)[1]
    # The rows that have much to gain, and are far enough out to be fitted apart from the rest.
    outlying = objective.by_row(lambda block: np.square(block.X @ whiten).sum(axis=1))
    appeal = outlying * shares / point.z**2 if power else outlying * shares
    count = min(_TARGET_ROWS, objective.rows)
    targets = np.argpartition(appeal, -count)[-count:]
    towards = (objective.X.take(targets).dense() @ whiten).T / np.sqrt(outlying[targets] + 1e-300)
    return whiten @ np.hstack([axes, -axes, towards, -towards])


def _over_rows(point: Point, term: Callable[..., Array], lines: Array, plus: Plus) -> Array:
    """Σ term(block, its z, how each line changes z), over blocks that stay in cache."""

    def in_block(rows: slice) -> Array:
        block = point.objective.take(rows)
        return term(block, block.z(point.theta), (block.X @ lines).T)

    slices = row_slices(point.objective.rows, TILE_ENTRIES // lines.shape[1])
    return Blocks(slices, 1).add_up(in_block, plus)


def _steepest(_: Objective, z: Array, changes: Array) -> Array:
    return (changes / z).max(axis=1)


def _probe_log(block: Objective, z: Array, changes: Array) -> Array:
    """ΣPv, ΣQv and ΣQv² for each probe and line, with P and Q not yet scaled."""
    both, v = _P_and_Q(block, np.exp(-z)), np.exp(changes)
    # v² is the next probe's v.
    sums = np.array([v @ both, *(np.square(v, out=v) @ both for _ in range(_PROBES))])
    return np.array([sums[:-1, :, 0], sums[:-1, :, 1], sums[1:, :, 1]])


def _probe_identity(block: Objective, z: Array, changes: Array) -> Array:
    """The same for the identity link."""
    P, Q = _P_and_Q(block, 1 / z).T
    v = z / (z - _WAY_TO_EDGE[:, None, None] * changes)
    return np.array([v @ P, v @ Q, np.square(v, out=v) @ Q])


def _P_and_Q(block: Objective, rate: Array) -> Array:
    P = weigh(rate, block.weights)
    return np.array([P, P * block.t * rate]).T
