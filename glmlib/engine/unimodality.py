"""Cheap signs of whether a peak of a likelihood that is not concave is the only one.

Where they all agree, `fit` skips the search from many starts.
"""

from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, diagonal, sum_of_largest, weigh
from glmlib.engine.conditioning import invert_by_cholesky
from glmlib.engine.inverse_gaussian import no_higher_peak_in_reach
from glmlib.engine.objective import Objective, Point, row_losses

# In simulations, a peak that has a higher one scores about 1 or more. This leaves a margin.
_MOST_MISFIT = 0.6
# Under the identity link, an inverse Gaussian's probes have missed a higher peak from 1.7 up.
_MOST_MISFIT_TO_PROBE = 1.2
# On this many rows, the usual search has found an inverse Gaussian's narrow peaks too.
_FEW_ROWS = 600


def looks_unimodal(point: Point) -> bool:
    """Whether the model fits, on so many rows that none of them can pull the curve far."""
    objective, model = point.objective, point.objective.model
    if model.link.power is None:  # The signs were only tested on these links.
        return False
    if model.family.least_squares:
        # A quite different curve can do better only if this one leaves more than it explains.
        explained = objective.add_up(lambda block: _losses_at_zero(block).sum()) - point.cost
        if not point.cost < 0.7 * explained or few_rows_compete(point):
            return False
    if (misfit := _misfit(point)) < _MOST_MISFIT:
        return True
    can_probe = model.link.power == 0 or misfit < _MOST_MISFIT_TO_PROBE
    return model.family.reciprocal_least_squares and can_probe and no_higher_peak_in_reach(point)


def _misfit(point: Point) -> float:
    """The curve in the residuals, plus how far some rows could move a mean.

    The first is relative to the residuals' size, and the second to the mean itself.
    """
    objective = point.objective
    columns, parts = objective.columns, objective.parts
    if not (information := invert_by_cholesky(point.hessian(expected=True))):
        return np.inf
    root = information.root.reshape(columns, -1)
    spread = root @ root.T / parts
    sums = point.add_up(partial(_moments, spread), _Moments.plus)
    plain = invert_by_cholesky(sums.gram)
    if not (plain and all(np.isfinite(each).all() for each in sums) and sums.squares.all()):
        return np.inf
    curves = np.abs(np.linalg.eigvalsh(plain.root.T @ sums.residual_grams @ plain.root))
    curve = (curves.max(axis=1) / np.sqrt(sums.squares / sums.rows)).max()

    # Moving a mean by its own size costs 1/(2·variance). That may be paid for by fitting one row,
    # by fitting a group, or by letting go of a group that holds the others off their trend.
    pulls = np.sort(np.linalg.eigvals(spread @ sums.loss_gram).real)
    group = pulls[-1] - pulls[:-1].sum() / max(columns - 1, 1)  # beyond what noise gives any way
    trend = np.sum((plain.root.T @ sums.residual_sums) ** 2) / 2
    pull = max(group, sums.largest_variance * max(sums.largest_loss, trend))
    return curve + (2 if parts == 1 else 1) * pull


class _Moments(NamedTuple):
    """Sums over the rows. r is the standardised residual, one for each part."""

    rows: float
    squares: Array
    """Σ r²"""
    residual_sums: Array
    """Σ r·x"""
    gram: Array
    residual_grams: Array
    """Σ r·xxᵀ"""
    loss_gram: Array
    """Σ loss·ggᵀ, where g is the gradient of log μ"""
    largest_loss: float
    largest_variance: float
    """Of log μ, at dispersion 1."""

    def plus(self, other: "_Moments") -> "_Moments":
        return _Moments(*map(add, self[:-2], other[:-2]), *np.maximum(self[-2:], other[-2:]))


def _moments(spread: Array, block: Objective, z: Array) -> _Moments:
    """xᵀ·spread·x is the variance of z."""
    model, design, weights = block.model, block.X, block.weights
    expected = likelihood.curvatures(model, block.t, z, expected=True)
    residuals = likelihood.score_rule(model)(block.t, z)
    if z.ndim == 1:
        residuals = (residuals / np.sqrt(expected))[:, None]
        losses = likelihood.losses(model, block.t, z)
        stretch = (model.link.slope(z) / model.link.mean(z)) ** 2
    else:
        residuals = residuals / np.sqrt(diagonal(expected))
        losses, stretch = np.vecdot(residuals, residuals) / 2, np.ones(len(z))
    losses, weighted = weigh(losses, weights), weigh(residuals, weights)

    def largest_variance(rows: slice) -> float:
        X = design.take(rows).dense()
        return (np.vecdot(X @ spread, X) * stretch[rows]).max()

    return _Moments(
        rows=len(z) if weights is None else weights.sum(),
        squares=np.vecdot(weighted.T, residuals.T),
        residual_sums=design.T @ weighted,
        gram=design.gram(weights),
        residual_grams=np.array([design.gram(r) for r in weighted.T]),
        loss_gram=design.gram(losses * stretch),
        largest_loss=losses.max(),
        largest_variance=design.tiles().add_up(largest_variance, np.maximum),
    )


def few_rows_compete(point: Point) -> bool:
    """Whether a curve through the largest y, and at 0 elsewhere, could come close to this one.

    Such peaks are many and narrow. The Gaussian has them, as its loss is finite at a mean of 0.
    The inverse Gaussian has the same through the smallest y, with infinite means elsewhere.
    """
    objective, model = point.objective, point.objective.model
    if model.family.reciprocal_least_squares and model.link.power == 0:
        at_infinity = weigh(0.5 / objective.t, objective.weights)
        left = at_infinity.sum() - sum_of_largest(at_infinity, objective.columns)
        return objective.rows > _FEW_ROWS and left < point.cost
    if not model.family.least_squares:
        return False
    ceiling = point.cost + sum_of_largest(row_losses(point), objective.columns)
    at_zero = objective.by_row(_losses_at_zero)
    return at_zero.sum() - sum_of_largest(at_zero, objective.columns) < ceiling


def _losses_at_zero(block: Objective) -> Array:
    return weigh(block.t * block.t / 2, block.weights)
