"""Calibration, the confusion matrix, the area under the ROC curve, and a threshold from costs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from glmcourse.exercise import SIDE_RULES, Case, Formula, Function

from .._regressions import Array


def _scored(y: list[int], h: list[float], **more: Any) -> Case:
    return {"y": np.array(y), "h": np.array(h), **more}


def _predictions(rng: np.random.Generator, m: int) -> Case:
    return {"y": rng.permutation(np.arange(m) % 3 == 0).astype(int), "h": rng.beta(2, 4, m)}


def _group_means(y: Array, h: Array, order: Array, bins: int) -> Array:
    return np.transpose([[h[g].mean(), y[g].mean()] for g in np.array_split(order, bins)])


calibration = Function(
    "calibration",
    expected=lambda y, h, bins: _group_means(y, h, np.argsort(h), bins),
    examples=[
        _scored([1, 0, 0, 1, 1, 0], [0.9, 0.1, 0.5, 0.2, 0.7, 0.3], bins=2),
        _scored([0, 1, 0, 1, 0, 1, 0], [0.4, 0.8, 0.1, 0.3, 0.2, 0.95, 0.6], bins=3),
        _scored([0, 1, 0, 0], [0.05, 0.15, 0.1, 0.9], bins=2),
    ],
    inputs=lambda rng: [_predictions(rng, m) | {"bins": bins} for m, bins in [(23, 4), (10, 5)]],
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@calibration.mistake("The rows are split in their given order. Sort them by h first.")
def unsorted(y: Array, h: Array, bins: int) -> Array:
    return _group_means(y, h, np.arange(len(h)), bins)


@calibration.mistake("h is sorted and y is not, so each y has lost its own h.")
def only_h_sorted(y: Array, h: Array, bins: int) -> Array:
    return _group_means(y, np.sort(h), np.arange(len(h)), bins)


@calibration.alternative
def sorted_pairs(y: Array, h: Array, bins: int) -> Any:
    parts = np.array_split(np.array(sorted(zip(h, y, strict=True))), bins)
    return [part[:, 0].mean() for part in parts], [part[:, 1].mean() for part in parts]


def _counts(y: Array, predicted: Array) -> Array:
    return np.bincount(2 * y + predicted, minlength=4).reshape(2, 2)


def _thresholds(rng: np.random.Generator) -> Iterator[Case]:
    first = _predictions(rng, 19)
    h = first["h"].round(2)
    yield first | {"h": h, "threshold": float(np.sort(h)[7])}
    yield _predictions(rng, 8) | {"threshold": 1.0}


confusion = Function(
    "confusion",
    expected=lambda y, h, threshold: _counts(y, h >= threshold),
    examples=[
        _scored([0, 0, 0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.4, 0.6, 0.7, 0.1, 0.8, 0.9], threshold=0.3),
        _scored([0, 1, 1], [0.2, 0.5, 0.75], threshold=0.5),
        _scored([0, 1, 0], [0.2, 0.5, 0.75], threshold=0.9),
    ],
    inputs=_thresholds,
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@confusion.mistake("The row is the true y and the column is the prediction. This is the transpose.")
def transposed(y: Array, h: Array, threshold: float) -> Array:
    return _counts(y, h >= threshold).T


@confusion.mistake("An h equal to the threshold counts as a prediction of 1.")
def strictly_above(y: Array, h: Array, threshold: float) -> Array:
    return _counts(y, h > threshold)


@confusion.mistake("The class 0 comes first, in the rows and in the columns.")
def positives_first(y: Array, h: Array, threshold: float) -> Array:
    return _counts(y, h >= threshold)[::-1, ::-1]


@confusion.mistake("A class that is never predicted still needs its column, of zeros.")
def empty_column_dropped(y: Array, h: Array, threshold: float) -> Array:
    counts = _counts(y, h >= threshold)
    return counts[:, counts.any(axis=0)]


@confusion.alternative
def cell_by_cell(y: Array, h: Array, threshold: float) -> Any:
    return [[np.sum((y == i) & ((h >= threshold) == j)) for j in (0, 1)] for i in (0, 1)]


auc = Function(
    "auc",
    expected=lambda y, h: np.mean(1 + np.sign(h[y == 1, None] - h[y == 0])) / 2,
    examples=[
        _scored([0, 1, 0, 1, 0], [0.1, 0.3, 0.4, 0.8, 0.2]),
        _scored([1, 0, 1, 0], [0.6, 0.6, 0.9, 0.2]),
    ],
    inputs=lambda rng: [
        each | {"h": each["h"].round(1)} for each in (_predictions(rng, 31), _predictions(rng, 8))
    ],
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@auc.mistake("A pair with equal h counts as half. Here it counts as nothing.")
def ties_lost(y: Array, h: Array) -> float:
    return np.mean(h[y == 1, None] > h[y == 0])


@auc.mistake("A pair with equal h counts as half. Here it counts in full.")
def ties_won(y: Array, h: Array) -> float:
    return np.mean(h[y == 1, None] >= h[y == 0])


@auc.mistake("This is the share of pairs in the wrong order.")
def classes_swapped(y: Array, h: Array) -> float:
    return np.mean(1 - np.sign(h[y == 1, None] - h[y == 0])) / 2


@auc.alternative
def area_by_trapezoids(y: Array, h: Array) -> float:
    above = h[:, None] >= np.r_[np.inf, np.unique(h)[::-1]]
    return np.trapezoid(above[y == 1].mean(axis=0), above[y == 0].mean(axis=0))


best_threshold = Formula(
    "best_threshold",
    expected=lambda cost_fp, cost_fn: 1 / (1 + cost_fn / cost_fp),
    examples=[{"cost_fp": 1, "cost_fn": 4}, {"cost_fp": 2.3, "cost_fn": 0.7}],
    inputs=lambda rng: [{"cost_fp": a, "cost_fn": b} for a, b in rng.uniform(0.5, 9, (2, 2))],
)


@best_threshold.mistake("When missing a 1 costs more, the threshold must fall. This one rises.")
def costs_swapped(cost_fp: Any, cost_fn: Any) -> Any:
    return cost_fn / (cost_fp + cost_fn)


@best_threshold.mistake("This is the threshold for the odds h / (1 − h). Solve for h itself.")
def odds_for_probability(cost_fp: Any, cost_fn: Any) -> Any:
    return cost_fp / cost_fn


@best_threshold.alternative
def one_minus_the_other(cost_fp: Any, cost_fn: Any) -> Any:
    return 1 - cost_fn / (cost_fn + cost_fp)
