"""ps5's derivations: four families in exponential-family form, and their follow-ups.

A form's alternatives keep the usual η and T, since the audit pairs them with the notebook's own
follow-ups.
"""

import math
from typing import Any

import numpy as np
import sympy as sp

from glmcourse.exercise import FamilyForm, FollowUp

Parts = dict[str, Any]
Rng = np.random.Generator

_A_IN_ETA = "Solve your η for {0}, and put the result wherever {0} stands."


def _one_in_each(rng: Rng, *ranges: tuple[float, float]) -> list[float]:
    """Spread out for every seed, so that no two points nearly coincide."""
    return [rng.uniform(*ends) for ends in ranges]


# Bernoulli


def _bernoulli(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi / (1 - phi)), "T": y, "a": sp.log(1 + sp.exp(eta)), "b": 1}


bernoulli_form = FamilyForm(
    "bernoulli_form",
    expected=_bernoulli,
    examples=[{"y": [0, 1], "phi": [0.8, 0.25]}],
    inputs=lambda rng: [{"y": [0, 1], "phi": _one_in_each(rng, (0.02, 0.2), (0.55, 0.98))}],
)


@bernoulli_form.mistake(
    "The sign of η inside a is reversed. a must be −log(1 − φ): work out 1 − φ in terms of η."
)
def sign_inside_a(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi / (1 - phi)), "T": y, "a": sp.log(1 + sp.exp(-eta)), "b": 1}


@bernoulli_form.mistake("The form subtracts a, so a is minus the term that has no y in it.")
def a_negated(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi / (1 - phi)), "T": y, "a": -sp.log(1 + sp.exp(eta)), "b": 1}


@bernoulli_form.mistake(_A_IN_ETA.format("φ"))
def a_left_in_phi(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi / (1 - phi)), "T": y, "a": -sp.log(1 - phi), "b": 1}


@bernoulli_form.mistake("y multiplies two logarithms, since (1 − y) log(1 − φ) has a y in it too.")
def one_y_term_missed(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi), "T": y, "a": -sp.log(1 - sp.exp(eta)), "b": 1}


@bernoulli_form.mistake("That is log b. b is a factor of p, so when nothing is left over it is 1.")
def b_zero(y: Any, phi: Any, eta: Any) -> Parts:
    return {"eta": sp.log(phi / (1 - phi)), "T": y, "a": sp.log(1 + sp.exp(eta)), "b": 0}


@bernoulli_form.alternative
def by_cases(y: Any, phi: Any, eta: Any) -> Parts:
    T = sp.Piecewise((1, sp.Eq(y, 1)), (0, True))
    a = eta / 2 + sp.log(sp.cosh(eta / 2))
    return {"eta": 2 * sp.atanh(2 * phi - 1), "T": T, "a": a, "b": 0.5}


@bernoulli_form.alternative
def substituted_and_unsimplified(y: Any, phi: Any, eta: Any) -> Parts:
    a = -sp.log(1 - 1 / (1 + sp.E**-eta))
    return {"eta": sp.log(phi) - sp.log(1 - phi), "T": y, "a": a, "b": 1}


bernoulli_phi = FollowUp(
    "bernoulli_phi",
    form=bernoulli_form,
    gives="parameter",
    expected=lambda eta: 1 / (1 + sp.exp(-eta)),
)


@bernoulli_phi.mistake("This is 1 − φ. With your η, φ should rise as η does.")
def chance_of_zero(eta: Any) -> Any:
    return 1 / (1 + sp.exp(eta))


@bernoulli_phi.mistake("These are the odds φ / (1 − φ). One more step gives φ itself.")
def odds_for_chance(eta: Any) -> Any:
    return sp.exp(eta)


@bernoulli_phi.mistake("Only the 1 is being divided. Put brackets round the whole denominator.")
def brackets_missing(eta: Any) -> Any:
    return 1 / 1 + sp.exp(-eta)


@bernoulli_phi.alternative
def by_tanh(eta: Any) -> Any:
    return (1 + sp.tanh(eta / 2)) / 2


bernoulli_variance = FollowUp(
    "bernoulli_variance",
    form=bernoulli_form,
    gives="covariance",
    expected=lambda eta: 1 / ((1 + sp.exp(eta)) * (1 + sp.exp(-eta))),
)


@bernoulli_variance.mistake("This is a′, the mean. The variance is one derivative further.")
def first_derivative_only(eta: Any) -> Any:
    return 1 / (1 + sp.exp(-eta))


@bernoulli_variance.mistake("A variance is never negative: a minus sign from e^(−η) is lost.")
def negative_variance(eta: Any) -> Any:
    return -sp.exp(-eta) / (1 + sp.exp(-eta)) ** 2


@bernoulli_variance.mistake("This is the standard deviation, the square root of the variance.")
def standard_deviation(eta: Any) -> Any:
    return sp.exp(eta / 2) / (1 + sp.exp(eta))


@bernoulli_variance.alternative
def by_cosh(eta: Any) -> Any:
    return 1 / (2 + 2 * sp.cosh(eta))


# Gaussian with σ² = 1


def _gaussian(y: Any, mu: Any, eta: Any) -> Parts:
    return {"eta": mu, "T": y, "a": eta**2 / 2, "b": sp.exp(-(y**2) / 2) / sp.sqrt(2 * sp.pi)}


gaussian_form = FamilyForm(
    "gaussian_form",
    expected=_gaussian,
    examples=[{"y": [0, 1, -3], "mu": [3, -1]}],
    inputs=lambda rng: [
        {
            "y": _one_in_each(rng, (-4, -1), (0.1, 0.9), (2, 5)),
            "mu": _one_in_each(rng, (-4, -1.2), (0.2, 0.8), (2.2, 5)),
        }
    ],
)


@gaussian_form.mistake("Expanding (y − μ)² leaves a term in y alone, and it belongs in b.")
def y_squared_lost(y: Any, mu: Any, eta: Any) -> Parts:
    return {"eta": mu, "T": y, "a": eta**2 / 2, "b": 1 / sp.sqrt(2 * sp.pi)}


@gaussian_form.mistake("The factor 1/√(2π) has to go somewhere: into b, or its logarithm into a.")
def constant_lost(y: Any, mu: Any, eta: Any) -> Parts:
    return {"eta": mu, "T": y, "a": eta**2 / 2, "b": sp.exp(-(y**2) / 2)}


@gaussian_form.mistake("a has the wrong sign. The form already puts a minus in front of it.")
def minus_kept_in_a(y: Any, mu: Any, eta: Any) -> Parts:
    return {"eta": mu, "T": y, "a": -(eta**2) / 2, "b": sp.exp(-(y**2) / 2) / sp.sqrt(2 * sp.pi)}


@gaussian_form.mistake("Use the symbol `eta` in place of `mu`, even where the two are equal.")
def a_left_in_mu(y: Any, mu: Any, eta: Any) -> Parts:
    return {"eta": mu, "T": y, "a": mu**2 / 2, "b": sp.exp(-(y**2) / 2) / sp.sqrt(2 * sp.pi)}


@gaussian_form.alternative
def constant_in_a(y: Any, mu: Any, eta: Any) -> Parts:
    a = 2 * eta**2 + math.log(2 * math.pi) / 2
    return {"eta": mu / 2, "T": 2 * y, "a": a, "b": sp.exp(-0.5 * y * y)}


# Poisson


def _poisson(y: Any, lam: Any, eta: Any) -> Parts:
    return {"eta": sp.log(lam), "T": y, "a": sp.exp(eta), "b": 1 / sp.factorial(y)}


poisson_form = FamilyForm(
    "poisson_form",
    expected=_poisson,
    examples=[{"y": [0, 1, 3], "lam": [2, 0.5]}],
    inputs=lambda rng: [
        {
            "y": [0, 2, int(rng.integers(4, 9)), int(rng.integers(12, 30))],
            "lam": _one_in_each(rng, (0.1, 0.8), (2.5, 6), (9, 20)),
        }
    ],
)


@poisson_form.mistake("The y! has gone missing. It depends on y alone, so it belongs in b.")
def factorial_lost(y: Any, lam: Any, eta: Any) -> Parts:
    return {"eta": sp.log(lam), "T": y, "a": sp.exp(eta), "b": 1}


@poisson_form.mistake("You have given log b. b stands outside the exponential.")
def log_b_for_b(y: Any, lam: Any, eta: Any) -> Parts:
    return {"eta": sp.log(lam), "T": y, "a": sp.exp(eta), "b": -sp.log(sp.factorial(y))}


@poisson_form.mistake("λ is the mean, not the natural parameter. Write λʸ as exp(y × something).")
def lambda_for_eta(y: Any, lam: Any, eta: Any) -> Parts:
    return {"eta": lam, "T": y, "a": eta, "b": 1 / sp.factorial(y)}


@poisson_form.mistake(_A_IN_ETA.format("λ"))
def a_left_in_lambda(y: Any, lam: Any, eta: Any) -> Parts:
    return {"eta": sp.log(lam), "T": y, "a": lam, "b": 1 / sp.factorial(y)}


@poisson_form.alternative
def in_base_two(y: Any, lam: Any, eta: Any) -> Parts:
    b = sp.exp(-1) / sp.gamma(y + 1)
    return {"eta": sp.log(lam, 2), "T": y * sp.log(2), "a": 2**eta - 1, "b": b}


# Gaussian with μ and σ² both unknown


def _gaussian2_a(eta: Any) -> Any:
    return -(eta[0] ** 2) / (4 * eta[1]) - sp.log(-2 * eta[1]) / 2


def _gaussian2(y: Any, mu: Any, sigma2: Any, eta: Any) -> Parts:
    natural = (mu / sigma2, -1 / (2 * sigma2))
    return {"eta": natural, "T": (y, y**2), "a": _gaussian2_a(eta), "b": 1 / sp.sqrt(2 * sp.pi)}


gaussian2_form = FamilyForm(
    "gaussian2_form",
    expected=_gaussian2,
    dimension=2,
    examples=[{"y": [0, 1, -3], "mu": [2, -1], "sigma2": [4, 0.25]}],
    inputs=lambda rng: [
        {
            "y": _one_in_each(rng, (-4, -2), (-1, -0.2), (0.4, 1.5), (2.5, 5)),
            "mu": _one_in_each(rng, (-4, -1.5), (1.5, 4)),
            "sigma2": _one_in_each(rng, (2.2, 7), (0.1, 0.4)),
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
