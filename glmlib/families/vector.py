"""The families whose natural parameter is a vector, along the last axis."""

import numpy as np
from scipy import special

from glmlib.arrays import Array, diagonal
from glmlib.families import chains
from glmlib.families.family import Family


def softmax(eta: Array) -> Array:
    """exp(ηₖ) / Σⱼ exp(ηⱼ) over the last axis, without overflow."""
    odds = np.exp(eta - np.max(eta, axis=-1, keepdims=True))
    odds /= _total(odds)
    return odds


def _total(parts: Array) -> Array:
    return np.sum(parts, axis=-1, keepdims=True)


def _with_reference(eta: Array) -> Array:
    """η for all K classes: the first is the reference, with η = 0."""
    eta = np.asarray(eta, float)
    return np.concatenate([np.zeros((*eta.shape[:-1], 1)), eta], axis=-1)


def _class_probabilities(eta: Array) -> Array:
    return softmax(_with_reference(eta))


def _chances(eta: Array) -> tuple[Array, Array]:
    """φₖ and 1 − φₖ for k ≥ 1. Adding up the other classes keeps the digits as φₖ nears 1."""
    phi = _class_probabilities(eta)
    others = 1 - np.eye(phi.shape[-1])[1:]
    return phi[..., 1:], np.inner(others, phi).transpose(*range(1, phi.ndim), 0)


def _indicators(y: Array, classes: int | None = None) -> Array:
    """T(y)ₖ = 1 if y = k, for k = 1, …, K − 1."""
    y = np.asarray(y)
    return (y[..., None] == np.arange(1, classes or y.max() + 1)).astype(float)


def _multinomial_a(eta: Array) -> Array:
    eta = _with_reference(eta)
    top = eta.max(axis=-1, keepdims=True)
    return (top + np.log(_total(np.exp(eta - top))))[..., 0]


def _multinomial_residual(t: Array, eta: Array) -> Array:
    phi, rest = _chances(eta)
    return t * rest - (1 - t) * phi


def _multinomial_variance(eta: Array) -> Array:
    """φₖ(1 − φₖ) on the diagonal, and −φₖφₗ off it."""
    phi, rest = _chances(eta)
    covariance = -phi[..., :, None] * phi[..., None, :]
    diagonal(covariance)[:] = phi * rest
    return covariance


def _multinomial_draw(rng: np.random.Generator, eta: Array, _: Array) -> Array:
    return rng.multinomial(1, _class_probabilities(eta)).argmax(axis=-1)


# Labels 0, …, K − 1, and ηₖ = log(φₖ/φ₀) for k ≥ 1.
multinomial = Family(
    "multinomial",
    T=_indicators,
    a=_multinomial_a,
    mean=lambda eta: _class_probabilities(eta)[..., 1:],
    variance=_multinomial_variance,
    natural=lambda p: np.log(p / (1 - p.sum(axis=-1, keepdims=True))),
    log_b=lambda y: 0.0 * y,
    support=lambda y: (y >= 0) & (y == np.floor(y)),
    support_text="a class label: 0, 1, 2, …",
    sampler=_multinomial_draw,
    links=("softmax",),
    canonical_link="softmax",
    vector=True,
    response="class",
    response_mean=_class_probabilities,
    response_variance=_class_probabilities,
    stable_loss=lambda t, eta: _multinomial_a(eta) - (eta * t).sum(axis=-1),
    stable_residual=_multinomial_residual,
    stable_log_peak=lambda y, _: 0.0 * y,
)


def _trigamma(x: Array) -> Array:
    """ψ′(x): ten steps of ψ′(x) = 1/x² + ψ′(x + 1), then the series. scipy's is far slower."""
    x = np.asarray(x, float)
    u = 1 / (x + 10)
    bernoulli_numbers = [-691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6, 1]
    return sum(1 / (x + k) ** 2 for k in range(10)) + u * (
        u / 2 + np.polyval(bernoulli_numbers, u * u)
    )


def _dirichlet_mean(alpha: Array) -> Array:
    return special.digamma(alpha) - special.digamma(_total(alpha))


def _dirichlet_variance(alpha: Array) -> Array:
    own, shared = _trigamma(alpha), _trigamma(_total(alpha))
    covariance = (
        np.zeros_like(own)[..., :, None] * np.zeros_like(own)[..., None, :] - shared[..., None]
    )
    diagonal(covariance)[:] += own
    return covariance


def _dirichlet_a(alpha: Array) -> Array:
    return special.gammaln(alpha).sum(axis=-1) - special.gammaln(np.sum(alpha, axis=-1))


def _dirichlet_loss(log_y: Array, alpha: Array) -> Array:
    """−log p. One row alone has no best α, so there is no saturated model to measure from."""
    loss = _dirichlet_a(alpha) - ((alpha - 1) * log_y).sum(axis=-1)
    return np.where((alpha > 0).all(axis=-1), loss, np.inf)


def _dirichlet_natural(mean_log: Array) -> Array:
    """The α with this E[log y]. There is no closed form, so this is Newton's method."""
    shares = np.exp(mean_log)
    alpha = 0.5 + shares * (shares.shape[-1] - 1) / (2 * (1 - _total(shares)))  # ψ(α) ≈ log(α − ½)
    for _ in range(40):
        gap = (_dirichlet_mean(alpha) - mean_log)[..., None]
        step = np.linalg.solve(_dirichlet_variance(alpha), gap)[..., 0]
        alpha = np.maximum(alpha - step, alpha / 2)
    return alpha


def _share_variance(alpha: Array) -> Array:
    mean = alpha / _total(alpha)
    return mean * (1 - mean) / (_total(alpha) + 1)


def _dirichlet_draw(rng: np.random.Generator, alpha: Array, _: Array) -> Array:
    parts = rng.gamma(alpha)
    return parts / _total(parts)


# η = α, so b(y) = 1/∏yₖ.
dirichlet = Family(
    "dirichlet",
    T=np.log,
    a=_dirichlet_a,
    mean=_dirichlet_mean,
    variance=_dirichlet_variance,
    natural=_dirichlet_natural,
    log_b=lambda y: -np.log(y).sum(axis=-1),
    # The slack admits shares that were stored in single precision.
    support=lambda y: (y > 0).all(axis=-1) & (np.abs(y.sum(axis=-1) - 1) < 1e-6),
    support_text="shares above 0 that add up to 1 (divide each row by its sum)",
    eta_range=(0, np.inf),
    sampler=_dirichlet_draw,
    links=("log",),
    vector=True,
    response="shares",
    response_mean=lambda alpha: alpha / _total(alpha),
    response_variance=_share_variance,
    saturated=False,
    known_links=chains.DIRICHLET,
    stable_loss=_dirichlet_loss,
    stable_log_peak=lambda y, _: np.zeros(y.shape[:-1]),
)


def _mean_and_variance(eta: Array) -> tuple[Array, Array]:
    """μ and σ² from η = (μ/σ², −1/(2σ²))."""
    eta = np.asarray(eta)
    sigma2 = -1 / (2 * eta[..., 1])
    return eta[..., 0] * sigma2, sigma2


def _normal_a(eta: Array) -> Array:
    mu, sigma2 = _mean_and_variance(eta)
    return mu**2 / (2 * sigma2) + np.log(sigma2) / 2


def _normal_moments(eta: Array) -> Array:
    mu, sigma2 = _mean_and_variance(eta)
    return np.stack([mu, mu**2 + sigma2], axis=-1)


def _normal_covariance(eta: Array) -> Array:
    mu, sigma2 = _mean_and_variance(eta)
    entries = [sigma2, 2 * mu * sigma2, 2 * mu * sigma2, 2 * sigma2 * (2 * mu**2 + sigma2)]
    return np.stack(entries, axis=-1).reshape(*np.shape(mu), 2, 2)


def _normal_natural(moments: Array) -> Array:
    mu, sigma2 = moments[..., 0], moments[..., 1] - moments[..., 0] ** 2
    return np.stack([mu / sigma2, -1 / (2 * sigma2)], axis=-1)


def _normal_loss(t: Array, eta: Array) -> Array:
    mu, sigma2 = _mean_and_variance(eta)
    return (t[..., 0] - mu) ** 2 / (2 * sigma2) + np.log(2 * np.pi * sigma2) / 2


def _normal_draw(rng: np.random.Generator, eta: Array, _: Array) -> Array:
    mu, sigma2 = _mean_and_variance(eta)
    return rng.normal(mu, np.sqrt(sigma2))


# The Gaussian with μ and σ² both unknown. It has no links: it is a distribution, not a model.
gaussian_two_parameter = Family(
    "gaussian_two_parameter",
    T=lambda y: np.stack([y, np.square(y)], axis=-1),
    a=_normal_a,
    mean=_normal_moments,
    variance=_normal_covariance,
    natural=_normal_natural,
    log_b=lambda y: 0 * y - np.log(2 * np.pi) / 2,
    support=np.isfinite,
    support_text="a finite number",
    sampler=_normal_draw,
    links=(),
    vector=True,
    response_mean=lambda eta: _mean_and_variance(eta)[0],
    stable_loss=_normal_loss,
    stable_log_peak=lambda y, _: 0.0 * y,
)
