"""The array type that every module speaks, and small helpers for it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def diagonal(matrices: Array) -> Array:
    """A writable view of the diagonal of the last two axes."""
    return np.einsum("...kk->...k", matrices)


def pick(array: Any, rows: slice | Array) -> Any:
    """array[rows]. `take` is faster, but first copies an array that is not stored row by row."""
    if isinstance(rows, slice) or not (isinstance(array, np.ndarray) and array.flags.c_contiguous):
        return array[rows]
    return array.take(rows, axis=0)


def weigh(rows: Array, weights: Array | None) -> Array:
    """Each entry along the first axis times its weight. No weights means weights of 1."""
    return rows if weights is None else (rows.T * weights).T


def sum_of_largest(losses: Array, rows: int) -> float:
    """The most that fitting so many more rows exactly could take off the cost."""
    first = max(len(losses) - rows, 0)
    return (np.partition(losses, first)[first:] - min(losses.min(), 0)).sum()
