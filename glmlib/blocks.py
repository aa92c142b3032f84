"""Large X, a block of rows at a time: each block stays in cache, and the blocks share threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, reduce
from math import ceil
from operator import add
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from glmlib.arrays import Array

Block = TypeVar("Block")

BLOCK_ENTRIES = 2**18
BLOCK_ROWS = 2**15
_MAX_THREADS = 8


class Design:
    """The design matrix. With `ones`, a first column of ones is implied, so X is not copied."""

    def __init__(self, X: Array, ones: bool) -> None:
        self.X, self.ones = X, ones
        self.shape = (len(X), X.shape[1] + ones)

    @classmethod
    def of(cls, X: Array, ones: bool) -> "Design":
        """A small X is copied, column by column, which is the faster layout to compute with."""
        design = cls(X, ones)
        return cls(design.dense(), False) if X.size <= BLOCK_ENTRIES else design

    def dense(self) -> Array:
        """A new float array, with the ones written out."""
        matrix = np.empty(self.shape, order="F")
        matrix[:, : self.ones] = 1
        matrix[:, self.ones :] = self.X
        return matrix

    def times(self, theta: Array) -> Array:
        """Xθ. For a matrix θ it is stored by columns, so that sums across classes are fast."""
        if self.ones:
            return (theta[1:].T @ self.X.T).T + theta[0]
        return self.X.dot(theta) if theta.ndim == 1 else (theta.T @ self.X.T).T

    def transposed_times(self, r: Array) -> Array:
        """Xᵀr."""
        if self.ones:
            return np.concatenate([r.sum(axis=0, keepdims=True), (r.T @ self.X).T])
        return self.X.T @ r

    def gram(self, c: Array | None) -> Array:
        """Xᵀ·diag(c)·X."""
        X = np.asarray(self.X, float)
        if c is None:
            inner = X.T @ X
        elif X.shape[1] < 12 or c.min() < 0 < c.max():
            inner = (X.T * c) @ X
        else:  # BLAS does half the work for a product of the form AᵀA.
            scaled = X.T * np.sqrt(np.abs(c))
            inner = scaled @ scaled.T * np.sign(c.sum())
        if not self.ones:
            return inner
        gram = np.empty((self.shape[1], self.shape[1]))
        gram[1:, 1:] = inner
        gram[0] = gram[:, 0] = self.transposed_times(np.ones(len(X)) if c is None else c)
        return gram


def row_slices(rows: int, columns: int) -> list[slice]:
    """Blocks of nearly equal size that cover the rows."""
    longest = max(1, min(BLOCK_ENTRIES // columns, BLOCK_ROWS))
    length = ceil(rows / ceil(rows / longest))
    return [slice(start, start + length) for start in range(0, rows, length)]


def add_up(function: Callable[[Block], Any], blocks: Sequence[Block]) -> Any:
    """Σ function(block), on as many threads as BLAS is allowed."""
    if len(blocks) == 1:
        return function(blocks[0])

    @np.errstate(all="ignore")
    def subtotal(share: Sequence[Block]) -> Any:
        return reduce(add, map(function, share))

    with _SERIAL_BLAS as allowed:
        threads = min(allowed, len(blocks) // 2, _MAX_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            others = [pool.submit(subtotal, blocks[k::threads]) for k in range(1, threads)]
            return sum((other.result() for other in others), subtotal(blocks[::threads]))


def fill(out: Array, function: Callable[[slice], Array], columns: int) -> Array:
    """Set out[rows] = function(rows), for each block of rows of a matrix this wide."""

    def write(rows: slice) -> int:
        out[rows] = function(rows)
        return 0

    add_up(write, row_slices(len(out), columns))
    return out


def serial_blas(rows: int, columns: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread, unless the matrix is too small for it to use more.

    On products this narrow its threads gain nothing, and on a busy machine they wait on each
    other for fifty times as long as the work takes.
    """
    return _SERIAL_BLAS if rows * columns > 4000 else nullcontext()


class _SerialBlas:
    """The limit is process-wide: the first caller in sets it, and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.before: list[int] = []

    @cached_property
    def libraries(self) -> list[Any]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    def __enter__(self) -> int:
        """The number of threads that BLAS was allowed."""
        with self.lock:
            if not self.callers:
                self.before = [library.num_threads for library in self.libraries]
                for library in self.libraries:
                    library.set_num_threads(1)
            self.callers += 1
            return min(self.before, default=1)

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                for library, threads in zip(self.libraries, self.before, strict=True):
                    library.set_num_threads(threads)


_SERIAL_BLAS = _SerialBlas()
