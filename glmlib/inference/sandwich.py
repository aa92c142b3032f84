"""The sandwich covariance H⁻¹(Σ ssᵀ)H⁻¹, where s is the score of one row or of one group.

It holds whatever the variance of y is, and however the rows within a group depend on each other.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glmlib import likelihood
from glmlib.arrays import Array, weigh
from glmlib.engine.conditioning import WELL_CONDITIONED
from glmlib.engine.objective import Objective
from glmlib.inference.solution import Solution


class Sandwich(NamedTuple):
    root: Array
    """F, where FFᵀ is the covariance in the solver's basis."""
    groups: int | None


def sandwich(solution: Solution, groups: Array | None) -> Sandwich:
    """`groups` holds a code from 0 for each row."""
    model, data, objective = solution.model, solution.data, solution.point().objective
    inverse = solution.inverse_hessian(expected=False) if model.chain else solution.inverse
    bread, weights = inverse.root, data.weights
    if data.frequencies is not None:  # Copies of a row add up within a group, or else in square.
        weights = weigh(np.sqrt(data.frequencies) if groups is None else data.frequencies, weights)
    scores = weigh(likelihood.score_rule(model)(objective.t, solution.z), weights)

    count = None if groups is None else int(groups.max()) + 1
    if count == 1:
        raise ValueError("Clustered errors need at least 2 groups, but all rows are in one.")
    if groups is None and scores.ndim == 1 and inverse.inflation <= WELL_CONDITIONED:
        # Squaring before the bread is applied saves a product with X, but costs twice the digits.
        squares = objective.blocks.add_up(lambda rows: objective.take(rows).gram(scores[rows] ** 2))
        meat = bread.T @ squares @ bread
    else:
        terms = _scores_of_theta(objective, scores)
        totals = bread.T @ [term if groups is None else np.bincount(groups, term) for term in terms]
        meat = totals @ totals.T
    if count:
        entries = data.count * objective.parts
        meat *= count / (count - 1) * np.divide(entries - 1, entries - objective.size)
    if not np.isfinite(meat).all():
        return Sandwich(np.full_like(bread, np.nan), count)
    sizes, axes = np.linalg.eigh(meat)
    return Sandwich(bread @ axes * np.sqrt(np.maximum(sizes, 0)), count)


def _scores_of_theta(objective: Objective, scores: Array) -> Iterator[Array]:
    """For each entry of θ.ravel(), each row's share of ∂ℓ/∂θ."""
    for column in objective.X.by_columns().T:
        yield from scores.reshape(len(scores), -1).T * column
