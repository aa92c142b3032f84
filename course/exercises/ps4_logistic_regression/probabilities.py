"""The sigmoid, and the Bernoulli likelihood."""

import math
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

import glmlib
from glmcourse.exercise import (
    SIDE_RULES,
    EdgeCase,
    Formula,
    Function,
)

from ._models import (
    FAR_TAILS,
    NEAR_TAILS,
    ONE_ENTRY,
    SMALL,
    TAILS,
    WIDER,
    chance_of_one,
    models_with_tails,
)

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
    side_rules=[
        *SIDE_RULES,
        EdgeCase("|z| is very large", lambda case: np.max(np.abs(case["z"])) > 700),
    ],
    from_scratch=True,
)


@sigmoid.mistake("This curve falls as z grows. Check the sign in the exponent.")
def sign_lost(z: Any) -> Any:
    return 1 / (1 + np.exp(z))


@sigmoid.mistake("Python reads `1 / 1 + a` as `(1 / 1) + a`. The denominator needs brackets.")
def brackets_missing(z: Any) -> Any:
    return 1 / 1 + np.exp(-z)


@sigmoid.mistake(
    "For large z this divides ∞ by ∞, which is nan. Use a form whose numerator cannot overflow.",
    minor=True,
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


sigmoid_slope = Formula(
    "sigmoid_slope",
    expected=lambda h: h * (1 - h),
    examples=[{"h": 0.2}, {"h": 0.73}],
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


label_probabilities = Function(
    "label_probabilities",
    expected=lambda theta, X, y: np.exp(glmlib.families.bernoulli.log_density(y, 1.0 * X @ theta)),
    examples=[SMALL, WIDER, ONE_ENTRY, {**TAILS, "theta": np.array([0.0, 8.0])}, TAILS],
    inputs=models_with_tails,
    side_rules=[*SIDE_RULES, FAR_TAILS],
    from_scratch=True,
)


@label_probabilities.mistake("This is h, the probability of a 1, even where the label is 0.")
def label_ignored(theta: Any, X: Any, y: Any) -> Any:
    return chance_of_one(theta, X)


@label_probabilities.mistake("These are the probabilities of the labels that were not seen.")
def labels_swapped(theta: Any, X: Any, y: Any) -> Any:
    h = chance_of_one(theta, X)
    return h ** (1 - y) * (1 - h) ** y


@label_probabilities.mistake("This uses η where h belongs. η is not yet a probability.")
def eta_as_probability(theta: Any, X: Any, y: Any) -> Any:
    eta = X @ theta
    return eta**y * (1 - eta) ** (1 - y)


@label_probabilities.mistake("This is their product. Return one probability for each row.")
def multiplied_together(theta: Any, X: Any, y: Any) -> Any:
    h = chance_of_one(theta, X)
    return np.prod(h**y * (1 - h) ** (1 - y))


@label_probabilities.alternative
def by_symmetry(theta: Any, X: Any, y: Any) -> Any:
    return special.expit(np.where(y == 1, 1, -1) * (X @ theta))


log_likelihood = Function(
    "log_likelihood",
    expected=lambda theta, X, y: glmlib.log_likelihood(theta, X, y, "bernoulli"),
    examples=[SMALL, WIDER, NEAR_TAILS, {**TAILS, "theta": np.array([0.0, 50.0])}, TAILS],
    inputs=models_with_tails,
    side_rules=SIDE_RULES,
    from_scratch=True,
)


@log_likelihood.mistake(
    "h has been rounded to exactly 0 or 1 before the log is taken. Work from η, without forming h."
)
def log_of_rounded_h(theta: Any, X: Any, y: Any) -> Any:
    h = chance_of_one(theta, X)
    return np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))


@log_likelihood.mistake(
    "Once |η| passes about 700, an exponential overflows to ∞, or a sigmoid underflows to 0, "
    "before you take its log. `np.logaddexp` gets the log without that step."
)
def out_of_range_before_log(theta: Any, X: Any, y: Any) -> Any:
    eta = X @ theta
    return -np.sum(y * np.log(1 + np.exp(-eta)) + (1 - y) * np.log(1 + np.exp(eta)))


_GUARDED = (
    "Clipping h, or adding a tiny number inside the log, limits the cost of a very wrong h. "
    "The true cost grows with |η|. Work from η, without forming h."
)


def _clipped(digits: int) -> Any:
    def answer(theta: Any, X: Any, y: Any) -> Any:
        h = np.clip(special.expit(X @ theta), 1 / 10**digits, 1 - 1 / 10**digits)
        return np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))

    answer.__name__ = f"h_clipped_at_{digits}_digits"
    return answer


# A mistake is known by its values, so each usual tiny number needs an entry. Above 1e-15,
# clipping at it and adding it agree closely enough to share one.
@log_likelihood.mistake(_GUARDED)
def tiny_number_added(theta: Any, X: Any, y: Any) -> Any:
    h = chance_of_one(theta, X)
    return np.sum(y * np.log(h + 1e-15) + (1 - y) * np.log(1 - h + 1e-15))


for _digits in (15, 12, 10, 9, 8, 7):
    log_likelihood.mistake(_GUARDED)(_clipped(_digits))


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
