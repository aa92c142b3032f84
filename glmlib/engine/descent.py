"""Gradient descent as `fit` runs it: on standardised columns, with α chosen from the data.

A small gradient cannot tell a maximum from a slow slope. So Newton's method first examines a
sample of the rows. It raises the named errors, and its Hessian measures how far a
point is from the maximum. The descent itself starts afresh, from a model with no slopes.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glmlib import solvers
from glmlib.arrays import Array
from glmlib.engine import fast_path
from glmlib.engine.basis import Basis
from glmlib.engine.compiled import Schedule, SgdUpdater
from glmlib.engine.conditioning import Inverse, invert_by_cholesky, invert_hessian
from glmlib.engine.maximum import maximise
from glmlib.engine.newton import TOLERANCE, Run, largest_change
from glmlib.engine.objective import CachedCost, Objective, Point, row_curvatures
from glmlib.engine.starts import guess_z, project, starting_points
from glmlib.errors import ConvergenceError, GLMError
from glmlib.labels import Labels
from glmlib.likelihood import no_higher


@dataclass
class Plan:
    """What is known before the descent starts."""

    start: Point
    basis: Basis
    pilot: Point
    """The maximum for every `stride`-th row."""
    stride: int
    inverse: Inverse
    """Of the whole objective's Hessian, as estimated at the pilot."""
    repeats: float
    """The mean frequency of a row."""
    searched: bool

    @property
    def dispersion(self) -> float:
        """Roughly, from the deviance. Overdispersed counts are as noisy as they look."""
        sample = self.pilot.objective
        per_row = 2 * self.pilot.cost / (sample.rows * self.repeats)
        return abs(per_row) if sample.model.family.free_dispersion else max(per_row, 1.0)

    def error(self, point: Point) -> float:
        """How far z is from its value at the maximum, as `largest_change` measures it."""
        return largest_change(self.pilot, self.inverse.solve(point.gradient))

    def ended(self, point: Point, steps: int, converged: bool) -> Run:
        if converged:
            _require_same_maximum(self, point)
        return Run(
            point.objective, point.theta, steps, converged, basis=self.basis, searched=self.searched
        )


def prepare(original: Objective, labels: Labels, standardise: bool, repeats: float) -> Plan:
    found, enough = None, max(2000, 100 * original.size)
    stride = fast_path.sample_stride(original, enough, longest=47) if original.model.convex else 1
    if stride > 1:
        original.X.require_finite(labels)
        with suppress(GLMError):  # The rows left out may put it right.
            found = maximise(original.thinned(stride), labels)
    if found is None:
        found, stride = maximise(original, labels), 1
    as_given = Basis.identity(original.columns)
    theta, basis, searched = found.theta, found.basis or as_given, found.searched
    if not standardise:
        basis, theta = as_given, basis.restore(theta)
    elif (change := _whitening(found.end)) is not None:
        basis, theta = Basis(basis.centre, basis.matrix @ change), np.linalg.solve(change, theta)
    del found  # Its copy of the sample makes way for the next.
    objective = basis.express(original, stride)
    pilot = (objective if stride == 1 else objective.thinned(stride)).at(theta)
    inverse = invert_hessian(pilot)
    level = project(pilot.objective, guess_z(pilot.objective, 0.0))
    start = objective.at(level.theta) if level else None
    if start is None or not start.possible:
        start = starting_points(objective, (0.0,))[0]
    inverse = replace(inverse, root=inverse.root / stride**0.5)
    return Plan(start, basis, pilot, stride, inverse, repeats, searched)


def _whitening(pilot: Point) -> Array | None:
    """A further change of columns, after which J curves equally in every direction."""
    objective = pilot.objective
    by_part = pilot.hessian(expected=True).reshape(2 * (objective.columns, objective.parts))
    by_column = np.trace(by_part, axis1=1, axis2=3)
    inverse = invert_by_cholesky(by_column)
    return inverse.root if inverse else None


def batch(plan: Plan, alpha: float | None, max_steps: int) -> Run:
    """Batch gradient descent to the maximum, with a fixed α or with its own."""
    J, point = _SecantRule(plan), plan.start
    rule = J.alpha if alpha is None else lambda _: alpha
    thetas = solvers.batch_gradient_descent(J, point.theta, rule, halving=alpha is None)
    error, steps = plan.error(point), 0
    while steps < max_steps and not error <= TOLERANCE / 1000:
        last, point, steps = point, J.at(next(thetas)), steps + 1
        if alpha is not None and _has_diverged(point, plan.start):
            raise _diverged(alpha)
        last_error, error = error, plan.error(point)
        if point is last or last_error <= error <= TOLERANCE:
            break
    if error <= TOLERANCE:
        return plan.ended(point, steps, True)
    advice = "Raise max_steps" if alpha is None else "Leave alpha out, raise max_steps"
    raise ConvergenceError(
        f"Gradient descent had not reached the maximum after {steps:,} steps. {advice}, or "
        'use solver="newton".'
    )


class _SecantRule(CachedCost):
    """α = 1 / (the curvature met along the last step), after Barzilai and Borwein.

    The method is fast because it lets the cost rise now and then, so a step is halved only if it
    would exceed all the recent costs.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.start)
        self.rate = 1 / (plan.stride * np.linalg.norm(plan.pilot.hessian(), 2))
        self.last: Point | None = None
        self.costs: deque[float] = deque(maxlen=20)

    def alpha(self, theta: Array) -> float:
        point = self.at(theta)
        self.costs.append(point.cost)
        if self.last:
            moved, turned = point.theta - self.last.theta, point.gradient - self.last.gradient
            along = np.vdot(moved, turned)
            self.rate = np.vdot(moved, moved) / along if along > 0 else 2 * self.rate
        self.last = point
        return self.rate

    def falls(self, theta: Array, trial: Array) -> bool:
        return no_higher(self.at(trial).cost, max(self.costs))


def stochastic(
    plan: Plan,
    alpha: float | None,
    decay: float | None,
    batch_size: int | None,
    epochs: int | None,
    seed: int | None,
) -> Run:
    """SGD on freshly shuffled rows: for `epochs` passes, or else until it is near the maximum."""
    point, objective, rng = plan.start, plan.start.objective, np.random.default_rng(seed)
    rows = objective.rows
    if batch_size is None:  # numba cannot compile a vector family, which is faster in batches.
        batch_size = rows // 500 + 1 if objective.model.family.vector else 1
    batch_size = min(batch_size, rows)
    rate, slowing = _schedule(plan, batch_size) if alpha is None else (alpha, 0.0)
    chosen = alpha is None and decay is None
    decay = slowing if decay is None else decay
    update = SgdUpdater(objective, batch_size, rows * (epochs or 10))
    updates = ceil(rows / batch_size)
    done = clock = streak = 0
    gap, damping = np.inf, 1.0
    limit = epochs or max(300, 400_000 // (updates + 20))
    while done < limit and damping > 1e-30:
        alphas = Schedule(rate, decay, clock, 1 / damping)
        trial = objective.at(_epoch(update, objective, point.theta, rng.permutation(rows), alphas))
        trial_gap = _standard_errors_away(plan, trial)
        if not trial.possible or (not trial_gap < 10 and _has_diverged(trial, plan.start)):
            if alpha is not None:
                raise _diverged(alpha)
            damping /= 4  # and take the epoch again
            continue
        # Decay is there to quieten noise. While the cost falls steadily, a chosen α need not fall.
        falling = chosen and done >= 5 and trial_gap > 0.1 and trial.cost < point.cost
        streak = streak + 1 if falling else 0
        if streak < 3:
            clock += updates
        point, gap, done, damping = trial, trial_gap, done + 1, min(1.0, 1.5 * damping)
        # Go on to a hundredth of a standard error for as long as that is cheap.
        if not epochs and gap <= (0.1 if done * updates > 50_000 else 0.01):
            break
    if not gap <= 0.1 and done != epochs:
        raise ConvergenceError(
            f"SGD was still {gap:.2g} standard errors from the maximum after {done:,} epochs. "
            'Use solver="newton", or pass epochs= to take θ wherever it then is.'
        )
    return plan.ended(point, done, bool(gap <= 0.1))


def _epoch(
    update: SgdUpdater, objective: Objective, theta: Array, order: Array, alphas: Schedule
) -> Array:
    """One pass over the rows. The penalty belongs to no row, so it takes steps between them."""
    if objective.penalty is None:
        return update(theta, order, alphas)
    size, stiffness = update.batch_size, objective.penalty.T @ objective.penalty
    updates = ceil(len(order) / size)
    length = updates // 32 + 1
    for first in range(0, updates, length):
        rates, rows = alphas.after(first), order[first * size : (first + length) * size]
        share = rates.first(ceil(len(rows) / size)).mean() * len(rows) / len(order)
        # An implicit step is stable however strong the penalty is.
        theta = np.linalg.solve(np.eye(len(theta)) + share * stiffness, update(theta, rows, rates))
    return theta


def _schedule(plan: Plan, batch_size: int) -> tuple[float, float]:
    """α small enough for the steepest row, and a decay slow enough for the flattest direction."""
    pilot, sample = plan.pilot, plan.pilot.objective

    def steepest_row(block: Objective, z: Array) -> float:
        curvatures, X = row_curvatures(block, z, expected=True), block.X.dense()
        traces = curvatures if curvatures.ndim == 1 else np.trace(curvatures, axis1=1, axis2=2)
        return (traces * np.vecdot(X, X)).max()

    steepest = pilot.add_up(steepest_row, np.maximum)
    per_batch = np.linalg.eigvalsh(pilot.hessian()) * batch_size / sample.rows
    alpha = 1 / (steepest + per_batch[-1])
    # α = 1/(curvature·t) makes θ a running average, the best there is. On few rows the start
    # weighs more, and a slower decay forgets it sooner.
    return alpha, alpha * per_batch[0] / min(2, 1 + 20 / np.sqrt(plan.start.objective.rows))


def _standard_errors_away(plan: Plan, point: Point) -> float:
    """A bound on every coefficient's distance from the maximum, in its own standard errors."""
    gap = plan.inverse.norm(point.gradient) / np.sqrt(plan.dispersion)
    # A perfect fit has standard errors of 0.
    return 0.0 if not gap <= 0.01 and plan.error(point) < TOLERANCE / 1000 else gap


def _has_diverged(point: Point, start: Point) -> bool:
    return not point.cost - start.cost <= 10 * (abs(start.cost) + point.theta.size)


def _diverged(alpha: float) -> ConvergenceError:
    return ConvergenceError(
        f"Gradient descent diverged with alpha={alpha:g}. Use a smaller alpha, or leave it "
        "out to have it chosen."
    )


def _require_same_maximum(plan: Plan, point: Point) -> None:
    """Where J is not convex, descent can settle in another dip than Newton's method found."""
    if point.objective.model.convex:
        return
    gap = point.theta - plan.pilot.theta
    squared_errors = gap.ravel() @ plan.pilot.hessian() @ gap.ravel()
    if largest_change(plan.pilot, gap) > 1e-3 and squared_errors > 0.04 * plan.dispersion:
        raise ConvergenceError(
            "This likelihood has several local maxima, and gradient descent and Newton's method "
            'disagree. Use solver="newton", or the canonical link, under which there is only one.'
        )
