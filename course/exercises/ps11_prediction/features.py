"""From a raw table to a design matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glmcourse.exercise import SIDE_RULES, Case, EdgeCase, Function

from .._regressions import Array
from .tables import frame


def _indicators(labels: Any, categories: Any) -> Array:
    return np.array([[float(label == each) for each in categories] for label in labels])


def _labels(rng: np.random.Generator) -> Iterator[Case]:
    for count, m in [(4, 7), (2, 3)]:
        words = rng.permutation(["oak", "elm", "fir", "ash", "yew", "box"])
        train_labels = rng.permutation(np.tile(words[:count], 2))
        yield {"labels": np.resize(words[1 : count + 1], m), "train_labels": train_labels}


_HOMES = np.array(["rent", "owner", "parents", "rent"])

indicator_columns = Function(
    "indicator_columns",
    expected=lambda labels, train_labels: _indicators(labels, sorted(set(train_labels))[1:]),
    examples=[
        {"labels": _HOMES, "train_labels": _HOMES},
        {"labels": np.array(["rent", "boat", "rent"]), "train_labels": _HOMES},
    ],
    inputs=_labels,
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@indicator_columns.mistake("The categories must come from `train_labels`, and not from `labels`.")
def own_categories(labels: Array, train_labels: Array) -> Array:
    return _indicators(labels, np.unique(labels)[1:])


@indicator_columns.mistake("The first category is the reference, and gets no column.")
def reference_kept(labels: Array, train_labels: Array) -> Array:
    return _indicators(labels, np.unique(train_labels))


@indicator_columns.mistake("The categories are in the order in which they appear. Sort them.")
def order_of_appearance(labels: Array, train_labels: Array) -> Array:
    return _indicators(labels, pd.unique(train_labels)[1:])


@indicator_columns.alternative
def with_pandas(labels: Array, train_labels: Array) -> Any:
    return pd.get_dummies(labels).reindex(columns=np.unique(train_labels)[1:], fill_value=False)


def _hinges(x: Array, knots: Array) -> Array:
    return np.column_stack([x, np.clip(np.subtract.outer(x, knots), 0, None)])


def _knots(train_x: Array, pieces: int) -> Array:
    return np.percentile(train_x, np.linspace(0, 100, pieces + 1))[1:-1]


def _curve(x: list[float], train_x: list[float], pieces: int) -> Case:
    return {"x": np.array(x), "train_x": np.array(train_x), "pieces": pieces}


hinge_columns = Function(
    "hinge_columns",
    expected=lambda x, train_x, pieces: _hinges(x, _knots(train_x, pieces)),
    examples=[
        _curve([0.0, 3.0, 12.0, 5.0], [1.0, 2.0, 4.0, 10.0], 3),
        _curve([1, 9, 4], [0, 2, 3, 9], 2),
        _curve([1.5, 9.0], [0.0, 2.0, 3.0], 1),
        _curve([-3.0, 2.0], [-1.0, -1.0, -1.0, 5.0], 3),
    ],
    inputs=lambda rng: [
        *(
            {"x": rng.uniform(-3, 9, m), "train_x": rng.gamma(2, size=9) - 1, "pieces": pieces}
            for m, pieces in [(7, 4), (1, 3), (5, 1)]
        ),
        {"x": rng.uniform(-3, 9, 3), "train_x": np.array([2.0, 2, 6, 2, 2, 4]), "pieces": 4},
    ],
    from_scratch=True,
    side_rules=[*SIDE_RULES, EdgeCase("`pieces` is 1", lambda case: case["pieces"] == 1)],
)


@hinge_columns.mistake("The knots must come from `train_x`, or θ would not suit the new rows.")
def own_knots(x: Array, train_x: Array, pieces: int) -> Array:
    return _hinges(x, _knots(x, pieces))


@hinge_columns.mistake("These knots are equally far apart. Put them at the quantiles.")
def evenly_spaced(x: Array, train_x: Array, pieces: int) -> Array:
    return _hinges(x, np.linspace(train_x.min(), train_x.max(), pieces + 1)[1:-1])


@hinge_columns.mistake("A line of `pieces` pieces has one knot fewer than that.")
def one_knot_too_many(x: Array, train_x: Array, pieces: int) -> Array:
    return _hinges(x, _knots(train_x, pieces + 1))


@hinge_columns.alternative
def knot_by_knot(x: Array, train_x: Array, pieces: int) -> Array:
    knots = [np.quantile(train_x, k / pieces) for k in range(1, pieces)]
    return np.array([x, *(np.where(x > knot, x - knot, 0) for knot in knots)]).T


interactions = Function(
    "interactions",
    expected=lambda A, B: np.array([np.kron(a, b) for a, b in zip(A, B, strict=True)]),
    examples=[
        {"A": np.array([[1.0, 2], [3, 4], [5, 6]]), "B": np.array([[1.0, 10], [0, 1], [1, 0]])},
        {"A": np.array([[2], [3]]), "B": np.array([[1, 0, 5], [0, 1, 7]])},
        {"A": np.array([[2.0, 3, -1]]), "B": np.array([[5.0, 7]])},
    ],
    inputs=lambda rng: [
        {"A": rng.normal(size=(m, a)), "B": rng.normal(size=(m, b))}
        for m, a, b in [(5, 3, 2), (1, 2, 4)]
    ],
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@interactions.mistake("The products are right, in another order. The column of B changes fastest.")
def other_order(A: Array, B: Array) -> Array:
    return np.column_stack([a * b for b in B.T for a in A.T])


@interactions.mistake("`A * B` pairs each column with one other. Every pair is needed.")
def matching_columns_only(A: Array, B: Array) -> Array:
    return A * B


@interactions.alternative
def by_broadcasting(A: Array, B: Array) -> Array:
    return (A[:, :, None] * B[:, None, :]).reshape(len(A), -1)


def _design(
    train: Any, rows: Any, numbers: list[str], categories: list[str], pieces: int, slip: str = ""
) -> Array:
    blocks = [np.ones(len(rows))]
    for name in numbers:
        filler = train[name].mean() if slip == "mean" else train[name].median()
        train_x = train[name].fillna(filler).to_numpy()
        x = rows[name].fillna(rows[name].median() if slip == "own median" else filler).to_numpy()
        columns, seen = (_hinges(each, _knots(train_x, pieces)) for each in (x, train_x))
        seen = columns if slip == "own scale" else seen
        spread = seen.std(axis=0, ddof=int(slip == "ddof"))
        blocks.append((columns - seen.mean(axis=0)) / (spread + (spread == 0) * (slip != "zero")))
    blocks += [_indicators(rows[name], sorted(set(train[name]))[1:]) for name in categories]
    return np.column_stack(blocks)


def _asked(train: Any, rows: Any, numbers: str, categories: str, pieces: int) -> Case:
    names = {"numbers": numbers.split(), "categories": categories.split()}
    return {"train": train, "rows": rows, **names, "pieces": pieces}


def _tables(rng: np.random.Generator) -> Iterator[Case]:
    def table(m: int) -> Any:
        p, q = rng.gamma(2, 5, (2, m)).round(2).tolist()
        tree = rng.permutation(np.resize(["oak", "elm", "fir"], m)).tolist()
        return frame(rng.permutation(m).tolist(), p=p, tree=tree, q=[np.nan, *q[1:]])

    yield _asked(table(8), table(4), "q p", "tree", 3)
    yield _asked(frame(p=[0, 7, 7, 7]), table(2), "p", "", 2)


_TRAIN = frame(age=[20, 30, 40, 70], home=["rent", "owner", "rent", "parents"])
_GAPS = frame(age=[20, 30, 40, 70], income=[0.1, np.nan, 0.2, 0.9])
_NEW_GAPS = frame([8, 2, 5], age=[25, 50, 60], income=[0.4, np.nan, 0.7])

build_design = Function(
    "build_design",
    expected=_design,
    examples=[
        _asked(_TRAIN, frame(age=[30, 60], home=["rent", "owner"]), "age", "home", 1),
        _asked(_GAPS, _NEW_GAPS, "income age", "", 2),
        _asked(_TRAIN, frame([5], age=[30], home=["parents"]), "", "home", 2),
        _asked(frame(debt=[3, 3, 3]), frame(debt=[3, 5]), "debt", "", 1),
        _asked(frame(debt=[0, 3, 3, 3]), frame(debt=[1, 5]), "debt", "", 2),
        _asked(_TRAIN, frame(age=[25, 60]), "age", "", 3),
    ],
    inputs=_tables,
    from_scratch=True,
    side_rules=[
        *SIDE_RULES,
        EdgeCase(
            "a column is constant in `train`",
            lambda case: case["numbers"] in (["debt"], ["p"]),
        ),
    ],
)


@build_design.mistake("`rows` is scaled by its own mean and spread. Use those of `train`.")
def own_scale(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Array:
    return _design(train, rows, numbers, categories, pieces, "own scale")


@build_design.mistake("A missing value in `rows` takes the median of `train`, not that of `rows`.")
def own_median(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Array:
    return _design(train, rows, numbers, categories, pieces, "own median")


@build_design.mistake("Fill the missing values with the median. This uses the mean.")
def mean_for_median(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Array:
    return _design(train, rows, numbers, categories, pieces, "mean")


@build_design.mistake("pandas' `std` divides by m − 1. Use numpy's, which divides by m.")
def pandas_std(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Array:
    return _design(train, rows, numbers, categories, pieces, "ddof")


@build_design.mistake("A constant column has a standard deviation of 0. Divide by 1.", minor=True)
def divides_by_zero(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Array:
    return _design(train, rows, numbers, categories, pieces, "zero")


@build_design.alternative
def both_tables_together(train: Any, rows: Any, numbers: Any, categories: Any, pieces: int) -> Any:
    both, m = pd.concat([train, rows]).fillna(train[numbers].median()), len(train)
    X = np.ones((len(both), 1))
    for name in numbers:
        x = both[name].to_numpy()
        for column in _hinges(x, _knots(x[:m], pieces)).T:
            X = np.c_[X, (column - column[:m].mean()) / (column[:m].std() or 1)]
    for name in categories:
        X = np.c_[X, _indicators(both[name], np.unique(train[name])[1:])]
    return X[m:]
