"""The exercises of ps9 about families: choosing one, and adding the geometric."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

import glmlib
from glmcourse.exercise import Case, FamilyForm, Formula, Function
from glmkit import family as records

from ._regressions import Array


def _choice(y: Array, **changes: Any) -> str:
    """The first family whose test y passes."""
    tests = {
        "dirichlet": lambda: y.ndim == 2,
        "bernoulli": lambda: len(set(y)) <= 2 if y.dtype.kind == "U" else set(y) <= {0, 1},
        "multinomial": lambda: y.dtype.kind == "U",
        "poisson": lambda: all(value >= 0 and value == int(value) for value in y),
        "gamma": lambda: y.min() > 0,
        "gaussian": lambda: True,
    }
    return next(name for name, test in (tests | changes).items() if test())


def _responses(rng: np.random.Generator) -> Iterator[Case]:
    counts = np.r_[1, 0, rng.integers(2, 40, 5)]
    amounts = rng.uniform(0.05, 0.95, 6)
    samples = [
        rng.dirichlet(np.ones(4), 5),
        rng.dirichlet(np.ones(2), 3),
        np.array(["north", "south"])[counts.clip(0, 1)],
        np.array(["a", "b", "c", "d"])[counts.clip(0, 3)],
        counts > 0,
        counts.clip(0, 1).astype(float),
        counts.clip(0, 2),
        counts + 1.0,
        counts - 1,
        np.array([-1, 1, 1]),
        amounts,
        np.r_[counts + 1, 9 + amounts],
        np.r_[amounts, 0],
        np.r_[amounts, -0.01],
        np.ones(4),
        1e7 * counts + 1e6 + amounts[0],
    ]
    return ({"y": samples[index]} for index in rng.permutation(len(samples)))


choose_family = Function(
    "choose_family",
    expected=_choice,
    examples=[
        {"y": np.array(y)}
        for y in (
            [0, 1, 1, 0],
            [0, 3, 1, 7],
            [2.0, 5.0, 1.0],
            [0.5, 2.0, 7.25],
            [0.5, -2.0, 7.25],
            [0.0, 2.5, 1.0],
            [-2, 0, 3],
            [3, 8, 3],
            [0, 0, 0],
            [150000.5, 230000.25],
            [1e-12, 1.0],
            [True, False, True],
            ["yes", "no", "yes"],
            ["red", "green", "blue"],
            [[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]],
        )
    ],
    inputs=_responses,
)


@choose_family.mistake("A count can be stored as a float, such as 2.0. Test values, not the dtype.")
def counts_by_dtype(y: Array) -> str:
    return _choice(y, poisson=lambda: y.dtype.kind == "i" and y.min() >= 0)


@choose_family.mistake("A count is never negative. Being whole is not enough.")
def negative_counts(y: Array) -> str:
    return _choice(y, poisson=lambda: np.all(y % 1 == 0))


@choose_family.mistake("0 is outside the Gamma's support: every value must be above it.")
def gamma_with_zero(y: Array) -> str:
    return _choice(y, gamma=lambda: y.min() >= 0)


@choose_family.mistake("Two distinct numbers are not enough for a Bernoulli: they must be 0 and 1.")
def any_two_values(y: Array) -> str:
    return _choice(y, bernoulli=lambda: len(set(y)) == 2)


@choose_family.mistake("A binary response need not show both values: all 0, or all 1, is binary.")
def both_values_demanded(y: Array) -> str:
    text = y.dtype.kind == "U"
    return _choice(y, bernoulli=lambda: len(set(y)) == 2 if text else set(y) == {0, 1})


@choose_family.mistake("Nearly whole is not whole: `allclose` passes 150000.5. Compare exactly.")
def nearly_whole(y: Array) -> str:
    return _choice(y, poisson=lambda: y.min() >= 0 and np.allclose(y, np.round(y)))


@choose_family.alternative
def from_the_widest_inwards(y: Array) -> str:
    if len(y.shape) > 1:
        return "Dirichlet"
    if isinstance(y[0], str):
        return "Multinomial" if np.unique(y).size > 2 else "Bernoulli"
    y = y.astype(float)
    if min(y) < 0 or not np.array_equal(y, y.round()):
        return "Gamma" if min(y) > 0 else "Gaussian"
    return "Poisson" if max(y) > 1 else "Bernoulli"


def _form(y: Any, phi: Any, eta: Any) -> dict[str, Any]:
    return {"eta": sp.log(1 - phi), "T": y, "a": -sp.log(1 - sp.exp(eta)), "b": 1}


geometric_form = FamilyForm(
    "geometric_form",
    expected=_form,
    examples=[{"y": [0, 1, 3], "phi": [0.25, 0.6]}],
    inputs=lambda rng: [{"y": [0, 2, 5, 11], "phi": list(rng.uniform(0.05, 0.95, 3))}],
)


@geometric_form.mistake("The factor φ goes into the exponent as +log φ, and that is −a(η).")
def sign_of_a(y: Any, phi: Any, eta: Any) -> Any:
    return {**_form(y, phi, eta), "a": sp.log(1 - sp.exp(eta))}


@geometric_form.mistake("It is 1 − φ that is raised to the power y, not φ.")
def phi_for_its_complement(y: Any, phi: Any, eta: Any) -> Any:
    return {**_form(y, phi, eta), "eta": sp.log(phi)}


@geometric_form.mistake("This is the geometric that starts at y = 1. Ours starts at 0.")
def starts_at_one(y: Any, phi: Any, eta: Any) -> Any:
    return {**_form(y, phi, eta), "a": eta - sp.log(1 - sp.exp(eta))}


@geometric_form.mistake("You take the logarithm of a negative number. Check the sign inside each.")
def log_of_a_negative(y: Any, phi: Any, eta: Any) -> Any:
    return {**_form(y, phi, eta), "a": -sp.log(sp.exp(eta) - 1)}


@geometric_form.mistake("Solve your η for φ, and substitute.")
def a_in_phi(y: Any, phi: Any, eta: Any) -> Any:
    return {**_form(y, phi, eta), "a": -sp.log(phi)}


@geometric_form.alternative
def with_positive_eta(y: Any, phi: Any, eta: Any) -> Any:
    return {"eta": -sp.log(1 - phi), "T": -y, "a": eta - sp.log(sp.exp(eta) - 1), "b": 1}


geometric_in_mean = Formula(
    "geometric_in_mean",
    expected=lambda mu: [1 / (1 + mu), mu * (1 + mu)],
    examples=[{"mu": 3}],
    inputs=lambda rng: [{"mu": rng.uniform(low, 2 * low)} for low in (0.2, 1.2, 8)],
)


@geometric_in_mean.mistake("The mean is 1/φ for the geometric that starts at 1. Ours starts at 0.")
def moments_from_one(mu: Any) -> Any:
    return [1 / mu, mu * (mu - 1)]


@geometric_in_mean.mistake("Your first entry is e^η, which is 1 − φ.")
def complement_of_phi(mu: Any) -> Any:
    return [mu / (1 + mu), mu * (1 + mu)]


@geometric_in_mean.mistake("That variance is the Bernoulli's. Check a sign in the quotient rule.")
def bernoulli_variance(mu: Any) -> Any:
    return [1 / (1 + mu), mu * (1 - mu)]


@geometric_in_mean.alternative
def through_phi(mu: Any) -> Any:
    phi = 1 - mu / (mu + 1)
    return sp.Matrix([phi, (1 - phi) / phi**2])


GEOMETRIC = glmlib.Family(
    "geometric",
    a=lambda eta: -np.log(-np.expm1(eta)),
    mean=lambda eta: 1 / np.expm1(-eta),
    variance=lambda eta: np.exp(eta) / np.expm1(eta) ** 2,
    natural=lambda mu: -np.log1p(1 / mu),
    log_b=lambda y: 0 * y,
    support=lambda y: y >= 0,
)


def _reference() -> records.Model:
    log = glmlib.links.log
    return records.Model(
        "geometric",
        lambda y, mu: np.where(mu > 0, GEOMETRIC.log_density(y, GEOMETRIC.natural(mu)), 0.0),
        lambda mu: GEOMETRIC.variance(GEOMETRIC.natural(mu)),
        *(log.link, log.mean, log.slope),
    )


def _points(rng: np.random.Generator) -> Iterator[Case]:
    counts = np.r_[0, 1, 4000, rng.integers(2, 30, 3)]
    yield {"y": counts, "mu": rng.uniform(0.05, 3, 6), "z": rng.normal(0, 2, 6)}
    yield {"y": counts, "mu": counts, "z": np.arange(-3, 3)}


geometric = Function(
    "geometric",
    expected=_reference,
    call="""{'log_density': geometric().log_density(y, mu),
 'variance': geometric().variance(mu),
 'link': geometric().link(mu[mu > 0]),
 'mean': geometric().mean(z),
 'slope': geometric().slope(z)}""",
    examples=[
        {"y": np.array([0, 2]), "mu": np.array([1.0, 3.0]), "z": np.array([0.0, 1.0])},
        {"y": np.array([0, 2000]), "mu": np.array([0.0, 0.5]), "z": np.array([-2.0, 3.0])},
        {"y": np.array([1, 4]), "mu": np.array([1, 4]), "z": np.array([-1, 2])},
    ],
    inputs=_points,
)


def _geometric(**changes: Any) -> Any:
    return records.Model(
        "geometric",
        log_density=lambda y, mu: np.where(y > 0, y * np.log(mu / (1 + mu)), 0) - np.log(1 + mu),
        variance=lambda mu: (mu + 0.5) ** 2 - 0.25,
        link=np.log,
        mean=np.exp,
        slope=np.exp,
    )._replace(**changes)


@geometric.mistake("At y = 0 and μ = 0 you compute 0 × log 0, which is NaN. It should count as 0.")
def zero_times_log_zero() -> Any:
    return _geometric(log_density=lambda y, mu: y * np.log(mu) - (y + 1) * np.log(1 + mu))


@geometric.mistake("For a large y, p underflows to 0. Take its logarithm on paper.")
def density_underflows() -> Any:
    return _geometric(log_density=lambda y, mu: np.log((mu / (1 + mu)) ** y / (1 + mu)))


@geometric.mistake("The factor φ is missing from the density, so it does not sum to 1.")
def normaliser_dropped() -> Any:
    return _geometric(log_density=lambda y, mu: special.xlogy(y, mu / (1 + mu)))


@geometric.mistake("The variance is still the Poisson's.")
def poisson_variance_kept() -> Any:
    return _geometric(variance=lambda mu: mu)


@geometric.mistake("`link` goes from μ to z, and `mean` from z to μ. Yours are swapped.")
def link_for_mean() -> Any:
    return _geometric(link=np.exp, mean=np.log)


@geometric.alternative
def by_cases() -> Any:
    return _geometric()
