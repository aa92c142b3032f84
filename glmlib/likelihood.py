"""The cost J(θ), the log-likelihood ℓ(θ), and their derivatives, for every family and link.

Shapes: X is (m, n) and includes the column of ones. θ is (n,) and z = Xθ is (m,); in a vector
family θ is (n, k) and z is (m, k). t is T(y), with the shape of z.

Row i depends on θ only through zᵢ. So each derivative is worked out for one row with respect to
z, and then X carries it over to θ:  ∇J = −Xᵀ·scores  and  ∇²J = Xᵀ·diag(curvatures)·X.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from glmlib.arrays import Array, diagonal, weigh
from glmlib.model import Model


@dataclass(eq=False)
class Cost:
    """J on one data set. `fit` runs these same methods, on one block of rows at a time."""

    model: Model
    X: Any
    t: Array
    weights: Array | None = None
    offset: Array | None = None

    def z(self, theta: Array) -> Array:
        return self.X @ theta if self.offset is None else self.X @ theta + self.offset

    def __call__(self, theta: Array) -> float:
        return total_cost(self.model, self.t, self.z(theta), self.weights)

    def gradient(self, theta: Array) -> Array:
        scores = score_rule(self.model)(self.t, self.z(theta))  # y − h, under the canonical link
        return -(self.X.T @ weigh(scores, self.weights))

    def hessian(self, theta: Array, expected: bool = False) -> Array:
        """With `expected` it is averaged over y, which gives Fisher's information."""
        c = weigh(curvatures(self.model, self.t, self.z(theta), expected), self.weights)
        return self.gram(c) if theta.ndim == 1 else vector_hessian(self.gram, c)

    def gram(self, c: Array | None) -> Array:
        """Xᵀ·diag(c)·X, or XᵀX without c."""
        return (self.X.T * (1.0 if c is None else c)) @ self.X

    def solve(self, hessian: Array, gradient: Array) -> Array:
        """H⁻¹∇J, in the shape of θ."""
        return np.linalg.solve(hessian, gradient.ravel()).reshape(gradient.shape)

    def falls(self, theta: Array, trial: Array) -> bool:
        """Whether J is no higher at `trial` than at θ."""
        return no_higher(self(trial), self(theta))


class FisherCost(Cost):
    """The same J, on which Newton's method becomes Fisher scoring."""

    def hessian(self, theta: Array, expected: bool = True) -> Array:
        return super().hessian(theta, expected)


def no_higher(cost: float, ceiling: float) -> bool:
    """Near the minimum two costs differ only by rounding, which must not count as a rise."""
    return cost <= ceiling + 1e-13 * abs(ceiling)


# Row by row


def losses(model: Model, t: Array, z: Array) -> Array:
    """Each row's share of J."""
    if model.closed_forms:
        return model.closed_forms.loss(t, z)
    return model.family.loss(t, model.eta(z))


@lru_cache(maxsize=128)
def score_rule(model: Model) -> Callable[[Array, Array], Array]:
    """The function from (t, z) to each row's ∂ℓ/∂z, at dispersion 1."""
    residual, chain = model.family.residual, model.chain
    if chain is None:
        return residual  # y − h
    if model.closed_forms:
        return model.closed_forms.score

    def with_chain_rule(t: Array, z: Array) -> Array:
        eta, eta_slope, _ = chain(z)
        return residual(t, eta) * eta_slope  # (y − h) · dη/dz

    return with_chain_rule


def curvatures(model: Model, t: Array, z: Array, expected: bool = False) -> Array:
    """Each row's −∂²ℓ/∂z²: (m,), or (m, k, k). `expected` averages it over y."""
    family = model.family
    if model.chain is None:
        return family.variance(z)  # a″(η), whatever y is
    if forms := model.closed_forms:
        return forms.expected_curvature(t, z) if expected else forms.curvature(t, z)
    eta, eta_slope, eta_bend = model.chain(z)
    surprise = 0.0 if expected else family.residual(t, eta) * eta_bend
    if not family.vector:
        return family.variance(eta) * eta_slope * eta_slope - surprise
    curvature = family.variance(eta) * eta_slope[..., :, None] * eta_slope[..., None, :]
    diagonal(curvature)[:] -= surprise
    return curvature


def log_densities(
    model: Model, y: Array, z: Array, weights: Array | None, dispersion: float
) -> Array:
    """Each row's share of ℓ, with its weight read as the family reads it."""
    family, rates = model.family, model.family.holds_rates(y)
    if family.quasi:
        return np.full(len(z), np.nan)
    w = np.ones(len(z)) if weights is None else weights
    scale, repeats = (
        (dispersion / w, 1) if rates or family.weights == "precision" else (dispersion, w)
    )
    log_p = family.log_peak(y, scale) - losses(model, family.statistic(y, z.shape[-1]), z) / scale
    possible = (family.supports_rate if rates and weights is not None else family.support)(y)
    return np.where(w > 0, repeats * np.where(possible & ~np.isnan(log_p), log_p, -np.inf), 0.0)


def total_cost(model: Model, t: Array, z: Array, weights: Array | None) -> float:
    """Σ wᵢ·lossᵢ, or ∞ if some row has no possible mean."""
    total = weigh(losses(model, t, z), weights).sum()
    return np.inf if np.isnan(total) else float(total)


def vector_hessian(gram: Callable[[Array], Array], curvature: Array) -> Array:
    """∇²J of a vector family, in the order of θ.ravel(). gram(c) is Xᵀ·diag(c)·X."""
    parts = range(curvature.shape[-1])
    blocks = {}
    for k, other in combinations_with_replacement(parts, 2):
        blocks[k, other] = blocks[other, k] = gram(curvature[..., k, other])
    by_part = np.array([[blocks[k, other] for other in parts] for k in parts])
    size = len(parts) * by_part.shape[-1]
    return np.einsum("kl...ij->...ikjl", by_part).reshape(*curvature.shape[:-3], size, size)
