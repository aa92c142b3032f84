"""Problem set 3, exercises 1 to 5: from Gaussian noise to least squares."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import Case, Formula, Function

_LINE = {"theta": np.array([1.0, 2.0]), "X": np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]])}
_NEAR = {**_LINE, "y": np.array([1.0, 5.0, 6.0])}
_WIDER = {
    "theta": np.array([2, -1, 3]),
    "X": np.array([[1, 0, 2], [1, 4, 1], [1, 2, 2], [1, 5, 3], [1, 1, 0], [1, 3, 4]]),
    "y": np.array([9, -2, 8, 6, 5, 13]),
}
_FAR = {**_LINE, "y": np.array([1.0, 5.0, 2007.0])}
# Enough rows that a spread of 46, raised to the power m, overflows.
_MANY = {
    "theta": np.array([10.0, 1.0]),
    "X": np.vander(np.arange(200.0), 2, increasing=True),
    "y": np.arange(200.0) + np.tile([50, -20], 100),
}

_LOG_OF_PRODUCT = (
    "The product underflows to 0 before its log is taken. Turn it into a sum on paper, and cancel "
    "each log against its exponential."
)
_POWER_OF_M = (
    "With many examples, a number to the power m is too large or too small for a float. "
    "Bring the m outside the logarithm."
)
_TWO_PI = "The √(2π) is missing from the factor in front. It changes no fit, but it is part of ℓ."


def _fits(rng: np.random.Generator) -> Iterator[Case]:
    """Models that miss by a few units, and not by 0 on average. The last is all integers."""
    for m, n in [(1, 2), (9, 4), (24, 3)]:
        X = np.c_[np.ones(m), rng.normal(2, 1, (m, 1)) + rng.normal(size=(m, n - 1))]
        theta = rng.normal(size=n)
        yield {"theta": theta, "X": X, "y": X @ theta + rng.normal(1, 2, m)}
    X, whole = np.c_[np.ones(7, int), rng.integers(0, 6, 7)], rng.integers(1, 4, 2)
    yield {"theta": whole, "X": X, "y": X @ whole + rng.choice([-3, -1, 2, 4], 7)}


def _fits_with(rng: np.random.Generator, spread: str) -> list[Case]:
    spreads = [rng.uniform(0.6, 0.9), rng.uniform(1.3, 1.8), rng.uniform(2.5, 6), 3]
    return [{**case, spread: s} for case, s in zip(_fits(rng), spreads, strict=True)]


def _fits_with_outliers(rng: np.random.Generator, spread: str) -> list[Case]:
    cases = _fits_with(rng, spread)
    y = cases[1]["y"].copy()
    y[[2, 5]] += rng.uniform(2000, 3000, 2) * [1, -1]
    return [*cases, {**cases[1], "y": y}]


def _log_density(y: Any, mean: Any, sigma: float) -> Any:
    return glmlib.families.gaussian.log_density(np.asarray(y, float), mean, sigma**2)


def _log_likelihood(theta: Any, X: Any, y: Any, sigma: float) -> float:
    return glmlib.log_likelihood(theta, X, y, dispersion=sigma**2)


def _bell(noise: Any, sigma: float) -> Any:
    return np.exp(-(noise**2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))


# Exercise 1


def _effects(rng: np.random.Generator) -> Iterator[Case]:
    for m, k in [(5, 1), (1, 7), (6, 11)]:
        mean, sd = rng.uniform(1.5, 4), rng.uniform(0.2, 0.8)
        yield {"effects": rng.normal(mean, sd, (m, k)), "mean": mean, "sd": sd}
    yield {"effects": rng.integers(-9, 3, (8, 3)), "mean": -3, "sd": 3}


standardised_sums = Function(
    "standardised_sums",
    expected=lambda effects, mean, sd: (effects - mean).sum(1) / (sd * effects.shape[1] ** 0.5),
    examples=[
        {
            "effects": np.array([[1.0, 2, 4, 5], [0, 2, 2, 0], [5, 5, 6, 4]]),
            "mean": 2.0,
            "sd": 0.5,
        },
        {"effects": np.array([[1, 5, 0], [-2, 4, 7]]), "mean": 1, "sd": 3},
        {"effects": np.array([[3.0, 6]]), "mean": 2.0, "sd": 1.5},
    ],
    inputs=_effects,
)


@standardised_sums.mistake("Variances add, not standard deviations: the spread grows as √k, not k.")
def standard_deviations_added(effects: Any, mean: float, sd: float) -> Any:
    k = effects.shape[1]
    return (effects.sum(axis=1) - k * mean) / (k * sd)


@standardised_sums.mistake("`mean` belongs to one effect. A sum of k effects has k times that.")
def one_mean_subtracted(effects: Any, mean: float, sd: float) -> Any:
    return (effects.sum(axis=1) - mean) / (sd * np.sqrt(effects.shape[1]))


@standardised_sums.mistake("This adds down the columns. Each house is a row, and needs one total.")
def summed_down_columns(effects: Any, mean: float, sd: float) -> Any:
    k = effects.shape[1]
    return (effects.sum(axis=0) - k * mean) / (sd * np.sqrt(k))


@standardised_sums.mistake("k is the number of columns. This uses the number of rows.")
def rows_counted_as_effects(effects: Any, mean: float, sd: float) -> Any:
    k = len(effects)
    return (effects.sum(axis=1) - k * mean) / (sd * np.sqrt(k))


@standardised_sums.mistake(
    "This estimates the mean and spread of S from the array. Work them out from `mean`, `sd` and k."
)
def estimated_from_the_array(effects: Any, mean: float, sd: float) -> Any:
    sums = effects.sum(axis=1)
    return (sums - sums.mean()) / sums.std()


@standardised_sums.alternative
def from_averages(effects: Any, mean: float, sd: float) -> Any:
    return [math.sqrt(len(row)) * (np.mean(row) - mean) / sd for row in effects]


# Exercise 2


def _points(rng: np.random.Generator) -> Iterator[Case]:
    yield {"y": rng.normal(), "mean": rng.normal(), "sigma": rng.uniform(0.4, 0.8)}
    yield {"y": rng.normal(200, 50, 6), "mean": rng.normal(200, 30, 6), "sigma": 46.0}
    yield {"y": rng.integers(-6, 7, 5), "mean": -1, "sigma": 3}


gaussian_density = Function(
    "gaussian_density",
    expected=lambda y, mean, sigma: np.exp(_log_density(y, mean, sigma)),
    examples=[
        {"y": np.array([3.0, 5.0, -1.0]), "mean": 3.0, "sigma": 2.0},
        {"y": 1.0, "mean": 0.5, "sigma": 0.25},
        {"y": np.array([0.0, 1.0, 3.73]), "mean": 0.0, "sigma": 0.1},
    ],
    inputs=_points,
    atol=0,  # the tails are far below any absolute tolerance
)


@gaussian_density.mistake("`sigma` is the standard deviation. This treats it as the variance.")
def sigma_taken_as_variance(y: Any, mean: Any, sigma: float) -> Any:
    return _bell(y - mean, np.sqrt(sigma))


@gaussian_density.mistake(
    "The factor in front lacks σ. A wider bell must be lower, to keep area 1."
)
def height_ignores_sigma(y: Any, mean: Any, sigma: float) -> Any:
    return _bell(y - mean, sigma) * sigma


@gaussian_density.mistake(
    "The exponent is multiplied by σ², not divided. Python reads `a / 2 * b` as `(a / 2) * b`."
)
def denominator_not_bracketed(y: Any, mean: Any, sigma: float) -> Any:
    return np.exp(-((y - mean) ** 2) / 2 * sigma**2) / (sigma * np.sqrt(2 * np.pi))


@gaussian_density.mistake("The factor in front has σ under the root. It belongs outside.")
def sigma_under_the_root(y: Any, mean: Any, sigma: float) -> Any:
    return _bell(y - mean, sigma) * np.sqrt(sigma)


@gaussian_density.mistake(
    "This caps the result at 1. A density is no probability, and can exceed 1."
)
def capped_at_one(y: Any, mean: Any, sigma: float) -> Any:
    return np.minimum(1, _bell(y - mean, sigma))


@gaussian_density.alternative
def by_z_score(y: Any, mean: Any, sigma: float) -> Any:
    z = (y - mean) / sigma
    return math.e ** (-0.5 * z * z) * (math.tau * sigma**2) ** -0.5


# Exercise 3

likelihood = Function(
    "likelihood",
    expected=lambda theta, X, y, sigma: np.exp(_log_likelihood(theta, X, y, sigma)),
    examples=[
        {**_NEAR, "sigma": 2.0},
        {**_WIDER, "sigma": 0.8},
        {**_LINE, "y": np.array([1.0, 3.0, 7.1]), "sigma": 0.1},
        {**_LINE, "y": np.array([1.0, 5.0, 44.3]), "sigma": 1.0},  # just short of underflow
    ],
    inputs=lambda rng: _fits_with(rng, "sigma"),
    atol=0,  # a likelihood is often far below any absolute tolerance
)


@likelihood.mistake("This adds the densities. Those of independent examples multiply.")
def densities_added(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return np.sum(_bell(y - X @ theta, sigma))


@likelihood.mistake("These are the m separate densities. L is one number, for all of the data.")
def densities_not_combined(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return _bell(y - X @ theta, sigma)


@likelihood.mistake("The factor 1/(σ√(2π)) appears once here, but every example brings its own.")
def one_factor_for_all(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return _bell(np.linalg.norm(y - X @ theta), sigma)


@likelihood.alternative
def one_exponential(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    z = (y - X.dot(theta)) / sigma
    return math.exp(-z.dot(z) / 2) / (2 * math.pi * sigma**2) ** (len(y) / 2)


# Exercise 4

gaussian_log_likelihood = Function(
    "gaussian_log_likelihood",
    expected=_log_likelihood,
    examples=[
        {**_NEAR, "sigma": 2.0},
        {**_WIDER, "sigma": 3},
        {**_FAR, "sigma": 2.0},
        {**_MANY, "sigma": 46.0},
    ],
    inputs=lambda rng: _fits_with_outliers(rng, "sigma"),
)


@gaussian_log_likelihood.mistake(
    "A density underflows to 0 before the log is taken. "
    "Cancel the log against the exponential on paper, so that the code needs no `exp`."
)
def log_after_underflow(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return np.sum(np.log(_bell(y - X @ theta, sigma)))


@gaussian_log_likelihood.mistake(
    "The log of the factor in front is missing. It has no θ in it, but it is part of ℓ."
)
def constant_dropped(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return -np.sum((y - X @ theta) ** 2) / (2 * sigma**2)


@gaussian_log_likelihood.mistake("The term log(σ√(2π)) is counted once. Each example has one.")
def constant_counted_once(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return -np.log(sigma * np.sqrt(2 * np.pi)) - np.sum((y - X @ theta) ** 2) / (2 * sigma**2)


@gaussian_log_likelihood.mistake("This is the mean over the examples. ℓ is their sum.")
def mean_for_sum(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return np.mean(-np.log(sigma * np.sqrt(2 * np.pi)) - (y - X @ theta) ** 2 / (2 * sigma**2))


@gaussian_log_likelihood.mistake(_LOG_OF_PRODUCT)
def log_of_the_product(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return np.log(np.prod(_bell(y - X @ theta, sigma)))


@gaussian_log_likelihood.mistake(_POWER_OF_M)
def factor_to_the_power_m(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    factor = (sigma * np.sqrt(2 * np.pi)) ** len(y)
    return -np.log(factor) - np.sum((y - X @ theta) ** 2) / (2 * sigma**2)


@gaussian_log_likelihood.mistake(_TWO_PI)
def two_pi_dropped(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    return -len(y) * np.log(sigma) - np.sum((y - X @ theta) ** 2) / (2 * sigma**2)


@gaussian_log_likelihood.alternative
def running_total(theta: Any, X: Any, y: Any, sigma: float) -> Any:
    total = 0.0
    for x, price in zip(X, y, strict=True):
        total -= (math.log(2 * math.pi * sigma**2) + ((price - x @ theta) / sigma) ** 2) / 2
    return total


# Exercise 5


def _costs(rng: np.random.Generator, spread: str) -> Iterator[Case]:
    for m, low, high in [(1, 0.3, 0.7), (40, 4, 9)]:
        yield {"J": rng.uniform(5, 12) * m, "m": m, spread: rng.uniform(low, high)}


ell_from_cost = Formula(
    "ell_from_cost",
    expected=lambda J, m, sigma: -m * sp.log(2 * sp.pi * sigma**2) / 2 - J / sigma**2,
    examples=[{"J": 2.5, "m": 3, "sigma": 2}, {"J": 17, "m": 6, "sigma": 0.8}],
    inputs=lambda rng: _costs(rng, "sigma"),
)


@ell_from_cost.mistake("The half is counted twice: J already has it.")
def half_counted_twice(J: Any, m: Any, sigma: Any) -> Any:
    return -m * sp.log(sigma * sp.sqrt(2 * sp.pi)) - J / (2 * sigma**2)


@ell_from_cost.mistake("The sum has m equal terms without θ. This has only one of them.")
def m_missing(J: Any, m: Any, sigma: Any) -> Any:
    return -sp.log(sigma * sp.sqrt(2 * sp.pi)) - J / sigma**2


@ell_from_cost.mistake("Keep the term without J. It depends on σ, which we will soon vary.")
def only_the_cost_term(J: Any, m: Any, sigma: Any) -> Any:
    return -J / sigma**2


@ell_from_cost.mistake("Check the sign of J's term: a larger cost must make the data less likely.")
def cost_raises_likelihood(J: Any, m: Any, sigma: Any) -> Any:
    return -m * sp.log(sigma * sp.sqrt(2 * sp.pi)) + J / sigma**2


@ell_from_cost.mistake(_TWO_PI)
def two_pi_left_out(J: Any, m: Any, sigma: Any) -> Any:
    return -m * sp.log(sigma) - J / sigma**2


@ell_from_cost.alternative
def logs_split(J: Any, m: Any, sigma: Any) -> Any:
    return -(m * sp.log(sigma) + 0.5 * m * np.log(2 * np.pi) + J * sigma**-2)
