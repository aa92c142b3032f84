"""Wald and likelihood-ratio tests, and the coverage of an interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special, stats

from glmcourse.exercise import SIDE_RULES, Case, Function

from .._regressions import Array, coefficients, design
from .models import (
    LINE,
    LOGIT,
    POISSON,
    case,
    inverse_gram,
    regressions,
    reweighted,
    row_weights,
)


def _wald(estimate: float, error: Any) -> list[float]:
    p = special.chdtrc(1, (estimate / error) ** 2)
    return [estimate, estimate - 1.96 * error, estimate + 1.96 * error, p]


def _contrasts(rng: np.random.Generator) -> Iterator[Case]:
    for size, sign in [(4, 1), (2, -1)]:
        C = inverse_gram(design(rng, 9, size), np.full(9, 6.0))
        c, theta = rng.uniform(0.5, 2, size), sign * abs(coefficients(rng, size))
        yield {"theta": theta, "C": C, "c": c}


wald_test = Function(
    "wald_test",
    expected=lambda theta, C, c: _wald(c @ theta, np.linalg.norm(c @ np.linalg.cholesky(C))),
    examples=[
        case(theta=[1.0, 2.0], C=[[1.0, 0.5], [0.5, 2.0]], c=[1.0, 1.0]),
        case(theta=[0.5, -1.0, 3.0], C=np.diag([1.0, 0.25, 9.0]), c=[0.0, 1.0, 0.0]),
        case(theta=[3, 1], C=[[4, -1], [-1, 2]], c=[1, -2]),
    ],
    inputs=_contrasts,
    rtol=1e-4,
    atol=2e-4,  # 1.959964 is as good as 1.96
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@wald_test.mistake(
    "The entries of C off its diagonal are left out. The coefficients are correlated."
)
def covariances_ignored(theta: Array, C: Array, c: Array) -> Any:
    return _wald(c @ theta, np.sqrt(c**2 @ np.diag(C)))


@wald_test.mistake("cᵀCc is the variance. The standard error is its square root.")
def variance_for_error(theta: Array, C: Array, c: Array) -> Any:
    return _wald(c @ theta, c @ C @ c)


@wald_test.mistake("This p-value counts one tail. A z as far from 0 on the other side counts too.")
def one_tail(theta: Array, C: Array, c: Array) -> Any:
    *interval, p = _wald(c @ theta, np.sqrt(c @ C @ c))
    return *interval, p / 2


@wald_test.mistake("For a negative z this p-value is above 1. Use the distance of z from 0.")
def sign_of_z_kept(theta: Array, C: Array, c: Array) -> Any:
    error = np.sqrt(c @ C @ c)
    return *_wald(c @ theta, error)[:3], 2 * special.ndtr(-(c @ theta) / error)


@wald_test.alternative
def with_scipy_normal(theta: Array, C: Array, c: Array) -> Any:
    estimate, error = np.dot(c, theta), np.sum(np.outer(c, c) * C) ** 0.5
    low, high = estimate + error * special.ndtri([0.025, 0.975])
    return estimate, low, high, 2 * (1 - stats.norm.cdf(abs(estimate / error)))


def _gain(model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array) -> float:
    return t @ (model.log_density(y, mu_large) - model.log_density(y, mu_small))


def _ratio_test(model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int) -> Any:
    statistic = 2 * _gain(model, y, t, mu_small, mu_large)
    return statistic, special.chdtrc(df, statistic)


def _nested_fits(rng: np.random.Generator) -> Iterator[Case]:
    for each, df in zip(regressions(rng), [2, 3], strict=True):
        y, t = each["y"], each["t"] / 4
        small = np.full(len(y), np.average(y, weights=t))
        fits = {"mu_small": small, "mu_large": (small + y) / 2}
        yield {"model": each["model"], "y": y, "t": t, **fits, "df": df}


likelihood_ratio_test = Function(
    "likelihood_ratio_test",
    expected=_ratio_test,
    examples=[
        case(model=POISSON, y=[1.0, 4.0], t=[2.0, 1.0], mu_small=[2.0, 2], mu_large=[1.0, 4], df=1),
        case(
            model=LOGIT,
            y=[0.0, 0.5, 0.75],
            t=[4, 8, 8],
            mu_small=[0.5, 0.5, 0.5],
            mu_large=[0.1, 0.4, 0.8],
            df=2,
        ),
        # Not at its maximum, where `mu_large` in place of y would give the same statistic.
        case(model=POISSON, y=[0.0, 6.0], t=[1.0, 1.0], mu_small=[3.0, 3], mu_large=[2.0, 4], df=1),
    ],
    inputs=_nested_fits,
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@likelihood_ratio_test.mistake("The statistic is twice the gain in ℓ.")
def gain_not_doubled(
    model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int
) -> Any:
    return _ratio_test(model, y, t / 2, mu_small, mu_large, df)


@likelihood_ratio_test.mistake("Each row stands for t trials or person-years. Weight it by t.")
def rows_unweighted(
    model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int
) -> Any:
    return _ratio_test(model, y, np.ones(len(y)), mu_small, mu_large, df)


@likelihood_ratio_test.mistake("This is the chance of a smaller statistic. p is that of a larger.")
def lower_tail(model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int) -> Any:
    statistic, p = _ratio_test(model, y, t, mu_small, mu_large, df)
    return statistic, 1 - p


@likelihood_ratio_test.mistake("The χ² distribution has one tail that counts. Do not double it.")
def tail_doubled(model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int) -> Any:
    statistic, p = _ratio_test(model, y, t, mu_small, mu_large, df)
    return statistic, 2 * p


@likelihood_ratio_test.alternative
def fall_in_deviance(
    model: Any, y: Array, t: Array, mu_small: Array, mu_large: Array, df: int
) -> Any:
    fall = 2 * _gain(model, y, t, mu_small, y) - 2 * _gain(model, y, t, mu_large, y)
    return [fall, 1 - stats.chi2.cdf(fall, df)]


def _statistics(model: Any, X: Array, samples: Array, value: float, j: int) -> Array:
    """How many standard errors each sample's θⱼ lies above `value`."""
    t, z = np.ones(len(X)), []
    for y in samples:
        theta = reweighted(model, X, y, t, (y + y.mean()) / 2, 8)
        C = inverse_gram(X, row_weights(model, X @ theta, t))
        z.append((theta[j] - value) / np.sqrt(C[j, j]))
    return np.array(z)


def _simulations(rng: np.random.Generator) -> Iterator[Case]:
    """Some intervals miss on each side, and none ends near the truth."""
    model, X, theta = POISSON.build(), design(rng, 8, 3), coefficients(rng, 3) + np.array([3, 0, 0])
    for j, count in [(2, 7), (0, 3)]:
        error = np.sqrt(inverse_gram(X, row_weights(model, X @ theta, np.ones(8)))[j, j])
        shifts = np.r_[rng.choice([-4, 4]), 1.5, rng.choice([-3, -1.5, 0.5, 3], count - 2)]
        samples = np.round(np.exp(X @ theta + np.outer(shifts * error, X[:, j])))
        yield {"model": POISSON, "X": X, "samples": samples, "theta": theta, "j": j}


coverage = Function(
    "coverage",
    expected=lambda model, X, samples, theta, j: np.mean(
        abs(_statistics(model, X, samples, theta[j], j)) <= 1.96
    ),
    examples=[
        case(
            model=POISSON,
            X=[[1.0], [1.0]],
            samples=[[9.0, 11], [14, 14], [2, 4], [30, 20], [6, 8], [5, 7]],
            theta=[2.3],
            j=0,
        ),
        case(
            model=POISSON,
            X=LINE,
            samples=[[3, 4, 8, 20], [9, 8, 9, 8], [2, 6, 7, 25], [2, 3, 9, 30]],
            theta=[1.0, 0.5],
            j=1,
        ),
    ],
    inputs=_simulations,
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@coverage.mistake("An interval always contains its own estimate. Has the fit replaced the true θ?")
def covers_its_estimate(model: Any, X: Array, samples: Array, theta: Array, j: int) -> float:
    return 1.0


@coverage.mistake(
    "This asks whether each interval contains 0. Ask whether it contains the true θⱼ."
)
def covers_zero(model: Any, X: Array, samples: Array, theta: Array, j: int) -> float:
    return np.mean(abs(_statistics(model, X, samples, 0, j)) <= 1.96)


@coverage.mistake("This is the number of intervals that contain θⱼ. Return their share.")
def count_for_share(model: Any, X: Array, samples: Array, theta: Array, j: int) -> float:
    return np.sum(abs(_statistics(model, X, samples, theta[j], j)) <= 1.96)


@coverage.mistake("The covariance is taken at the true θ. A real study has only its own fit.")
def covariance_at_truth(model: Any, X: Array, samples: Array, theta: Array, j: int) -> float:
    t = np.ones(len(X))
    error = np.sqrt(inverse_gram(X, row_weights(model, X @ theta, t))[j, j])
    fits = np.array([reweighted(model, X, y, t, (y + y.mean()) / 2, 8) for y in samples])
    return np.mean(abs(fits[:, j] - theta[j]) <= 1.96 * error)


@coverage.alternative
def by_p_values(model: Any, X: Array, samples: Array, theta: Array, j: int) -> float:
    z = _statistics(model, X, samples, theta[j], j)
    return sum(_wald(each, 1)[3] > 0.05 for each in z) / len(samples)
