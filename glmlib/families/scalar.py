"""The families with one natural parameter and T(y) = y."""

from dataclasses import replace

import numpy as np
from scipy import special

from glmlib.arrays import Array
from glmlib.families import chains
from glmlib.families.family import Family
from glmlib.links import sigmoid


def stirling_gap(n: Array) -> Array:
    """log n! − (n log n − n). Taken directly it cancels, so large n use Stirling's series."""
    series = np.log(2 * np.pi * n) / 2 + 1 / (12 * n) - 1 / (360 * n**3)
    return np.where(n < 500, special.gammaln(n + 1) - special.xlogy(n, n) + n, series)


def _gaussian_tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
    standardised = (y - eta) / np.sqrt(dispersion)
    return special.ndtr(standardised), special.ndtr(-standardised)


gaussian = Family(
    "gaussian",
    a=lambda eta: eta**2 / 2,
    mean=lambda eta: eta,
    variance=lambda eta: 0 * eta + 1.0,
    third_cumulant=lambda eta: 0.0 * eta,
    natural=lambda mu: mu,
    log_b=lambda y: -(y**2 + np.log(2 * np.pi)) / 2,
    support=np.isfinite,
    support_text="a finite number",
    sampler=lambda rng, eta, dispersion: rng.normal(eta, np.sqrt(dispersion)),
    links=("identity", "log", "inverse"),
    canonical_link="identity",
    free_dispersion=True,
    weights="precision",
    stable_loss=lambda y, eta: (eta - y) ** 2 / 2,
    stable_log_peak=lambda y, dispersion: 0 * y - np.log(2 * np.pi * dispersion) / 2,
    least_squares=True,
    tails=_gaussian_tails,
)


def _bernoulli_loss(y: Array, eta: Array) -> Array:
    """a(η) − ηy, with the large terms cancelled by hand."""
    return np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - y) * eta


def _bernoulli_residual(y: Array, eta: Array) -> Array:
    """y − h over one denominator, which keeps its digits as h nears 1."""
    odds = np.exp(np.minimum(eta, 700.0))
    return (y - (1 - y) * odds) / (1 + odds)


def _bernoulli_variance(eta: Array) -> Array:
    """h(1 − h)."""
    odds = np.exp(-np.abs(eta))
    return odds / (1 + odds) ** 2


def _binomial_tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
    trials, successes = np.rint(1 / dispersion).astype(int), np.rint(y / dispersion)
    return (
        special.bdtrc(trials - successes - 1, trials, sigmoid(-eta)),
        special.bdtrc(successes, trials, sigmoid(eta)),
    )


bernoulli = Family(
    "bernoulli",
    a=lambda eta: np.logaddexp(0, eta),
    mean=sigmoid,
    variance=_bernoulli_variance,
    third_cumulant=lambda eta: -_bernoulli_variance(eta) * np.tanh(eta / 2),
    natural=special.logit,
    log_b=lambda y: 0.0 * y,
    support=lambda y: (y == 0) | (y == 1),
    support_text='0 or 1 (for counts of successes, use family="binomial")',
    sampler=lambda rng, eta, _: rng.binomial(1, sigmoid(eta)),
    links=("logit", "probit", "cloglog", "log", "identity"),
    canonical_link="logit",
    stable_loss=_bernoulli_loss,
    stable_residual=_bernoulli_residual,
    stable_log_peak=lambda y, _: 0.0 * y,
    known_links=chains.BERNOULLI,
    response="binary",
    discrete=True,
    tails=_binomial_tails,
)


def _binomial_log_peak(y: Array, dispersion: Array) -> Array:
    trials = 1 / np.asarray(dispersion)
    return stirling_gap(trials) - stirling_gap(trials * y) - stirling_gap(trials * (1 - y))


def _binomial_draw(rng: np.random.Generator, eta: Array, dispersion: Array) -> Array:
    trials = np.rint(1 / dispersion).astype(int)
    return rng.binomial(trials, sigmoid(eta)) / trials


# The share of successes in n trials: the mean of n Bernoulli draws, so its dispersion is 1/n.
binomial = replace(
    bernoulli,
    name="binomial",
    support=lambda y: (y >= 0) & (y <= 1),
    support_text=(
        "a proportion from 0 to 1: a whole number of successes divided by its weight (pass "
        'weights=trials; for other proportions, use family="quasibinomial")'
    ),
    sampler=_binomial_draw,
    weights="precision",
    stable_loss=lambda y, eta: _bernoulli_loss(y, eta) - special.entr(y) - special.entr(1 - y),
    stable_log_peak=_binomial_log_peak,
    response="proportion",
    rates=True,
)


def _poisson_loss(y: Array, eta: Array) -> Array:
    """y log(y/μ) − (y − μ), through log(μ/y), since the two terms cancel for large counts."""
    log_ratio = eta - np.log(np.maximum(y, 1e-300))
    return np.where(y > 0, y * (np.expm1(log_ratio) - log_ratio), np.exp(eta))


def _poisson_tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
    count, mean = np.rint(y / dispersion), np.exp(eta) / dispersion
    return special.pdtr(count, mean), special.pdtrc(count, mean)


# A count over an exposure t is a rate, whose dispersion is 1/t.
poisson = Family(
    "poisson",
    a=np.exp,
    mean=np.exp,
    variance=np.exp,
    third_cumulant=np.exp,
    natural=np.log,
    log_b=lambda y: -special.gammaln(y + 1),
    support=lambda y: (y >= 0) & (y == np.floor(y)),
    support_text=(
        "a count, 0, 1, 2, …, or a count divided by its weight (for rates, pass weights=exposure; "
        'for other numbers, use family="quasipoisson")'
    ),
    sampler=lambda rng, eta, _: rng.poisson(np.exp(eta)),
    links=("log", "identity", "inverse"),
    canonical_link="log",
    stable_loss=_poisson_loss,
    stable_log_peak=lambda y, dispersion: -stirling_gap(y / dispersion),
    known_links=chains.POISSON,
    discrete=True,
    rates=True,
    tails=_poisson_tails,
)


def quasi(family: Family) -> Family:
    """The same mean and θ, with the variance times an estimated dispersion, and no likelihood."""
    if family.vector or family.free_shape:
        raise ValueError("A quasi family needs a single response, and a known shape if it has one.")
    return replace(
        family,
        name=f"quasi{family.name}",
        quasi=True,
        free_dispersion=True,
        support=family.supports_rate if family.discrete else family.support,
        rates=False,
        sampler=None,
        tails=None,
    )


quasibinomial = replace(quasi(binomial), support_text="a proportion from 0 to 1")
quasipoisson = replace(quasi(poisson), support_text="0 or more")


def _gamma_loss(y: Array, eta: Array) -> Array:
    ratio = -eta * y  # y/μ
    return ratio - 1 - np.log(ratio)


def _gamma_log_peak(y: Array, dispersion: Array) -> Array:
    shape = 1 / np.asarray(dispersion)
    return np.log(shape) - stirling_gap(shape) - np.log(y)


def _gamma_tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
    shape, scaled = 1 / dispersion, -eta * y / dispersion
    return special.gammainc(shape, scaled), special.gammaincc(shape, scaled)


# η = −1/μ, and the shape is 1/dispersion.
gamma = Family(
    "gamma",
    a=lambda eta: -np.log(-eta),
    mean=lambda eta: -1 / eta,
    variance=lambda eta: 1 / eta**2,
    third_cumulant=lambda eta: -2 / (eta * eta * eta),
    natural=lambda mu: -1 / mu,
    log_b=lambda y: 0.0 * y,
    support=lambda y: y > 0,
    support_text="greater than 0",
    eta_range=(-np.inf, 0),
    sampler=lambda rng, eta, dispersion: rng.gamma(1 / dispersion, -dispersion / eta),
    links=("inverse", "log", "identity"),
    free_dispersion=True,
    stable_loss=_gamma_loss,
    stable_log_peak=_gamma_log_peak,
    known_links=chains.GAMMA,
    tails=_gamma_tails,
)

exponential = replace(gamma, name="exponential", free_dispersion=False)


def _inverse_gaussian_tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
    rate, spread = np.sqrt(-2 * eta), np.sqrt(dispersion * y)
    main = (y * rate - 1) / spread
    extra = np.exp(2 * rate / dispersion + special.log_ndtr(-(y * rate + 1) / spread))
    return special.ndtr(main) + extra, special.ndtr(-main) - extra


# η = −1/(2μ²), and the variance is the dispersion times μ³.
inverse_gaussian = Family(
    "inverse_gaussian",
    a=lambda eta: -np.sqrt(-2 * eta),
    mean=lambda eta: 1 / np.sqrt(-2 * eta),
    variance=lambda eta: -0.5 / (eta * np.sqrt(-2 * eta)),
    third_cumulant=lambda eta: 0.75 / (eta * eta * np.sqrt(-2 * eta)),
    natural=lambda mu: -0.5 / (mu * np.abs(mu)),  # so that a negative μ has no possible η
    log_b=lambda y: -(1 / y + np.log(2 * np.pi * y**3)) / 2,
    support=lambda y: y > 0,
    support_text="greater than 0",
    eta_range=(-np.inf, 0),
    sampler=lambda rng, eta, dispersion: rng.wald(1 / np.sqrt(-2 * eta), 1 / dispersion),
    links=("inverse_squared", "inverse", "log", "identity"),
    free_dispersion=True,
    stable_loss=lambda y, eta: (y * np.sqrt(-2 * eta) - 1) ** 2 / (2 * y),
    stable_log_peak=lambda y, dispersion: -(np.log(2 * np.pi * dispersion) + 3 * np.log(y)) / 2,
    known_links=chains.INVERSE_GAUSSIAN,
    reciprocal_least_squares=True,
    tails=_inverse_gaussian_tails,
)
