"""The arguments of `fit` and `predict`, checked and turned into arrays. None is changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glmlib import families
from glmlib.arrays import Array
from glmlib.blocks import holds
from glmlib.design import Matrix
from glmlib.errors import DomainError, listing
from glmlib.families import Family
from glmlib.tables import (
    Labels,
    Rows,
    column_names,
    is_categorical,
    is_missing,
    matrix,
    numbers,
    plain,
    row_index,
)

MAX_COEFFICIENTS = 10_000


@dataclass
class Data:
    """The rows that count. X, which has no column of ones, may be the caller's own array."""

    X: Matrix
    y: Array
    weights: Array | None
    offset: Array | None
    intercept: bool
    labels: Labels
    named: bool
    """Whether the columns came with names."""
    classes: Array | None
    absent: tuple[Matrix, Array | None] | None
    """X and the offset in the rows of weight 0."""


def read(X: Any, y: Any, family: Family, weights: Any, offset: Any, intercept: bool) -> Data:
    """Check everything but that X is finite, which a successful pass over it shows for free."""
    names, index = column_names(X), _shared_index(X=X, y=y, weights=weights, offset=offset)
    X = matrix(X)
    rows, columns = X.shape
    if rows == 0:
        raise ValueError("X has no rows.")
    if columns + intercept == 0:
        raise ValueError("There is nothing to fit: X has no columns, and intercept is False.")
    labels = Labels(
        ["intercept"] * intercept + (names or [f"x{j + 1}" for j in range(columns)]), index
    )
    keep: Array | slice = slice(None)
    if weights is not None:
        weights = _per_row(weights, "weights", rows)
        labels.require_finite(weights, "weights")
        labels.require(weights >= 0, weights, "weights", "0 or more")
        if not weights.any():
            raise ValueError("Every weight is 0, so there are no rows to fit.")
        if not weights.all():
            keep = labels.positions = np.flatnonzero(weights)
    y, classes = _response(y, family, rows, keep, labels)
    width = () if not family.vector or classes is None else (len(classes) - (y.ndim == 1),)
    if (size := (columns + intercept) * max(width, default=1)) > MAX_COEFFICIENTS:
        raise ValueError(f"The model has {size:,} coefficients. The limit is {MAX_COEFFICIENTS:,}.")
    offset = read_offset(offset, (rows, *width))
    absent = None
    if labels.positions is not None:
        dropped = np.flatnonzero(weights == 0)
        absent = Rows(X, dropped), None if offset is None else offset[dropped]
        X, weights = Rows(X, labels.positions), weights[keep]
        offset = None if offset is None else offset[keep]
    if offset is not None:
        labels.require_finite(offset, "offset")
    if family is families.binomial:
        _require_whole_successes(y, weights, labels)
    return Data(X, y, weights, offset, intercept, labels, names is not None, classes, absent)


def read_new(X: Any, data: Data) -> tuple[Array, Labels]:
    """New rows, with their columns in the order of the fit. Named columns are matched by name."""
    wanted = data.labels.columns[data.intercept :]
    if data.named and len(wanted) > 1 and getattr(X, "ndim", 0) == 1 and hasattr(X, "to_frame"):
        X = X.to_frame().T  # one row of a data frame
    if data.named and hasattr(X, "columns") and (given := column_names(X) or []) != wanted:
        if missing := [name for name in wanted if name not in given]:
            raise ValueError(f"X lacks columns that the model was fitted on: {listing(missing)}.")
        if repeated := [name for name in wanted if given.count(name) + wanted.count(name) > 2]:
            raise ValueError(f"Columns cannot be matched: {repeated[0]!r} names more than one.")
        X = X[[X.columns[given.index(name)] for name in wanted]]
    labels = Labels(data.labels.columns, row_index(X))
    X = numbers(X, "X")
    if X.ndim < 2:
        X = X.reshape((-1, 1) if len(wanted) == 1 else (1, -1))
    if X.shape[1:] != (len(wanted),):
        raise ValueError(
            f"X has shape {X.shape}, but the model was fitted on {len(wanted)} column(s), "
            "not counting the intercept."
        )
    labels.require_finite_columns(X)
    return X, labels


def read_offset(offset: Any, shape: tuple[int, ...]) -> Array | None:
    """An offset with the shape of z. One number for a row applies to each of its components."""
    if offset is None:
        return None
    offset = numbers(offset, "offset")
    if offset.shape == shape:
        return offset.astype(float)
    return np.broadcast_to(_per_row(offset, "offset", shape[0]), shape[::-1]).T.copy()


def _shared_index(**arguments: Any) -> Any:
    """The row labels. Rows are paired by position, so labels in another order are refused."""
    first = None
    for name, values in arguments.items():
        if (index := row_index(values)) is None:
            continue
        if first is None:
            first = index
        elif len(index) == len(first) and not index.equals(first) and index.isin(first).all():
            raise ValueError(
                f"{name} has the same row labels as the other arguments, in another order. Reindex "
                f"it to pair rows by label, or pass {name}.to_numpy() to pair them by position."
            )
    return first


def _one_column(values: Array, name: str, rows: int) -> Array:
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have one value for each row, but has shape {values.shape}.")
    _require_rows(values, name, rows)
    return values.reshape(rows)


def _require_rows(values: Array, name: str, rows: int) -> None:
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {len(values)}.")


def _per_row(values: Any, name: str, rows: int) -> Array:
    values = numbers(values, name).astype(float)
    return np.full(rows, values) if values.ndim == 0 else _one_column(values, name, rows)


def _response(
    y: Any, family: Family, rows: int, keep: Array | slice, labels: Labels
) -> tuple[Array, Array | None]:
    """A checked float copy of y, and the names of its classes or parts if it has any."""
    if hasattr(y, "iloc") and y.shape[1:] == (1,):
        y = y.iloc[:, 0]
    classes = None
    if family is families.multinomial or (family is families.bernoulli and _holds_labels(y)):
        y, classes = _class_codes(y, rows, keep, labels)
        if len(classes) < 2 or (len(classes) > 2 and family is families.bernoulli):
            needs = (
                "at least 2" if family.vector else 'exactly 2 (for more, use family="multinomial")'
            )
            raise DomainError(
                f"y has {len(classes)} class(es), {listing(list(classes))}, but needs {needs}."
            )
    elif family.vector:
        names, y = column_names(y), numbers(y, "y")
        if y.ndim != 2 or y.shape[1] < 2:
            raise ValueError(
                f"y needs a column for each of 2 or more parts, but has shape {y.shape}."
            )
        _require_rows(y, "y", rows)
        y, classes = y[keep].astype(float), np.array(names or range(y.shape[1]))
    else:
        y = _one_column(numbers(y, "y"), "y", rows)[keep].astype(float)
    labels.require_finite(y, "y")
    if family is not families.gaussian:
        labels.require(holds(family.support, y), y, "y", family.support_text)
    if family is families.dirichlet:
        y /= y.sum(axis=1, keepdims=True)
    elif family is families.bernoulli and classes is None:
        classes = np.arange(2)
    return y, classes


def _holds_labels(y: Any) -> bool:
    """Whether y is categorical or text."""
    values = plain(y, "y")
    return is_categorical(y) or (
        values.dtype.kind == "O" and any(isinstance(v, str) for v in values.flat)
    )


def _class_codes(y: Any, rows: int, keep: Array | slice, labels: Labels) -> tuple[Array, Array]:
    """Codes from 0, and the classes that occur: sorted, or in a categorical's own order."""
    values = _one_column(plain(y, "y"), "y", rows)[keep]
    if values.dtype.kind == "O":
        labels.require(np.array([not is_missing(v) for v in values]), values, "y", "a class label")
    elif values.dtype.kind == "f":
        whole = np.isfinite(values) & (is_categorical(y) | (values == np.floor(values)))
        labels.require(whole, values, "y", "a class label: text or a whole number")
    if is_categorical(y):
        categorical = getattr(y, "array", y)
        present, codes = np.unique(categorical.codes[keep], return_inverse=True)
        return codes.astype(float), np.asarray(categorical.categories)[present]
    try:
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes text and numbers. Use one kind of label.") from None
    return codes.astype(float), classes


def _require_whole_successes(y: Array, trials: Array | None, labels: Labels) -> None:
    """A fraction of a success means that the trials are missing, and every se would be wrong."""

    def whole(y: Array, trials: Array) -> Array:
        successes = y * trials
        return (np.abs(successes - np.rint(successes)) <= 1e-3 + 1e-6 * successes) | (y == 1)

    labels.require(
        holds(whole, y, np.broadcast_to(1.0 if trials is None else trials, y.shape)),
        y,
        "y",
        "a whole number of successes divided by its weight (pass weights=trials)",
    )
