"""The sandwich covariance H⁻¹(Σ ssᵀ)H⁻¹, where s is the score of one row or of one group.

It holds whatever the variance of y is, and however the rows within a group depend on each other.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, weigh
from glmlib.inference.solution import Solution


class Sandwich(NamedTuple):
    root: Array
    """F, where FFᵀ is the covariance in the solver's basis."""
    groups: int | None


def sandwich(solution: Solution, groups: Array | None) -> Sandwich:
    """`groups` holds a code from 0 for each row."""
    model, data, size = solution.model, solution.data, solution.theta.size
    bread = solution.inverse_root(expected=False) if model.chain else solution.root
    by_part = bread.reshape(len(solution.theta), -1, size).swapaxes(0, 1)
    objective, z, weights = solution.objective, solution.z, data.weights
    if data.frequencies is not None:  # Copies of a row add up within a group, or else in square.
        weights = weigh(np.sqrt(data.frequencies) if groups is None else data.frequencies, weights)

    def influences(rows: slice) -> Array:
        """Each row's score times the bread, as a column."""
        block = objective.take(rows)
        scores = likelihood.score_rule(model)(block.t, z[rows])
        scores = weigh(scores, None if weights is None else weights[rows])
        terms = ((block.X @ part).T for part in by_part)
        by_score = zip(terms, scores.reshape(block.rows, -1).T, strict=True)
        return reduce(np.add, (np.multiply(term, score, out=term) for term, score in by_score))

    solution.point()  # X is about to be read again.
    if groups is None:
        count, meat = None, objective.blocks.add_up(lambda rows: _square(influences(rows)))
    else:
        if (count := int(groups.max()) + 1) < 2:
            raise ValueError("Clustered errors need at least 2 groups, but all rows are in one.")
        if objective.small:
            by_row = influences(slice(None))
        else:
            by_row = np.empty((size, solution.rows))
            objective.blocks.fill(by_row.T, lambda rows: influences(rows).T)
        totals = np.array([np.bincount(groups, entry) for entry in by_row])
        entries = data.count * objective.parts
        correction = count / (count - 1) * np.divide(entries - 1, entries - size)
        meat = correction * _square(totals)
    if not np.isfinite(meat).all():
        return Sandwich(np.full_like(bread, np.nan), count)
    sizes, axes = np.linalg.eigh(meat)
    return Sandwich(bread @ axes * np.sqrt(np.maximum(sizes, 0)), count)


def _square(columns: Array) -> Array:
    """Σ ccᵀ, over the columns c."""
    return columns.dot(columns.T)
