"""Pearson's estimate of the dispersion."""

from collections.abc import Iterator

import numpy as np

import glmlib
from glmcourse.exercise import SIDE_RULES, Case, Function

from .._regressions import Array, Rng


def _pearson(y: Array, h: Array, parameters: int) -> float:
    gamma = glmlib.families.gamma
    return np.sum((y - h) ** 2 / gamma.variance(gamma.natural(h))) / (len(y) - parameters)


def _predictions(rng: Rng) -> Iterator[Case]:
    for m, parameters in [(6, 1), (11, 4), (25, 3)]:
        h = rng.uniform(2, 30, m)
        yield {"y": h * rng.gamma(5, 0.25, m), "h": h, "parameters": parameters}
    yield {"y": rng.integers(1, 20, 7), "h": rng.integers(21, 30, 7), "parameters": 2}


dispersion = Function(
    "dispersion",
    expected=_pearson,
    examples=[
        {"y": np.array([1.0, 6, 10, 10]), "h": np.array([2.0, 4, 10, 8]), "parameters": 2},
        {"y": np.array([3, 4, 15]), "h": np.array([2, 5, 10]), "parameters": 1},
        {"y": np.array([2.0, 9, 3, 5, 1]), "h": np.array([4.0, 6, 5, 4, 2]), "parameters": 1},
    ],
    inputs=_predictions,
    side_rules=SIDE_RULES,
    from_scratch=True,
)


@dispersion.mistake("Fitting makes the residuals small. Subtract `parameters` from m.")
def divided_by_m(y: Array, h: Array, parameters: int) -> float:
    return np.mean((y / h - 1) ** 2)


@dispersion.mistake("This is the shape k. The dispersion is its reciprocal.")
def shape_for_dispersion(y: Array, h: Array, parameters: int) -> float:
    return (len(y) - parameters) / np.sum((y / h - 1) ** 2)


@dispersion.mistake("The squared residual is divided by h, as for a Poisson. Here V(h) is h².")
def poisson_variance(y: Array, h: Array, parameters: int) -> float:
    return np.sum((y - h) ** 2 / h) / (len(y) - parameters)


@dispersion.mistake("The residuals are relative to the prediction h, not to the observation y.")
def relative_to_y(y: Array, h: Array, parameters: int) -> float:
    return np.sum((1 - h / y) ** 2) / (len(y) - parameters)


@dispersion.alternative
def by_norm(y: Array, h: Array, parameters: int) -> float:
    return np.linalg.norm(y / h - 1) ** 2 / (y.size - parameters)
