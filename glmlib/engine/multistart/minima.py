"""The starts of the search, and the local minima that they lead to.

J fails to be convex because a row's loss levels off where the fit is far from it. Each minimum is
then one choice of the rows to fit. So every start first fits a few rows closely.

The probabilities here only mix the kinds of start, since no one kind finds every minimum. They
change how soon a minimum is found, and never which of two is taken as the lower.
"""

from dataclasses import dataclass

import numpy as np

from glmlib.arrays import Array
from glmlib.engine.conditioning import solve_each
from glmlib.engine.dirichlet import runaway_z
from glmlib.engine.multistart.levenberg import BatchedLevenberg
from glmlib.engine.multistart.subsample import weighted_leverages
from glmlib.engine.objective import Objective, row_losses
from glmlib.engine.starts import guess_z

# A start need only be near a minimum. The descent from it must end there, to compare costs.
_START_STEPS, _DESCENT_STEPS = 25, 100


@dataclass(eq=False)
class LocalMinimum:
    theta: Array
    cost: float
    visits: int = 0
    """By descents that did not set out from this minimum."""


class Multistart:
    """`null` is a θ with no slopes. `copies` is the number of rows that each row stands for."""

    def __init__(self, objective: Objective, null: Array, copies: Array) -> None:
        self.objective, self.null, self.copies = objective, null, copies
        self.solver, self.rng = BatchedLevenberg(objective), np.random.default_rng(0)
        self.ceiling = runaway_z(objective)
        self.inverse_gram = np.linalg.pinv(objective.X.gram(None), hermitian=True)
        self.null_losses = self.losses(null)
        self.minima: list[LocalMinimum] = []
        """The lowest first."""
        self.diverged: list[Array] = []
        self.descents = self.found_at = 0
        """How many were made in all, and how many before the lowest minimum was known."""

    def losses(self, theta: Array) -> Array:
        """Each row's own share of J."""
        return row_losses(self.objective.at(theta)) / self.copies

    def explore(self, count: int, known: Array) -> LocalMinimum | None:
        """Descend from `known` and from `count` starts. Returns the one that `known` leads to.

        Half of the starts set out from the null θ, and the rest from `known` and from a runner-up.
        """
        others = self.minima[1 : 1 + self.rng.geometric(0.3)]
        bases = [self.null, known, others[-1].theta if others else self.null]
        origins = np.repeat([0, 1, 2], [count // 2, count // 4, count // 4])
        thetas = np.concatenate([known[None], self._starts(bases, origins)])
        ends = self.solver.descend(thetas, _DESCENT_STEPS, self.ceiling)
        self.descents += len(origins)
        own, *reached = map(self._record, ends, self.solver.costs(ends))
        sources = [None, own, others[-1] if others else None]
        for minimum, origin in zip(reached, origins, strict=True):
            if minimum and minimum is not sources[origin]:
                minimum.visits += 1
        return own

    def _record(self, theta: Array, cost: float) -> LocalMinimum | None:
        if cost == np.inf:
            return None
        if self.ceiling < np.inf and self.solver.z(theta).max() > self.ceiling:
            self.diverged.append(theta)
            return None
        slack = self.solver.resolution(cost)
        minimum = next((each for each in self.minima if abs(each.cost - cost) <= slack), None)
        if minimum is None:
            self.minima.append(minimum := LocalMinimum(theta, cost))
            self.minima.sort(key=lambda minimum: minimum.cost)
            if minimum is self.minima[0]:
                self.found_at = self.descents
        elif cost < minimum.cost:
            minimum.theta, minimum.cost = theta, cost
        return minimum

    def _starts(self, bases: list[Array], origins: Array) -> Array:
        """A start from each bases[origin]. In a scalar family, every other one is elemental."""
        thetas = np.array(bases)[origins]
        exact = (np.arange(len(origins)) % 2 == 1) & (self.solver.parts == 1)
        chosen = np.empty((len(origins), self.objective.columns), int)
        for origin, base in enumerate(bases):
            own = origins == origin
            chosen[own] = self._choose(base, own.sum())
            if (own & exact).any():
                thetas[own & exact] = self._elemental(base, (own & exact).sum())
        thetas[~exact] = self._reweighted(thetas[~exact], chosen[~exact])
        return thetas

    def _choose(self, base: Array, count: int) -> Array:
        """For each start, a row for each column: the first row again where fewer are wanted.

        They are mostly rows that `base` fits worst, or badly and with much leverage.
        Some are rows that it gains most from.
        """
        rng, (rows, columns) = self.rng, self.objective.X.shape
        losses, place = self.losses(base), np.arange(columns)
        # Some starts keep to the very worst rows, and others range over all of them.
        focus = 0.5 + 2 * np.sqrt(rng.random((count, 1)))
        ranks = (rows + 1) ** (rng.random((count, columns)) ** focus) - 1
        leverages = weighted_leverages(self.objective.at(base)) / self.copies
        orders = np.argsort([-losses, (losses.min() - losses) * leverages], kind="stable")
        by_leverage = (rng.random((count, 1)) < 0.4).astype(int)
        worst = orders[by_leverage, np.minimum(ranks.astype(int), rows - 1)]
        new = rng.integers(1, columns + 1, (count, 1))
        if base is self.null:
            return np.where(place < new, worst, worst[:, :1])
        new = np.minimum(new, rng.geometric(0.6, (count, 1)))
        gainers = np.argsort(losses - self.null_losses, kind="stable")[place[::-1] % rows]
        kept = place >= rng.integers(0, columns + 1, (count, 1))
        kept &= rng.random(kept.shape) < 0.85
        return np.where(place < new, worst, np.where(kept, gainers, worst[:, :1]))

    def _reweighted(self, thetas: Array, chosen: Array) -> Array:
        """Where each θ goes when its chosen rows outweigh the others."""
        solver, rng, count = self.solver, self.rng, len(thetas)
        favoured = np.zeros((count, self.objective.rows), bool)
        np.put_along_axis(favoured, chosen, True, axis=1)
        heavy = solver.weights.sum() * 10 ** rng.uniform(-1, 2, (count, 1))
        t = None
        if self.objective.model.family.least_squares:
            # A steep curve reaches the chosen rows by giving all the others a mean near 0.
            t = solver.t * np.where(favoured, 1, rng.choice([1, 0.1, 0.01], (count, 1)))
        ceiling = (solver.z(self.null).max() + self.ceiling) / 2  # to leave room to run off
        weights = np.where(favoured, heavy, solver.weights)
        return solver.descend(thetas, _START_STEPS, ceiling, t, weights)

    def _elemental(self, base: Array, count: int) -> Array:
        """The best of many elemental fits, which pass through their rows. They can cross a pole."""
        objective, solver, rng = self.objective, self.solver, self.rng
        tried = count * (10 if objective.columns <= 20 else 1)
        chosen = self._choose(base, tried)
        spare = (chosen[:, 1:] == chosen[:, :1]) & (rng.random((tried, 1)) < 0.5)
        chosen[:, 1:][spare] = rng.integers(0, objective.rows, spare.sum())
        exact = objective.model.link.link(solver.t)
        exact = np.where(np.isfinite(exact), exact, guess_z(objective, 0.999)(objective))
        if objective.offset is not None:
            exact = exact - objective.offset
        # The least change in z that does it, from `base` or from 0.
        X, origins = solver.X[chosen], base * (rng.random((tried, 1)) < 0.5)
        gaps, ways = exact[chosen] - np.vecdot(X, origins[:, None]), X @ self.inverse_gram
        thetas = origins + np.matmul(solve_each(ways @ X.mT, gaps)[:, None], ways)[:, 0]
        return thetas[np.resize(np.unique(solver.costs(thetas), return_index=True)[1], count)]
