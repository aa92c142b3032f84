"""Whether the likelihood has no finite maximum, decided by a linear programme.

A row whose y lies at an end of the means, such as a success or a count of 0, gains for ever as
its z runs off one way. Every other row loses, whichever way its z runs. So the data is separated
exactly when some direction for θ moves at least one row its own way, and no row any other way.
"""

import numpy as np

from glmlib.arrays import Array
from glmlib.engine.basis import Basis, Rebased, add_up_dense, choose_basis
from glmlib.engine.design import Design
from glmlib.engine.objective import Objective
from glmlib.errors import SeparationError, listing
from glmlib.labels import Labels

_ROUGH = 1e-7  # what the linear programme can resolve, on rows of length 1


def require_no_separation(objective: Objective, labels: Labels) -> None:
    """Raise SeparationError if the data is separated. `objective` is on the user's columns."""
    by_kind = _constraints(objective)
    if by_kind is None:
        return
    X, intercept = objective.X, objective.intercept
    # A penalty holds every coefficient but the intercept.
    free = list(range(objective.columns if objective.penalty is None else int(intercept)))

    def search(columns: list[int]) -> tuple[Array, Array] | None:
        part = Rebased(X, Basis(np.zeros(X.shape[1]), np.eye(X.shape[1])[:, columns]))
        basis = choose_basis(
            part, intercept, [labels.columns[j] for j in columns], decorrelate=True
        )
        # Values far from 0 carry more rounding, which can push a tied row off the dividing line.
        rounding = 1e-13 + 4e-16 * np.linalg.norm(np.abs(basis.centre) @ np.abs(basis.matrix))
        found = _separating_direction(Rebased(part, basis), *by_kind, min(rounding, _ROUGH / 10))
        return found and (basis.restore(found[0]), found[1])

    if not free or not (found := search(free)):
        return
    if intercept and (alone := search([0])):
        raise no_finite_maximum([0], alone[1], labels, intercept)
    columns = moving_columns(X, found[0], intercept, 1e-6)
    # When the classes split completely, columns that play no part can join in the direction.
    if len(columns) > 1 and len(suspects := moving_columns(X, found[0], intercept, 0.02)) <= 30:
        culprits = {
            j: alone[1] for j in suspects if (alone := search(sorted({0, j}) if intercept else [j]))
        }
        rows = np.unique(np.concatenate([found[1][:0], *culprits.values()]))
        # The programme's answer leaves about one row on the dividing line for each coefficient.
        if culprits and len(rows) >= len(found[1]) - objective.size:
            raise no_finite_maximum(list(culprits), rows, labels, intercept)
    raise no_finite_maximum(columns, found[1], labels, intercept)


def moving_columns(X: Design, direction: Array, intercept: bool, threshold: float) -> list[int]:
    """The columns whose share of the change in z is above the threshold, or else the intercept."""
    high, low = add_up_dense(X, lambda part: [part.max(axis=0), -part.min(axis=0)], np.maximum)
    reach = high + low if intercept else np.maximum(high, low)
    largest = add_up_dense(X, lambda part: np.abs(part @ direction).max(), np.maximum)
    effects = reach * np.abs(direction).reshape(len(direction), -1).max(axis=1)
    return np.flatnonzero(effects > threshold * largest).tolist() or [0]


def no_finite_maximum(
    columns: list[int], rows: Array, labels: Labels, intercept: bool
) -> SeparationError:
    names = [labels.columns[j] for j in columns]
    if intercept and columns == [0]:
        cause = "the intercept runs off to infinity, whatever the other coefficients are"
        advice = "l2 does not hold the intercept: this model needs other data."
    else:
        subject = "coefficients of {} run" if len(names) > 1 else "coefficient of {} runs"
        cause = (
            f"the {subject.format(listing(names))} off to infinity, fitting "
            f"{labels.phrase(rows)} ever more closely"
        )
        advice = "Set l2 > 0 (such as l2=1.0), or drop or merge those columns."
    return SeparationError(
        f"The likelihood has no finite maximum: it keeps rising as {cause}. {advice}",
        columns=names,
        rows=labels.rows(rows),
    )


def _constraints(objective: Objective) -> tuple[Array, Array] | None:
    """Each row's kind, and for each kind the contrasts c for which c·Δz must not be negative."""
    model, t = objective.model, objective.t
    if model.family.response == "class":
        # A row's own class must not lose ground to any other.
        classes = np.eye(t.shape[1] + 1)[:, 1:]
        return (t @ np.arange(1, len(classes))).astype(int), classes[:, None] - classes
    if model.family.vector:
        return None
    best_z = model.link.link(t)  # NaN for a negative y under the log link, which also pulls down
    kinds = np.where(np.isfinite(best_z), 0, np.where(best_z > 0, 1, 2))
    return (
        (kinds, np.array([[[1.0], [-1.0]], [[1.0], [0.0]], [[-1.0], [0.0]]]))
        if kinds.any()
        else None
    )


def _separating_direction(
    X: Design, kinds: Array, contrasts: Array, rounding: float
) -> tuple[Array, Array] | None:
    """A direction for θ, and the rows that gain from it.

    Only a few rows bind, so the programme starts without any and takes in those that it breaks.
    """
    from scipy.optimize import linprog

    shape, tiles = (X.shape[1], contrasts.shape[2]), X.tiles()
    binding = (np.abs(contrasts).sum(axis=2) > 0)[kinds]

    def unit_rows(rows: slice | Array) -> Array:
        part = X.take(rows).dense()
        return part / np.maximum(np.sqrt(np.vecdot(part, part)), 1e-300)[:, None]

    def gains(direction: Array) -> Array:
        def in_tile(rows: slice) -> Array:
            z = unit_rows(rows) @ direction.reshape(shape)
            return np.vecdot(contrasts[kinds[rows]], z[:, None])

        return tiles.fill(np.empty(binding.shape), in_tile).ravel()

    def constraints(which: Array) -> Array:
        rows, contrast = np.divmod(which, contrasts.shape[1])
        products = unit_rows(rows)[:, :, None] * contrasts[kinds[rows], contrast][:, None, :]
        return products.reshape(len(rows), shape[0] * shape[1])

    pulls = contrasts.sum(axis=1)
    total_gain = tiles.add_up(lambda rows: unit_rows(rows).T @ pulls[kinds[rows]]).ravel()
    batch = 100 + 5 * total_gain.size
    active = np.flatnonzero(binding)
    active = active[:: len(active) // (2 * batch) + 1]
    while True:
        options = {"primal_feasibility_tolerance": 1e-9, "presolve": False}
        answer = linprog(
            -total_gain,
            -constraints(active),
            np.zeros(len(active)),
            bounds=(-1, 1),
            options=options,
        )
        if not answer.success or -answer.fun < _ROUGH:
            return None
        gain = gains(answer.x)
        broken = np.setdiff1d(np.flatnonzero(gain < -_ROUGH / 10), active)
        if not len(broken):
            break
        active = np.append(active, broken[np.argsort(gain[broken])[:batch]])

    # The programme lets a row lose a little. Put such rows exactly on the dividing line: if the
    # classes overlap, however slightly, nothing of the direction is left.
    direction, level = answer.x, np.empty(0, int)
    for _ in range(total_gain.size + 1):
        losers = np.flatnonzero(gain < -rounding)
        if not len(losers):
            winners = np.flatnonzero((gain.reshape(binding.shape) > _ROUGH).any(axis=1))
            return (direction.reshape(shape), winners) if len(winners) else None
        level = np.append(level, losers[np.argsort(gain[losers])[:batch]])
        _, singular, axes = np.linalg.svd(constraints(level), full_matrices=False)
        pinned = axes[singular > 3 * rounding]
        direction = direction - pinned.T @ (pinned @ direction)
        gain = gains(direction)
    return None
