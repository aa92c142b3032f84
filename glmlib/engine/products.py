"""Products of tall arrays, each arranged in the way that was fastest with OpenBLAS."""

import numpy as np

from glmlib.arrays import Array, weigh

# From these numbers of columns, BLAS's routine for AᵀA is the faster one. It does half the work
# of its general product, but slowly, and weights need their square roots first.
_WIDE, _WIDE_WITH_WEIGHTS = 20, 28
# Up to this many multiplications BLAS works in place, and beyond that on a copy. So a longer
# product is cut into pieces of this many rows.
_IN_PLACE, _PIECE = 10**6, 256
# On fewer rows, cutting the pieces takes longer than it saves.
_TALL = 2000


def matmul(A: Array, B: Array) -> Array:
    """AB. Only `dot` always lets other threads run, but it copies an array with gaps."""
    return A.dot(B) if A.flags.forc and B.flags.forc else A @ B


def gram(X: Array, c: Array | None) -> Array:
    """Xᵀ·diag(c)·X. With c, it makes one copy of X."""
    rows, columns = X.shape
    if c is None and 0 < columns < _WIDE and rows >= _TALL:
        # Setting one column apart keeps numpy from choosing the routine for AᵀA.
        product = np.empty((columns, columns))
        product[1:] = inner(X[:, 1:], X)
        product[0] = product[:, 0]
        product[0, 0] = X[:, 0].dot(X[:, 0])
        return product
    if c is None:
        return matmul(X.T, X)
    if columns >= _WIDE_WITH_WEIGHTS and c.min() >= 0:
        return gram(_scaled(X, np.sqrt(c)), None)
    if columns >= _WIDE_WITH_WEIGHTS and c.max() <= 0:
        return -gram(X, -c)
    return inner(_scaled(X, c), X)


def inner(A: Array, B: Array) -> Array:
    """AᵀB."""
    in_place = A.size * B.shape[1] <= _IN_PLACE and A.flags.forc and B.flags.forc
    if in_place or len(A) < _TALL or A.shape[1] >= _WIDE_WITH_WEIGHTS:
        return matmul(A.T, B)
    pieces = len(A) // _PIECE
    whole = pieces * _PIECE
    left, right = (M[:whole].reshape(pieces, _PIECE, M.shape[1]) for M in (A, B))
    return (left.mT @ right).sum(axis=0) + A[whole:].T @ B[whole:]


def add_to_rows(matrix: Array, row: Array) -> None:
    """matrix += row, 64 rows at a time: numpy is slow on loops as short as one row."""
    whole = len(matrix) // 64 * 64
    long_rows = matrix[:whole].reshape(-1, 64 * len(row))
    long_rows += np.tile(row, 64)
    matrix[whole:] += row


def _scaled(X: Array, c: Array) -> Array:
    """diag(c)·X. `*` is the faster on long columns, but passes shorter runs through a buffer."""
    if X.strides[0] == X.itemsize and len(X) >= 3000:
        return weigh(X, c)
    return np.einsum("ij,i->ij", X, c)
