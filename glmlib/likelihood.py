"""The cost J(θ), the log-likelihood ℓ(θ), and their derivatives, for every family and link.

Shapes: X is (m, n) and includes the column of ones. θ is (n,) and z = Xθ is (m,); in a vector
family θ is (n, k) and z is (m, k). t is T(y), with the shape of z.

Row i depends on θ only through zᵢ. So each derivative is worked out for one row with respect to
z, and then X carries it over to θ:  ∇J = −Xᵀ·scores  and  ∇²J = Xᵀ·diag(curvatures)·X.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from glmlib.arrays import Array, diagonal, weigh
from glmlib.families import Family
from glmlib.links import Link
from glmlib.model import Model, get_model

# Row by row


def losses(model: Model, t: Array, z: Array) -> Array:
    """Each row's share of J."""
    return model.direct.loss(t, z) if model.direct else model.family.loss(t, model.eta(z))


@lru_cache(maxsize=128)
def score_rule(model: Model) -> Callable[[Array, Array], Array]:
    """The function from (t, z) to each row's ∂ℓ/∂z, at dispersion 1."""
    residual, chain = model.family.residual, model.chain
    if chain is None:
        return residual  # y − h
    if model.direct:
        return model.direct.score

    def with_chain_rule(t: Array, z: Array) -> Array:
        eta, eta_slope, _ = chain(z)
        return residual(t, eta) * eta_slope  # (y − h) · dη/dz

    return with_chain_rule


def curvatures(model: Model, t: Array, z: Array, expected: bool = False) -> Array:
    """Each row's −∂²ℓ/∂z²: (m,), or (m, k, k). `expected` averages it over y."""
    family = model.family
    if model.chain is None:
        return family.variance(z)  # a″(η), whatever y is
    if model.direct:
        return (model.direct.expected_curvature if expected else model.direct.curvature)(t, z)
    eta, eta_slope, eta_bend = model.chain(z)
    surprise = 0.0 if expected else family.residual(t, eta) * eta_bend
    if not family.vector:
        return family.variance(eta) * eta_slope * eta_slope - surprise
    curvature = family.variance(eta) * eta_slope[..., :, None] * eta_slope[..., None, :]
    diagonal(curvature)[:] -= surprise
    return curvature


def total_log_density(
    model: Model, y: Array, z: Array, weights: Array | None, dispersion: float
) -> float:
    """Σ log p(yᵢ), with the weights read as the family reads them."""
    family = model.family
    w = np.ones(len(z)) if weights is None else weights
    scale, repeats = (dispersion / w, 1.0) if family.weights == "precision" else (dispersion, w)
    log_p = family.log_peak(y, scale) - losses(model, family.statistic(y, z.shape[-1]), z) / scale
    total = np.sum(repeats * np.where(family.support(y), log_p, -np.inf), where=w > 0)
    return -np.inf if np.isnan(total) else float(total)


def total_cost(model: Model, t: Array, z: Array, weights: Array | None) -> float:
    """Σ wᵢ·lossᵢ, or ∞ if some row has no possible mean."""
    total = weigh(losses(model, t, z), weights).sum()
    return np.inf if np.isnan(total) else float(total)


def assemble_hessian(gram: Callable[[Array], Array], curvature: Array, vector: bool) -> Array:
    """∇²J in the order of θ.ravel(), where gram(c) is Xᵀ·diag(c)·X."""
    if not vector:
        return gram(curvature)
    parts = range(curvature.shape[-1])
    blocks = {}
    for k, other in combinations_with_replacement(parts, 2):
        blocks[k, other] = blocks[other, k] = gram(curvature[..., k, other])
    by_part = np.array([[blocks[k, other] for other in parts] for k in parts])
    size = len(parts) * by_part.shape[-1]
    return np.einsum("kl...ij->...ikjl", by_part).reshape(*curvature.shape[:-3], size, size)


# As functions of θ

FamilyLike = str | Family
LinkLike = str | Link | None


@np.errstate(all="ignore")
def hypothesis(
    theta: ArrayLike,
    X: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    offset: ArrayLike | None = None,
) -> Array:
    """h = E[y | x]. For the multinomial, the probability of each of the K classes."""
    z = np.asarray(X, float) @ np.asarray(theta, float)
    return get_model(family, link).predict(z if offset is None else z + np.asarray(offset))


@np.errstate(all="ignore")
def cost(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> float:
    """J(θ) = constant − ℓ(θ), half the deviance. For the Gaussian it is ½Σ(h − y)²."""
    rows = Examples(theta, X, y, family, link, weights, offset)
    return total_cost(rows.model, rows.t, rows.z, rows.weights)


@np.errstate(all="ignore")
def gradient(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Array:
    """∇J(θ). Under the canonical link it is Xᵀ(h − y)."""
    rows = Examples(theta, X, y, family, link, weights, offset)
    return -rows.X.T @ weigh(score_rule(rows.model)(rows.t, rows.z), rows.weights)


@np.errstate(all="ignore")
def hessian(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    expected: bool = False,
) -> Array:
    """∇²J(θ), or with `expected` the Fisher information. Canonically both are Xᵀ·diag(a″)·X."""
    rows = Examples(theta, X, y, family, link, weights, offset)
    curvature = weigh(curvatures(rows.model, rows.t, rows.z, expected), rows.weights)
    return assemble_hessian(lambda c: (rows.X.T * c) @ rows.X, curvature, rows.model.family.vector)


@np.errstate(all="ignore")
def log_likelihood(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    dispersion: float = 1.0,
) -> float:
    """ℓ(θ) = Σ log p(y | x; θ), with log b(y) included."""
    rows = Examples(theta, X, y, family, link, weights, offset)
    return total_log_density(rows.model, rows.y, rows.z, rows.weights, dispersion)


def score(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    dispersion: float = 1.0,
) -> Array:
    """∇ℓ(θ). Under the canonical link it is Xᵀ(y − h) / dispersion."""
    return -gradient(theta, X, y, family, link, weights, offset) / dispersion


class Examples:
    """The arguments of a formula as float arrays of matching shapes, with t and z worked out."""

    def __init__(
        self,
        theta: ArrayLike,
        X: ArrayLike,
        y: ArrayLike,
        family: FamilyLike,
        link: LinkLike,
        weights: ArrayLike | None,
        offset: ArrayLike | None,
    ) -> None:
        self.model = get_model(family, link)
        self.theta, self.X, self.y = (np.array(value, float) for value in (theta, X, y))
        if self.X.ndim != 2 or self.X.shape[1:] != self.theta.shape[:1]:
            raise ValueError(
                f"X has shape {self.X.shape} and theta {self.theta.shape}. X needs a column for "
                "each row of theta, the column of ones included."
            )
        self.z = self.X @ self.theta
        self.t = self.model.family.statistic(self.y, self.theta.shape[-1])
        if self.t.shape != self.z.shape:
            raise ValueError(f"T(y) has shape {self.t.shape}, but X @ theta has {self.z.shape}.")
        self.offset = (
            None if offset is None else np.broadcast_to(offset, self.z.shape).astype(float)
        )
        self.weights = (
            None if weights is None else np.broadcast_to(weights, len(self.z)).astype(float)
        )
        if self.offset is not None:
            self.z += self.offset
