"""ps7: the Exponential and Gamma families, step halving, the log link and dispersion."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import glmlib
from glmcourse.exercise import Case, Function

from ._ps7_derivations import (
    exponential_form,
    exponential_mean,
    gamma_form,
    gamma_variance,
    log_link_slope,
)
from ._ps7_halving import halve
from ._regressions import Array, design, responses

__all__ = [
    "exponential_form",
    "exponential_mean",
    "gamma_form",
    "gamma_variance",
    "halve",
    "log_link_slope",
]

X3 = np.array([[1.0, 0], [1, 1], [1, 4]])
Y3 = np.array([1.0, 2, 9])
X4 = np.array([[1, 0], [1, 1], [1, 2], [1, 3]])
Y4 = np.array([1, 3, 30, 50])


def _data(rng: np.random.Generator) -> Iterator[Case]:
    for m, n, unit in [(9, 2, 0.1), (14, 3, 1), (23, 4, 7)]:
        X = design(rng, m, n)
        yield {"X": X, "y": unit * responses(rng, "positive", X)}


def _likelihood_inputs(rng: np.random.Generator) -> Iterator[Case]:
    for case in _data(rng):
        theta = rng.uniform(-0.5, 0.5, case["X"].shape[1])
        theta[0] -= (case["X"] @ theta).max()
        first = np.eye(len(theta))[0]
        yield {"theta": theta - rng.uniform(0.2, 2) * first, **case}
    yield {"theta": theta + 0.001 * first, **case}
    yield {"theta": np.array([-900, 7]), "X": X4, "y": Y4}
    yield {"theta": np.array([-(10 ** -rng.uniform(13, 29)), -2]), "X": X4, "y": Y4}


canonical_likelihood = Function(
    "canonical_likelihood",
    expected=lambda theta, X, y: glmlib.log_likelihood(theta, X, y, "exponential", "canonical"),
    examples=[
        {"theta": np.array([-1.0, 0.125]), "X": X3, "y": Y3},
        {"theta": np.array([-1.0, 0.3]), "X": X3, "y": Y3},
        {"theta": np.array([-100, 1]), "X": X4, "y": Y4},
        {"theta": np.array([-3, 1]), "X": X4, "y": Y4},
        {"theta": np.array([-1e-12, -1]), "X": X3, "y": Y3},
        {"theta": np.array([-1e-30, -1]), "X": X3, "y": Y3},
    ],
    inputs=_likelihood_inputs,
)


@canonical_likelihood.mistake("If even one row has η ≥ 0, the result must be −∞, not NaN.")
def domain_unchecked(theta: Array, X: Array, y: Array) -> float:
    return np.sum(X @ theta * y + np.log(-X @ theta))


@canonical_likelihood.mistake("A θ with some η ≥ 0 gets a finite score. It is no model at all.")
def impossible_theta_scored(theta: Array, X: Array, y: Array) -> float:
    return np.sum(X @ theta * y + np.log(abs(X @ theta)))


@canonical_likelihood.mistake("The logarithm has the wrong sign: ℓ subtracts a(η) = −log(−η).")
def a_added(theta: Array, X: Array, y: Array) -> float:
    eta = X @ theta
    return np.sum(eta * y - np.log(-eta)) if eta.max() < 0 else -np.inf


@canonical_likelihood.mistake("This is the mean over the rows; ℓ is their sum.")
def mean_for_sum(theta: Array, X: Array, y: Array) -> float:
    eta = X @ theta
    return np.mean(eta * y + np.log(-eta)) if eta.max() < 0 else -np.inf


@canonical_likelihood.mistake("The edge is at 0 exactly. A negative η is legal, however close.")
def margin_at_the_edge(theta: Array, X: Array, y: Array) -> float:
    eta = X @ theta
    return np.sum(eta * y + np.log(-eta)) if eta.max() < -1e-6 else -np.inf


@canonical_likelihood.mistake("Add nothing inside the logarithm: that changes ℓ near the edge.")
def logarithm_padded(theta: Array, X: Array, y: Array) -> float:
    eta = X @ theta
    return np.sum(eta * y + np.log(1e-10 - eta)) if eta.max() < 0 else -np.inf


@canonical_likelihood.alternative
def through_the_mean(theta: Array, X: Array, y: Array) -> float:
    if any(x @ theta >= 0 for x in X):
        return float("-inf")
    mu = -1 / (X @ theta)
    return -sum(np.log(mu) + y / mu)


def _flat(X: Array, intercept: Any) -> Array:
    return np.r_[intercept, np.zeros(X.shape[1] - 1)]


safe_start = Function(
    "safe_start",
    expected=lambda X, y: _flat(X, glmlib.families.exponential.natural(y.mean())),
    examples=[{"X": X3, "y": Y3}, {"X": np.c_[X4, [2, 0, 1, 5]], "y": Y4}],
    inputs=_data,
)


@safe_start.mistake("This makes η positive. The natural parameter is minus the rate.")
def positive_start(X: Array, y: Array) -> Array:
    return _flat(X, 1 / y.mean())


@safe_start.mistake("−η is the rate, which is the reciprocal of the mean.")
def mean_for_rate(X: Array, y: Array) -> Array:
    return _flat(X, -y.mean())


@safe_start.mistake("With every component set, η differs from row to row, and may be positive.")
def every_component_set(X: Array, y: Array) -> Array:
    return np.full(X.shape[1], -1 / y.mean())


@safe_start.mistake("When X holds integers, so does your θ, and the intercept is cut to 0.")
def integer_start(X: Array, y: Array) -> Array:
    theta = np.zeros_like(X[0])
    theta[0] = -1 / y.mean()
    return theta


@safe_start.alternative
def by_the_total(X: Array, y: Array) -> Array:
    return [-len(y) / sum(y)] + [0] * (len(X[0]) - 1)


def _fits(rng: np.random.Generator) -> Iterator[Case]:
    for case, steps in zip(_data(rng), [1, 2, 3], strict=True):
        yield {**case, "steps": steps}
    # Steep enough that full steps overshoot, under either link.
    x = np.linspace(0, 3, 8)
    y = np.exp(1.6 * x) * rng.uniform(0.9, 1.1, 8)
    yield {"X": np.column_stack([np.ones(8), x]), "y": y, "steps": 3}


def _line(x: list[int], y: list[int], steps: int) -> Case:
    return {"X": np.vander(x, 2, increasing=True), "y": np.array(y), "steps": steps}


def _fitted(X: Array, y: Array, steps: int, link: str) -> Array:
    start = _flat(X, np.log(y.mean()) if link == "log" else -1 / y.mean())
    return glmlib.newton(X, y, start, steps, "exponential", link, halving=True).theta


def _climb(
    X: Array, intercept: float, steps: int, rows: Any, tries: int = 30, bar: Any = None
) -> Array:
    """Newton's method, where `rows` gives each row's log p, slope and weight from θᵀx.

    A trial must reach ℓ at the current θ, or `bar(ℓ at the start)` if that is given. A step
    is halved at most `tries` times.
    """

    def likelihood(theta: Array) -> float:
        return rows(X @ theta)[0].sum()

    theta = start = _flat(X, intercept)
    for _ in range(steps):
        _, slope, weight = rows(X @ theta)
        step = np.linalg.inv((X.T * weight) @ X) @ (slope @ X)
        level = bar(likelihood(start)) if bar else likelihood(theta)
        for _ in range(tries):
            if likelihood(theta + step) >= level:
                break
            step = step / 2
        theta = theta + step
    return theta


def _canonical(y: Array, power: int = 2) -> Any:
    return lambda eta: (eta * y + np.log(-eta), y + 1 / eta, (-eta) ** -power)


fit_canonical = Function(
    "fit_canonical",
    expected=lambda X, y, steps: _fitted(X, y, steps, "canonical"),
    examples=[
        {"X": X3, "y": np.array([1.0, 2, 3]), "steps": 1},
        {"X": X3, "y": Y3, "steps": 1},
        {"X": X4, "y": Y4, "steps": 3},
        {"X": X3, "y": Y3, "steps": 0},
        {"X": X3, "y": 1e-9 * Y3, "steps": 2},  # a tiny gradient, far from the top
        _line([4, 8, 4, 8], [228, 3, 21, 4], 3),  # a legal trial that is lower
        _line([1, 0, 4, 7, 1, 5], [1, 3, 2, 252, 3, 115], 3),  # lower, but above the start
        _line([9, 0, 5, 4, 0, 5], [198, 1, 3, 3, 24, 2], 3),  # one halving is not enough
    ],
    inputs=_fits,
    atol=1e-7,  # near the top, rounding decides whether a tiny step is halved
)


@fit_canonical.mistake("The full Newton step is always taken. Pass each one through `halve`.")
def never_halved(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _canonical(y), tries=0)


@fit_canonical.mistake("The weights are the variances a″(η). They equal h only for the Poisson.")
def poisson_weights(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _canonical(y, power=1))


@fit_canonical.mistake("θ never moves: your step points downhill, and `halve` refuses it.")
def step_downhill(X: Array, y: Array, steps: int) -> Array:
    return _flat(X, -1 / y.mean())


_STALE_LEVEL = "Each trial is compared with ℓ at the start. Compare it with ℓ at the current θ."
_HALVED_ONCE = "A step is halved once at most. That may not be enough: pass it through `halve`."


@fit_canonical.mistake("Any legal trial is accepted. Its ℓ must also be no lower than before.")
def any_legal_trial(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _canonical(y), bar=lambda first: -np.inf)


@fit_canonical.mistake(_STALE_LEVEL)
def compared_with_the_start(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _canonical(y), bar=lambda first: first)


@fit_canonical.mistake(_HALVED_ONCE)
def one_halving_at_most(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _canonical(y), tries=1)


@fit_canonical.alternative
def by_the_inverse(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -len(y) / y.sum(), steps, _canonical(y))


def _logged(y: Array, slope: Any, weight: Any) -> Any:
    return lambda z: (-z - y * np.exp(-z), slope(np.exp(z)), weight(np.exp(z)))


fit_log_link = Function(
    "fit_log_link",
    expected=lambda X, y, steps: _fitted(X, y, steps, "log"),
    examples=[
        {"X": X3, "y": Y3, "steps": 1},
        {"X": X4, "y": Y4, "steps": 2},
        {"X": X3, "y": np.array([200.0, 40, 1]), "steps": 2},
        {"X": X3, "y": Y3, "steps": 0},
        _line([2, 8, 1, 1], [1, 2, 1830, 60], 3),  # a trial that is lower, but above the start
    ],
    inputs=_fits,
    atol=fit_canonical.atol,
)


@fit_log_link.mistake("This gradient is the canonical (y − h)x. The log link adds a factor.")
def canonical_gradient(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, np.log(y.mean()), steps, _logged(y, lambda h: y - h, lambda h: y / h))


@fit_log_link.mistake("The weights h² belong to the canonical link. Here they are y/h.")
def canonical_weights(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, np.log(y.mean()), steps, _logged(y, lambda h: y / h - 1, lambda h: h**2))


@fit_log_link.mistake("The full Newton step is always taken. It can still overshoot: halve it.")
def log_link_never_halved(X: Array, y: Array, steps: int) -> Array:
    rows = _logged(y, lambda h: y / h - 1, lambda h: y / h)
    return _climb(X, np.log(y.mean()), steps, rows, tries=0)


@fit_log_link.mistake("That start is for the canonical link. Here h = e^θ₀ must equal ȳ.")
def canonical_start(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, -1 / y.mean(), steps, _logged(y, lambda h: y / h - 1, lambda h: y / h))


@fit_log_link.mistake(_STALE_LEVEL)
def log_link_compared_with_the_start(X: Array, y: Array, steps: int) -> Array:
    rows = _logged(y, lambda h: y / h - 1, lambda h: y / h)
    return _climb(X, np.log(y.mean()), steps, rows, bar=lambda first: first)


@fit_log_link.mistake(_HALVED_ONCE)
def log_link_one_halving_at_most(X: Array, y: Array, steps: int) -> Array:
    rows = _logged(y, lambda h: y / h - 1, lambda h: y / h)
    return _climb(X, np.log(y.mean()), steps, rows, tries=1)


@fit_log_link.alternative
def by_relative_errors(X: Array, y: Array, steps: int) -> Array:
    return _climb(X, np.log(y.mean()), steps, _logged(y, lambda h: (y - h) / h, lambda h: y / h))


def _pearson(y: Array, h: Array, n: int) -> float:
    gamma = glmlib.families.gamma
    return np.sum((y - h) ** 2 / gamma.variance(gamma.natural(h))) / (len(y) - n)


def _predictions(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in [(6, 1), (11, 4), (25, 3)]:
        h = rng.uniform(2, 30, m)
        yield {"y": h * rng.gamma(5, 0.25, m), "h": h, "n": n}
    yield {"y": rng.integers(1, 20, 7), "h": rng.integers(21, 30, 7), "n": 2}


dispersion = Function(
    "dispersion",
    expected=_pearson,
    examples=[
        {"y": np.array([1.0, 6, 10, 10]), "h": np.array([2.0, 4, 10, 8]), "n": 2},
        {"y": np.array([3, 4, 15]), "h": np.array([2, 5, 10]), "n": 1},
    ],
    inputs=_predictions,
)


@dispersion.mistake("Fitting n parameters makes the errors look small. Divide by m − n, not m.")
def divided_by_m(y: Array, h: Array, n: int) -> float:
    return np.mean((y / h - 1) ** 2)


@dispersion.mistake("This is the shape k. The dispersion is its reciprocal.")
def shape_for_dispersion(y: Array, h: Array, n: int) -> float:
    return (len(y) - n) / np.sum((y / h - 1) ** 2)


@dispersion.mistake("The squared error is divided by h, as for a Poisson. Here V(h) is h².")
def poisson_variance(y: Array, h: Array, n: int) -> float:
    return np.sum((y - h) ** 2 / h) / (len(y) - n)


@dispersion.mistake("The errors are relative to the prediction h, not to the observation y.")
def relative_to_y(y: Array, h: Array, n: int) -> float:
    return np.sum((1 - h / y) ** 2) / (len(y) - n)


@dispersion.alternative
def by_norm(y: Array, h: Array, n: int) -> float:
    return np.linalg.norm(y / h - 1) ** 2 / (y.size - n)
