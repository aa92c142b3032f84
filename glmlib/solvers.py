"""Batch gradient descent, Newton's method and stochastic gradient descent, for every family.

Each loop is written here once. `glmlib.lecture` runs it on the plain `likelihood.Cost`. `fit` runs
the same loop on the engine's J, which wraps that `Cost` to make it faster and to guard it.
"""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from glmlib.arrays import Array


class FirstOrder(Protocol):
    """What gradient descent needs of J."""

    def gradient(self, theta: Array) -> Array: ...
    def falls(self, theta: Array, trial: Array) -> bool: ...


class SecondOrder(FirstOrder, Protocol):
    """What Newton's method needs of J."""

    def hessian(self, theta: Array) -> Any: ...
    def solve(self, hessian: Any, gradient: Array) -> Array: ...


def batch_gradient_descent(
    J: FirstOrder, theta: Array, alpha: Callable[[Array], float], halving: bool = False
) -> Iterator[Array]:
    """θ := θ − α∇J(θ). Yields each new θ, until the caller has had enough."""
    while True:
        step = alpha(theta) * J.gradient(theta)
        theta = halve_until_lower(J, theta, step) if halving else theta - step
        yield theta


def newton(J: SecondOrder, theta: Array, halving: bool = False) -> Iterator[Array]:
    """θ := θ − H⁻¹∇J(θ). Yields each new θ, until the caller has had enough."""
    while True:
        step = J.solve(J.hessian(theta), J.gradient(theta))
        theta = halve_until_lower(J, theta, step) if halving else theta - step
        yield theta


def halve_until_lower(J: FirstOrder, theta: Array, step: Array) -> Array:
    """θ − step, with the step halved until J does not rise; or θ itself, if it always does."""
    for _ in range(100):
        trial = theta - step
        if J.falls(theta, trial):
            return trial
        step = step / 2
    return theta


def stochastic_gradient_descent(
    score: Callable[[Array, Array], Array],
    X: Array,
    t: Array,
    weights: Array,
    offset: Array,
    theta: Array,
    order: Any,
    alphas: Array,
) -> None:
    """θ := θ + α(yᵢ − hᵢ)xᵢ, in place, for each i in `order`: a row, or a mini-batch of rows.

    The engine hands this very function to numba, so it takes only arrays and functions.
    """
    for update in range(len(order)):
        i = order[update]
        z = dot(X, i, theta) + offset[i]
        add_rows(theta, X, i, alphas[update] * weights[i] * score(t[i], z))


def dot(X: Array, i: Array, theta: Array) -> Array:
    """θᵀxᵢ."""
    return X[i].dot(theta)


def add_rows(theta: Array, X: Array, i: Array, amounts: Array) -> None:
    """θ += Σ amountᵢ·xᵢ."""
    theta += X[i].T.dot(amounts)
