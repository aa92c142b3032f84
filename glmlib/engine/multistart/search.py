"""Where ℓ need not be concave: from one of its peaks to the highest, or to a named error.

No method can prove in reasonable time that a peak is the highest. The search is brief if no other
peak comes close. Otherwise it goes on until many starts in a row have found none higher.
"""

from dataclasses import replace

import numpy as np

from glmlib.arrays import Array, sum_of_largest
from glmlib.engine.multistart.minima import LocalMinimum, Multistart
from glmlib.engine.multistart.subsample import importance_sample
from glmlib.engine.newton import Run, modified_newton
from glmlib.engine.objective import Objective, Point, row_losses
from glmlib.engine.starts import starting_points
from glmlib.engine.unimodality import few_rows_compete
from glmlib.errors import ConvergenceError
from glmlib.labels import Labels

# A minimum that draws a fifth of the starts is missed by this many less than once in a thousand.
_FIRST_STARTS = 32
# Each better peak changes which rows matter, so the search is repeated around it.
_MOST_ROUNDS = 5
# Newton's steps on all the rows, between checks that a run still gains on the best.
_STEPS_PER_CHECK = 10
# Beyond this, the descents cannot be afforded on all the rows.
_MOST_ROWS = 20_000
# Descents stall at different costs in one narrow minimum. Gaps below this share of what a few
# rows could gain are ties.
_TIE = 3e-4
# A minimum that was reached this often is easy to find, so a lower one is unlikely to be hidden.
_CONFIRMATIONS = 3
# A minimum of the sample is checked on all the rows unless it loses by this many standard errors.
_STANDARD_ERRORS = 5


def highest_peak(run: Run, labels: Labels) -> Run:
    """`run` is where Newton's method ended on this objective."""
    return replace(_search(run, labels), searched=True)


def _search(run: Run, labels: Labels) -> Run:
    objective, point = run.objective, run.end
    null, multimodal = starting_points(objective, (0.0,))[0], False
    too_many = objective.rows > _MOST_ROWS
    for _ in range(_MOST_ROUNDS):
        # Peaks that rest on a few rows can be made or spoilt by any row, so no sample will do.
        narrow_peaks = few_rows_compete(point)
        sample, copies = importance_sample(point, too_many or not (narrow_peaks or multimodal))
        search, sampled = Multistart(sample, null.theta, copies), sample.rows < objective.rows
        own = search.explore(min(_FIRST_STARTS, _budget(search.objective)), run.theta)
        stable = _search_until_stable(search, narrow_peaks and not sampled)
        # Where ℓ is still rising as rounding takes over, the highest peak cannot be told.
        for theta in search.diverged[:3]:
            if not (away := modified_newton(objective.at(theta), 30)).converged:
                return away
        if not sampled and not stable:
            break
        if not sampled and _tied_for_best(search) == [own] and run.converged:
            return run
        minima = _within_sampling_error(search) if sampled else _tied_for_best(search)[:4]
        runs = [run, *(_refine(_feasible(null, minimum.theta), point) for minimum in minima)]
        run = _lowest(runs)
        before, point = point.cost, run.end
        moved = point.cost < before - search.solver.resolution(before)
        if sampled:  # A new peak may rest on rows that the sample lacked.
            multimodal = _count_near_optimal(point, [each.end.cost for each in runs]) > 1 + too_many
            if too_many and not moved and (narrow_peaks or multimodal):
                break
            if not (moved or multimodal):
                return run
        elif narrow_peaks or not (moved and few_rows_compete(point)):
            return run
    raise _many_peaks(null, labels)


def _lowest(runs: list[Run]) -> Run:
    """The run of least cost, with ties going to one that converged."""

    def rank(run: Run) -> float:
        cost = run.end.cost
        return cost - 1e-9 * abs(cost) * run.converged

    return min(runs, key=rank)


def _refine(start: Point, known: Point) -> Run:
    """Newton's method on all the rows, for as long as it gains on the known peak."""
    behind = start.cost - known.cost
    for _ in range(30):
        run = modified_newton(start, _STEPS_PER_CHECK)
        start = run.end
        before, behind = behind, start.cost - known.cost
        stalled = run.steps < _STEPS_PER_CHECK
        if run.converged or stalled or behind > max(0.8 * before, 0):
            break
    return run


def _count_near_optimal(best: Point, costs: list[float]) -> int:
    """How many clearly different costs, the best included, a few rows could bring level."""
    within = sum_of_largest(row_losses(best), best.objective.columns)
    near = sorted(cost for cost in costs if cost <= best.cost + within)
    return 1 + int(np.sum(np.diff(near) > _TIE * within))


def _budget(sample: Objective) -> int:
    """The descents that can be made in some ten seconds, given each row's loss and Hessian."""
    return max(4, int(2e9 / (sample.rows * (600 * sample.parts**2 + 4 * sample.size**2))))


def _near_optimal(search: Multistart, share: float = 1.0) -> list[LocalMinimum]:
    """The lowest minimum, and those that a few rows could bring level with it."""
    if not search.minima:
        return []
    best = search.minima[0]
    gain = sum_of_largest(search.losses(best.theta), search.objective.columns)
    return [minimum for minimum in search.minima if minimum.cost <= best.cost + share * gain]


def _tied_for_best(search: Multistart) -> list[LocalMinimum]:
    """The lowest minimum. In a very narrow one descents stall, and it is recorded many times."""
    return _near_optimal(search, _TIE)


def _is_alone(search: Multistart) -> bool:
    return _tied_for_best(search) == _near_optimal(search)


def _visits(search: Multistart) -> int:
    return sum(minimum.visits for minimum in _tied_for_best(search))


def _search_until_stable(search: Multistart, narrow_peaks: bool) -> bool:
    """Search until one minimum has long been the lowest, and was reached in several ways."""
    if not search.minima or (len(_near_optimal(search)) == 1 and not narrow_peaks):
        return True
    rows, columns = search.objective.X.shape
    # The starts in a row that must find nothing lower. Narrow minima draw few of the starts.
    patience = columns * max(250, 12_000 // rows) if narrow_peaks else 100 + 30 * columns
    budget = min(_budget(search.objective), 4 * patience)
    while search.descents < budget and not search.diverged:
        # Batches grow, but stay small enough for later starts to set out from a new best.
        count = min(max(search.descents, 64), 256, 4 + budget - search.descents)
        search.explore(count, search.minima[0].theta)
        if narrow_peaks and _too_many_minima(search):
            return False
        confirmed = _visits(search) >= _CONFIRMATIONS or _is_alone(search)
        if confirmed and search.descents - search.found_at >= patience:
            return True
    # With many columns the budget runs out first. A minimum that was never in doubt then stands.
    unbeaten = not narrow_peaks and search.found_at <= _FIRST_STARTS
    visits = min(_CONFIRMATIONS, search.descents // 10)
    return _is_alone(search) or (unbeaten and _visits(search) >= visits)


def _too_many_minima(search: Multistart) -> bool:
    """Whether curves through a few rows lead, with so many ways to choose them that some hide."""
    best = search.objective.at(search.minima[0].theta)
    return (
        search.objective.columns > 3
        and _count_near_optimal(best, [minimum.cost for minimum in search.minima]) > 3
        and _ignores_most_rows(best)
    )


def _ignores_most_rows(point: Point) -> bool:
    """Whether a Gaussian's curve is much nearer to 0 than y is, in most of the rows."""
    means = point.objective.model.link.mean(point.z)
    return bool(np.median(np.abs(means)) < np.median(np.abs(point.objective.t)) / 2)


def _within_sampling_error(search: Multistart) -> list[LocalMinimum]:
    """The minima that may be the lowest on all the rows, given the error of sampling."""
    if not search.minima:
        return []
    best, near_optimal, copies = search.minima[0], _near_optimal(search), search.copies
    losses = search.losses(best.theta)

    def within_error(minimum: LocalMinimum) -> bool:
        gaps = search.losses(minimum.theta) - losses
        gaps -= np.average(gaps, weights=copies - 1)
        error = np.sqrt((copies * (copies - 1)) @ (gaps * gaps))
        return minimum.cost - best.cost <= _STANDARD_ERRORS * error

    return [each for each in search.minima[:8] if each in near_optimal or within_error(each)]


def _feasible(null: Point, theta: Array) -> Point:
    """θ, or a point near it on the way to `null`, if rows outside the sample rule it out."""
    for share in (0.0, 1e-3, 1e-2, 0.1, 0.3, 0.6):
        if (point := null.objective.at(theta + share * (null.theta - theta))).cost < np.inf:
            return point
    return null


def _many_peaks(null: Point, labels: Labels) -> ConvergenceError:
    rows, model = np.argsort(-row_losses(null))[:3], null.objective.model
    advice = (
        "Use fewer columns, or a larger l2."
        if model.family.vector
        else f"Or use the {model.family.canonical_link} link, under which there is only one peak."
    )
    return ConvergenceError(
        f"Under the {model.link.name} link this likelihood has many peaks, each fitting a few rows "
        "at the expense of the rest, and the search could not tell which is the highest. Check the "
        f"most extreme y, in {labels.phrase(rows)}. {advice}",
        rows=labels.rows(rows),
    )
