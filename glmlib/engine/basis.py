"""Keeping digits: a better basis for the columns, and their rank."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np
from scipy.linalg import lapack

from glmlib.arrays import Array, weigh
from glmlib.engine.blocks import Blocks, Plus
from glmlib.engine.conditioning import WELL_CONDITIONED, Inverse, qr_triangle
from glmlib.engine.design import Design, Transposed
from glmlib.engine.objective import Objective
from glmlib.errors import CollinearityError, listing


@dataclass
class Basis:
    """New columns (X − centre)·matrix, made from those of the design matrix X."""

    centre: Array
    """0 for the column of ones, and everywhere if there is no such column."""
    matrix: Array

    @classmethod
    def identity(cls, columns: int) -> "Basis":
        return cls(np.zeros(columns), np.eye(columns))

    @cached_property
    def change(self) -> Array:
        """B, where the new columns are XB."""
        return self.restore(np.eye(self.matrix.shape[1]))

    def express(self, objective: Objective, stride: int = 1) -> Objective:
        """The same objective, as a function of the new columns' coefficients.

        The basis was chosen on every `stride`-th row, so those show whether X must be copied.
        """
        design: Design = Rebased(objective.X, self)
        if not (design.borrowed and self._cancellation(objective, stride) <= WELL_CONDITIONED):
            design = Design(design.dense(), False)
        penalty = None if objective.penalty is None else objective.penalty @ self.matrix
        return replace(objective, X=design, penalty=penalty)

    def restore(self, theta: Array) -> Array:
        """The coefficients of X that give the same z. θ may have more axes after its first."""
        original = self.matrix @ theta.reshape(len(theta), -1)
        original[0] -= self.centre @ original
        return original.reshape(len(original), *theta.shape[1:])

    def _cancellation(self, objective: Objective, stride: int) -> float:
        """By what factor the terms of BᵀXᵀXB exceed their sum."""
        sample = objective if stride == 1 else objective.thinned(stride)
        gram, B = sample.add_up(lambda block: block.X.gram(None)), self.change
        return (gram.diagonal() @ (B * B) / np.abs(np.vecdot(B.T, B.T @ gram))).max()


class Rebased(Design):
    """A design matrix in another basis, which is not written out.

    `dense` and `gram` keep every digit. The other products apply the basis to a vector and not to
    X, so they need one that cancels few digits.
    """

    def __init__(self, original: Design, basis: Basis) -> None:
        self.original, self.basis = original, basis
        self.shape = (original.shape[0], basis.matrix.shape[1])
        self.borrowed, self.tile, self.written_out = original.borrowed, original.tile, False

    def take(self, rows: slice | Array) -> Design:
        return Rebased(self.original.take(rows), self.basis)

    def loaded(self) -> Design:
        return Rebased(self.original.loaded(), self.basis)

    def blocks(self, parts: int = 1, arrays: int = 1, for_gram: bool = False) -> Blocks:
        return self.original.blocks(parts, arrays, for_gram)

    def dense(self) -> Array:
        centre, matrix, tiles = self.basis.centre, self.basis.matrix, self.original.tiles()
        if len(tiles.slices) == 1:
            return self.original.mapped(centre, matrix)
        return tiles.fill(np.empty(self.shape), lambda rows: self.take(rows).dense())

    def by_columns(self) -> Array:
        return self.dense()

    def gathered(self, rows: slice | Array) -> Array:
        # The basis cancels few digits, so the centring can be part of the product.
        part = self.original.take(rows)
        return part.mapped(np.zeros(part.shape[1]), self.basis.change)

    def mapped(self, centre: Array, matrix: Array) -> Array:
        return (self.dense() - centre) @ matrix

    def __matmul__(self, theta: Array) -> Array:
        return self.original @ (self.basis.change @ theta)

    @property
    def T(self) -> Transposed:
        return Transposed(self.original, self.basis.change)

    def gram(self, c: Array | None) -> Array:
        def in_tile(rows: slice) -> Array:
            return Design(self.take(rows).dense(), False).gram(None if c is None else c[rows])

        return self.tiles().add_up(in_tile)

    def normal_equations(self, c: Array | None, r: Array) -> tuple[Array, Array]:
        return self.gram(c), self.T @ r


def choose_basis(
    design: Design,
    intercept: bool,
    names: list[str],
    penalty: Array | None = None,
    decorrelate: bool = False,
) -> Basis:
    """Centre and scale the columns, and make them orthogonal if they are nearly dependent.

    Medians and rows of equal length keep one far outlier from flattening all the other rows.
    Raises CollinearityError if the columns are dependent to within their rounding.
    """
    rows, columns = design.shape
    if penalty is None and columns > rows:
        raise CollinearityError(
            f"There are {columns} coefficients but only {rows} row(s), so the columns "
            f"{listing(names)} are linearly dependent. Use fewer columns, or set l2 > 0.",
            columns=names,
        )
    centre, scale = _centre_and_scale(design, intercept)

    def factor(X: Array) -> tuple[Array, Array]:
        X = (X - centre) / scale
        shrink = 1 / np.maximum(np.abs(X).max(axis=1), 1)
        X *= shrink[:, None]
        return qr_triangle(X), np.array([shrink.sum(), shrink @ shrink])

    upper, (total_shrink, squared_shrink) = add_up_dense(
        design, factor, lambda one, other: (qr_triangle(one[0], other[0]), one[1] + other[1])
    )
    rounding = 1e-13 * np.linalg.norm(upper, axis=0)
    rounding += 1e-15 * np.abs(centre / scale) * squared_shrink**0.5
    if penalty is not None:
        upper = qr_triangle(upper, penalty / scale * total_shrink / rows)
    rounding = np.maximum(rounding, 1e-15 * np.abs(upper).max(axis=0) + 1e-300)
    _require_full_rank(upper, rounding, centre / scale, names, intercept)
    root = lapack.dtrtri(upper)[0]
    if decorrelate or Inverse(root, np.vecdot(upper.T, upper.T)).inflation > 1e3:
        return Basis(centre, root * squared_shrink**0.5 / scale[:, None])
    return Basis(centre, np.diag(1 / scale))


def row_leverages(design: Design, scales: Array | None = None) -> Array:
    """The diagonal of the hat matrix, with each row times its scale. X must be well-conditioned."""

    def scaled(rows: slice) -> Array:
        return weigh(design.take(rows).dense(), None if scales is None else scales[rows])

    tiles = design.tiles()
    inverse = np.linalg.pinv(tiles.add_up(lambda rows: (X := scaled(rows)).T @ X), hermitian=True)
    out = np.empty(design.shape[0])
    return tiles.fill(out, lambda rows: np.vecdot((X := scaled(rows)) @ inverse, X))


def add_up_dense(design: Design, term: Callable[[Array], Any], plus: Plus = add) -> Any:
    """Σ term(X), where X is each block of the design matrix, written out."""
    return design.tiles().add_up(lambda rows: term(design.take(rows).dense()), plus)


def _centre_and_scale(design: Design, intercept: bool) -> tuple[Array, Array]:
    sample = design.take(slice(None, None, design.shape[0] // 1000 | 1)).dense()
    centre = np.zeros(design.shape[1])
    if intercept:
        centre[1:] = [_median(column) for column in sample.T[1:]]
    spread = np.array([_median(np.abs(column[column != 0])) for column in (sample - centre).T])
    if not spread.all():  # The sample may have missed the few rows in which a column varies.
        reach = add_up_dense(design, lambda X: np.abs(X - centre).max(axis=0), np.maximum)
        spread = np.where(spread, spread, np.where(reach, reach, 1.0))
    return centre, 2.0 ** np.round(np.log2(spread))  # dividing by a power of 2 is exact


def _median(values: Array) -> float:
    """One of the values, so that subtracting it is often exact; 0 if there are none."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0


def _require_full_rank(
    upper: Array, rounding: Array, centre: Array, names: list[str], intercept: bool
) -> None:
    """In units of each column's rounding error, a singular value below 1 is 0."""
    if np.linalg.svd(upper / rounding, compute_uv=False)[-1] > 1:
        return
    lengths = np.linalg.norm(upper / rounding, axis=0)
    if constant := [name for name, length in zip(names, lengths, strict=True) if length <= 2]:
        subject = "Each of the columns" if len(constant) > 1 else "The column"
        fault = "is constant, as the intercept is" if intercept else "is 0 in every row"
        raise CollinearityError(
            f"{subject} {listing(constant)} {fault}, so its coefficient is not determined. "
            + ("Drop it, or pass intercept=False." if intercept else "Drop it."),
            columns=constant,
        )
    _, singular, directions = np.linalg.svd(upper / rounding)
    combinations = directions[singular <= max(1, singular[-1])] / rounding
    combinations[:, 0] -= combinations @ centre  # for the columns as they were before centring
    shares = np.linalg.norm(combinations, axis=0) * lengths * rounding
    beyond_rounding = max(1e-6 * shares[intercept:].max(), min(10, shares[intercept:].max() / 2))
    involved = [names[j] for j in np.flatnonzero(shares > beyond_rounding)]
    spare = max(1, np.sum(singular <= 1))
    raise CollinearityError(
        f"The columns {listing(involved)} are linearly dependent, so their coefficients are not "
        f"determined. Drop {spare} of them, or use a larger l2.",
        columns=involved,
    )
