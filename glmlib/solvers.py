"""Batch gradient descent, stochastic gradient descent and Newton's method, for every family.

Each loop is written here once. `glmlib.lecture` runs them bare; `fit` runs the same loops with a
choice of step and a stopping rule.
"""

from collections.abc import Callable, Iterator

import numpy as np

from glmlib.arrays import Array
from glmlib.objective import Point

Move = Callable[[Point, Array], Point | None]
"""From a point and a step to the next point, or None if there is no way on."""


def batch_gradient_descent(
    start: Point, alpha: Callable[[Point], float], move: Move = Point.moved
) -> Iterator[Point]:
    """θ := θ − α∇J(θ). Yields the start, then each new point."""
    point: Point | None = start
    while point:
        yield point
        point = move(point, alpha(point) * point.gradient)


def stochastic_gradient_descent(
    score: Callable[[Array, Array], Array],
    X: Array,
    t: Array,
    weights: Array,
    offset: Array,
    theta: Array,
    order: Array,
    alphas: Array,
) -> None:
    """θ := θ + α(yᵢ − hᵢ)xᵢ, in place, for each i in `order`: a row, or a mini-batch of rows.

    `glmlib.compiled` hands this very function to numba, so it takes only arrays and functions.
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


def newton_step(point: Point, expected: bool = False) -> Array:
    """H⁻¹∇J. With the expected Hessian, the method is called Fisher scoring."""
    step = np.linalg.solve(point.hessian(expected), point.gradient.ravel())
    return step.reshape(point.theta.shape)


def newton(
    start: Point, solve: Callable[[Point], Array] = newton_step, move: Move = Point.moved
) -> Iterator[Point]:
    """θ := θ − H⁻¹∇J(θ). Yields the start, then each new point."""
    point: Point | None = start
    while point:
        yield point
        point = move(point, solve(point))


def halve_until_lower(point: Point, step: Array, ceiling: float | None = None) -> Point | None:
    """Halve the step until the cost is no higher than it was, or than `ceiling`."""
    ceiling = point.cost if ceiling is None else ceiling
    ceiling += 1e-13 * abs(ceiling)  # rounding
    for _ in range(100):
        if (trial := point.moved(step)).cost <= ceiling:
            return trial
        step = step / 2
    return None
