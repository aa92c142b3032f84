"""Where ℓ need not be concave: from one of its peaks to the highest, or to a named error.

No method can prove in reasonable time that a peak is the highest. Unless it clearly stands alone,
`search` looks for others: briefly if none comes close, or else until it has long found none higher.
"""

import numpy as np

from glmlib.arrays import Array
from glmlib.errors import ConvergenceError
from glmlib.maximum.rivalry import (
    few_rows_compete,
    gives_up_on_most_rows,
    row_losses,
    stake,
    stands_alone,
)
from glmlib.maximum.safeguards import Run, lowest, patient_newton
from glmlib.maximum.sampling import stand_in
from glmlib.maximum.search import Search, Valley
from glmlib.maximum.starts import starting_points
from glmlib.objective import Objective, Point
from glmlib.tables import Labels

_FIRST_STARTS = 32
_STINT = 10
_MOST_ROWS = 20_000
_SAME_VALLEY = 3e-4
"""A gap in cost, as a share of what a few rows could gain."""


def highest(run: Run, labels: Labels) -> Run:
    """`run` is where Newton's method ended on this objective."""
    objective = run.objective
    point = objective.at(run.theta)
    if run.converged and stands_alone(point):
        return run
    level, rugged = starting_points(objective, (0.0,))[0], False
    too_many = objective.rows > _MOST_ROWS
    for _ in range(5):
        # Peaks that lean on a few rows can be made or spoilt by any row, so no sample will do.
        narrow_peaks = few_rows_compete(point)
        sample, copies = stand_in(point, may_sample=too_many or not (narrow_peaks or rugged))
        search, sampled = Search(sample, level.theta, copies), sample.rows < objective.rows
        own = search.explore(min(_FIRST_STARTS, _budget(search.objective)), run.theta)
        settled = _settle(search, narrow_peaks and not sampled)
        # Where ℓ is still rising as rounding takes over, the highest peak cannot be told.
        for theta in search.runaways[:3]:
            if not (away := patient_newton(objective.at(theta), 30)).converged:
                return away
        if not sampled and not settled:
            break
        if not sampled and _leaders(search) == [own] and run.converged:
            return run
        valleys = _contenders(search) if sampled else _leaders(search)[:4]
        runs = [run, *(_follow(_valid(level, valley.theta), point) for valley in valleys)]
        run = lowest(runs)
        before, point = point.cost, objective.at(run.theta)
        moved = point.cost < before - search.swarm.resolution(before)
        if sampled:  # A new peak may lean on rows that the sample lacked.
            costs = [objective.at(each.theta).cost for each in runs]
            rugged = _count_rivals(point, costs) > 1 + too_many
            if too_many and not moved and (narrow_peaks or rugged):
                break
            if not (moved or rugged):
                return run
        elif narrow_peaks or not (moved and few_rows_compete(point)):
            return run
    raise _many_peaks(level, labels)


def _follow(start: Point, known: Point) -> Run:
    """Newton's method on all the rows, for as long as it gains on the known peak."""
    objective, behind = start.objective, start.cost - known.cost
    for _ in range(30):
        run = patient_newton(start, _STINT)
        start = objective.at(run.theta)
        before, behind = behind, start.cost - known.cost
        stalled = run.steps <= _STINT
        if run.converged or stalled or behind > max(0.8 * before, 0):
            break
    return run


def _count_rivals(best: Point, costs: list[float]) -> int:
    """How many clearly different costs, the best included, a few rows could bring level."""
    within = stake(row_losses(best), best.objective.columns)
    near = sorted(cost for cost in costs if cost <= best.cost + within)
    return 1 + int(np.sum(np.diff(near) > _SAME_VALLEY * within))


def _budget(sample: Objective) -> int:
    """The descents that can be made in some ten seconds."""
    return max(4, int(2e9 / (sample.rows * (600 * sample.parts**2 + 4 * sample.size**2))))


def _rivals(search: Search, share: float = 1.0) -> list[Valley]:
    """The lowest valley, and those that a few rows could bring level with it."""
    if not search.valleys:
        return []
    best = search.valleys[0]
    ceiling = best.cost + share * stake(search.losses(best.theta), search.objective.columns)
    return [valley for valley in search.valleys if valley.cost <= ceiling]


def _leaders(search: Search) -> list[Valley]:
    """The lowest valley. In a very narrow one descents stall, and it is recorded many times."""
    return _rivals(search, _SAME_VALLEY)


def _visits(search: Search) -> int:
    return sum(valley.visits for valley in _leaders(search))


def _settle(search: Search, narrow_peaks: bool) -> bool:
    """Search until one valley has long been the lowest, and was reached in several ways."""
    if not search.valleys or (len(_rivals(search)) == 1 and not narrow_peaks):
        return True
    rows, columns = search.objective.design.shape
    patience = columns * max(250, 12_000 // rows) if narrow_peaks else 100 + 30 * columns
    budget = min(_budget(search.objective), 4 * patience)
    while search.descents < budget and not search.runaways:
        count = min(max(search.descents, 64), 256, 4 + budget - search.descents)
        search.explore(count, search.valleys[0].theta)
        if narrow_peaks and _countless(search):
            return False
        confirmed = _visits(search) >= 3 or _leaders(search) == _rivals(search)
        if confirmed and search.descents - search.found_at >= patience:
            return True
    # With many columns the budget runs out first. A valley that was never in doubt then stands.
    unbeaten = not narrow_peaks and search.found_at <= _FIRST_STARTS
    visits = min(3, search.descents // 10)
    return _leaders(search) == _rivals(search) or (unbeaten and _visits(search) >= visits)


def _countless(search: Search) -> bool:
    """Whether curves through a few rows lead, with so many ways to choose them that some hide."""
    leader = search.objective.at(search.valleys[0].theta)
    return (
        search.objective.columns > 3
        and _count_rivals(leader, [valley.cost for valley in search.valleys]) > 3
        and gives_up_on_most_rows(leader)
    )


def _contenders(search: Search) -> list[Valley]:
    """The valleys that may be the lowest on all the rows, given the error of sampling."""
    if not search.valleys:
        return []
    best, rivals, copies = search.valleys[0], _rivals(search), search.copies
    losses = search.losses(best.theta)

    def within_error(valley: Valley) -> bool:
        gaps = search.losses(valley.theta) - losses
        gaps -= np.average(gaps, weights=copies - 1)
        return valley.cost - best.cost <= 5 * np.sqrt((copies * (copies - 1)) @ (gaps * gaps))

    return [v for v in search.valleys[:8] if v in rivals or within_error(v)]


def _valid(level: Point, theta: Array) -> Point:
    """θ, or a point near it on the way to `level`, if rows outside the sample rule it out."""
    for share in (0.0, 1e-3, 1e-2, 0.1, 0.3, 0.6):
        if (point := level.objective.at(theta + share * (level.theta - theta))).cost < np.inf:
            return point
    return level


def _many_peaks(level: Point, labels: Labels) -> ConvergenceError:
    rows, model = np.argsort(-row_losses(level))[:3], level.objective.model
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
