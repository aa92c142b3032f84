"""The way to the maximum for data on which the fast path gave up.

It moves to a well-conditioned basis, proves that the data is not separated, and then either finds
the maximum or raises the error that says why there is none.
"""

from dataclasses import replace

import numpy as np

from glmlib.arrays import Array, weigh
from glmlib.engine import fast_path
from glmlib.engine.basis import Basis, choose_basis
from glmlib.engine.conditioning import invert_hessian
from glmlib.engine.dirichlet import runaway_rows, runaway_z
from glmlib.engine.multistart import highest_peak
from glmlib.engine.newton import Run, modified_newton
from glmlib.engine.objective import Objective, Point
from glmlib.engine.separation import moving_columns, no_finite_maximum, require_no_separation
from glmlib.engine.starts import guess_z, starting_points, typical_response
from glmlib.engine.unimodality import looks_unimodal
from glmlib.errors import BoundaryError, ConvergenceError
from glmlib.labels import Labels


def maximise(original: Objective, labels: Labels) -> Run:
    """The maximum, in a basis of its own."""
    X = original.X
    X.require_finite(labels)
    basis = choose_basis(X, original.intercept, labels.columns, original.penalty)
    run = _in_basis(original, basis, labels)
    run.basis = basis
    return run


def _in_basis(original: Objective, basis: Basis, labels: Labels) -> Run:
    objective = basis.express(original)
    model = objective.model
    if model.family.response == "shares" and not model.convex and objective.penalty is None:
        _require_bounded(objective, original, basis, labels)
    if fast_path.may_end_on_edge(objective) or not (run := fast_path.local_maximum(objective)):
        require_no_separation(original, labels)
        if len(edge := fast_path.edge_rows(objective)):
            return _from_inside(objective, edge, basis, labels)
        starts = starting_points(objective, (0.0, 0.8, 0.999))
        run = modified_newton(min(starts, key=lambda point: point.cost))
    run = _highest(run, labels)
    if not (model.convex or model.bounded):
        _require_no_runaway(run, original, basis, labels)
    if not run.converged:
        raise _no_convergence(run, labels)
    return run


def _highest(run: Run, labels: Labels) -> Run:
    if run.objective.model.convex or (run.converged and looks_unimodal(run.end)):
        return run
    return highest_peak(run, labels)


def _no_convergence(run: Run, labels: Labels) -> ConvergenceError:
    model = run.objective.model
    if model.bounded and not model.family.vector:
        margins = model.margin(run.end.z)
        if len(rows := np.flatnonzero(margins < 1e-9 * np.median(margins))):
            return ConvergenceError(
                f"The likelihood is still rising at the edge of the {model.link.name} link's "
                f"domain, in {labels.phrase(rows)}. Check y there, or use another link.",
                rows=labels.rows(rows),
            )
    return ConvergenceError(
        f"Newton's method had not settled after {run.steps} steps: rounding hides the maximum. "
        "Look for extreme values in X, y, the weights and the offset, or use a larger l2."
    )


def _too_precise(rows: Array, labels: Labels) -> ConvergenceError:
    return ConvergenceError(
        f"The likelihood is still rising as α nears 10¹¹ in {labels.phrase(rows)}, whose shares "
        "it fits exactly, and there rounding hides the maximum. Use fewer columns or a larger l2, "
        "or tame the extreme values in X.",
        rows=labels.rows(rows),
    )


def _require_bounded(
    objective: Objective, original: Objective, basis: Basis, labels: Labels
) -> None:
    if found := runaway_rows(objective):
        intercept = objective.intercept
        columns = moving_columns(original.X, basis.restore(found[0]), intercept, 0.1)
        raise no_finite_maximum(columns, found[1], labels, intercept)


def _require_no_runaway(run: Run, original: Objective, basis: Basis, labels: Labels) -> None:
    """Where J is not convex, no linear programme settles it: see whether some rows have run off.

    A Dirichlet's α does so on rows that it can fit exactly, and a Gaussian's mean heads for 0 where
    the link cannot reach the rows' average.
    """
    objective, intercept = run.objective, original.intercept
    if run.converged and run.inverse and run.inverse.inflation < 1e12:
        return
    link, z = objective.model.link, objective.z(run.theta)
    if objective.model.family.response == "shares":
        # Rounding can stall a run a little short of the limit.
        far = z.max(axis=1) > runaway_z(objective) - (0 if run.converged else np.log(100))
        if 0 < far.sum() <= objective.columns and not far.all():  # too few to go on for ever
            raise _too_precise(np.flatnonzero(far), labels)
    else:
        far = np.abs(link.mean(z) / link.mean(guess_z(objective, 0.0)(objective))) < 1e-6
        # While these rows gain from a mean that is not 0, a peak lies short of infinity. The
        # inverse link can give their means either sign.
        gains = weigh(objective.t * link.mean(z), objective.weights)[far]
        gain = abs(gains.sum()) if link.power == -1 else gains.sum()
        if gain > 1e-3 * np.abs(gains).sum():
            return
    X = objective.X.dense()
    if not far.any() or (run.converged and np.linalg.matrix_rank(X[~far]) == objective.columns):
        return
    if objective.penalty is None:
        direction = basis.restore(np.linalg.lstsq(X, (z.T * far).T)[0])
        columns = moving_columns(original.X, direction, intercept, 0.1)
        raise no_finite_maximum(columns, np.flatnonzero(far), labels, intercept)
    if intercept and far.all():  # The penalty holds the other coefficients.
        raise no_finite_maximum([0], np.flatnonzero(far), labels, intercept)


def _from_inside(objective: Objective, edge: Array, basis: Basis, labels: Labels) -> Run:
    """Maximise where some rows are best fitted on the edge of z's range, and could jam Newton.

    Moving each y a little way towards the average keeps the maximum inside: it is a log barrier.
    As the nudge shrinks, the maximum either settles or follows it to the edge.
    """
    model, typical = objective.model, typical_response(objective)
    theta = starting_points(objective, (0.0,))[0].theta
    margins, searched = [], False
    for nudge in (1e-1, 1e-3, 1e-5, 1e-7, 1e-9):
        nudged = replace(objective, t=objective.t + nudge * (typical - objective.t))
        run = modified_newton(nudged.at(theta))
        if nudge == 1e-5:
            run = _highest(run, labels)
            searched = run.searched
        theta = run.theta
        margins.append(model.margin(objective.z(theta))[edge])
    run = modified_newton(objective.at(theta), 30)
    end, run.searched = run.end, searched
    inside = model.margin(end.z)[edge].min() > 1e-12 * objective.z_unit
    flat = inside and _is_flat(end)
    if run.converged and inside and not flat:
        return run
    if (closing := margins[-1] < margins[-2] / 3).any():
        rows, finding = edge[closing], "The maximum lies on"
    elif flat:
        rows, finding = edge, "The likelihood is flat along a line that ends on"
    else:
        raise _no_convergence(run, labels)
    error = BoundaryError(
        f"{finding} the edge of the {model.link.name} link's domain, at a mean of exactly "
        f"{objective.t[rows[0]]:g} in {labels.phrase(rows)}. Standard errors and tests do "
        "not hold there. "
        f"Use the {model.family.canonical_link} link, which has no edge.",
        rows=labels.rows(rows),
    )
    error.theta = basis.restore(theta)
    raise error


def _is_flat(point: Point) -> bool:
    """Whether some direction has none of the curvature that is expected of it."""
    root = invert_hessian(point, expected=True).root
    return np.linalg.eigvalsh(root.T @ point.hessian() @ root)[0] < 1e-12
