"""Where the solvers start, so that no link needs start values from the user."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glmlib.arrays import Array, weigh
from glmlib.engine.conditioning import Inverse, invert_by_cholesky
from glmlib.engine.objective import Objective, Point, row_curvatures
from glmlib.errors import DomainError
from glmlib.likelihood import Cost

ByRow = Callable[[Cost], Any]
"""From a block of rows to a value for each of them."""

_SIDES = np.array([-1.0, 0.0, 1.0])


@dataclass
class Projection:
    """The θ whose z is nearest to a target, from the normal equations."""

    theta: Array
    gram: Array
    inverse: Inverse
    moments: Array
    """Xᵀ(target − offset)."""


def project(
    objective: Objective, target: ByRow | None = None, weights: ByRow | None = None
) -> Projection | None:
    """Solve XᵀWX·θ = XᵀW(target − offset) in one pass over X. None if XᵀWX is singular.

    The target is T(y), unless another is given.
    """

    def weights_and_aims(block: Cost) -> tuple[Array | None, Array]:
        w = None if weights is None else weights(block)
        aim = block.t if target is None else target(block)
        return w, weigh(aim if block.offset is None else aim - block.offset, w)

    if objective.small:
        w, aims = weights_and_aims(J := objective.simplest())
        gram, moments = J.gram(w), J.X.T @ aims
    else:
        gram, moments = objective.add_up(
            lambda block: block.X.normal_equations(*weights_and_aims(block)),
            plus=lambda a, b: (a[0] + b[0], a[1] + b[1]),
            for_gram=True,
        )
    if objective.penalty is not None:
        gram = gram + objective.penalty.T @ objective.penalty
    if (inverse := invert_by_cholesky(gram)) is None:
        return None
    return Projection(inverse.root.dot(inverse.root.T.dot(moments)), gram, inverse, moments)


def newton_start(objective: Objective) -> Projection | None:
    """A θ near the maximum, for the price of XᵀX. None if that is singular."""
    model = objective.model
    if model.bounded:
        return project(objective, guess_z(objective, 0.0))
    if model.link.power == 0 and model.convex and objective.intercept and not model.family.vector:
        return _log_link_start(objective)
    return _moment_start(objective) or project(objective, guess_z(objective))


def _log_link_start(objective: Objective) -> Projection | None:
    """The least-squares fit to about log y, and then one Newton step on Σ(y/μ − 1)x = 0.

    That equation holds on average in every family, and its Hessian is about XᵀX.
    """
    rows, t = objective.rows, objective.t
    shift = t.sum() / rows * (0.25 if objective.model.family.discrete else 0.05)  # y can be 0.
    if not (line := project(objective, lambda block: np.log(block.t + shift))):
        return None

    def ratio_sums(block: Cost) -> Array:
        return block.X.T @ (block.t / np.exp(block.z(line.theta)))

    J, constant = objective.simplest(), _constant(objective, line)
    sums = ratio_sums(J) if objective.small else objective.add_up(ratio_sums)
    mean_ratio = sums[0] / constant / rows
    gap = sums / mean_ratio - line.gram[0] / constant  # once the means are scaled to fit
    step = line.inverse.solve(gap)
    theta = line.theta + step
    # A step that changes z with some variance also multiplies the average mean by e^(variance/2).
    theta[0] += (np.log(mean_ratio) - step.dot(gap) / rows / 2) / constant
    # A row far out in X can be given a huge mean, from which Newton is slow.
    if J.z(theta).max() < np.log(t.max()) + 1:
        line.theta = theta
    return line


def _constant(objective: Objective, line: Projection) -> float:
    """The intercept's column, in this basis. If that is negative, no mean comes out possible."""
    return (line.gram[0, 0] / objective.rows) ** 0.5


def suits_moment_start(objective: Objective) -> bool:
    model = objective.model
    plain = objective.weights is None and objective.offset is None and objective.penalty is None
    has_formula = model.family.response == "class" if model.family.vector else model.link.power != 0
    return plain and objective.intercept and has_formula and model.convex and not model.bounded


def _moment_start(objective: Objective) -> Projection | None:
    """θ from the least-squares fit to y itself, or None where that is not to be trusted.

    If the columns are normal, its slopes are θ times the average of dμ/dz, by Stein's lemma. For
    the logit this is linear discriminant analysis. It usually saves one of Newton's steps.
    """
    if not suits_moment_start(objective) or not (line := project(objective)):
        return None
    rescale = _by_covariance if objective.model.family.vector else _by_average_slope
    theta = rescale(objective, line, _constant(objective, line))
    return None if theta is None else Projection(theta, line.gram, line.inverse, line.moments)


def _by_average_slope(objective: Objective, line: Projection, constant: float) -> Array | None:
    rows, link = objective.rows, objective.model.link
    mean = float(line.moments[0]) / constant / rows
    variance = abs(float(line.theta.dot(line.moments)) / rows - mean * mean)
    # dμ/dz as a parabola in μ, averaged over means with that variance
    z = link.link(mean + variance**0.5 / 2 * _SIDES)
    below, centre, above = link.slope(z).tolist()
    slope = 2 * (below + above) - 3 * centre
    if not slope > centre / 4 > 0:
        return None
    level = z[1] - variance / slope**2 * link.bend(z[1]) / centre / 2
    theta = line.theta / slope
    theta[0] += (level - mean / slope) / constant
    return theta


def _by_covariance(objective: Objective, line: Projection, constant: float) -> Array | None:
    """For the multinomial, dμ/dz is the covariance of T(y) given x."""
    moments, rows = line.moments, objective.rows
    counts = moments[0] / constant
    slope = (np.diag(counts) - line.theta.T @ moments) / rows
    if not (slope.diagonal() > counts * (rows - counts) / rows**2 / 4).all():
        return None
    if not (inverse := invert_by_cholesky(slope)):
        return None
    theta = line.theta @ inverse.root @ inverse.root.T
    # Halfway between the mean x of a class and of the reference, the odds are those of the counts.
    others = rows - counts.sum()
    reference = (line.gram[0] / constant - moments.sum(axis=1)) / others
    halfway = np.vecdot((moments / counts).T + reference, theta.T) / 2
    theta[0] += (np.log(counts / others) - halfway) / constant
    return theta


def typical_response(objective: Objective) -> Array:
    """The mean of T(y), as a possible mean even if y is all 0 or all 1."""
    t, weights, family = objective.t, objective.weights, objective.model.family
    mean = t.sum(axis=0) / len(t) if weights is None else weights @ t / weights.sum()
    if family.vector:
        return mean
    if family.least_squares:  # Under the log or inverse link, neither of which reaches 0.
        reachable = mean > 0 or (mean < 0 and objective.model.link.power == -1)
        return np.asarray(mean if reachable else objective.mean_size)
    if np.isfinite(family.natural(mean)):
        return mean
    low, high = family.eta_range
    return family.mean(
        np.clip(0.0, low + 1, high - 1) if high - low > 2 else np.float64(low + high) / 2
    )


def guess_z(objective: Objective, trust: float = 0.8) -> ByRow:
    """z for a mean that is `trust` parts y itself, and for the rest the same in every row."""
    model = objective.model
    if model.family.response == "shares":
        return _guess_for_shares(objective, trust)
    typical = objective.t.mean() if model.least_squares else typical_response(objective)

    def guess(block: Cost) -> Array:
        t = block.t
        if model.family.least_squares and model.chain:  # y may be out of the link's reach
            t = np.where(t / typical > 0.01, t, 0.01 * typical)
        return model.link.link(trust * t + (1 - trust) * typical)

    return guess


def _guess_for_shares(objective: Objective, trust: float) -> ByRow:
    """The mean shares, and a precision Σα from Var[yₖ] = μₖ(1 − μₖ) / (Σα + 1)."""
    y = np.exp(objective.t)
    mean = y.mean(axis=0)
    precision = np.clip((mean * (1 - mean)).sum() / y.var(axis=0).sum() - 1, 0.1, 1e4)
    link = np.log if objective.model.chain else np.asarray  # Under the canonical link, z is α.
    return lambda block: link(precision * (trust * np.exp(block.t) + (1 - trust) * mean))


def starting_points(objective: Objective, trusts: tuple[float, ...]) -> list[Point]:
    """The valid ones among the guesses at each level of trust in y, or else any valid point."""

    def precision(guess: ByRow, block: Cost) -> Array:
        return row_curvatures(block, guess(block), expected=True)

    projections = []
    for trust in trusts:
        guess = guess_z(objective, trust)
        projections.append(project(objective, guess))
        if trust and objective.t.ndim == 1:  # Also lean on the rows that the guess pins down best.
            projections.append(project(objective, guess, partial(precision, guess)))
    points = [objective.at(projection.theta) for projection in projections if projection]
    return [point for point in points if np.isfinite(point.cost)] or [_any_valid_point(objective)]


def _any_valid_point(objective: Objective) -> Point:
    """Keep every z as far inside its range as can be, up to a typical distance."""
    from scipy.optimize import linprog

    model = objective.model
    point = objective.at(np.zeros(objective.shape))
    if model.bounded and not model.family.vector:
        X, (low, high) = objective.X.dense(), model.z_range
        unit = float(model.margin(guess_z(objective, 0.0)(objective)[0]))
        sides = [(sign, end) for sign, end in ((-1, low), (1, high)) if np.isfinite(end)]
        answer = linprog(
            np.append(np.zeros(objective.columns), -1),
            np.vstack([np.column_stack([sign * X, np.ones(len(X))]) for sign, _ in sides]),
            np.concatenate([sign * (end - point.z) / unit for sign, end in sides]),
            bounds=[(None, None)] * objective.columns + [(None, 1)],
        )
        if answer.success:
            point = objective.at(unit * answer.x[:-1])
    if not np.isfinite(point.cost):
        raise DomainError(
            f"Found no coefficients that give every row a possible {model.family.name} mean under "
            f"the {model.link.name} link. Check the offset, add an intercept, or change the link."
        )
    return point
