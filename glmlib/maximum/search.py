"""The search for the lowest valley of a J that is not convex.

J fails to be convex because a row's loss levels off once the fit has given up on it. Each valley is
then one choice of the rows to fit. So every start insists on a few rows, and then lets go of them.
"""

from dataclasses import dataclass

import numpy as np

from glmlib import families
from glmlib.arrays import Array
from glmlib.maximum.rivalry import row_losses, row_sways
from glmlib.maximum.safeguards import runaway_z
from glmlib.maximum.starts import guess_z
from glmlib.maximum.swarm import Swarm, solve_each
from glmlib.objective import Objective

_STEPS_INSISTING, _STEPS_FREE = 25, 100


@dataclass(eq=False)
class Valley:
    theta: Array
    cost: float
    visits: int = 0
    """By descents that did not set out from this valley."""


class Search:
    """`level` is a θ with no slopes. `copies` is the number of rows that each row stands for."""

    def __init__(self, objective: Objective, level: Array, copies: Array) -> None:
        self.objective, self.level, self.copies = objective, level, copies
        self.swarm, self.rng = Swarm(objective), np.random.default_rng(0)
        self.ceiling = runaway_z(objective)
        self.inverse_gram = np.linalg.pinv(objective.design.gram(None), hermitian=True)
        self.level_losses = self.losses(level)
        self.valleys: list[Valley] = []
        """The lowest first."""
        self.runaways: list[Array] = []
        self.descents = self.found_at = 0
        """How many were made in all, and how many before the lowest valley was known."""

    def losses(self, theta: Array) -> Array:
        """Each row's own share of J."""
        return row_losses(self.objective.at(theta)) / self.copies

    def explore(self, count: int, known: Array) -> Valley | None:
        """Descend from `known` and from `count` starts. Returns the valley that `known` lies in.

        Half of the starts set out from the level θ, and the rest from `known` and from a runner-up.
        """
        others = self.valleys[1 : 1 + self.rng.geometric(0.3)]
        bases = [self.level, known, others[-1].theta if others else self.level]
        origins = np.repeat([0, 1, 2], [count // 2, count // 4, count // 4])
        thetas = np.concatenate([known[None], self._starts(bases, origins)])
        ends = self.swarm.descend(thetas, _STEPS_FREE, self.ceiling)
        self.descents += len(origins)
        own, *reached = map(self._record, ends, self.swarm.costs(ends))
        homes = [None, own, others[-1] if others else None]
        for valley, origin in zip(reached, origins, strict=True):
            if valley and valley is not homes[origin]:
                valley.visits += 1
        return own

    def _record(self, theta: Array, cost: float) -> Valley | None:
        if cost == np.inf:
            return None
        if self.ceiling < np.inf and self.swarm.z(theta).max() > self.ceiling:
            self.runaways.append(theta)
            return None
        slack = self.swarm.resolution(cost)
        valley = next((v for v in self.valleys if abs(v.cost - cost) <= slack), None)
        if valley is None:
            self.valleys.append(valley := Valley(theta, cost))
            self.valleys.sort(key=lambda valley: valley.cost)
            if valley is self.valleys[0]:
                self.found_at = self.descents
        elif cost < valley.cost:
            valley.theta, valley.cost = theta, cost
        return valley

    def _starts(self, bases: list[Array], origins: Array) -> Array:
        """A start from bases[origin], for each origin. In a scalar family every other one leaps."""
        thetas = np.array(bases)[origins]
        leaps = (np.arange(len(origins)) % 2 == 1) & (self.swarm.parts == 1)
        chosen = np.empty((len(origins), self.objective.columns), int)
        for origin, base in enumerate(bases):
            own = origins == origin
            chosen[own] = self._choose(base, own.sum())
            if (own & leaps).any():
                thetas[own & leaps] = self._through_rows(base, (own & leaps).sum())
        thetas[~leaps] = self._drawn_to_rows(thetas[~leaps], chosen[~leaps])
        return thetas

    def _choose(self, base: Array, count: int) -> Array:
        """For each start, a row for each column: the first row again where fewer are wanted.

        They are mostly rows that `base` fits worst, or badly and with much sway over their own z.
        Some are rows that it gains most from.
        """
        rng, (rows, columns) = self.rng, self.objective.design.shape
        losses, place = self.losses(base), np.arange(columns)
        # Some starts keep to the very worst rows, and others range over all of them.
        focus = 0.5 + 2 * np.sqrt(rng.random((count, 1)))
        ranks = (rows + 1) ** (rng.random((count, columns)) ** focus) - 1
        sways = row_sways(self.objective.at(base)) / self.copies
        orders = np.argsort([-losses, (losses.min() - losses) * sways], kind="stable")
        by_sway = (rng.random((count, 1)) < 0.4).astype(int)
        worst = orders[by_sway, np.minimum(ranks.astype(int), rows - 1)]
        new = rng.integers(1, columns + 1, (count, 1))
        if base is self.level:
            return np.where(place < new, worst, worst[:, :1])
        new = np.minimum(new, rng.geometric(0.6, (count, 1)))
        gainers = np.argsort(losses - self.level_losses, kind="stable")[place[::-1] % rows]
        kept = place >= rng.integers(0, columns + 1, (count, 1))
        kept &= rng.random(kept.shape) < 0.85
        return np.where(place < new, worst, np.where(kept, gainers, worst[:, :1]))

    def _drawn_to_rows(self, thetas: Array, chosen: Array) -> Array:
        """Where each θ goes when its chosen rows outweigh the others."""
        swarm, rng, count = self.swarm, self.rng, len(thetas)
        insisted = np.zeros((count, self.objective.rows), bool)
        np.put_along_axis(insisted, chosen, True, axis=1)
        heavy = swarm.weights.sum() * 10 ** rng.uniform(-1, 2, (count, 1))
        t = None
        if self.objective.model.family is families.gaussian:
            # A steep curve reaches the chosen rows by giving all the others a mean near 0.
            t = swarm.t * np.where(insisted, 1, rng.choice([1, 0.1, 0.01], (count, 1)))
        ceiling = (swarm.z(self.level).max() + self.ceiling) / 2  # to leave room to run off
        weights = np.where(insisted, heavy, swarm.weights)
        return swarm.descend(thetas, _STEPS_INSISTING, ceiling, t, weights)

    def _through_rows(self, base: Array, count: int) -> Array:
        """The best of many θ that fit their chosen rows exactly. These can leap over a pole."""
        objective, swarm, rng = self.objective, self.swarm, self.rng
        tried = count * (10 if objective.columns <= 20 else 1)
        chosen = self._choose(base, tried)
        spare = (chosen[:, 1:] == chosen[:, :1]) & (rng.random((tried, 1)) < 0.5)
        chosen[:, 1:][spare] = rng.integers(0, objective.rows, spare.sum())
        exact = objective.model.link.link(swarm.t)
        exact = np.where(np.isfinite(exact), exact, guess_z(objective, 0.999)(objective))
        if objective.offset is not None:
            exact = exact - objective.offset
        # The least change in z that does it, from `base` or from 0.
        X, origins = swarm.X[chosen], base * (rng.random((tried, 1)) < 0.5)
        gaps, ways = exact[chosen] - np.vecdot(X, origins[:, None]), X @ self.inverse_gram
        thetas = origins + np.matmul(solve_each(ways @ X.mT, gaps)[:, None], ways)[:, 0]
        return thetas[np.resize(np.unique(swarm.costs(thetas), return_index=True)[1], count)]
