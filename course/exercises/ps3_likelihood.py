"""Problem set 3: hidden inputs, expected values and known mistakes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import Case, Formula, Function

from ._ps3_gaussian import (  # noqa: F401
    _FAR,
    _LINE,
    _LOG_OF_PRODUCT,
    _MANY,
    _NEAR,
    _POWER_OF_M,
    _WIDER,
    _costs,
    _fits,
    _fits_with_outliers,
    ell_from_cost,
    gaussian_density,
    gaussian_log_likelihood,
    likelihood,
    standardised_sums,
)

# Exercise 6

variance_slope = Formula(
    "variance_slope",
    expected=lambda J, m, v: sp.diff(ell_from_cost.expected(J, m, sp.sqrt(v)), v),
    examples=[{"J": 10, "m": 3, "v": 4}, {"J": 17, "m": 6, "v": 0.8}],
    inputs=lambda rng: _costs(rng, "v"),
)


@variance_slope.mistake("Check the sign of J's term: −1/v rises as v grows.")
def sign_of_reciprocal(J: Any, m: Any, v: Any) -> Any:
    return -m / (2 * v) - J / v**2


@variance_slope.mistake("log σ is half of log v, and that half is missing.")
def root_forgotten(J: Any, m: Any, v: Any) -> Any:
    return -m / v + J / v**2


@variance_slope.mistake("This is the derivative by σ, with v in place of σ. Put σ² = v in first.")
def differentiated_by_sigma(J: Any, m: Any, v: Any) -> Any:
    return -m / v + 2 * J / v**3


@variance_slope.alternative
def common_denominator(J: Any, m: Any, v: Any) -> Any:
    return (2 * J - m * v) / (2 * v * v)


# Exercise 7

best_sigma = Function(
    "best_sigma",
    expected=lambda theta, X, y: np.sqrt(2 * glmlib.cost(theta, X, y) / len(y)),
    examples=[{**_LINE, "y": np.array([2.0, 8.0, 6.0])}, _WIDER],
    inputs=_fits,
)


@best_sigma.mistake("This is the best variance, v. The task asks for σ.")
def variance_returned(theta: Any, X: Any, y: Any) -> Any:
    return np.mean((y - X @ theta) ** 2)


@best_sigma.mistake("A factor of 2 is lost: J is only half of the sum of squares.")
def cost_over_m(theta: Any, X: Any, y: Any) -> Any:
    return np.sqrt(np.mean((y - X @ theta) ** 2) / 2)


@best_sigma.mistake(
    "This is the spread of the errors about their own mean. The model says that their mean is 0, "
    "so measure them from 0."
)
def errors_centred(theta: Any, X: Any, y: Any) -> Any:
    return np.std(y - X @ theta)


@best_sigma.mistake("This allows for the fitted parameters. Maximum likelihood divides by m.")
def degrees_of_freedom(theta: Any, X: Any, y: Any) -> Any:
    return np.sqrt(np.sum((y - X @ theta) ** 2) / (len(y) - len(theta)))


@best_sigma.mistake("This divides by m − 1, as a sample variance does. Your derivative gives m.")
def one_example_fewer(theta: Any, X: Any, y: Any) -> Any:
    return np.sqrt(np.sum((y - X @ theta) ** 2) / (len(y) - 1))


@best_sigma.alternative
def by_length(theta: Any, X: Any, y: Any) -> Any:
    return math.dist(X @ theta, y) / math.sqrt(X.shape[0])


# Exercise 8


def _bands(rng: np.random.Generator) -> Iterator[Case]:
    for m, n, k in [(23, 2, 0.5), (31, 4, 1), (37, 3, 1.96)]:
        X, theta = np.c_[np.ones(m), rng.normal(2, 1, (m, n - 1))], rng.normal(size=n)
        sigma = rng.choice([0.4, 3.0]) * rng.uniform(0.8, 1.2)
        y = X @ theta + sigma * k * rng.normal(0.4, 1.2, m)
        yield {"theta": theta, "X": X, "y": y, "sigma": sigma, "k": k}


share_within = Function(
    "share_within",
    expected=lambda theta, X, y, sigma, k: np.mean(
        abs(y - glmlib.hypothesis(theta, X)) <= k * sigma
    ),
    examples=[
        {
            "theta": np.array([0, 10]),
            "X": np.array([[1, 1], [1, 2], [1, 3], [1, 4], [1, 5]]),
            "y": np.array([11, 14, 33, 32, 50]),
            "sigma": 2,
            "k": 3,
        },
        {**_WIDER, "sigma": 1.5, "k": 1},
        {**_LINE, "y": np.array([5.0, -2.0, 8.0]), "sigma": 2.0, "k": 2},
    ],
    inputs=_bands,
)


@share_within.mistake("This counts every price below the line, however far below.")
def one_side_only(theta: Any, X: Any, y: Any, sigma: float, k: float) -> Any:
    return np.mean(y - X @ theta <= k * sigma)


@share_within.mistake("This is the number of examples. A share lies between 0 and 1.")
def count_for_share(theta: Any, X: Any, y: Any, sigma: float, k: float) -> Any:
    return np.sum(np.abs(y - X @ theta) <= k * sigma)


@share_within.mistake("An example exactly on the edge of the band counts as inside.")
def edge_left_out(theta: Any, X: Any, y: Any, sigma: float, k: float) -> Any:
    return np.mean(np.abs(y - X @ theta) < k * sigma)


@share_within.mistake("The upper edge of the band counts as inside, just as the lower one does.")
def upper_edge_left_out(theta: Any, X: Any, y: Any, sigma: float, k: float) -> Any:
    errors = y - X @ theta
    return np.mean((-k * sigma <= errors) & (errors < k * sigma))


@share_within.alternative
def between_the_edges(theta: Any, X: Any, y: Any, sigma: float, k: float) -> Any:
    z = (y - X @ theta) / sigma
    return 1 - (np.count_nonzero(z > k) + np.count_nonzero(z < -k)) / len(z)


# Exercise 9

laplace_log_likelihood = Function(
    "laplace_log_likelihood",
    expected=lambda theta, X, y, b: np.sum(
        -abs(y - glmlib.hypothesis(theta, X)) / b - np.log(2 * b)
    ),
    examples=[{**_NEAR, "b": 1.5}, {**_WIDER, "b": 3}, {**_FAR, "b": 1.5}, {**_MANY, "b": 46.0}],
    inputs=lambda rng: _fits_with_outliers(rng, "b"),
)


@laplace_log_likelihood.mistake("Errors of opposite sign cancel here. Take each one's size first.")
def absolute_value_of_sum(theta: Any, X: Any, y: Any, b: float) -> Any:
    return -len(y) * np.log(2 * b) - abs(np.sum(y - X @ theta)) / b


@laplace_log_likelihood.mistake("The log of 1/(2b) is counted once. Each example has one.")
def log_scale_counted_once(theta: Any, X: Any, y: Any, b: float) -> Any:
    return -np.log(2 * b) - np.sum(np.abs(y - X @ theta)) / b


@laplace_log_likelihood.mistake(
    "A density underflows to 0 before its log is taken. Cancel log and exp on paper, as before."
)
def laplace_underflow(theta: Any, X: Any, y: Any, b: float) -> Any:
    return np.sum(np.log(np.exp(-np.abs(y - X @ theta) / b) / (2 * b)))


@laplace_log_likelihood.mistake(_LOG_OF_PRODUCT)
def log_of_laplace_product(theta: Any, X: Any, y: Any, b: float) -> Any:
    return np.log(np.prod(np.exp(-np.abs(y - X @ theta) / b) / (2 * b)))


@laplace_log_likelihood.mistake(_POWER_OF_M)
def scale_to_the_power_m(theta: Any, X: Any, y: Any, b: float) -> Any:
    return -np.log((2.0 * b) ** len(y)) - np.sum(np.abs(y - X @ theta)) / b


@laplace_log_likelihood.alternative
def by_one_norm(theta: Any, X: Any, y: Any, b: float) -> Any:
    return X.shape[0] * math.log(0.5 / b) - np.linalg.norm(X @ theta - y, 1) / b


# Exercise 10


_SIGNS_CANCEL = "Errors of opposite sign cancel here. Laplace's ℓ has the size of each one."


def _predictions(rng: np.random.Generator) -> Iterator[Case]:
    for m in (1, 4, 5):
        h = rng.uniform(-3, 3, m)
        yield {"h": h.tolist(), "y": (h + rng.uniform(0.5, 3, m) * (-1) ** np.arange(m)).tolist()}


best_scale = Formula(
    "best_scale",
    expected=lambda h, y: sum(abs(a - b) for a, b in zip(h, y, strict=True)) / len(y),
    examples=[{"h": [1, 3, 7], "y": [2, 8, 4]}, {"h": [5, -2], "y": [1, 1]}],
    inputs=_predictions,
)


@best_scale.mistake("The term log(2b) appears m times in ℓ, so m appears in its derivative.")
def total_for_average(h: Any, y: Any) -> Any:
    return sum(abs(a - b) for a, b in zip(h, y, strict=True))


@best_scale.mistake("The derivative of log(2b) is 1/b: the chain rule cancels the 2.")
def two_not_cancelled(h: Any, y: Any) -> Any:
    return 2 * sum(abs(a - b) for a, b in zip(h, y, strict=True)) / len(y)


@best_scale.mistake("That is the Gaussian's best σ. Laplace's ℓ has no squares in it.")
def gaussian_answer(h: Any, y: Any) -> Any:
    return sp.sqrt(sum((a - b) ** 2 for a, b in zip(h, y, strict=True)) / len(y))


@best_scale.mistake(_SIGNS_CANCEL)
def mean_signed_error(h: Any, y: Any) -> Any:
    return (sum(y) - sum(h)) / len(y)


@best_scale.mistake(_SIGNS_CANCEL)
def mean_signed_residual(h: Any, y: Any) -> Any:
    return (sum(h) - sum(y)) / len(y)


@best_scale.mistake(_SIGNS_CANCEL)
def size_of_the_mean_error(h: Any, y: Any) -> Any:
    return abs(sum(y) - sum(h)) / len(y)


@best_scale.alternative
def by_roots_of_squares(h: Any, y: Any) -> Any:
    return sp.Add(*[sp.sqrt((y[i] - h[i]) ** 2) / len(h) for i in range(len(h))])
