"""The rows and the rules of an applied exercise. `glmcourse.exercise.Applied` is built on this."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glmcourse.course.errors import CourseError
from glmkit.checking import applied, probes
from glmkit.checking.spec import Case, Spec

if TYPE_CHECKING:  # every command loads this module, and few need pandas
    import pandas as pd

Model = Callable[["pd.DataFrame", "pd.DataFrame"], Any]
TRIAL_SPLITS = 20


class Baseline(NamedTuple):
    """The student's held-out loss may be at most `ratio` times that of `predict`."""

    label: str
    """Completes "its loss is 4% above that of ...". The task should state it, with the ratio."""
    predict: Model
    ratio: float = 1.0
    weight: float = 1.0
    """Its part of the points, relative to the other baselines and quantities."""


class Quantity(NamedTuple):
    """A number that must lie within atol + rtol·|value| of the value that `expected` gives."""

    rtol: float = 0.0
    atol: float = 0.0
    weight: float = 1.0


class Split(NamedTuple):
    train: pd.DataFrame
    held_out: pd.DataFrame


@dataclass(eq=False, kw_only=True)
class HeldOut:
    name: str = field(kw_only=False)
    table: Callable[[], pd.DataFrame]
    """Loads the rows that students have."""
    response: str | tuple[str, ...]
    """Its column. For the loss "classes": one of labels, or several of shares."""
    loss: applied.Loss
    baselines: Sequence[Baseline]
    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    alter: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Changes the responses for the hidden test, in a way that any sound fit follows."""
    staff_rows: Callable[[], pd.DataFrame] | None = None
    """Loads rows that students do not have. The hidden test predicts these from all of `table`."""
    held_out_share: float = 0.4
    same_rows: bool = False
    """The hidden test splits the rows as the check does, for a loss that turns on a few rows."""

    def split(self, hidden: bool, trial: int = 0) -> Split:
        """The course's seed plays no part, so what `audit` proves holds in every course."""
        if not (self.alter or self.staff_rows):
            raise CourseError(f"`{self.name}` needs `alter` or `staff_rows`.")
        rows = self.table()
        size = round(self.held_out_share * len(rows))
        staff = self.staff_rows() if hidden and self.staff_rows else None
        if staff is not None:
            from pandas import concat

            rows, size = concat([staff, rows], ignore_index=True), len(staff)
        if hidden and self.alter:
            rows = self.alter(rows)
        if staff is not None and not trial:
            return Split(rows.iloc[size:], rows.iloc[:size])
        others = hidden and not self.same_rows
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), others, trial])
        labels = rows.select_dtypes(exclude="number")
        for _ in range(100):
            sides = held, kept = np.split(rng.permutation(len(rows)), [size])
            # With every category on both sides, any way of coding them gives the same columns.
            if all(labels.iloc[side].nunique().equals(labels.nunique()) for side in sides):
                return Split(rows.iloc[np.sort(kept)], rows.iloc[np.sort(held)])
        raise CourseError(f"The table of `{self.name}` has a category too rare to split.")

    def case(self, split: Split) -> Case:
        new = split.held_out.drop(columns=self._responses)
        tables = {"train": split.train, "new": new}
        return {key: rows.to_csv(index=False, lineterminator="\n") for key, rows in tables.items()}

    def with_rules(self, spec: Spec, split: Split) -> Spec:
        """Complete a spec whose expected value is one sound result."""
        sound, y = applied.parts(spec.expected[0]), self._observed(split)
        models = {baseline.predict for baseline in self.baselines}
        results = {predict: predict(*applied.tables(spec.cases[0])) for predict in models}
        bars = []
        for label, predict, ratio, weight in self.baselines:
            h = np.asarray(results[predict], dtype=float)
            loss = applied.mean_loss(self.loss, y, np.broadcast_to(h, y.shape))
            if not 0 < loss < np.inf:
                raise CourseError(f"`{self.name}`: the loss of the baseline {label!r} is {loss}.")
            bars.append([label, loss, ratio, weight])
        ranges = []
        for key, (rtol, atol, weight) in self.quantities.items():
            value = float(sound[key])
            reach = atol + rtol * abs(value)
            ranges.append([key, value - reach, value + reach, weight])
        rules = {"loss": self.loss, "observed": y, "baselines": bars, "ranges": ranges}
        return replace(spec, expected=[{**sound, "rules": rules}])

    def unfair(self, spec_for: Callable[[Split], Spec], sound: Sequence[Model]) -> Iterator[str]:
        """Where a sound answer passes only by the luck of the split, or a stored one earns."""
        for trial in range(1, TRIAL_SPLITS + 1):
            spec = spec_for(self.split(hidden=True, trial=trial))
            for answer in sound:
                [outcome] = probes.run("applied", answer, spec.cases, {})
                if missed := applied.shortfall(spec, outcome.value):
                    yield (
                        f"`{self.name}`: `{answer.__name__}` fails on another split of the rows, "
                        f"so a sound answer could fail by luck. {outcome.detail or missed[0]}"
                    )
                    return
        if self.alter:
            spec = spec_for(self.split(hidden=True))
            stored = sound[0](self.table(), applied.tables(spec.cases[0])[1])
            for met in applied.criteria(spec.expected[0]["rules"], stored):
                if not met.fault:
                    yield (
                        f"`{self.name}`: a result stored from the students' table meets "
                        f"`{met.label}`. Make `alter` change it more."
                    )

    @property
    def _responses(self) -> list[str]:
        return [self.response] if isinstance(self.response, str) else list(self.response)

    def _observed(self, split: Split) -> np.ndarray:
        y = split.held_out[self._responses].to_numpy()
        if self.loss != "classes":
            return y[:, 0].astype(float)
        if isinstance(self.response, str):
            return (y == np.unique(split.train[self.response])).astype(float)
        return y / y.sum(axis=1, keepdims=True)
