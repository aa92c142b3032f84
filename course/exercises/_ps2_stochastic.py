"""Problem set 2, exercises 9 to 11: stochastic descent, decay and mini-batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import glmlib
from glmcourse.exercise import Case, Function

from ._least_squares import TRUNCATED, Array
from ._ps2_descent import _FOUR, _IN_PLACE, _THREE, _UPHILL, _batch, _start, _stochastic, _tiny

# Exercise 9


def _row_rate(rng: np.random.Generator, X: Array) -> float:
    return rng.uniform(0.3, 0.9) / np.max(np.sum(X**2, axis=1))


def _stochastic_runs(rng: np.random.Generator) -> Iterator[Case]:
    for m, n, updates in [(9, 3, 1), (6, 1, 2), (5, 2, 23), (30, 4, 11)]:
        case = _start(rng, m, n, whole=updates == 2)
        yield {**case, "alpha": _row_rate(rng, case["X"]), "order": rng.integers(m, size=updates)}


stochastic_gradient_descent = Function(
    "stochastic_gradient_descent",
    expected=lambda *arguments: glmlib.stochastic_gradient_descent(*arguments).theta,
    examples=[
        {**_THREE, "alpha": 0.1, "order": np.array([2, 0])},
        {**_FOUR, "alpha": 0.02, "order": np.array([3, 1, 3, 0, 1])},
        {**_tiny(_THREE), "alpha": 0.1, "order": np.array([2, 0])},
    ],
    inputs=_stochastic_runs,
    atol=0,
)


@stochastic_gradient_descent.mistake(_UPHILL)
def stochastic_ascent(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    return _stochastic(X, y, theta, -alpha, order)


@stochastic_gradient_descent.mistake("This visits each row in turn. Visit those listed in `order`.")
def order_ignored(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    return _stochastic(X, y, theta, alpha, range(len(y)))


@stochastic_gradient_descent.mistake(
    "Every residual comes from the starting θ. Each row must see the update before it."
)
def residuals_computed_once(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    return _batch(X[order], y[order], theta, alpha, 1)


@stochastic_gradient_descent.mistake(
    "Every component moves by the same amount. Each θⱼ's step also has a factor xⱼ."
)
def feature_factor_dropped(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    for i in order:
        theta = theta - alpha * (X[i] @ theta - y[i])
    return theta


@stochastic_gradient_descent.mistake(_IN_PLACE)
def stochastic_in_place(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    for i in order:
        theta -= alpha * (X[i] @ theta - y[i]) * X[i]
    return theta


@stochastic_gradient_descent.mistake(TRUNCATED)
def stochastic_truncated(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    for i in order:
        theta = _stochastic(X, y, theta, alpha, [i]).astype(theta.dtype)
    return theta


@stochastic_gradient_descent.alternative
def batches_of_one(X: Array, y: Array, theta: Array, alpha: float, order: Any) -> Array:
    for i in order:
        theta = _batch(X[[i]], y[[i]], theta, alpha, 1)
    return theta


# Exercise 10

learning_rates = Function(
    "learning_rates",
    expected=lambda alpha, tau, updates: alpha * tau / (tau + np.arange(updates)),
    examples=[
        {"alpha": 6.0, "tau": 2, "updates": 5},
        {"alpha": 1, "tau": 2, "updates": 3},
        {"alpha": 0.3, "tau": 0.5, "updates": 3},
    ],
    inputs=lambda rng: [
        {"alpha": rng.uniform(0.01, 2), "tau": tau, "updates": updates}
        for tau, updates in [(rng.uniform(0.2, 0.9), 7), (rng.uniform(3, 30), 40), (5, 1)]
    ],
)


@learning_rates.mistake("This counts t from 1. The first update has t = 0, and the full rate α.")
def counted_from_one(alpha: float, tau: float, updates: int) -> Array:
    return alpha / (1 + np.arange(1, updates + 1) / tau)


@learning_rates.mistake(
    "Each rate is derived from the one before. Divide the original α each time."
)
def decay_compounded(alpha: float, tau: float, updates: int) -> Array:
    return alpha / np.cumprod(1 + np.arange(updates) / tau)


@learning_rates.mistake("t is multiplied by τ. A larger τ should make the decay slower.")
def tau_as_a_rate(alpha: float, tau: float, updates: int) -> Array:
    return alpha / (1 + np.arange(updates) * tau)


@learning_rates.mistake(TRUNCATED)
def rates_truncated(alpha: float, tau: float, updates: int) -> Array:
    rates = np.full(updates, alpha)
    rates[:] = alpha / (1 + np.arange(updates) / tau)
    return rates


@learning_rates.alternative
def rate_by_rate(alpha: float, tau: float, updates: int) -> list[float]:
    return [alpha * (1 + t / tau) ** -1 for t in range(updates)]


# Exercise 11


def _minibatch(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    for alpha, start in zip(alphas, range(0, len(order), size), strict=False):
        rows = order[start : start + size]
        theta = _batch(X[rows], y[rows], theta, alpha, 1)
    return theta


def _minibatch_runs(rng: np.random.Generator) -> Iterator[Case]:
    """A short last batch, none, single rows, and one batch in which some row must repeat."""
    for m, n, entries, size in [(20, 3, 14, 4), (7, 1, 15, 3), (9, 2, 4, 1), (4, 2, 6, 10)]:
        case = _start(rng, m, n, whole=n == 1)
        alphas = np.array([_row_rate(rng, case["X"]) / size for _ in range(0, entries, size)])
        yield {**case, "alphas": alphas, "order": rng.integers(m, size=entries), "size": size}


minibatch_gradient_descent = Function(
    "minibatch_gradient_descent",
    expected=_minibatch,
    examples=[
        {**_THREE, "alphas": np.array([0.1, 0.05]), "order": np.array([2, 0, 1]), "size": 2},
        {**_FOUR, "alphas": np.array([0.02, 0.01]), "order": np.r_[3, 1, 3, 0, 2, 1], "size": 3},
        {**_THREE, "alphas": np.array([0.04, 0.02]), "order": np.r_[2, 0, 1, 2], "size": 3},
        {**_tiny(_THREE), "alphas": np.array([0.1, 0.05]), "order": np.r_[2, 0, 1], "size": 2},
    ],
    inputs=_minibatch_runs,
    atol=0,
)


@minibatch_gradient_descent.mistake("This averages over each batch. The gradient is a sum.")
def batch_averaged(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    sizes = np.bincount(np.arange(len(order)) // size)
    return _minibatch(X, y, theta, alphas / sizes, order, size)


@minibatch_gradient_descent.mistake("The rows left over are skipped. They form a shorter batch.")
def leftovers_dropped(
    X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int
) -> Array:
    return _minibatch(X, y, theta, alphas[: len(order) // size], order, size)


@minibatch_gradient_descent.mistake("Every batch uses the first rate. Batch t has its own.")
def first_rate_only(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    return _minibatch(X, y, theta, [alphas[0]] * len(alphas), order, size)


@minibatch_gradient_descent.mistake("θ moves after each row. A batch's rows all use the same θ.")
def rows_in_turn(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    return _minibatch(X, y, theta, np.repeat(alphas, size), order, 1)


@minibatch_gradient_descent.mistake(
    "`np.array_split` evens out the batches. Every batch but the last has exactly `size` entries."
)
def batches_evened_out(
    X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int
) -> Array:
    for alpha, rows in zip(alphas, np.array_split(order, len(alphas)), strict=True):
        theta = _batch(X[rows], y[rows], theta, alpha, 1)
    return theta


@minibatch_gradient_descent.mistake("This stops after m entries. `order` can be longer than that.")
def one_pass_only(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    return _minibatch(X, y, theta, alphas[: len(range(0, len(y), size))], order, size)


@minibatch_gradient_descent.mistake(TRUNCATED)
def minibatch_truncated(
    X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int
) -> Array:
    for t, alpha in enumerate(alphas):
        theta = _minibatch(X, y, theta, [alpha], order[t * size :], size).astype(theta.dtype)
    return theta


@minibatch_gradient_descent.alternative
def pending_total(X: Array, y: Array, theta: Array, alphas: Any, order: Any, size: int) -> Array:
    total = 0
    for seen, i in enumerate(order, 1):
        total += (y[i] - X[i] @ theta) * X[i]
        if seen % size == 0 or seen == len(order):
            theta, total = theta + alphas[(seen - 1) // size] * total, 0
    return theta
