"""Residuals, leverage and Cook's distance. Where a row is repeated, each is that of one copy."""

import numpy as np
from scipy import special

from glmlib import likelihood
from glmlib.arrays import Array, weigh
from glmlib.engine.design import Design
from glmlib.inference.solution import Solution

# A leverage this near to 1 means that the row alone decides its own mean.
_EXACT_FIT = 1e-10


def response_residuals(solution: Solution) -> Array:
    """y − h."""
    model, y = solution.model, solution.data.y
    if not model.family.vector:
        return model.family.residual(solution.objective.t, model.eta(solution.z))
    mean = model.predict(solution.z)
    return (y if y.ndim == 2 else y[:, None] == np.arange(mean.shape[1])) - mean


def pearson_residuals(solution: Solution) -> Array:
    """(y − h) / √(V(h) / weight)."""
    model, t, z = solution.model, solution.objective.t, solution.z
    if forms := model.closed_forms:  # The same ratio, with dμ/dz cancelled from it.
        residuals, variance = forms.score(t, z), forms.expected_curvature(t, z)
    else:
        residuals = response_residuals(solution)
        variance = (model.family.response_variance or model.family.variance)(model.eta(z))
    # Where the mean has rounded to y, the variance may have rounded to 0.
    scaled = np.where(np.abs(residuals) < 1e-300, 0.0, residuals / np.sqrt(variance))
    weights = solution.data.weights
    return weigh(scaled, None if weights is None else np.sqrt(weights))


def deviance_residuals(solution: Solution) -> Array:
    """The root of each row's share of the deviance, with the sign of y − h if there is one."""
    family = solution.model.family
    if not family.saturated:
        raise ValueError(f'The {family.name} family has no deviance residuals. Ask for "pearson".')
    losses = likelihood.losses(solution.model, solution.objective.t, solution.z)
    sizes = np.sqrt(2 * np.maximum(weigh(losses, solution.data.weights), 0))
    return sizes if family.vector else np.copysign(sizes, response_residuals(solution))


def why_no_quantiles(solution: Solution) -> str | None:
    family, weights = solution.model.family, solution.data.weights
    if family.tails is None:
        return f"the {family.name} family has no distribution function"
    if family.discrete and weights is not None:
        counts = [solution.data.y * weights]
        counts += [weights] if family.response in ("binary", "proportion") else []
        if not np.allclose(counts, np.rint(counts), rtol=1e-6, atol=1e-3):
            return "with these weights, the rows are not whole counts"
    return None


def quantile_residuals(solution: Solution, dispersion: float, seed: int | None) -> Array:
    """Φ⁻¹(F(y)), which is standard normal if the model is right.

    Where F jumps at y, a point of the jump is drawn at random, as Dunn and Smyth proposed.
    """
    family, y, weights = solution.model.family, solution.data.y, solution.data.weights
    if reason := why_no_quantiles(solution):
        raise ValueError(f'There are no quantile residuals: {reason}. Ask for "pearson".')
    assert family.tails is not None
    eta = solution.model.eta(solution.z)
    scale = (1.0 if family.discrete else dispersion) / (np.ones(1) if weights is None else weights)
    tails = np.array(family.tails(y, eta, scale))
    if family.discrete:  # One count is `scale` in the units of y.
        before = family.tails(np.maximum(y - scale, 0), eta, scale)
        share = np.random.default_rng(seed).random(len(y))
        tails = share * tails + (1 - share) * np.where(y > 0, before, [[0.0], [1.0]])
    lower, upper = tails  # The smaller of the two has kept its digits.
    return np.copysign(special.ndtri(np.clip(tails.min(axis=0), 1e-300, 0.5)), lower - upper)


def z_variances(solution: Solution) -> Array:
    """xᵀH⁻¹x, the variance of each row's z at dispersion 1: (m,), or (m, k, k)."""
    root, parts = solution.root, solution.theta.shape[1:]

    def in_tile(X: Design) -> Array:
        spread = X @ root.reshape(X.shape[1], -1)
        if not parts:
            return np.einsum("ij,ij->i", spread, spread)
        spread = spread.reshape(len(spread), *parts, -1)
        return spread @ spread.mT

    return solution.by_tile(in_tile, 2 * parts)


def leverages(solution: Solution, variances: Array) -> Array:
    """The diagonal of the hat matrix. In a vector family, the trace of each row's block."""
    products = _information(solution) * variances
    return products.sum(axis=(1, 2)) if products.ndim > 1 else products


def standardised(residuals: Array, leverages: Array, dispersion: float) -> Array:
    """Each residual over its own standard deviation, √(dispersion·(1 − leverage))."""
    return residuals / np.sqrt(
        dispersion * np.where(leverages < 1 - _EXACT_FIT, 1 - leverages, np.nan)
    )


def deletion_distances(solution: Solution, variances: Array) -> Array:
    """ΔθᵀHΔθ, where Δθ is one Newton step from θ on the data without this row."""
    scores = likelihood.score_rule(solution.model)(solution.objective.t, solution.z)
    scores = weigh(scores, solution.data.weights)
    if scores.ndim == 1:
        rest = 1 - leverages(solution, variances)
        return np.where(rest > _EXACT_FIT, (scores / rest) ** 2 * variances, np.nan)
    identity = np.eye(scores.shape[1])
    rest = identity - _information(solution) @ variances
    exact = ~(np.abs(np.linalg.det(rest)) > _EXACT_FIT ** len(identity))
    moves = np.linalg.solve(np.where(exact[:, None, None], identity, rest), scores[..., None])
    return np.where(exact, np.nan, (moves.mT @ variances @ moves)[:, 0, 0])


def _information(solution: Solution) -> Array:
    curvatures = likelihood.curvatures(solution.model, solution.objective.t, solution.z, True)
    return weigh(curvatures, solution.data.weights)
