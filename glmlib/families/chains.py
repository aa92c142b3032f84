"""Each family under its other links: whether ℓ stays concave, and closed forms of the chain rule.

`glmlib.model` can go from z through μ to η for any pair. But where μ rounds to 0 or 1 that loses
η, so the usual pairs are worked out here.
"""

import numpy as np
from scipy import special

from glmlib import links
from glmlib.arrays import Array
from glmlib.families.family import Chain, ClosedForms, KnownLink


def _linear(slope: float) -> Chain:
    """η = slope·z. R's default links for positive y are the canonical ones, up to such a factor."""

    def chain(z: Array) -> tuple[Array, Array, Array]:
        zero = 0.0 * z
        return slope * z, zero + slope, zero

    return chain


def _bernoulli_probit(z: Array) -> tuple[Array, Array, Array]:
    below = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))  # φ(z)/Φ(z)
    above = np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))  # φ(z)/Φ(−z)
    eta = special.log_ndtr(z) - special.log_ndtr(-z)
    return eta, below + above, (below + above) * (above - below - z)


def _bernoulli_cloglog(z: Array) -> tuple[Array, Array, Array]:
    # Nothing that a float can hold changes beyond these limits, and they avoid 0/0 and ∞ · 0.
    rate = np.exp(np.minimum(np.maximum(z, -700.0), 300.0))
    first = -rate / np.expm1(-rate)
    return rate + z - np.log(first), first, first * (1 - first * np.exp(-rate))


def _bernoulli_log(z: Array) -> tuple[Array, Array, Array]:
    first = -1 / np.expm1(z)
    return z + np.log(first), first, first * first * np.exp(z)


BERNOULLI = (
    KnownLink(links.probit, True, _bernoulli_probit),
    KnownLink(links.cloglog, True, _bernoulli_cloglog),
    KnownLink(links.log, True, _bernoulli_log),
    KnownLink(links.identity, True),
)

POISSON = (KnownLink(links.identity, True),)


def _gamma_log(z: Array) -> tuple[Array, Array, Array]:
    rate = np.exp(-z)
    eta = -rate
    return eta, rate, eta


def _gamma_log_loss(y: Array, z: Array) -> Array:
    log_ratio = np.log(y) - z  # log(y/μ)
    return np.expm1(log_ratio) - log_ratio


# This loss grows only linearly as μ overshoots y, so at the maximum a far row can have μ = e⁹⁰⁰.
_GAMMA_LOG = ClosedForms(
    loss=_gamma_log_loss,
    score=lambda y, z: y * np.exp(-z) - 1,
    curvature=lambda y, z: y * np.exp(-z),
    expected_curvature=lambda y, z: np.ones_like(z),
)

GAMMA = (
    KnownLink(links.inverse, True, _linear(-1.0)),
    KnownLink(links.log, True, _gamma_log, _GAMMA_LOG),
)


def _inverse_gaussian_log(z: Array) -> tuple[Array, Array, Array]:
    first = np.exp(-2 * z)
    return -first / 2, first, -2 * first


def _inverse_gaussian_log_score(y: Array, z: Array) -> Array:
    rate = np.exp(-z)
    return (y * rate - 1) * rate


def _inverse_gaussian_log_curvature(y: Array, z: Array) -> Array:
    rate = np.exp(-z)
    return (2 * y * rate - 1) * rate


_INVERSE_GAUSSIAN_LOG = ClosedForms(
    loss=lambda y, z: (y * np.exp(-z) - 1) ** 2 / (2 * y),
    score=_inverse_gaussian_log_score,
    curvature=_inverse_gaussian_log_curvature,
    expected_curvature=lambda y, z: np.exp(-z),
)


def _inverse_gaussian_identity_curvature(y: Array, z: Array) -> Array:
    square = z * z
    return (3 * y - 2 * z) / (square * square)


_INVERSE_GAUSSIAN_IDENTITY = ClosedForms(
    loss=lambda y, z: np.where(z > 0, (y / z - 1) ** 2 / (2 * y), np.inf),
    score=lambda y, z: (y - z) / (z * z * z),
    curvature=_inverse_gaussian_identity_curvature,
    expected_curvature=lambda y, z: 1 / (z * z * z),
)

INVERSE_GAUSSIAN = (
    KnownLink(links.inverse_squared, True, _linear(-0.5)),
    KnownLink(links.inverse, True),
    KnownLink(links.log, False, _inverse_gaussian_log, _INVERSE_GAUSSIAN_LOG),
    KnownLink(links.identity, False, closed_forms=_INVERSE_GAUSSIAN_IDENTITY),
)


def _dirichlet_log(z: Array) -> tuple[Array, Array, Array]:
    """The Dirichlet's link acts on α itself, not on the mean."""
    alpha = np.exp(z)
    return alpha, alpha, alpha


DIRICHLET = (KnownLink(links.log, False, _dirichlet_log),)
