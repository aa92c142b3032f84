"""The design matrix and its products. A large X stays where it is, and is read by blocks."""

from functools import reduce
from math import ceil
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np

from glmlib.arrays import Array, pick
from glmlib.engine import products
from glmlib.engine.blocks import BLOCK_ENTRIES, BLOCK_ROWS, TILE_ENTRIES, Blocks, row_slices
from glmlib.labels import Labels

WHOLE = Blocks([slice(None)], 1)
# A pass over fewer entries than this is over before another thread has woken.
_WORTH_A_THREAD = 320_000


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
        # Whether `values` is the whole matrix, and can take its place.
        self.written_out = isinstance(X, np.ndarray) and X.flags.forc and not (ones or borrowed)

    @classmethod
    def of(cls, X: Matrix, ones: bool, read_often: bool = False) -> "Design":
        """A small X is copied, column by column, which is the faster layout to compute with.

        The gain is greatest on short rows, so there a larger X is copied, if it is `read_often`.
        """
        rows, columns = X.shape
        if rows * columns > (8 if read_often and columns <= 5 else 1) * BLOCK_ENTRIES:
            return cls(X, ones, borrowed=True)
        # A second array of X's size would be handed back to the system after each use.
        return cls(cls(X, ones).dense(), False, tile=BLOCK_ENTRIES // 3)

    def take(self, rows: slice | Array) -> "Design":
        """These rows. A slice copies nothing."""
        return Design(pick(self.values, rows), self.ones, tile=self.tile)

    def loaded(self) -> "Design":
        """With X as an array of floats, which it usually is already."""
        return Design(np.asarray(self.values, float), self.ones, tile=self.tile)

    def blocks(self, parts: int = 1, arrays: int = 1, for_gram: bool = False) -> Blocks:
        """`WHOLE` for a small copy. Otherwise few blocks, as threads take turns to run Python.

        z has `parts` columns. The work on a block holds `arrays` arrays of z's size at a time.
        """
        rows, columns = self.shape
        # With many classes, a row's curvature, `parts` squared, takes far more room than its x.
        longest = min(BLOCK_ENTRIES // max(columns - 1, parts * parts // 16, 1), BLOCK_ROWS)
        if rows <= longest and not self.borrowed:
            return WHOLE
        in_work = self._rows_in_work(arrays)
        threads = max(int(in_work * parts * self._work_per_row(for_gram) / _WORTH_A_THREAD), 1)
        # Two threads finish together only on an even number of blocks.
        multiple = min(threads, 2)
        longest = max(min(2 * longest, ceil(in_work / multiple)), 1)
        return Blocks(row_slices(rows, longest, multiple), min(threads, (in_work + 1) // longest))

    def _work_per_row(self, for_gram: bool) -> float:
        """In entries of a pass over X. The formulas take as long as 8, and XᵀX a pass per 16."""
        columns = self.shape[1]
        work = (columns + 8) * (1 + for_gram * columns // 16)
        by_columns = isinstance(self.values, np.ndarray) and self.values.flags.f_contiguous
        # A narrow X is read twice as fast if it is stored by columns.
        return work / 2 if by_columns and columns < 16 else work

    def _rows_in_work(self, arrays: int) -> int:
        """How many at once, so that a fit to ten or more columns takes under half the size of X."""
        rows, columns = self.values.shape
        loads = not (isinstance(self.values, np.ndarray) and self.values.dtype == float)
        room = columns / 2 - 2.5 if columns >= 10 else 6  # y and the weights take 2.
        return ceil(rows * min(room / (arrays + 2 * loads * columns), 1))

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

    def gathered(self, rows: slice | Array) -> Array:
        """These rows, written out row by row."""
        part = self.take(rows)
        return np.ascontiguousarray(part.dense() if self.ones else part.values, float)

    def mapped(self, centre: Array, matrix: Array) -> Array:
        """(X − centre)·matrix, stored row by row. The column of ones has a centre of 0."""
        X = np.asarray(self.values)
        product = (X - centre[self.ones :] if centre.any() else X) @ matrix[self.ones :]
        if self.ones:
            products.add_to_rows(product, matrix[0])
        return product

    def __matmul__(self, theta: Array) -> Array:
        """For a matrix θ the result is stored by columns, so that sums across classes are fast."""
        if self.borrowed:
            z = np.empty((self.shape[0], *theta.shape[1:]), order="F")
            return self.blocks(theta[0].size).fill(z, lambda rows: self.take(rows).loaded() @ theta)
        if not self.ones:
            X = self.values
            return products.matmul(X, theta) if theta.ndim == 1 else products.matmul(theta.T, X.T).T
        z = products.matmul(theta[1:].T, self.values.T).T
        z += theta[0]
        return z

    @property
    def T(self) -> "Transposed":
        return Transposed(self)

    def gram(self, c: Array | None) -> Array:
        """Xᵀ·diag(c)·X."""
        if not self.ones:
            return self._gram_of_values(c)
        return self._gram_with_ones(c, self.T @ (np.ones(self.shape[0]) if c is None else c))

    def normal_equations(self, c: Array | None, r: Array) -> tuple[Array, Array]:
        """Xᵀ·diag(c)·X and Xᵀr. The row for the ones is Xᵀc, which shares a pass with Xᵀr."""
        if not self.ones:
            return self.gram(c), self.T @ r
        both = np.empty((len(r), 1 + r[0].size), order="F")
        both[:, 0], both[:, 1:] = 1.0 if c is None else c, r.reshape(len(r), -1)
        sums = np.vstack([both.sum(axis=0), products.inner(both, self.values).T])
        del both  # It makes way for the tiles.
        return self._gram_with_ones(c, sums[:, 0]), sums[:, 1:].reshape(-1, *r.shape[1:])

    def _gram_with_ones(self, c: Array | None, first_row: Array) -> Array:
        gram = np.empty((len(first_row), len(first_row)))
        gram[1:, 1:] = self._gram_of_values(c)
        gram[0] = gram[:, 0] = first_row
        return gram

    def _gram_of_values(self, c: Array | None) -> Array:
        """In tiles that stay in cache, wherever it takes a copy of X."""
        X, columns = self.values, self.shape[1]
        tile = min(max(X.size // 4 + columns, self.tile), BLOCK_ENTRIES // 2)
        if c is None or X.size <= tile:
            return products.gram(X, c)
        tiles = row_slices(len(X), max(tile // columns, 4 * columns))
        return reduce(add, (products.gram(X[rows], c[rows]) for rows in tiles))


class Transposed(NamedTuple):
    """Xᵀ, or (XB)ᵀ where B is `change`."""

    X: Design
    change: Array | None = None

    def __matmul__(self, r: Array) -> Array:
        X, change = self
        if r.ndim > 1 or X.values.flags.forc:
            sums = products.matmul(r.T, X.values).T
        else:  # Unlike one long product, this lets other threads run.
            sums = products.inner(r[:, None], X.values)[0]
        if X.ones:
            sums = np.concatenate([r.sum(axis=0, keepdims=True), sums])
        return sums if change is None else change.T @ sums
