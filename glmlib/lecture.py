"""The solvers as the lecture runs them: from a given θ, for a given number of updates.

X includes the column of ones. Nothing is scaled and nothing is diagnosed, so with α too large the
path really does diverge. Descending J is ascending ℓ.
"""

from collections.abc import Iterable
from functools import cached_property, partial
from itertools import islice
from math import ceil
from operator import index

import numpy as np
from numpy.typing import ArrayLike

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.compiled import Schedule, Sweeper
from glmlib.design import Design
from glmlib.errors import ConvergenceError
from glmlib.likelihood import Examples, FamilyLike, LinkLike
from glmlib.objective import Objective, Point


class Path:
    """Where a solver went: `thetas` holds the start, then θ after each update."""

    def __init__(self, objective: Objective, thetas: Iterable[Array]) -> None:
        self._objective = objective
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
        return np.array([self._objective.at(theta).cost for theta in self.thetas])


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
    start = _start(Examples(theta, X, y, family, link, weights, offset))
    return _follow(start, solvers.batch_gradient_descent(start, lambda _: alpha), steps)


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
    start = _start(Examples(theta, X, y, family, link, weights, offset))
    rows = np.arange(start.objective.rows)[np.asarray(order, int)]  # checks that each is a row
    sweep = Sweeper(start.objective, batch_size, len(rows))
    thetas = [start.theta]
    for first in range(0, ceil(len(rows) / batch_size), record_every):
        visited = rows[first * batch_size : (first + record_every) * batch_size]
        thetas.append(sweep(thetas[-1], visited, Schedule(alpha, decay, first)))
    return Path(start.objective, thetas)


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

    def halved(point: Point, step: Array) -> Point:
        return solvers.halve_until_lower(point, step) or point

    start = _start(Examples(theta, X, y, family, link, weights, offset))
    solve = partial(solvers.newton_step, expected=expected)
    try:
        return _follow(
            start, solvers.newton(start, solve, halved if halving else Point.moved), steps
        )
    except np.linalg.LinAlgError:
        raise ConvergenceError(
            "The Hessian is singular, so there is no Newton step. Start nearer the maximum, or "
            "call glmlib.fit, which checks for dependent columns and separation."
        ) from None


def _start(rows: Examples) -> Point:
    design = Design(rows.X, ones=False)
    return Objective(rows.model, design, rows.t, rows.weights, rows.offset).at(rows.theta)


def _follow(start: Point, points: Iterable[Point], steps: int) -> Path:
    if index(steps) < 0:
        raise ValueError(f"steps must be 0 or more, not {steps}.")
    return Path(start.objective, (point.theta for point in islice(points, steps + 1)))
