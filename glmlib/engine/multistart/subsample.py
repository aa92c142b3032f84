"""The rows on which the search for other peaks runs: all of them, or a sample weighted to match."""

from dataclasses import replace

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, weigh
from glmlib.engine.basis import row_leverages
from glmlib.engine.objective import Objective, Point, row_curvatures, row_losses

# Enough rows for the sample to show the same peaks as the data: in all, and for each coefficient.
_LEAST_ROWS, _ROWS_PER_COEFFICIENT = 400, 20


def importance_sample(point: Point, may_sample: bool) -> tuple[Objective, Array]:
    """A small copy of the objective, and the number of rows that each of its rows stands for."""
    objective = point.objective
    size = max(_LEAST_ROWS, _ROWS_PER_COEFFICIENT * objective.size)
    sampled = may_sample and objective.rows > 1.5 * size
    if sampled:
        chances = _chances(point, size)
        rows = np.flatnonzero(np.random.default_rng(0).random(objective.rows) < chances)
        copies = 1 / chances[rows]
    else:
        rows, copies = np.arange(objective.rows), np.ones(objective.rows)
    sample = objective.take(rows, dense=True)
    # Sorted, so that the starts do not depend on the order of the rows.
    order = np.lexsort([*np.atleast_2d(sample.z(point.theta).T), *np.atleast_2d(sample.t.T)])
    sample, copies = sample.take(order, dense=True), copies[order]
    sample.penalty = objective.penalty
    if sampled:
        copies = _calibrate(sample, copies, point)
    return replace(sample, weights=weigh(copies, sample.weights)), copies


def weighted_leverages(point: Point) -> Array:
    """How far each row decides its own z, given the curvatures."""
    objective, scales = point.objective, None
    if point.theta.ndim == 1:
        scales = objective.by_row(lambda block: row_curvatures(block, block.z(point.theta), True))
        scales = np.nan_to_num(np.sqrt(scales / scales.max()), copy=False)
    return row_leverages(objective.X, scales)


def _chances(point: Point, size: int) -> Array:
    """Of each row being sampled: the more it stands out, in its loss or leverage, the higher."""
    objective, share = point.objective, size / 4
    chances = row_losses(point)
    chances -= chances.min()
    chances *= share / (chances.sum() or 1.0)
    chances += share / objective.rows
    chances += share / objective.columns * row_leverages(objective.X, objective.weights)
    chances += share / objective.columns * weighted_leverages(point)
    # The rows at either end of z are the first to stop a curve from bending further.
    z = point.z if point.theta.ndim == 1 else point.z.sum(axis=1)
    count = size // 20
    ends = np.argpartition(z, [count, -count])
    chances[ends[:count]] = chances[ends[-count:]] = 1
    return np.minimum(chances, 1, out=chances)


def _calibrate(sample: Objective, copies: Array, point: Point) -> Array:
    """Adjust the copies so that the sample has the gradient of all the rows at this θ.

    Otherwise the known peak moves by the sample's larger standard error, and may merge with others.
    """
    scores = likelihood.score_rule(sample.model)(sample.t, sample.z(point.theta))
    scores = weigh(scores.reshape(sample.rows, -1), sample.weights)
    by_row = (sample.X.values[:, :, None] * scores[:, None, :]).reshape(sample.rows, -1)
    penalty = sample.penalty_rows()
    wanted = penalty.T @ (penalty @ point.theta.ravel()) - point.gradient.ravel()
    for _ in range(3):  # The clipping leaves a little to make up.
        freedom = copies * (copies - 1)
        tilt = np.linalg.lstsq((by_row.T * freedom) @ by_row, wanted - copies @ by_row)[0]
        copies = np.maximum(copies + freedom * (by_row @ tilt), 1)
    return copies
