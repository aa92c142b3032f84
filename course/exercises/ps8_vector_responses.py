"""ps8: softmax regression. The rest is in `_ps8_derivations` and `_ps8_dirichlet`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

import glmlib
from glmcourse.exercise import Case, Function

from ._ps8_derivations import dirichlet_form, dirichlet_mean_T, multinomial_form, multinomial_phi
from ._ps8_dirichlet import dirichlet_gradient, dirichlet_log_likelihood
from ._regressions import design

__all__ = [
    "dirichlet_form",
    "dirichlet_gradient",
    "dirichlet_log_likelihood",
    "dirichlet_mean_T",
    "multinomial_form",
    "multinomial_phi",
]

Rng = np.random.Generator


def _scores(rng: Rng) -> Iterator[Case]:
    for shape in [(5,), (4, 4), (2, 3, 4)]:
        yield {"eta": rng.normal(scale=2, size=shape)}
    yield {"eta": rng.integers(-4, 5, size=(3, 2))}
    yield {"eta": rng.normal(size=(3, 3)) + np.array([[3000], [-3000], [0]])}
    yield {"eta": np.array([[1e6, -1e6, 1e6], [0, 1e300, -1e300]])}


softmax = Function(
    "softmax",
    expected=glmlib.softmax,
    examples=[
        {"eta": np.array([0.0, 0, 1])},
        {"eta": np.array([[0.0, 1, 2], [5, 5, 5]])},
        {"eta": np.array([[1000, 1001], [-1000, -1000], [-1000, 1000]])},
        {"eta": np.array([[[0.0, 1], [2, 0]], [[1, 1], [0, 3]]])},
    ],
    inputs=_scores,
)


@softmax.mistake("exp overflows above about 709. Shift each row first; the result is the same.")
def unshifted(eta: Any) -> Any:
    return np.exp(eta) / np.exp(eta).sum(axis=-1, keepdims=True)


@softmax.mistake("A row far below the others turns into 0/0. Shift each row by its own maximum.")
def one_shift_for_all_rows(eta: Any) -> Any:
    odds = np.exp(eta - eta.max())
    return odds / odds.sum(axis=-1, keepdims=True)


@softmax.mistake("The whole array adds up to 1. Each row must, on its own.")
def summed_over_everything(eta: Any) -> Any:
    return special.softmax(eta)


@softmax.mistake("The columns add up to 1. The classes lie along the last axis.")
def first_axis(eta: Any) -> Any:
    return special.softmax(eta, axis=0)


@softmax.alternative
def by_differences(eta: Any) -> Any:
    return 1 / np.exp(eta[..., None, :] - eta[..., :, None]).sum(axis=-1)


def _labels(rng: Rng) -> Iterator[Case]:
    yield {"y": rng.permutation(np.arange(11) % 5), "K": 5}
    yield {"y": rng.permutation(np.arange(6) % 2), "K": 2}
    yield {"y": rng.choice([1, 3], size=7), "K": 6}
    yield {"y": rng.integers(3, size=1), "K": 3}


indicators = Function(
    "indicators",
    expected=lambda y, K: glmlib.families.multinomial.statistic(y, K - 1),
    examples=[
        {"y": np.array([2, 0, 1, 2]), "K": 3},
        {"y": np.array([1, 0]), "K": 4},
        {"y": np.array([1]), "K": 2},
    ],
    inputs=_labels,
)


@indicators.mistake("There are K columns here. The reference class has none of its own.")
def all_k_columns(y: Any, K: int) -> Any:
    return np.eye(K)[y]


@indicators.mistake("You left out the last class. The reference is class 0.")
def last_class_dropped(y: Any, K: int) -> Any:
    return np.eye(K)[y, :-1]


@indicators.mistake("Class 0 lands in the last column, since an index of −1 counts from the end.")
def class_zero_wraps_round(y: Any, K: int) -> Any:
    return np.eye(K - 1)[y - 1]


@indicators.mistake("The width comes from the labels that happen to occur. Take it from K.")
def width_from_labels(y: Any, K: int) -> Any:
    return y[:, None] == np.arange(1, y.max() + 1)


@indicators.alternative
def lists_of_bools(y: Any, K: int) -> Any:
    return [[label == k for k in range(1, K)] for label in y]


def _padded(theta: Any, X: Any) -> Any:
    return np.pad(X @ theta, [(0, 0), (1, 0)])


def _class_residuals(theta: Any, X: Any, y: Any) -> Any:
    """Indicators minus probabilities, for all K classes."""
    eta = _padded(theta, X)
    return np.eye(eta.shape[1])[y] - special.softmax(eta, axis=1)


def _classified(rng: Rng) -> Iterator[Case]:
    # In the third, the last class never occurs.
    for m, n, K, present in [(14, 3, 5, 5), (9, 4, 2, 2), (8, 2, 4, 3)]:
        y = rng.permutation(np.arange(m) % present)
        yield {"theta": rng.normal(size=(n, K - 1)), "X": design(rng, m, n), "y": y}
    yield {"theta": rng.integers(-2, 3, (3, 2)), "X": design(rng, 7, 3), "y": np.arange(7) % 3}


def _classified_with_tails(rng: Rng) -> Iterator[Case]:
    yield from _classified(rng)
    X = np.column_stack([np.ones(6), np.repeat([-1, 1], 3) * rng.uniform(900, 2000, 6)])
    yield {"theta": rng.uniform(1, 2, (2, 2)), "X": X, "y": np.arange(6) % 3}


_X = np.array([[1.0, 0], [1, 1], [1, 2], [1, 3]])
_CLASSES = {"X": _X, "y": np.array([0, 1, 2, 2])}
_CLASS_EXAMPLES = [
    {"theta": np.zeros((2, 2)), **_CLASSES},
    {"theta": np.array([[1, -1], [0, 2]]), **_CLASSES},
    {"theta": np.array([[-1000.0, -1000], [1000, 0]]), **_CLASSES},
    {"theta": np.array([[1.0, -1, 0], [0, 2, 1]]), **_CLASSES},
    {"theta": np.array([[1000.0, 1002], [0, -1]]), **_CLASSES},
]

multinomial_log_likelihood = Function(
    "multinomial_log_likelihood",
    expected=lambda theta, X, y: glmlib.log_likelihood(theta, X, y, "multinomial"),
    examples=_CLASS_EXAMPLES,
    inputs=_classified_with_tails,
)


@multinomial_log_likelihood.mistake("This is the mean over the examples; ℓ is their sum.")
def mean_for_sum(theta: Any, X: Any, y: Any) -> Any:
    return special.log_softmax(_padded(theta, X), axis=1)[np.arange(len(y)), y].mean()


@multinomial_log_likelihood.mistake("The sum inside a lacks the reference class, whose η is 0.")
def normaliser_without_reference(theta: Any, X: Any, y: Any) -> Any:
    return np.sum(_padded(theta, X)[np.arange(len(y)), y] - special.logsumexp(X @ theta, axis=1))


@multinomial_log_likelihood.mistake(
    "Far out, a probability rounds to 0 or an exponential overflows. Stay with logarithms: "
    "each term is η of the observed class, minus a log-sum-exp."
)
def log_of_probabilities(theta: Any, X: Any, y: Any) -> Any:
    return np.log(special.softmax(_padded(theta, X), axis=1)[np.arange(len(y)), y]).sum()


@multinomial_log_likelihood.mistake("This is −ℓ. A sum of log-probabilities is never positive.")
def cost_for_likelihood(theta: Any, X: Any, y: Any) -> Any:
    return -special.log_softmax(_padded(theta, X), axis=1)[np.arange(len(y)), y].sum()


@multinomial_log_likelihood.alternative
def example_by_example(theta: Any, X: Any, y: Any) -> Any:
    etas = (np.r_[0, x @ theta] for x in X)
    return -sum(np.logaddexp.reduce(eta - eta[k]) for eta, k in zip(etas, y, strict=True))


multinomial_gradient = Function(
    "multinomial_gradient",
    expected=lambda theta, X, y: glmlib.score(theta, X, y, "multinomial"),
    examples=_CLASS_EXAMPLES,
    inputs=_classified_with_tails,
)


@multinomial_gradient.mistake("The sign is reversed. ℓ rises along observed minus expected.")
def gradient_of_the_cost(theta: Any, X: Any, y: Any) -> Any:
    return -X.T @ _class_residuals(theta, X, y)[:, 1:]


@multinomial_gradient.mistake("The reference class has no coefficients, so it gets no column.")
def column_for_the_reference(theta: Any, X: Any, y: Any) -> Any:
    return X.T @ _class_residuals(theta, X, y)


@multinomial_gradient.mistake(
    "The softmax ran over K − 1 classes. The reference class, with η = 0, takes its share too."
)
def softmax_without_reference(theta: Any, X: Any, y: Any) -> Any:
    return X.T @ (np.eye(theta.shape[1] + 1)[y, 1:] - special.softmax(X @ theta, axis=1))


@multinomial_gradient.mistake("This is transposed. It has θ's shape: a row for each feature.")
def transposed(theta: Any, X: Any, y: Any) -> Any:
    return _class_residuals(theta, X, y)[:, 1:].T @ X


@multinomial_gradient.alternative
def outer_products(theta: Any, X: Any, y: Any) -> Any:
    return sum(np.outer(x, r[1:]) for x, r in zip(X, _class_residuals(theta, X, y), strict=True))


def _ascents(rng: Rng) -> Iterator[Case]:
    for case, steps in zip(_classified(rng), [2, 12, 0, 3], strict=True):
        alpha = rng.uniform(0.5, 1) / np.sum(case["X"] ** 2)
        theta = case.pop("theta")
        yield {**case, "theta": theta, "alpha": alpha, "steps": steps}


fit_multinomial = Function(
    "fit_multinomial",
    expected=lambda X, y, theta, alpha, steps: (
        glmlib.batch_gradient_descent(X, y, theta, alpha, steps, "multinomial").theta
    ),
    examples=[
        {**_CLASSES, "theta": np.zeros((2, 2)), "alpha": 0.3, "steps": 1},
        {**_CLASSES, "theta": np.array([[1, -1], [0, 2]]), "alpha": 0.1, "steps": 2},
        {**_CLASSES, "theta": np.array([[1.0, -1], [0, 2]]), "alpha": 0.1, "steps": 0},
        # Tiny steps, then a tiny gradient: neither is a reason to stop.
        {**_CLASSES, "theta": np.zeros((2, 2)), "alpha": 1e-8, "steps": 4},
        {
            "X": _X,
            "y": np.zeros(4, int),
            "theta": np.array([[-22], [0.25]]),
            "alpha": 1e7,
            "steps": 3,
        },
    ],
    inputs=_ascents,
)


@fit_multinomial.mistake("θ moves against the gradient, which lowers ℓ. This is ascent.")
def descent_for_ascent(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta = theta - alpha * X.T @ _class_residuals(theta, X, y)[:, 1:]
    return theta


@fit_multinomial.mistake("Every step reuses the first gradient. Compute it at the current θ.")
def stale_gradient(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    return theta + steps * alpha * X.T @ _class_residuals(theta, X, y)[:, 1:]


@fit_multinomial.mistake(
    "The classes are updated one after another, so later ones see a θ that has already moved. "
    "Take one gradient, and move the whole matrix."
)
def one_class_at_a_time(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    theta = theta.astype(float)
    for _ in range(steps):
        for k in range(theta.shape[1]):
            theta[:, k] += alpha * X.T @ _class_residuals(theta, X, y)[:, k + 1]
    return theta


@fit_multinomial.mistake(
    "The step is divided by m. ℓ is a sum, and α multiplies its whole gradient."
)
def averaged_gradient(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        theta = theta + alpha * X.T @ _class_residuals(theta, X, y)[:, 1:] / len(y)
    return theta


@fit_multinomial.mistake("The loop stops once the gradient is small. Take exactly `steps` steps.")
def stops_early(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        gradient = X.T @ _class_residuals(theta, X, y)[:, 1:]
        if np.linalg.norm(gradient) < 1e-6:
            break
        theta = theta + alpha * gradient
    return theta


@fit_multinomial.alternative
def in_place_on_a_copy(X: Any, y: Any, theta: Any, alpha: float, steps: int) -> Any:
    result = np.array(theta, dtype=float)
    for _ in range(steps):
        result += np.einsum("ij,ik->jk", alpha * X, _class_residuals(result, X, y))[:, 1:]
    return result
