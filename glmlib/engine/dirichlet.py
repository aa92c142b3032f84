"""Whether a Dirichlet's likelihood grows for ever on a few rows whose shares it fits exactly.

Multiply every α of a row by eˢ. As s grows, the row's ℓ rises by (K − 1)·s/2 if its mean is y
itself, and as s falls it drops by (K − 1)·|s|. So there is no maximum if some s = Xd is positive
only on rows that can be fitted exactly, and adds up to over twice as much there as on the others.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glmlib.arrays import Array
from glmlib.engine.basis import row_leverages
from glmlib.engine.conditioning import solve_each
from glmlib.engine.objective import Objective

_ROUNDS, _STEPS = 12, 40
_NEEDED = 2 / 3
"""The share of Σ|s| that must be positive."""


def runaway_z(objective: Objective) -> float:
    """The z beyond which a Dirichlet's α counts as infinite: its cost has few digits left."""
    return np.log(1e11) if objective.model.family.response == "shares" else np.inf


def runaway_rows(objective: Objective) -> tuple[Array, Array] | None:
    """Such a direction d, and the rows whose α it sends to infinity."""
    objective, merged = _merge_repeats(objective)
    leverages = row_leverages(objective.X, objective.weights)
    # No row has more of Σ|s| than the largest leverage.
    if not objective.columns * leverages.max() > _NEEDED:
        return None
    X = objective.X.dense()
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
    table = np.column_stack([objective.t, objective.X.dense(), *offset])
    _, first, merged = np.unique(table, axis=0, return_index=True, return_inverse=True)
    weights = np.bincount(merged.ravel(), objective.weights).astype(float)
    return replace(objective.take(first, dense=True), weights=weights), merged.ravel()


def _candidates(X: Array, weights: Array, leverages: Array) -> Iterator[Array]:
    """Vectors s = Xd that are positive on few rows, and add up to enough there."""
    Q, rng = np.linalg.qr(X)[0], np.random.default_rng(0)
    tries = int(np.clip(2**18 // X.size, 2, 96))
    directions = Q[np.resize(np.argsort(-leverages)[: tries // 2], tries)]
    directions[tries // 2 :] += Q[rng.integers(0, len(X), tries - tries // 2)]
    for _ in range(_ROUNDS):
        best = 0.0
        for s in _sharpen(Q, weights, directions @ Q.T, rng):
            shares = np.nan_to_num(np.maximum(s, 0) @ weights)
            yield from s[shares > _NEEDED + 1e-9]
            best = max(best, shares.max())
        if best < _NEEDED * 2 / 3:  # too far short to be worth more tries
            return
        directions = rng.normal(size=directions.shape)


def _sharpen(Q: Array, weights: Array, s: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Take turns to pick the rows on top, and to flatten the others by reweighted least squares.

    Q is an orthonormal basis of the columns. Each s is yielded with Σ w|s| = 1.
    """
    rows, columns = Q.shape
    on_top = rng.integers(1, 3 * columns, (len(s), 1)).clip(max=min(columns, rows - 1))
    constant = Q @ Q.sum(axis=0)
    for step in range(_STEPS):
        cut = -np.take_along_axis(np.sort(-s, axis=1), on_top, axis=1)
        top, s = s > cut, s - cut * constant
        s /= np.abs(s) @ weights[:, None]
        yield s
        softness = 0.3 * 0.8**step / weights.sum()
        stiffness = weights * np.where(top, 1e-6, 1 / (np.abs(s) + softness))
        s = solve_each((Q.T * stiffness[:, None]) @ Q, (top * weights) @ Q) @ Q.T
