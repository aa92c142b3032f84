"""Starting points, hints and plain descent loops for the exercises of problem set 2."""

from typing import Any

import numpy as np

from glmcourse.exercise import Case

from . import _least_squares as shared
from ._least_squares import Array

_IN_PLACE = "`-=` overwrites the caller's θ, and fails if that holds integers. Make a new array."
_INTEGER_COPY = "A copy of an integer θ holds integers too, and cannot take a step. Use floats."
_STOPS_EARLY = (
    "This stops when the slope is small. Take every step: what is small depends on units."
)
_UPHILL = "This climbs. Descent moves against the slope; check the signs of the step and residual."

_THREE = {**shared.THREE_HOUSES, "theta": np.array([1.0, 2])}
_FOUR = {**shared.FOUR_HOUSES, "theta": np.array([2, -1, 1])}


def _tiny(case: Case) -> Case:
    """The same problem in other units, where any gradient looks small enough to ignore."""
    return {**case, "y": case["y"] * 1e-12, "theta": case["theta"] * 1e-12}


def _gradient(X: Array, y: Array, theta: Array) -> Array:
    return X.T @ (X @ theta - y)


def _bound(X: Array) -> float:
    return float(2 / np.linalg.norm(X, 2) ** 2)


def _start(rng: np.random.Generator, m: int, n: int, *, whole: bool = False) -> Case:
    theta = shared.whole_numbers(rng, n + 1) if whole else rng.normal(0, 3, n + 1)
    return {**shared.data(rng, m, n), "theta": theta}


def _batch(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta = theta - alpha * _gradient(X, y, theta)
    return theta


def _stochastic(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    for i in order:
        theta = theta - alpha * (X[i] @ theta - y[i]) * X[i]
    return theta
