"""The negative binomial: a Poisson count whose own mean is a Gamma draw of shape k.

Its variance is μ + μ²/k. For each k it is an exponential family, with η = log(μ / (μ + k)).
"""

from dataclasses import replace
from functools import lru_cache
from numbers import Real

import numpy as np
from scipy import special

from glmlib import links
from glmlib.arrays import Array
from glmlib.families.family import ClosedForms, Family, KnownLink
from glmlib.families.scalar import poisson, stirling_gap


@lru_cache(maxsize=32)
def _with_shape(k: float) -> Family:
    if not (isinstance(k, Real) and 0 < k < np.inf):
        raise ValueError(f"The shape must be a number above 0, not {k!r}.")

    def mean(eta: Array) -> Array:
        return k / np.expm1(-eta)

    def tails(y: Array, eta: Array, dispersion: Array) -> tuple[Array, Array]:
        shape, beyond = k / dispersion, np.rint(y / dispersion) + 1
        lower = special.betainc(shape, beyond, -np.expm1(eta))
        return lower, special.betainc(beyond, shape, np.exp(eta))

    return Family(
        "negative_binomial",
        a=lambda eta: -k * np.log(-np.expm1(eta)),
        mean=mean,
        variance=lambda eta: -mean(eta) / np.expm1(eta),
        natural=lambda mu: -np.log1p(k / mu),
        log_b=lambda y: -special.betaln(k, y + 1) - np.log(y + k),
        support=poisson.support,
        support_text="a count: 0, 1, 2, … (for rates, pass the counts, with offset=log(exposure))",
        eta_range=(-np.inf, 0),
        sampler=lambda rng, eta, _: rng.negative_binomial(k, -np.expm1(eta)),
        links=("log",),
        stable_loss=lambda y, eta: _loss(y, np.where(eta < 0, mean(eta), np.nan), k),
        stable_log_peak=lambda y, _: _log_peak(y, k),
        known_links=(_log_link(k),),
        discrete=True,
        tails=tails,
        with_shape=_with_shape,
        shape=float(k),
    )


def _loss(y: Array, mu: Array, k: float) -> Array:
    """y log(y/μ) − (y + k) log((y + k)/(μ + k)), arranged to keep its digits for large y or k."""
    excess = (mu - y) / (y + k)
    return k * np.log1p(excess) + y * np.log1p(np.where(y > 0, -k * excess / mu, 0.0))


def _log_peak(y: Array, k: float) -> Array:
    """log p(y) when the mean is y itself."""
    gaps = stirling_gap(y + k) - stirling_gap(np.asarray(k, float)) - stirling_gap(y)
    return gaps - np.log1p(y / k)


def _log_link(k: float) -> KnownLink:
    def chain(z: Array) -> tuple[Array, Array, Array]:
        mu = np.exp(z)
        first = k / (mu + k)
        return -np.log1p(k / mu), first, -first * mu / (mu + k)

    def score(y: Array, z: Array) -> Array:
        mu = np.exp(z)
        return k * (y - mu) / (mu + k)

    def curvature(y: Array, z: Array) -> Array:
        mu = np.exp(z)
        return k * mu * (y + k) / (mu + k) ** 2

    closed_forms = ClosedForms(
        loss=lambda y, z: _loss(y, np.exp(z), k),
        score=score,
        curvature=curvature,
        expected_curvature=lambda y, z: k / (1 + k * np.exp(-z)),
    )
    return KnownLink(links.log, True, chain, closed_forms)


def _needs_a_shape(*_: object) -> Array:
    raise ValueError(
        "Only glmlib.fit estimates the negative binomial's shape. Here, pass a fit's .family, or "
        "glmlib.families.negative_binomial.with_shape(k)."
    )


# The shape is left for `fit` to estimate, so only the support and the link are known.
negative_binomial = replace(
    _with_shape(1.0),
    shape=None,
    known_links=(),
    a=_needs_a_shape,
    mean=_needs_a_shape,
    variance=_needs_a_shape,
    natural=_needs_a_shape,
    log_b=_needs_a_shape,
    sampler=_needs_a_shape,
    stable_loss=_needs_a_shape,
    stable_log_peak=_needs_a_shape,
)
