"""The design matrix and its products. A large X stays where it is, and is read by blocks."""

from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np

from glmlib.arrays import Array, pick
from glmlib.engine.blocks import BLOCK_ENTRIES, BLOCK_ROWS, TILE_ENTRIES, Blocks, row_slices
from glmlib.labels import Labels

_WHOLE = Blocks([slice(None)], 1)
# Numbers of columns at which the fastest way to compute changes, as measured with OpenBLAS.
_NARROW, _WIDE = 12, 28
# Up to this many entries, threads cost more time than they save.
_FOR_ONE_THREAD = 2**20


class Matrix(Protocol):
    """An array, or anything whose rows can be selected and then turned into one."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, rows: Any, /) -> Any: ...
    def __array__(self) -> Array: ...


class Design:
    """Stands in for the array X in `X @ theta` and `X.T @ r`.

    With `ones`, a first column of ones is implied. `borrowed` says that the values are the
    caller's. Then `X.T @ r` and `gram` are only for a block, as `loaded` gives it.
    """

    def __init__(self, X: Matrix, ones: bool, borrowed: bool = False, tile: int = 0) -> None:
        self.values: Any = X
        self.ones, self.borrowed = ones, borrowed
        self.shape = (X.shape[0], X.shape[1] + ones)
        # The entries that may be copied at a time. A block has the allowance of the whole.
        self.tile = tile or min(max(X.shape[0] * X.shape[1] // 32, TILE_ENTRIES), BLOCK_ENTRIES)
        # Only `dot` always lets other threads run, but it copies an array with gaps.
        gapless = isinstance(X, np.ndarray) and X.flags.forc
        self.product: Any = np.ndarray.dot if gapless else np.matmul
        # Whether `values` is the whole matrix, and can take its place.
        self.written_out = gapless and not (ones or borrowed)

    @classmethod
    def of(cls, X: Matrix, ones: bool, read_often: bool = False) -> "Design":
        """A small X is copied, column by column, which is the faster layout to compute with.

        The gain is greatest on short rows, so there a larger X is copied, if it is `read_often`.
        """
        rows, columns = X.shape
        design = cls(X, ones, borrowed=True)
        if rows * columns > (8 if read_often and columns <= 5 else 1) * BLOCK_ENTRIES:
            return design
        # A second array of X's size would be handed back to the system after each use.
        return cls(design.dense(), False, tile=BLOCK_ENTRIES // 3)

    def take(self, rows: slice | Array) -> "Design":
        """These rows. A slice copies nothing."""
        return Design(pick(self.values, rows), self.ones, tile=self.tile)

    def loaded(self) -> "Design":
        """With X as an array of floats, which it usually is already."""
        return Design(np.asarray(self.values, float), self.ones, tile=self.tile)

    def blocks(self, parts: int = 1) -> Blocks:
        """Blocks that stay in cache. Those in work take at most a sixth of the size of X."""
        rows, columns = self.shape
        # With many classes, a row's curvature, `parts` squared, takes far more room than its x.
        longest = min(BLOCK_ENTRIES // max(columns - 1, parts * parts // 16, 1), BLOCK_ROWS)
        if rows <= longest:
            return _WHOLE
        one_thread = rows * columns * parts <= _FOR_ONE_THREAD
        if one_thread and (columns < 10 or not self.borrowed):  # too small to save room on
            return Blocks(row_slices(rows, longest), 1)
        loads = not (isinstance(self.values, np.ndarray) and self.values.dtype == float)
        in_work = max(rows * columns // 6 // (5 + loads * columns), 1)
        if one_thread and parts == 1:  # The fewer the blocks, the less time goes to Python.
            return Blocks(row_slices(rows, min(in_work, BLOCK_ROWS)), 1)
        worth_sharing = in_work * columns * parts >= 2 * BLOCK_ENTRIES
        longest = min(longest, in_work // 2 if worth_sharing else in_work)
        at_once = in_work // max(longest, 1)
        # Two threads finish together only on an even number of blocks.
        return Blocks(row_slices(rows, longest, min(at_once, 2)), at_once)

    def tiles(self) -> Blocks:
        """Smaller blocks, for work that makes several copies of each."""
        rows, columns = self.shape
        slices = row_slices(rows, max(self.tile // columns, 4 * columns))
        return Blocks(slices, len(slices) // 16)

    def dense(self) -> Array:
        """A new float array, with the ones written out."""
        matrix = np.empty(self.shape, order="F")
        matrix[:, : self.ones] = 1.0
        if not isinstance(self.values, np.ndarray):
            slices = self.tiles().slices
        else:  # Turning rows into columns is twice as fast in pieces that stay in cache.
            slices = row_slices(len(matrix), max(2**13 // self.shape[1], 128))
        for rows in slices:
            matrix[rows, self.ones :] = self.values[rows]
        return matrix

    def by_columns(self) -> Array:
        """The same, to be read only: no copy is made where the values already have that form."""
        return self.dense() if self.ones or self.borrowed else self.values

    def require_finite(self, labels: Labels) -> None:
        """Raise DomainError on a NaN or an infinity, which also spoils its column's sum."""

        def column_sums(rows: slice) -> Array:
            block = self.take(rows).loaded()
            return block.T @ np.ones(block.shape[0])

        for j in np.flatnonzero(~np.isfinite(self.blocks().add_up(column_sums))):
            column = [self.take(rows).dense()[:, j].copy() for rows in self.tiles().slices]
            labels.require_finite(np.concatenate(column), labels.columns[j])

    def gathered(self, rows: Array) -> Array:
        """These rows, written out row by row."""
        part = self.take(rows)
        return np.ascontiguousarray(part.dense() if self.ones else part.values, float)

    def mapped(self, centre: Array, matrix: Array) -> Array:
        """(X − centre)·matrix, stored row by row. The column of ones has a centre of 0."""
        X = np.asarray(self.values)
        product = (X - centre[self.ones :] if centre.any() else X) @ matrix[self.ones :]
        if self.ones:
            _add_to_rows(product, matrix[0])
        return product

    def __matmul__(self, theta: Array) -> Array:
        """For a matrix θ the result is stored by columns, so that sums across classes are fast."""
        if self.borrowed:
            z = np.empty((self.shape[0], *theta.shape[1:]), order="F")
            return self.blocks(theta[0].size).fill(z, lambda rows: self.take(rows).loaded() @ theta)
        if not self.ones:
            X = self.values
            return self.product(X, theta) if theta.ndim == 1 else self.product(theta.T, X.T).T
        z = self.product(theta[1:].T, self.values.T).T
        z += theta[0]
        return z

    @property
    def T(self) -> "Transposed":
        return Transposed(self)

    def gram(self, c: Array | None) -> Array:
        """Xᵀ·diag(c)·X, in tiles wherever that takes a copy of X."""
        X, columns = self.values, self.shape[1]
        tile = TILE_ENTRIES if columns < _WIDE else self.tile
        if X.size <= tile or (c is None and columns >= _NARROW):
            inner = _gram(X, c)
        else:
            tiles = row_slices(len(X), max(tile // columns, 4 * columns))
            inner = reduce(add, (_gram(X[rows], c if c is None else c[rows]) for rows in tiles))
        if not self.ones:
            return inner
        gram = np.empty((columns, columns))
        gram[1:, 1:] = inner
        gram[0] = gram[:, 0] = self.T @ (np.ones(len(X)) if c is None else c)
        return gram


class Transposed(NamedTuple):
    """Xᵀ, or (XB)ᵀ where B is `change`."""

    X: Design
    change: Array | None = None

    def __matmul__(self, r: Array) -> Array:
        X, change = self
        sums = X.product(r.T, X.values).T
        if X.ones:
            sums = np.concatenate([r.sum(axis=0, keepdims=True), sums])
        return sums if change is None else change.T @ sums


def _gram(X: Array, c: Array | None) -> Array:
    """Xᵀ·diag(c)·X. BLAS does half the work for a product AᵀA, but is slow at it if A is narrow."""
    columns = X.shape[1]
    if c is None and columns < 4 and X.strides[0] == X.itemsize:
        return np.vecdot(X.T[:, None], X.T)
    if c is None:
        left = X.T.copy("K") if columns < _NARROW else X.T
    elif columns >= _WIDE and c.min() >= 0:
        left = X.T * np.sqrt(c)
        return left.dot(left.T)
    elif columns >= _WIDE and c.max() <= 0:
        return -_gram(X, -c)
    else:
        left = X.T * c
    return left.dot(X) if X.flags.forc else left @ X


def _add_to_rows(matrix: Array, row: Array) -> None:
    """matrix += row, 64 rows at a time: numpy is slow on loops as short as one row."""
    whole = len(matrix) // 64 * 64
    long_rows = matrix[:whole].reshape(-1, 64 * len(row))
    long_rows += np.tile(row, 64)
    matrix[whole:] += row
