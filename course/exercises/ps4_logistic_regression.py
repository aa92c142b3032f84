"""Problem set 4: hidden inputs, expected values and known mistakes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

import glmlib
from glmcourse.exercise import Case, Function

from ._ps4_bernoulli import (  # noqa: F401
    _ONE_ENTRY,
    _SMALL,
    _TAILS,
    _WIDER,
    _h,
    _integer_model,
    _model,
    label_probabilities,
    likelihood_gradient,
    log_likelihood,
    sigmoid,
    sigmoid_slope,
    slope_in_h,
    slope_in_theta,
)

# Exercise 8


def _run(model: Case, alpha: float, **schedule: Any) -> Case:
    return {"X": model["X"], "y": model["y"], "theta": model["theta"], "alpha": alpha, **schedule}


_FROM_ZERO = {**_SMALL, "theta": np.zeros(2)}
# The gradient is about 1e-8 here, yet with a large α every step counts.
_NEARLY_FLAT = {**_SMALL, "theta": np.array([-20.0, 0.5]), "y": np.zeros(3, int)}


def _batch_runs(rng: np.random.Generator) -> Iterator[Case]:
    for m, n, steps in [(9, 4, 1), (14, 3, 2), (20, 2, 15)]:
        yield _run(_model(rng, m, n), rng.uniform(0.5, 1) / m, steps=steps)
    yield _run(_integer_model(rng), rng.uniform(0.1, 0.2), steps=3)
    yield _run(_NEARLY_FLAT, rng.uniform(1e6, 1e7), steps=2)


batch_gradient_ascent = Function(
    "batch_gradient_ascent",
    expected=lambda X, y, theta, alpha, steps: (
        glmlib.batch_gradient_descent(X, y, theta, alpha, steps, "bernoulli").theta
    ),
    examples=[
        _run(_FROM_ZERO, 0.1, steps=1),
        _run(_FROM_ZERO, 0.1, steps=2),
        _run(_WIDER, 0.3, steps=3),
        _run(_SMALL, 0.1, steps=0),
        _run(_ONE_ENTRY, 0.00001, steps=3),
        _run(_NEARLY_FLAT, 1e7, steps=3),
        _run(_TAILS, 0.5, steps=2),
    ],
    inputs=_batch_runs,
)


@batch_gradient_ascent.mistake("This walks down ℓ. To maximise, move with the gradient.")
def descent_for_ascent(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta = theta - alpha * X.T @ (y - _h(theta, X))
    return theta


@batch_gradient_ascent.mistake("Every step uses the first gradient. It changes whenever θ does.")
def gradient_not_renewed(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    return theta + steps * alpha * X.T @ (y - _h(theta, X))


@batch_gradient_ascent.mistake(
    "`+=` writes into the caller's θ, and fails if that holds integers. Make a new array instead."
)
def theta_changed_in_place(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta += alpha * X.T @ (y - _h(theta, X))
    return theta


@batch_gradient_ascent.mistake(
    "A copy of an integer θ still holds integers. Make a new array at each step."
)
def integer_copy(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    theta = theta.copy()
    for _ in range(steps):
        theta += alpha * X.T @ (y - _h(theta, X))
    return theta


@batch_gradient_ascent.mistake("The step is divided by m. In this course ℓ is a sum.")
def step_averaged(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta = theta + alpha * X.T @ (y - _h(theta, X)) / len(y)
    return theta


@batch_gradient_ascent.mistake("This stops when the gradient is small. Make all `steps` updates.")
def stops_early(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        gradient = X.T @ (y - _h(theta, X))
        if np.linalg.norm(gradient) < 1e-6:
            break
        theta = theta + alpha * gradient
    return theta


_INFINITE = "For large η your h is ∞/∞, which is nan. Your `sigmoid` is safe there."


def _unsafe_h(theta: Any, X: Any) -> Any:
    return np.exp(X @ theta) / (1 + np.exp(X @ theta))


@batch_gradient_ascent.mistake(_INFINITE)
def batch_h_overflows(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta = theta + alpha * X.T @ (y - _unsafe_h(theta, X))
    return theta


@batch_gradient_ascent.alternative
def descending_minus_ell(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    current = np.array(theta, dtype=float)
    for _ in range(steps):
        current -= sum(alpha * (_h(current, x) - label) * x for x, label in zip(X, y, strict=True))
    return current


# Exercise 9


def _lines(rng: np.random.Generator) -> Iterator[Case]:
    for size, signs, low in [(1, [1, 1, -1], 0.05), (4, [-1, 1, 1], 0.6), (7, [1, -1, -1], 0.25)]:
        theta = rng.uniform(1.3, 4, 3) * signs
        yield {"theta": theta, "x1": rng.normal(1, 2, size), "p": rng.uniform(low, low + 0.2)}
    yield {"theta": np.array([1, -3, 2]), "x1": rng.integers(-5, 6, 5), "p": 0.99}


boundary = Function(
    "boundary",
    expected=lambda theta, x1, p: (
        (glmlib.links.logit.link(p) - theta[0] - theta[1] * x1) / theta[2]
    ),
    examples=[
        {"theta": np.array([-4.0, 1.0, 2.0]), "x1": np.array([0.0, 2.0]), "p": 0.5},
        {"theta": np.array([1, 3, -2]), "x1": np.array([-1, 0, 4]), "p": 0.9},
        {"theta": np.array([0.0, 1.0, 4.0]), "x1": np.array([2.0]), "p": 0.2},
    ],
    inputs=_lines,
)


@boundary.mistake("This solves η = p. It is h, the sigmoid of η, that must equal p.")
def eta_set_to_p(theta: Any, x1: Any, p: float) -> Any:
    return (p - theta[0] - theta[1] * x1) / theta[2]


@boundary.mistake("This is the line for p = ½, whatever p is.")
def p_ignored(theta: Any, x1: Any, p: float) -> Any:
    return -(theta[0] + theta[1] * x1) / theta[2]


@boundary.mistake("This is the line for 1 − p. The odds are upside down.")
def odds_inverted(theta: Any, x1: Any, p: float) -> Any:
    return (np.log((1 - p) / p) - theta[0] - theta[1] * x1) / theta[2]


@boundary.mistake("This is θ₂x₂. One step of solving for x₂ remains.")
def not_divided(theta: Any, x1: Any, p: float) -> Any:
    return np.log(p / (1 - p)) - theta[0] - theta[1] * x1


@boundary.alternative
def slope_and_intercept(theta: Any, x1: Any, p: float) -> Any:
    return np.polyval([-theta[1] / theta[2], -(math.log(1 / p - 1) + theta[0]) / theta[2]], x1)


# Exercise 10


def _classified(rng: np.random.Generator) -> Iterator[Case]:
    """Only the surest rows are wrong, so any other threshold or boundary scores less."""
    for m, n, wrong in [(23, 2, 3), (31, 4, 5), (37, 3, 1)]:
        case = _model(rng, m, n)
        theta, X = case["theta"], case["X"]
        eta = rng.permutation(np.arange(m) - m // 2 + rng.uniform(0.2, 0.8)) / 12
        X[:, -1] += (eta - X @ theta) / theta[-1]
        surest = abs(eta) >= np.sort(abs(eta))[-wrong - rng.integers(3)]
        yield {"theta": theta, "X": X, "y": ((eta > 0) ^ surest).astype(int)}
    # Exact ties, with both labels in unequal numbers.
    x = np.r_[np.full(7, 2), 0, 1, 3, 5]
    y = np.r_[np.arange(7) < rng.choice([1, 2, 5, 6]), 0, 1, 1, 1]
    yield {"theta": np.array([-2, 1]), "X": np.c_[np.ones(11, int), x], "y": y}


accuracy = Function(
    "accuracy",
    expected=lambda theta, X, y: np.mean((glmlib.hypothesis(theta, X, "bernoulli") >= 0.5) == y),
    examples=[
        {
            "theta": np.array([-1.0, 0.25]),
            "X": np.array([[1.0, 0.0], [1.0, 2.0], [1.0, 4.0], [1.0, 5.0], [1.0, 8.0]]),
            "y": np.array([0, 1, 1, 1, 1]),
        },
        {**_WIDER, "X": np.array([[1, 0, -2], [1, 2, 1], [1, 1, 3]]), "y": np.array([0, 0, 1])},
        {**_FROM_ZERO, "y": np.array([0, 0, 1])},
    ],
    inputs=_classified,
)


@accuracy.mistake("This compares η with ½. It is h that must reach ½.")
def eta_compared_with_half(theta: Any, X: Any, y: Any) -> Any:
    return np.mean((X @ theta >= 0.5) == y)


@accuracy.mistake("When h is exactly ½, the task says to predict 1. (Rounding sends ½ to 0.)")
def tie_goes_to_zero(theta: Any, X: Any, y: Any) -> Any:
    return np.mean((X @ theta > 0) == y)


@accuracy.mistake("A tie counts as right here whatever its label. It is a prediction of 1.")
def tie_always_right(theta: Any, X: Any, y: Any) -> Any:
    return np.mean((2 * y - 1) * (X @ theta) >= 0)


@accuracy.mistake("This is the number of right predictions. A share lies between 0 and 1.")
def count_for_share(theta: Any, X: Any, y: Any) -> Any:
    return np.sum((X @ theta >= 0) == y)


@accuracy.mistake("This compares probabilities with labels. Turn each into a 0 or a 1 first.")
def no_threshold(theta: Any, X: Any, y: Any) -> Any:
    return np.mean(_h(theta, X) == y)


@accuracy.mistake("This predicts 1 for every example. The threshold 0 belongs to η, not to h.")
def h_compared_with_zero(theta: Any, X: Any, y: Any) -> Any:
    return np.mean((_h(theta, X) >= 0) == y)


@accuracy.alternative
def one_minus_errors(theta: Any, X: Any, y: Any) -> Any:
    return 1 - np.abs(np.where(X @ theta < 0, 0, 1) - y).sum() / len(y)


# Exercise 11


def _stochastic_runs(rng: np.random.Generator) -> Iterator[Case]:
    for m, n, visits in [(5, 2, 1), (9, 4, 4), (6, 3, 20)]:
        yield _run(_model(rng, m, n), rng.uniform(0.1, 0.4), order=rng.integers(0, m, visits))
    yield _run(_integer_model(rng), rng.uniform(0.1, 0.4), order=rng.permutation(6))


stochastic_gradient_ascent = Function(
    "stochastic_gradient_ascent",
    expected=lambda X, y, theta, alpha, order: (
        glmlib.stochastic_gradient_descent(X, y, theta, alpha, order, "bernoulli").theta
    ),
    examples=[
        _run(_FROM_ZERO, 0.5, order=np.array([2])),
        _run(_WIDER, 0.3, order=np.array([2, 0, 2, 3, 0])),
        _run(_ONE_ENTRY, 0.5, order=np.array([], int)),
        _run(_TAILS, 0.5, order=np.array([1, 2, 3])),
    ],
    inputs=_stochastic_runs,
)


@stochastic_gradient_ascent.mistake("The rows are taken from the top. `order` says which to visit.")
def order_ignored(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for x, label in zip(X, y, strict=True):
        theta = theta + alpha * (label - _h(theta, x)) * x
    return theta


@stochastic_gradient_ascent.mistake(
    "Every h comes from the starting θ. Each row must see the θ that the row before it left."
)
def h_not_renewed(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    return theta + alpha * X[order].T @ (y - _h(theta, X))[order]


@stochastic_gradient_ascent.mistake("This is the least-squares rule: h lacks its sigmoid.")
def linear_h(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for i in order:
        theta = theta + alpha * (y[i] - X[i] @ theta) * X[i]
    return theta


@stochastic_gradient_ascent.mistake("Each step moves h away from the label. Check the sign.")
def steps_away_from_label(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for i in order:
        theta = theta - alpha * (y[i] - _h(theta, X[i])) * X[i]
    return theta


@stochastic_gradient_ascent.mistake(
    "`+=` writes into the caller's θ, and fails if that holds integers. Make a new array instead."
)
def start_overwritten(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for i in order:
        theta += alpha * (y[i] - _h(theta, X[i])) * X[i]
    return theta


@stochastic_gradient_ascent.mistake(_INFINITE)
def row_h_overflows(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for i in order:
        theta = theta + alpha * (y[i] - _unsafe_h(theta, X[i])) * X[i]
    return theta


@stochastic_gradient_ascent.alternative
def component_lists(X: Any, y: Any, theta: Any, alpha: float, order: Any) -> Any:
    for x, label in zip(X[order], y[order], strict=True):
        error = label - special.expit(np.dot(x, theta))
        theta = [t + alpha * error * x_j for t, x_j in zip(theta, x, strict=True)]
    return theta
