"""Problem set 4, exercises 1 to 7: the sigmoid, the Bernoulli likelihood and its gradient."""

import math
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

import glmlib
from glmcourse.exercise import Case, Formula, Function

_X = np.array([[1.0, -1.0], [1.0, 0.0], [1.0, 2.0]])
_Y = np.array([0, 1, 1])
_SMALL = {"theta": np.array([0.0, 1.0]), "X": _X, "y": _Y}
_WIDER = {
    "theta": np.array([1, -2, 1]),
    "X": np.array([[1, 0, 2], [1, 2, 1], [1, -1, -2], [1, 1, 0]]),
    "y": np.array([1, 0, 0, 1]),
}
# Each label in each tail, so that every way of overflowing gives the same, broken, total.
_TAILS = {
    "theta": np.array([0.0, 1000.0]),
    "X": np.array([[1.0, -1.0], [1.0, -2.0], [1.0, 1.0], [1.0, 3.0]]),
    "y": np.array([0, 1, 0, 1]),
}
# Where h is close to 0 or 1 but not yet rounded, so that clips and short cuts show.
_SHOULDERS = {
    "theta": np.array([0.0, 1.0]),
    "X": np.array([[1.0, 6.0], [1.0, -8.0], [1.0, 11.0]]),
    "y": np.array([0, 0, 1]),
}
_ONE_ENTRY = {"theta": np.array([1.0]), "X": np.array([[1.0]]), "y": np.array([0])}


def _model(rng: np.random.Generator, m: int, n: int) -> Case:
    """Correlated, uncentred columns; both labels; η within a few units of 0."""
    X = np.c_[np.ones(m), rng.uniform(0, 1.5, (m, 1)) + rng.uniform(-1, 1, (m, n - 1))]
    theta = rng.uniform(0.3, 1, n) * (-1) ** np.arange(n)
    return {"theta": theta, "X": X, "y": rng.permutation(np.arange(m) % 3 == 0).astype(float)}


def _integer_model(rng: np.random.Generator) -> Case:
    X = np.c_[np.ones(6, int), rng.integers(-1, 3, (6, 2))]
    return {"theta": np.array([1, -2, 1]), "X": X, "y": rng.permutation([0, 0, 0, 0, 1, 1])}


def _models(rng: np.random.Generator) -> list[Case]:
    return [_model(rng, 1, 2), _model(rng, 8, 4), _model(rng, 25, 3), _integer_model(rng)]


def _models_with_tails(rng: np.random.Generator) -> list[Case]:
    slopes = [rng.uniform(45, 60), -rng.uniform(900, 2000)]
    return [
        *_models(rng),
        {**_SHOULDERS, "theta": np.array([0, rng.uniform(0.92, 1)])},
        *({**_TAILS, "theta": np.array([rng.normal(), s])} for s in slopes),
    ]


def _h(theta: Any, X: Any) -> Any:
    return special.expit(X @ theta)


# Exercise 1

sigmoid = Function(
    "sigmoid",
    expected=lambda z: glmlib.sigmoid(np.asarray(z, float)),
    examples=[
        {"z": 0.0},
        {"z": np.array([-2, 0, 1])},
        {"z": np.array([-1000.0, 1000.0])},
        {"z": np.array([[-18.0, 12.0]])},
        {"z": np.array([3.0])},
    ],
    inputs=lambda rng: [
        {"z": rng.normal()},
        {"z": rng.normal(0, 3, (2, 1, 3))},
        {"z": rng.integers(-6, 7, 5)},
        {"z": np.array([-1e6, -750, -40, -11, 11, 40, 750, 1e6]) * rng.uniform(1, 1.1)},
    ],
)


@sigmoid.mistake("This curve falls as z grows. Check the sign in the exponent.")
def sign_lost(z: Any) -> Any:
    return 1 / (1 + np.exp(z))


@sigmoid.mistake("Python reads `1 / 1 + a` as `(1 / 1) + a`. The denominator needs brackets.")
def brackets_missing(z: Any) -> Any:
    return 1 / 1 + np.exp(-z)


@sigmoid.mistake(
    "For large z this divides ∞ by ∞, which is nan. Use a form whose numerator cannot overflow."
)
def infinity_over_infinity(z: Any) -> Any:
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake("`math.exp` takes one number at a time. numpy's functions take whole arrays.")
def numbers_only(z: Any) -> Any:
    return 1 / (1 + math.exp(-z))


@sigmoid.alternative
def by_tanh(z: Any) -> Any:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def by_cases(z: Any) -> Any:
    small = np.exp(-np.abs(z))
    return np.where(z >= 0, 1 / (1 + small), small / (1 + small))


# Exercise 2

sigmoid_slope = Formula(
    "sigmoid_slope",
    expected=lambda h: h * (1 - h),
    examples=[{"h": 0.2}, {"h": 0.5}],
    inputs=lambda rng: [{"h": rng.uniform(low, low + 0.2)} for low in (0.02, 0.27, 0.75)],
)


@sigmoid_slope.mistake(
    "The sigmoid rises, so its slope is positive. Two minus signs should cancel."
)
def one_minus_sign(h: Any) -> Any:
    return -h * (1 - h)


@sigmoid_slope.mistake("The chain rule also needs the derivative of the denominator, 1 + exp(−z).")
def inner_derivative_missing(h: Any) -> Any:
    return -(h**2)


@sigmoid_slope.mistake("This treats h as the input z. Here h is the sigmoid's value, its output.")
def h_taken_as_z(h: Any) -> Any:
    return sp.exp(-h) / (1 + sp.exp(-h)) ** 2


@sigmoid_slope.alternative
def by_substitution(h: Any) -> Any:
    z = sp.Symbol("z")
    return sp.diff(1 / (1 + sp.exp(-z)), z).subs(z, sp.log(h / (1 - h)))


# Exercise 3

label_probabilities = Function(
    "label_probabilities",
    expected=lambda theta, X, y: np.exp(glmlib.families.bernoulli.log_density(y, 1.0 * X @ theta)),
    examples=[_SMALL, _WIDER, _ONE_ENTRY, {**_TAILS, "theta": np.array([0.0, 8.0])}, _TAILS],
    inputs=_models_with_tails,
)


@label_probabilities.mistake("This is h, the probability of a 1, even where the label is 0.")
def label_ignored(theta: Any, X: Any, y: Any) -> Any:
    return _h(theta, X)


@label_probabilities.mistake("These are the probabilities of the labels that were not seen.")
def labels_swapped(theta: Any, X: Any, y: Any) -> Any:
    h = _h(theta, X)
    return h ** (1 - y) * (1 - h) ** y


@label_probabilities.mistake("This uses η where h belongs. η is not yet a probability.")
def eta_as_probability(theta: Any, X: Any, y: Any) -> Any:
    eta = X @ theta
    return eta**y * (1 - eta) ** (1 - y)


@label_probabilities.mistake("This is their product. Return one probability for each row.")
def multiplied_together(theta: Any, X: Any, y: Any) -> Any:
    h = _h(theta, X)
    return np.prod(h**y * (1 - h) ** (1 - y))


@label_probabilities.alternative
def by_symmetry(theta: Any, X: Any, y: Any) -> Any:
    return special.expit(np.where(y == 1, 1, -1) * (X @ theta))


# Exercise 4

log_likelihood = Function(
    "log_likelihood",
    expected=lambda theta, X, y: glmlib.log_likelihood(theta, X, y, "bernoulli"),
    examples=[_SMALL, _WIDER, _SHOULDERS, {**_TAILS, "theta": np.array([0.0, 50.0])}, _TAILS],
    inputs=_models_with_tails,
)


@log_likelihood.mistake(
    "h has been rounded to exactly 0 or 1 before the log is taken. Work from η, without forming h."
)
def log_of_rounded_h(theta: Any, X: Any, y: Any) -> Any:
    h = _h(theta, X)
    return np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))


@log_likelihood.mistake(
    "Once |η| passes about 700, an exponential overflows to ∞, or a sigmoid underflows to 0, "
    "before you take its log. `np.logaddexp` gets the log without that step."
)
def out_of_range_before_log(theta: Any, X: Any, y: Any) -> Any:
    eta = X @ theta
    return -np.sum(y * np.log(1 + np.exp(-eta)) + (1 - y) * np.log(1 + np.exp(eta)))


_GUARDED = (
    "Clipping h, or adding a tiny number inside the log, caps what a confident error can cost. "
    "The true cost grows with |η|. Work from η, without forming h."
)


def _clipped(theta: Any, X: Any, y: Any, tiny: float) -> Any:
    h = np.clip(special.expit(X @ theta), tiny, 1 - tiny)
    return np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))


# A mistake is known by its values, so each usual tiny number needs an entry. Above 1e-15,
# clipping at it and adding it agree closely enough to share one.
@log_likelihood.mistake(_GUARDED)
def tiny_number_added(theta: Any, X: Any, y: Any) -> Any:
    h = _h(theta, X)
    return np.sum(y * np.log(h + 1e-15) + (1 - y) * np.log(1 - h + 1e-15))


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_15_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-15)


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_12_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-12)


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_10_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-10)


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_9_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-9)


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_8_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-8)


@log_likelihood.mistake(_GUARDED)
def h_clipped_at_7_digits(theta: Any, X: Any, y: Any) -> Any:
    return _clipped(theta, X, y, 1e-7)


@log_likelihood.mistake("This is −ℓ. The log of a probability is never positive.")
def cost_for_likelihood(theta: Any, X: Any, y: Any) -> Any:
    return np.sum(np.logaddexp(0, (1 - 2 * y) * (X @ theta)))


@log_likelihood.mistake("This is the mean over the examples. ℓ is their sum.")
def mean_for_sum(theta: Any, X: Any, y: Any) -> Any:
    return -np.mean(np.logaddexp(0, (1 - 2 * y) * (X @ theta)))


@log_likelihood.mistake("This formula is for labels −1 and +1. Ours are 0 and 1.")
def plus_minus_labels(theta: Any, X: Any, y: Any) -> Any:
    return -np.sum(np.logaddexp(0, -y * (X @ theta)))


@log_likelihood.alternative
def shifted_by_hand(theta: Any, X: Any, y: Any) -> Any:
    total = 0.0
    for eta, label in zip(X @ theta, y, strict=True):
        total += label * eta - max(eta, 0) - math.log1p(math.exp(-abs(eta)))
    return total


# Exercises 5 and 6. Only at y = 0 and y = 1, where every way of writing p agrees.

slope_in_h = Formula(
    "slope_in_h",
    expected=lambda h, y: sp.diff(y * sp.log(h) + (1 - y) * sp.log(1 - h), h),
    examples=[{"h": 0.2, "y": 1}, {"h": 0.2, "y": 0}],
    inputs=lambda rng: [{"h": rng.uniform(0.55, 0.95), "y": y} for y in (0, 1)],
)


@slope_in_h.mistake("The derivative of log(1 − h) has a minus sign, from the chain rule.")
def inner_sign_lost(h: Any, y: Any) -> Any:
    return y / h + (1 - y) / (1 - h)


@slope_in_h.mistake("This covers y = 1 only. The term with 1 − y depends on h too.")
def second_term_dropped(h: Any, y: Any) -> Any:
    return y / h


@slope_in_h.mistake("That is the slope in η. This step stops at h.")
def slope_in_eta(h: Any, y: Any) -> Any:
    return y - h


@slope_in_h.alternative
def by_label(h: Any, y: Any) -> Any:
    return sp.Piecewise((1 / h, sp.Eq(y, 1)), (1 / (h - 1), True))


slope_in_theta = Formula(
    "slope_in_theta",
    expected=lambda h, y, x_j: (y - h) * x_j,
    examples=[{"h": 0.2, "y": 1, "x_j": 3}, {"h": 0.2, "y": 0, "x_j": -2}],
    inputs=lambda rng: [
        {"h": rng.uniform(0.55, 0.95), "y": y, "x_j": sign * rng.uniform(1.5, 4)}
        for y, sign in [(0, -1), (1, -1), (1, 1)]
    ],
)


@slope_in_theta.mistake("This is the slope of −log p. We are going to climb log p itself.")
def sign_of_a_cost(h: Any, y: Any, x_j: Any) -> Any:
    return (h - y) * x_j


@slope_in_theta.mistake("The last link of the chain, ∂η/∂θⱼ, is missing.")
def feature_missing(h: Any, y: Any, x_j: Any) -> Any:
    return y - h


@slope_in_theta.mistake("The middle link of the chain, the sigmoid's slope, is missing.")
def sigmoid_slope_missing(h: Any, y: Any, x_j: Any) -> Any:
    return (y / h - (1 - y) / (1 - h)) * x_j


@slope_in_theta.alternative
def not_simplified(h: Any, y: Any, x_j: Any) -> Any:
    return (y / h - (1 - y) / (1 - h)) * h * (1 - h) * x_j


# Exercise 7

likelihood_gradient = Function(
    "likelihood_gradient",
    expected=lambda theta, X, y: glmlib.score(theta, X, y, "bernoulli"),
    examples=[{**_SMALL, "theta": np.zeros(2)}, _WIDER, _ONE_ENTRY, _TAILS],
    inputs=_models_with_tails,
)


@likelihood_gradient.mistake("This is the gradient of −ℓ. Check the sign of each error.")
def gradient_of_cost(theta: Any, X: Any, y: Any) -> Any:
    return X.T @ (_h(theta, X) - y)


@likelihood_gradient.mistake("This uses the h of linear regression. Here h is a probability.")
def sigmoid_left_out(theta: Any, X: Any, y: Any) -> Any:
    return X.T @ (y - X @ theta)


@likelihood_gradient.mistake("This is divided by m. ℓ is a sum, and so is its gradient.")
def gradient_averaged(theta: Any, X: Any, y: Any) -> Any:
    return X.T @ (y - _h(theta, X)) / len(y)


@likelihood_gradient.mistake(
    "When h is exactly 0 or 1, dividing by h or 1 − h gives nan. Cancel those factors on paper."
)
def chain_not_cancelled(theta: Any, X: Any, y: Any) -> Any:
    h = _h(theta, X)
    return X.T @ ((y / h - (1 - y) / (1 - h)) * h * (1 - h))


@likelihood_gradient.alternative
def column_by_column(theta: Any, X: Any, y: Any) -> Any:
    return np.array([np.sum((y - _h(theta, X)) * column) for column in X.T])
