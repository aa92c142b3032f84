"""Cheap signs of whether a peak of a likelihood that is not concave may have rivals."""

import numpy as np

from glmlib import families, likelihood, links
from glmlib.arrays import Array, diagonal, weigh
from glmlib.maximum.conditioning import by_cholesky
from glmlib.objective import Objective, Point

# In simulations, every peak that had a higher one scored above 1.
_CALM = 0.6


def stands_alone(point: Point) -> bool:
    """Whether the model fits, on so many rows that none of them can pull the curve far."""
    objective = point.objective
    if objective.model.link not in (links.log, links.identity, links.inverse):
        return False
    if objective.model.family is families.gaussian:
        # A quite different curve can do better only if this one leaves more than it explains.
        explained = objective.add_up(lambda block: _losses_at_zero(block).sum()) - point.cost
        if not point.cost < 0.7 * explained or few_rows_compete(point):
            return False
    return unrest(point) < _CALM


def unrest(point: Point) -> float:
    """The curve in the residuals, plus how far a row, or a group of rows, could move a mean.

    The first is relative to the residuals' size, and the second to the mean itself.
    """
    objective, model = point.objective, point.objective.model
    columns, parts = objective.columns, objective.size // objective.columns
    if not (information := by_cholesky(point.hessian(expected=True))):
        return np.inf
    root = information.root.reshape(columns, -1)
    spread = root @ root.T / parts  # xᵀ·spread·x is the variance of z, at dispersion 1

    def in_block(block: Objective, z: Array) -> tuple[Array, Array, Array]:
        expected = likelihood.curvatures(model, block.t, z, expected=True)
        residuals = likelihood.score_rule(model)(block.t, z)
        if parts == 1:
            residuals = (residuals / np.sqrt(expected))[:, None]
            losses = likelihood.losses(model, block.t, z)
            stretch = (model.link.slope(z) / model.link.mean(z)) ** 2  # (d log μ / dz)²
        else:
            residuals = residuals / np.sqrt(diagonal(expected))
            losses, stretch = np.vecdot(residuals, residuals) / 2, np.ones(len(z))
        design, losses = block.design, weigh(losses, block.weights)
        weighted = weigh(residuals, block.weights)
        grams = [design.gram(c) for c in (block.weights, losses * stretch, *weighted.T)]
        count = len(z) if block.weights is None else block.weights.sum()
        sums = np.append(np.vecdot(weighted.T, residuals.T), count)
        variances = np.empty(len(z))
        for rows in design.tiles().slices:
            X = design.take(rows).dense()
            variances[rows] = np.vecdot(X @ spread, X)
        return np.array(grams), sums, np.array([(variances * stretch).max(), losses.max()])

    grams, sums, largest = point.add_up(
        in_block, lambda a, b: (a[0] + b[0], a[1] + b[1], np.maximum(a[2], b[2]))
    )
    plain = by_cholesky(grams[0])
    if not (plain and np.isfinite(grams).all() and sums.all()):
        return np.inf
    curves = np.linalg.eigvalsh(plain.root.T @ grams[2:] @ plain.root)
    curve = (np.abs(curves).max(axis=1) / np.sqrt(sums[:-1] / sums[-1])).max()
    pulls = np.linalg.eigvals(spread @ grams[1]).real
    return curve + max(largest.prod(), pulls.max() - pulls.mean())


def few_rows_compete(point: Point) -> bool:
    """Whether a curve through the largest y, and at 0 elsewhere, could come close to this one.

    Such peaks are many and narrow. Only the Gaussian has them: its loss is finite at a mean of 0.
    """
    objective = point.objective
    if objective.model.family is not families.gaussian:
        return False
    ceiling = point.cost + stake(row_losses(point), objective.columns)
    at_zero = objective.by_row(_losses_at_zero)
    return at_zero.sum() - stake(at_zero, objective.columns) < ceiling


def gives_up_on_most_rows(point: Point) -> bool:
    """Whether a Gaussian's curve is much nearer to 0 than y is, in most of the rows."""
    means = point.objective.model.link.mean(point.z)
    return bool(np.median(np.abs(means)) < np.median(np.abs(point.objective.t)) / 2)


def row_losses(point: Point) -> Array:
    """Each row's share of J."""

    def in_block(block: Objective) -> Array:
        return weigh(likelihood.losses(block.model, block.t, block.z(point.theta)), block.weights)

    return point.objective.by_row(in_block)


def stake(losses: Array, rows: int) -> float:
    """The most that fitting so many more rows exactly could take off the cost."""
    first = max(len(losses) - rows, 0)
    return (np.partition(losses, first)[first:] - min(losses.min(), 0)).sum()


def _losses_at_zero(block: Objective) -> Array:
    return weigh(block.t * block.t / 2, block.weights)
