"""The arguments of `fit` and `predict`, checked and turned into arrays. None is changed."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from glmlib.arrays import Array, weigh
from glmlib.engine.blocks import check_by_block
from glmlib.engine.design import Design, Matrix
from glmlib.errors import DomainError, listing
from glmlib.families import Family
from glmlib.labels import Labels
from glmlib.tables import (
    Rows,
    as_array,
    as_matrix,
    as_numbers,
    column_names,
    default_names,
    is_categorical,
    is_missing,
)

MAX_COEFFICIENTS = 10_000


class Encoder(Protocol):
    """What a fit keeps of its formula."""

    formula: str

    def encode(self, rows: Any, offset: Any) -> tuple[Any, Any]:
        """X and the offset, for new rows of the table."""

    def column(self, name: str) -> Any:
        """A column of the table that was fitted."""


@dataclass
class Data:
    """The rows that count. X, which has no column of ones, may be the caller's own array."""

    X: Matrix
    y: Array
    weights: Array | None
    frequencies: Array | None
    offset: Array | None
    intercept: bool
    labels: Labels
    named: bool
    """Whether the columns came with names."""
    classes: Array | None
    absent: tuple[Matrix, Array | None] | None = None
    """X and the offset in the rows of weight or frequency 0."""
    encoder: Encoder | None = None

    def __post_init__(self) -> None:
        weights, frequencies = self.weights, self.frequencies
        # The number of rows, with each as often as its frequency says, and each row's weight in J.
        self.count = len(self.y) if frequencies is None else int(frequencies.sum())
        self.total_weights = frequencies if weights is None else weigh(weights, frequencies)


def read(
    X: Any, y: Any, family: Family, weights: Any, frequencies: Any, offset: Any, intercept: bool
) -> Data:
    """Check everything but that X is finite, which a successful pass over it shows for free."""
    names = column_names(X)
    index = shared_index(X=X, y=y, weights=weights, frequencies=frequencies, offset=offset)
    X = as_matrix(X)
    rows, columns = X.shape
    if rows == 0:
        raise ValueError("X has no rows.")
    if columns + intercept == 0:
        raise ValueError("There is nothing to fit: X has no columns, and intercept is False.")
    labels = Labels(["intercept"] * intercept + (names or default_names(columns)), index)
    successes_and_failures = family.response == "proportion" and as_array(y, "y").shape[1:] == (2,)
    if successes_and_failures or weights is not None or frequencies is not None:
        weights = read_weights(weights, "weights", rows, labels)
        frequencies = read_weights(frequencies, "frequencies", rows, labels)
        if successes_and_failures:
            y, weights = _proportions(y, family, weights, frequencies, rows, labels)
        labels.positions = present_rows(weights, frequencies)
        weights, frequencies = (
            v if v is None else v[labels.present] for v in (weights, frequencies)
        )
    y, classes = _response(y, family, rows, labels)
    _require_support(y, family, weights, labels)
    if family.response == "shares":
        y /= y.sum(axis=1, keepdims=True)
    width = () if not family.vector or classes is None else (len(classes) - (y.ndim == 1),)
    if (size := (columns + intercept) * max(width, default=1)) > MAX_COEFFICIENTS:
        raise ValueError(f"The model has {size:,} coefficients. The limit is {MAX_COEFFICIENTS:,}.")
    data = Data(X, y, weights, frequencies, None, intercept, labels, names is not None, classes)
    if offset is not None:
        data.offset = _read_offset(offset, (rows, *width))
    if labels.positions is not None:
        _set_absent_rows_aside(data, labels.positions)
    if data.offset is not None:
        labels.require_finite(data.offset, "offset")
    return data


def _set_absent_rows_aside(data: Data, present: Array) -> None:
    X, offset, absent = data.X, data.offset, np.delete(np.arange(data.X.shape[0]), present)
    data.absent = Rows(X, absent), None if offset is None else offset[absent]
    data.X, data.offset = Rows(X, present), None if offset is None else offset[present]


def read_weights(values: Any, name: str, rows: int, labels: Labels) -> Array | None:
    """`name` is "weights" or "frequencies"."""
    if values is None:
        return None
    values = _per_row(values, name, rows)
    labels.require_finite(values, name)
    labels.require(values >= 0, values, name, "0 or more")
    if name == "frequencies":
        labels.require(values == np.floor(values), values, name, "a whole number")
    return values


def present_rows(weights: Array | None, frequencies: Array | None) -> Array | None:
    """The positions of the rows that count, or None if they all do."""
    if weights is None and frequencies is None:
        return None
    masks = [values > 0 for values in (weights, frequencies) if values is not None]
    if (present := masks[0] & masks[-1]).all():
        return None
    if not present.any():
        raise ValueError("Every weight is 0, or its frequency is, so there are no rows to fit.")
    return np.flatnonzero(present)


def read_new(
    X: Any, offset: Any, data: Data, width: tuple[int, ...]
) -> tuple[Array, Array | None, Labels]:
    """New rows, with their columns in the order of the fit, and their offset."""
    if data.encoder:
        X, offset = data.encoder.encode(X, offset)
    if offset is None and data.offset is not None:
        raise ValueError(
            "The model was fitted with an offset, so pass offset= for the new rows "
            "too. offset=0 gives the mean per unit of exposure."
        )
    wanted = data.labels.columns[data.intercept :]
    if data.named:
        X = _by_name(X, wanted)
    labels = Labels(data.labels.columns, shared_index(X=X, offset=offset))
    X = as_numbers(X, "X")
    if X.ndim < 2:
        X = X.reshape((-1, 1) if len(wanted) == 1 else (1, -1))
    if X.shape[1:] != (len(wanted),):
        raise ValueError(
            f"X has shape {X.shape}, but the model was fitted on {len(wanted)} column(s), "
            "not counting the intercept."
        )
    Design(X, data.intercept).require_finite(labels)
    if offset is not None:
        offset = _read_offset(offset, (len(X), *width))
        labels.require_finite(offset, "offset")
    return X, offset, labels


def _by_name(X: Any, wanted: list[str]) -> Any:
    """The wanted columns of a data frame or a Series. Anything else is taken by position."""
    if getattr(X, "ndim", 0) == 1 and hasattr(X, "to_frame"):
        if len(wanted) > 1 or (str(X.name) not in wanted and wanted[0] in map(str, X.index)):
            X = X.to_frame().T  # one row of a data frame
        elif X.name is not None:
            X = X.to_frame()
    if not hasattr(X, "columns") or (given := column_names(X) or []) == wanted:
        return X
    if missing := [name for name in wanted if name not in given]:
        raise ValueError(
            f"X lacks columns that the model was fitted on: {listing(missing)}. It has "
            f"{listing(given)}."
        )
    if repeated := [name for name in wanted if given.count(name) + wanted.count(name) > 2]:
        raise ValueError(f"Columns cannot be matched: {repeated[0]!r} names more than one.")
    return X[[X.columns[given.index(name)] for name in wanted]]


def read_groups(groups: Any, data: Data) -> Array:
    """A code from 0 for each row that counts."""
    labels = data.labels
    if isinstance(groups, str) and data.encoder:
        groups = data.encoder.column(groups)
    shared_index(labels.index, groups=groups)
    rows = len(data.y) + (data.absent[0].shape[0] if data.absent else 0)
    return _codes(groups, "groups", "a label", rows, labels)[0]


def _read_offset(offset: Any, shape: tuple[int, ...]) -> Array:
    """An offset with the shape of z. One number for a row applies to each of its components."""
    offset = as_numbers(offset, "offset")
    if offset.shape == shape:
        return offset.astype(float)
    return np.broadcast_to(_per_row(offset, "offset", shape[0]), shape[::-1]).T.copy()


def shared_index(first: Any = None, **arguments: Any) -> Any:
    """The first row labels among the arguments, if any is a pandas object.

    Rows are paired by position, so the same labels in another order are refused.
    """
    for name, values in arguments.items():
        index = getattr(values, "index", None)
        if index is None or callable(index):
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
    if values.shape == (rows,):
        return values
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have one value for each row, but has shape {values.shape}.")
    _require_rows(values, name, rows)
    return values.reshape(rows)


def _require_rows(values: Array, name: str, rows: int) -> None:
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {len(values)}.")


def _per_row(values: Any, name: str, rows: int) -> Array:
    values = as_numbers(values, name).astype(float)
    return np.full(rows, values) if values.ndim == 0 else _one_column(values, name, rows)


def _proportions(
    y: Any,
    family: Family,
    weights: Array | None,
    frequencies: Array | None,
    rows: int,
    labels: Labels,
) -> tuple[Array, Array]:
    """The share of successes and the trials, from two columns: successes and failures."""
    if weights is not None:
        raise ValueError(
            "y holds successes and failures, which give the weights. To repeat or leave out rows, "
            "pass frequencies= instead of weights=."
        )
    counts = as_numbers(y, "y").astype(float)
    _require_rows(counts, "y", rows)
    if frequencies is not None:
        counts[frequencies == 0] = 0
    labels.require_finite(counts, "y")
    fine = (counts >= 0) & (family.quasi | (counts == np.floor(counts)))
    labels.require(fine[:, 0] & fine[:, 1], counts, "y", "counts of successes and of failures")
    trials = counts[:, 0] + counts[:, 1]
    return counts[:, 0] / trials, trials


def _response(y: Any, family: Family, rows: int, labels: Labels) -> tuple[Array, Array | None]:
    """A finite float copy of y, and the names of its classes or parts if it has any."""
    if hasattr(y, "iloc") and y.shape[1:] == (1,):
        y = y.iloc[:, 0]
    classes = np.arange(2) if family.response == "binary" else None
    two_classes = family.response in ("binary", "proportion") and _holds_labels(y)
    if two_classes or family.response == "class":
        codes, classes = _codes(y, "y", "a class label", rows, labels)
        if classes.dtype.kind == "f" and not is_categorical(y):
            whole = np.isfinite(classes) & (classes == np.floor(classes))
            rule = "a class label: text or a whole number"
            labels.require(whole[codes], classes[codes], "y", rule)
        if len(classes) < 2 or (len(classes) > 2 and two_classes):
            needs = (
                'exactly 2 (for more, use family="multinomial")' if two_classes else "at least 2"
            )
            raise DomainError(
                f"y has {len(classes)} class(es), {listing(list(classes))}, but needs {needs}."
            )
        return codes.astype(float), classes
    if family.vector:
        names, y = column_names(y), as_numbers(y, "y")
        if y.ndim != 2 or y.shape[1] < 2:
            raise ValueError(
                f"y needs a column for each of 2 or more parts, but has shape {y.shape}."
            )
        _require_rows(y, "y", rows)
        y, classes = y[labels.present].astype(float), np.array(names or range(y.shape[1]))
    else:
        y = _one_column(as_numbers(y, "y"), "y", rows)[labels.present].astype(float)
    labels.require_finite(y, "y")
    return y, classes


def _require_support(y: Array, family: Family, weights: Array | None, labels: Labels) -> None:
    """A fraction of a count means that the weights are missing, and every se would be wrong."""

    def whole_count(y: Array, weights: Array) -> Array:
        counts = y * weights
        whole = np.abs(counts - np.rint(counts)) <= 1e-3 + 1e-6 * counts  # y may be rounded
        return family.supports_rate(y) & (whole | (y == 1))

    if family.least_squares:  # Every finite y is possible.
        return
    if (
        family.rates
        and (weights is not None or family.response == "proportion")
        and family.holds_rates(y)
    ):
        fine = check_by_block(
            whole_count, y, np.broadcast_to(1.0 if weights is None else weights, y.shape)
        )
    else:
        fine = check_by_block(family.support, y)
    labels.require(fine, y, "y", family.support_text)


def _holds_labels(y: Any) -> bool:
    """Whether y is categorical or text."""
    values = as_array(y, "y")
    return is_categorical(y) or (
        values.dtype.kind == "O" and any(isinstance(v, str) for v in values.flat)
    )


def _codes(given: Any, name: str, rule: str, rows: int, labels: Labels) -> tuple[Array, Array]:
    """Codes from 0, and the labels that occur: sorted, or in a categorical's own order."""

    def present(values: Array) -> Array:
        return _one_column(values, name, rows)[labels.present]

    def renumbered(codes: Array, known: Array) -> tuple[Array, Array]:
        labels.require(codes >= 0, np.broadcast_to(np.nan, len(codes)), name, rule)
        occurs = np.bincount(codes, minlength=len(known)) > 0
        return (codes, known) if occurs.all() else ((np.cumsum(occurs) - 1)[codes], known[occurs])

    if is_categorical(given):
        categorical = getattr(given, "array", given)
        return renumbered(present(categorical.codes), np.asarray(categorical.categories))
    if hasattr(given, "factorize") and given.dtype != int:  # Hashing is far faster than sorting.
        codes, known = given.factorize()
        codes, known = renumbered(present(codes), np.asarray(known))
        ranks, distinct = _ranks(known, name)
        return ranks[codes], distinct
    values = present(as_array(given, name))
    if values.dtype == int and values.min() >= 0 and values.max() <= rows:
        return renumbered(values, np.arange(values.max() + 1))
    missing = [is_missing(v) for v in values] if values.dtype.kind == "O" else values != values
    labels.require(~np.asarray(missing), values, name, rule)
    return _ranks(values, name)


def _ranks(values: Array, name: str) -> tuple[Array, Array]:
    try:
        distinct, ranks = np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes text and numbers. Use one kind of label.") from None
    return ranks, distinct
