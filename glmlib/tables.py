"""Arrays, lists and data frames as float arrays, with errors that name the column.

Data frames are recognised by their attributes, so that pandas need not be imported.
"""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from glmlib.arrays import Array, pick
from glmlib.engine.blocks import BLOCK_ENTRIES
from glmlib.engine.design import Matrix

_NUMERIC = "biuf"


class Rows:
    """Some rows of a matrix, which are not read until they are made an array."""

    def __init__(self, source: Matrix, positions: Array) -> None:
        self.source, self.positions = source, positions
        self.shape = (len(positions), source.shape[1])

    def __getitem__(self, rows: slice | Array) -> "Rows":
        return Rows(self.source, self.positions[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(pick(self.source, self.positions))


class Columns:
    """A data frame's columns, each of its own dtype, which are joined only when made an array."""

    def __init__(self, columns: list[Any], owner: Any = None) -> None:
        # While it has a second owner, pandas 3 copies a column before changing it.
        self.columns, self.owner = columns, owner
        self.shape = (len(columns[0]), len(columns))

    def __getitem__(self, rows: slice | Array) -> "Columns":
        return Columns([column[rows] for column in self.columns])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        arrays = [
            c if isinstance(c, np.ndarray) else c.to_numpy(float, na_value=np.nan)
            for c in self.columns
        ]
        return np.array(arrays, float).T


def as_matrix(X: Any) -> Matrix:
    """X as numbers, with a row for each example. A large data frame is not copied."""
    if hasattr(X, "iloc") and X.ndim == 2 and prod(X.shape) > BLOCK_ENTRIES and _all_numeric(X):
        first = X.iloc[:1]
        if np.may_share_memory(first.to_numpy(), first.to_numpy()):  # It is stored as one array.
            return as_numbers(X.to_numpy(), "X")
        return Columns([column.values for _, column in X.items()], X.copy(deep=False))
    X = as_numbers(X, "X")
    if X.ndim not in (1, 2):
        raise ValueError(f"X must have a row for each example, but has shape {X.shape}.")
    return X[:, None] if X.ndim == 1 else X


def column_names(values: Any) -> list[str] | None:
    if hasattr(values, "columns"):
        return [str(name) for name in np.asarray(values.columns, object)]
    name = getattr(values, "name", None)
    return [name] if isinstance(name, str) else None


@lru_cache(maxsize=16)
def default_names(columns: int) -> list[str]:
    """x1, x2, and so on. The list is shared, so it must not be changed."""
    return [f"x{j + 1}" for j in range(columns)]


def is_categorical(values: Any) -> bool:
    return hasattr(getattr(values, "dtype", None), "categories")


def is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA, whose comparison with itself is neither true nor false."""
    return value is None or str(value == value) != "True"


def as_array(values: Any, name: str) -> Array:
    """A numpy array of whatever type fits, in which masked entries are missing."""
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length.") from None
    # numpy turns a list that mixes numbers and text into all text.
    return np.asarray(values, object) if array.dtype.kind in "US" else array


def as_numbers(values: Any, name: str) -> Array:
    """A numeric array with NaN for missing values. A numeric input is not copied."""
    if type(values) is np.ndarray and values.dtype.kind in _NUMERIC and values.itemsize <= 8:
        return values
    if hasattr(values, "iloc") and values.ndim == 2:
        return _frame_numbers(values)
    if is_categorical(values):
        raise ValueError(f"{name} is categorical, not numeric. {_DUMMIES}")
    if hasattr(values, "iloc") and values.dtype.kind in _NUMERIC:
        if isinstance(values.dtype, np.dtype):
            return as_numbers(values.to_numpy(), name)
        return values.to_numpy(float, na_value=np.nan)
    array = as_array(values, name)
    if array.dtype.kind in _NUMERIC:
        return array.astype(float, copy=False)
    if array.dtype.kind != "O":
        raise ValueError(f"{name} holds {array.dtype} values. Convert them to real numbers.")
    if array.ndim == 2 and array.size:
        names = column_names(values) or default_names(array.shape[1])
        return np.column_stack(
            [as_numbers(c, f"Column {n!r} of {name}") for n, c in zip(names, array.T, strict=True)]
        )
    return np.array([_number(value, name) for value in array.flat]).reshape(array.shape)


_DUMMIES = "Code categories as 0/1 columns, for example by pandas.get_dummies(X, drop_first=True)."


def _all_numeric(frame: Any) -> bool:
    return all(dtype.kind in _NUMERIC for dtype in frame.dtypes)


def _frame_numbers(frame: Any) -> Array:
    if _all_numeric(frame):
        return frame.to_numpy(float, na_value=np.nan)
    return np.column_stack(
        [as_numbers(column, f"Column {name!r}") for name, column in frame.items()]
    )


def _number(value: Any, name: str) -> float:
    if isinstance(value, str | bytes):
        raise ValueError(f"{name} holds text, such as {value!r}. Convert it to numbers. {_DUMMIES}")
    try:
        return np.nan if is_missing(value) else float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} holds {value!r}, which is not a real number.") from None
