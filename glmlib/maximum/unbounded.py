"""Whether a Dirichlet's likelihood grows for ever on a few rows whose shares it fits exactly.

Multiply every α of a row by eˢ. As s grows, the row's ℓ rises by (K − 1)·s/2 if its mean is y
itself, and as s falls it drops by (K − 1)·|s|. So there is no maximum if some s = Xd is positive
only on rows that can be fitted exactly, and adds up to over twice as much there as on the others.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glmlib.arrays import Array
from glmlib.maximum.basis import row_leverages
from glmlib.maximum.swarm import solve_each
from glmlib.objective import Objective

_STEPS = 40


def runaway_rows(objective: Objective) -> tuple[Array, Array] | None:
    """Such a direction d, and the rows whose α it sends to infinity."""
    objective, merged = _merge_repeats(objective)
    leverages = row_leverages(objective.design, objective.weights)
    # No row has more of Σ|s| than the largest leverage, and a few rows need 2/3 of it.
    if not objective.columns * leverages.max() > 2 / 3:
        return None
    X = objective.design.dense()
    weights = np.ones(len(X)) if objective.weights is None else objective.weights
    gaps = objective.t if objective.offset is None else objective.t - objective.offset
    log_ratios = gaps[:, 1:] - gaps[:, :1]
    for s in _candidates(X, weights, leverages):
        rows = np.flatnonzero(s > 1e-9 * s.max())
        misfit = X[rows] @ np.linalg.lstsq(X[rows], log_ratios[rows])[0] - log_ratios[rows]
        if np.abs(misfit).max() < 1e-9:
            return np.linalg.lstsq(X, s)[0], np.flatnonzero(np.isin(merged, rows))
    return None


def _merge_repeats(objective: Objective) -> tuple[Objective, Array]:
    """Equal rows are fitted together, so they become one. Also returns where each row went."""
    if not objective.small:
        return objective, np.arange(objective.rows)
    offset = [] if objective.offset is None else [objective.offset]
    table = np.column_stack([objective.t, objective.design.dense(), *offset])
    _, first, merged = np.unique(table, axis=0, return_index=True, return_inverse=True)
    weights = np.bincount(merged.ravel(), objective.weights).astype(float)
    return replace(objective.take(first, dense=True), weights=weights), merged.ravel()


def _candidates(X: Array, weights: Array, leverages: Array) -> Iterator[Array]:
    """Vectors s = Xd that are positive on few rows, and add up to enough there.

    Each try sets out from a row of high leverage. It then takes turns to pick the rows on top, and
    to flatten all the others by reweighted least squares.
    """
    rows, columns = X.shape
    Q, rng = np.linalg.qr(X)[0], np.random.default_rng(0)
    half = int(np.clip(2**17 // X.size, 1, 48))
    first = np.resize(np.argsort(-leverages)[:half], half)
    s = np.vstack([Q[first], Q[first] + Q[rng.integers(0, rows, half)]]) @ Q.T
    on_top = rng.integers(1, 3 * columns, (len(s), 1)).clip(max=min(columns, rows - 1))
    constant = Q @ Q.sum(axis=0)
    for step in range(_STEPS):
        cut = -np.take_along_axis(np.sort(-s, axis=1), on_top, axis=1)
        top, s = s > cut, s - cut * constant
        s /= np.abs(s) @ weights[:, None]
        yield from s[np.maximum(s, 0) @ weights > 2 / 3 + 1e-9]
        softness = 0.3 * 0.8**step / weights.sum()
        stiffness = weights * np.where(top, 1e-6, 1 / (np.abs(s) + softness))
        s = solve_each((Q.T * stiffness[:, None]) @ Q, (top * weights) @ Q) @ Q.T
