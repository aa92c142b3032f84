"""The Gaussian with μ and σ² both unknown: its form, ∇a and ∇²a."""

from typing import Any

import sympy as sp

from glmcourse.exercise import FamilyForm, FollowUp

from .._regressions import Parts
from ._points import one_in_each


def _gaussian2_a(eta: Any) -> Any:
    return -(eta[0] ** 2) / (4 * eta[1]) - sp.log(-2 * eta[1]) / 2


def _gaussian2(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    natural = (mu / sigma2, -1 / (2 * sigma2))
    return {"eta": natural, "T": (y, y**2), "a": _gaussian2_a(eta), "b": 1 / sp.sqrt(2 * sp.pi)}


gaussian2_form = FamilyForm(
    "gaussian2_form",
    expected=_gaussian2,
    dimension=2,
    examples=[{"y": [0, 1, -3], "mu": [2, -1.5], "sigma2": [4, 0.25]}],
    inputs=lambda rng: [
        {
            "y": one_in_each(rng, (-4, -2), (-1, -0.2), (0.4, 1.5), (2.5, 5)),
            "mu": one_in_each(rng, (-4, -1.5), (1.5, 4)),
            "sigma2": one_in_each(rng, (2.2, 7), (0.1, 0.4)),
        }
    ],
)


@gaussian2_form.mistake("The 1/σ in front of the density is lost. It has no y, so it goes into a.")
def log_sigma_lost(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    return _gaussian2(y, mu, sigma2, eta) | {"a": -(eta[0] ** 2) / (4 * eta[1])}


@gaussian2_form.mistake("σ² is now a parameter, so the factor that holds it moves into a.")
def sigma_left_in_b(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    a, b = -(eta[0] ** 2) / (4 * eta[1]), 1 / sp.sqrt(2 * sp.pi * sigma2)
    return _gaussian2(y, mu, sigma2, eta) | {"a": a, "b": b}


@gaussian2_form.mistake("What multiplies y is μ only when σ² = 1. Expand the square again.")
def mu_for_eta(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    a = -(eta[0] ** 2) * eta[1] - sp.log(-2 * eta[1]) / 2
    return _gaussian2(y, mu, sigma2, eta) | {"eta": (mu, -1 / (2 * sigma2)), "a": a}


@gaussian2_form.mistake("The density has σ in front, not σ²: the logarithm in a needs a half.")
def log_variance_for_log_sigma(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    a = -(eta[0] ** 2) / (4 * eta[1]) - sp.log(-2 * eta[1])
    return _gaussian2(y, mu, sigma2, eta) | {"a": a}


@gaussian2_form.mistake("Solve η₂ for σ², then η₁ for μ, and substitute both.")
def a_left_in_mu_and_sigma(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    return _gaussian2(y, mu, sigma2, eta) | {"a": mu**2 / (2 * sigma2) + sp.log(sigma2) / 2}


@gaussian2_form.mistake(
    "A part has no real value. Check the sign inside each logarithm or root: "
    "what multiplies y² is negative."
)
def log_of_a_negative(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    a = -(eta[0] ** 2) / (4 * eta[1]) - sp.log(2 * eta[1]) / 2
    return _gaussian2(y, mu, sigma2, eta) | {"a": a}


@gaussian2_form.alternative
def as_matrices(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    a = sp.log(sp.sqrt(-sp.pi / eta[1])) - 0.25 * eta[0] ** 2 / eta[1]
    return {"eta": sp.Matrix([mu, -0.5]) / sigma2, "T": sp.Matrix([y, y * y]), "a": a, "b": 1}


gaussian2_mean = FollowUp(
    "gaussian2_mean",
    form=gaussian2_form,
    gives="mean",
    expected=lambda eta: [_gaussian2_a(eta).diff(component) for component in eta],
)


@gaussian2_mean.mistake("These are μ and σ². The second entry is E[y²], which is not the variance.")
def mean_and_variance(eta: Any) -> Any:
    return -eta[0] / (2 * eta[1]), -1 / (2 * eta[1])


@gaussian2_mean.mistake("The second entry is μ², but E[y²] is larger. Both terms of a contain η₂.")
def square_of_the_mean(eta: Any) -> Any:
    return -eta[0] / (2 * eta[1]), eta[0] ** 2 / (4 * eta[1] ** 2)


@gaussian2_mean.alternative
def from_known_moments(eta: Any) -> Any:
    sigma2 = -0.5 / eta[1]
    mu = eta[0] * sigma2
    return sp.Matrix([mu, mu**2 + sigma2])


def _gaussian2_hessian(eta: Any) -> Any:
    sigma2 = -1 / (2 * eta[1])
    mu = eta[0] * sigma2
    return [[sigma2, 2 * mu * sigma2], [2 * mu * sigma2, 2 * sigma2 * (2 * mu**2 + sigma2)]]


gaussian2_covariance = FollowUp(
    "gaussian2_covariance", form=gaussian2_form, gives="covariance", expected=_gaussian2_hessian
)


@gaussian2_covariance.mistake(
    "y and y² are correlated unless μ = 0: the mixed derivative is not 0."
)
def no_cross_term(eta: Any) -> Any:
    return sp.diag(*(_gaussian2_a(eta).diff(component, 2) for component in eta))


@gaussian2_covariance.mistake("The last entry lacks what comes from the logarithm in a.")
def logarithm_not_differentiated(eta: Any) -> Any:
    return sp.hessian(-(eta[0] ** 2) / (4 * eta[1]), eta)


@gaussian2_covariance.alternative
def by_sympy(eta: Any) -> Any:
    return sp.hessian(_gaussian2_a(eta), eta)
