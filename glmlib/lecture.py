"""The lecture's formulas and solvers, as functions of plain arrays.

X includes the column of ones. Nothing is scaled and nothing is diagnosed, so with α too large the
path really does diverge. Descending J is ascending ℓ.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from operator import index

import numpy as np
from numpy.typing import ArrayLike

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.errors import ConvergenceError
from glmlib.likelihood import Cost, FisherCost, log_densities, score_rule
from glmlib.model import FamilyLike, LinkLike, get_model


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
    J, theta = _read(theta, X, y, family, link, weights, offset)
    return J(theta)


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
    J, theta = _read(theta, X, y, family, link, weights, offset)
    return J.gradient(theta)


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
    J, theta = _read(theta, X, y, family, link, weights, offset, expected)
    return J.hessian(theta)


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
    J, theta = _read(theta, X, y, family, link, weights, offset)
    y = np.asarray(y, float)
    return float(log_densities(J.model, y, J.z(theta), J.weights, dispersion).sum())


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


class Path:
    """Where a solver went: `thetas` holds the start, then θ after each update."""

    def __init__(self, J: Cost, thetas: Iterable[Array]) -> None:
        self._J = J
        self.thetas = np.array(list(thetas))

    def __repr__(self) -> str:
        return f"<Path of {len(self.thetas)} points, ending at theta = {self.theta}>"

    @property
    def theta(self) -> Array:
        """The final θ."""
        return self.thetas[-1]

    @cached_property
    @np.errstate(all="ignore")
    def costs(self) -> Array:
        """J on all the rows, at each of `thetas`."""
        return np.array([self._J(theta) for theta in self.thetas])


@np.errstate(all="ignore")
def batch_gradient_descent(
    X: ArrayLike,
    y: ArrayLike,
    theta: ArrayLike,
    alpha: float,
    steps: int,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    *,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Path:
    """`steps` updates θ := θ − α∇J(θ), where J is the sum over all rows."""
    J, theta = _read(theta, X, y, family, link, weights, offset)
    return _follow(J, theta, solvers.batch_gradient_descent(J, theta, lambda _: alpha), steps)


@np.errstate(all="ignore")
def stochastic_gradient_descent(
    X: ArrayLike,
    y: ArrayLike,
    theta: ArrayLike,
    alpha: float,
    order: ArrayLike,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    *,
    batch_size: int = 1,
    decay: float = 0.0,
    record_every: int = 1,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Path:
    """Visit the rows listed in `order`, `batch_size` of them for each update.

    Update t = 0, 1, … sums the gradient over its rows and steps by α / (1 + decay·t). The path
    keeps the start, every `record_every`-th update, and the last.
    """
    if batch_size < 1 or record_every < 1:
        raise ValueError("batch_size and record_every must be at least 1.")
    J, theta = _read(theta, X, y, family, link, weights, offset)
    rows = np.arange(len(J.X))[np.asarray(order, int)]  # checks that each is a row
    batches = [rows[first : first + batch_size] for first in range(0, len(rows), batch_size)]
    updates = rows if batch_size == theta.ndim == 1 else batches  # A single row is faster.
    alphas = alpha / (1 + decay * np.arange(len(updates)))
    weights = np.ones(len(J.X)) if J.weights is None else J.weights
    offset = np.zeros(J.t.shape) if J.offset is None else J.offset
    data = (J.X, J.t, weights[:, None] if theta.ndim > 1 else weights, offset)
    thetas = [theta.copy()]
    for first in range(0, len(updates), record_every):
        part = slice(first, first + record_every)
        solvers.stochastic_gradient_descent(
            score_rule(J.model), *data, theta, updates[part], alphas[part]
        )
        thetas.append(theta.copy())
    return Path(J, thetas)


@np.errstate(all="ignore")
def newton(
    X: ArrayLike,
    y: ArrayLike,
    theta: ArrayLike,
    steps: int,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    *,
    halving: bool = False,
    expected: bool = False,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Path:
    """`steps` updates θ := θ − H⁻¹∇J(θ).

    `halving` halves each step until the cost does not rise. `expected` takes the expected
    Hessian for H, which is Fisher scoring.
    """
    J, theta = _read(theta, X, y, family, link, weights, offset, expected)
    try:
        return _follow(J, theta, solvers.newton(J, theta, halving), steps)
    except np.linalg.LinAlgError:
        raise ConvergenceError(
            "The Hessian is singular, so there is no Newton step. Start nearer the maximum, or "
            "call glmlib.fit, which checks for dependent columns and separation."
        ) from None


def _follow(J: Cost, start: Array, thetas: Iterable[Array], steps: int) -> Path:
    if index(steps) < 0:
        raise ValueError(f"steps must be 0 or more, not {steps}.")
    return Path(J, [start, *islice(thetas, steps)])


def _read(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    family: FamilyLike,
    link: LinkLike,
    weights: ArrayLike | None,
    offset: ArrayLike | None,
    expected: bool = False,
) -> tuple[Cost, Array]:
    """J and θ, made of float copies whose shapes match."""
    model = get_model(family, link)
    theta, X, y = (np.array(value, float) for value in (theta, X, y))
    if X.ndim != 2 or X.shape[1:] != theta.shape[:1]:
        raise ValueError(
            f"X has shape {X.shape} and theta {theta.shape}. X needs a column for each row of "
            "theta, the column of ones included."
        )
    t, z_shape = model.family.statistic(y, theta.shape[-1]), (len(X), *theta.shape[1:])
    if t.shape != z_shape:
        raise ValueError(f"T(y) has shape {t.shape}, but X @ theta has {z_shape}.")
    weights = None if weights is None else np.broadcast_to(weights, len(X)).astype(float)
    offset = None if offset is None else np.broadcast_to(offset, z_shape).astype(float)
    return (FisherCost if expected else Cost)(model, X, t, weights, offset), theta
