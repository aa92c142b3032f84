"""Keeping digits: a better basis for the columns, their rank, and inverting the Hessian."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from glmlib.arrays import Array, weigh
from glmlib.blocks import Design, fill
from glmlib.errors import CollinearityError, listing
from glmlib.objective import Objective, Point

# Up to this variance inflation, Cholesky's method leaves ten digits in the standard errors.
WELL_CONDITIONED = 1e6


@dataclass
class Inverse:
    """A positive definite matrix H, held as its inverse H⁻¹ = root·rootᵀ."""

    root: Array
    diagonal: Array
    """Of H."""
    exact: bool = True
    """False where H stands in for a Hessian that is not positive definite."""

    @property
    def inflation(self) -> float:
        """The largest Hⱼⱼ·(H⁻¹)ⱼⱼ: a condition number that ignores the columns' units."""
        return (np.vecdot(self.root, self.root) * self.diagonal).max()

    def solve(self, vector: Array) -> Array:
        return self.root.dot(vector.ravel().dot(self.root)).reshape(vector.shape)

    def norm(self, vector: Array) -> float:
        """√(vᵀH⁻¹v). For the gradient, this is Newton's decrement."""
        half = vector.ravel().dot(self.root)
        return half.dot(half) ** 0.5


def by_cholesky(matrix: Array) -> Inverse | None:
    """None unless the matrix is positive definite."""
    upper, failed = lapack.dpotrf(matrix)
    return None if failed else Inverse(lapack.dtrtri(upper)[0], matrix.diagonal())


def invert_hessian(point: Point, expected: bool = False) -> Inverse:
    """The Hessian's inverse, or that of the nearest positive definite stand-in.

    An ill-conditioned one is factored from the rows by QR, which does not square its condition.
    """
    hessian = point.hessian(expected)
    inverse = by_cholesky(hessian)
    if inverse and inverse.inflation <= 100 * WELL_CONDITIONED:
        return inverse
    objective = point.objective
    if not objective.model.family.vector:
        curvatures = point.curvatures(expected)
        if expected or objective.model.convex or curvatures.min() >= 0:
            rows = weigh(objective.design.dense(), np.sqrt(np.abs(curvatures)))
            upper = _triangle(rows, objective.penalty_rows())
            root, singular = lapack.dtrtri(upper)
            inverse = None if singular else Inverse(root, hessian.diagonal())
    if inverse and inverse.inflation < 1e28:
        return inverse
    if not expected and objective.model.chain:
        # Where J curves down, go downhill by as much as if it curved up.
        root = invert_hessian(point, expected=True).root
        if np.isfinite(relative := root.T @ hessian @ root).all():
            bends, axes = np.linalg.eigh(relative)
            root = root @ axes / np.sqrt(np.maximum(np.abs(bends), 1e-3))
        return Inverse(root, np.abs(hessian.diagonal()), exact=False)
    floor = 1e-12 * hessian.diagonal() + 1e-30 * hessian.diagonal().max() + 1e-100
    inverse = by_cholesky(hessian + np.diag(floor))
    return replace(inverse or Inverse(np.full_like(hessian, np.nan), floor), exact=False)


@dataclass
class Basis:
    """New columns (X − centre)·matrix that span the same space as the design matrix X."""

    centre: Array
    """0 for the column of ones, and everywhere if there is no such column."""
    matrix: Array

    @classmethod
    def identity(cls, columns: int) -> "Basis":
        return cls(np.zeros(columns), np.eye(columns))

    def columns(self, design: Design) -> Array:
        def block(rows: slice) -> Array:
            X = design.X[rows] - self.centre[design.ones :]
            return X @ self.matrix[1:] + self.matrix[0] if design.ones else X @ self.matrix

        return (
            fill(np.empty(design.shape), block, design.shape[1])
            if len(design.X)
            else np.empty(design.shape)
        )

    def express(self, objective: Objective) -> Objective:
        """The same objective, as a function of the new columns' coefficients."""
        penalty = None if objective.penalty is None else objective.penalty @ self.matrix
        return replace(
            objective, design=Design(self.columns(objective.design), False), penalty=penalty
        )

    def restore(self, theta: Array) -> Array:
        """The coefficients of X that give the same z. θ may have more axes after its first."""
        original = np.tensordot(self.matrix, theta, 1)
        original[0] -= np.tensordot(self.centre, original, 1)
        return original


def choose_basis(
    X: Array,
    intercept: bool,
    names: list[str],
    penalty: Array | None = None,
    decorrelate: bool = False,
) -> Basis:
    """Centre and scale the columns, and make them orthogonal if they are nearly dependent.

    Medians and rows of equal length keep one far outlier from flattening all the other rows.
    Raises CollinearityError if the columns are dependent to within their rounding.
    """
    rows, columns = X.shape
    if penalty is None and columns > rows:
        raise CollinearityError(
            f"There are {columns} coefficients but only {rows} row(s), so the columns "
            f"{listing(names)} are linearly dependent. Use fewer columns, or set l2 > 0.",
            columns=names,
        )
    centre = np.zeros(columns)
    if intercept:
        centre[1:] = [_median(column) for column in X.T[1:]]
    scaled = X - centre
    spread = np.array([_median(np.abs(column[column != 0])) or 1.0 for column in scaled.T])
    scale = 2.0 ** np.round(np.log2(spread))  # dividing by a power of 2 is exact
    scaled /= scale
    shrink = 1 / np.maximum(np.abs(scaled).max(axis=1), 1)
    scaled *= shrink[:, None]
    lengths = np.linalg.norm(scaled, axis=0)
    rounding = 1e-13 * lengths + 1e-15 * np.abs(centre / scale) * np.linalg.norm(shrink)
    upper = _triangle(
        scaled, np.empty((0, columns)) if penalty is None else penalty / scale * shrink.mean()
    )
    rounding = np.maximum(rounding, 1e-15 * np.abs(upper).max(axis=0) + 1e-300)
    _require_full_rank(upper, rounding, centre / scale, names, intercept)
    root = lapack.dtrtri(upper)[0]
    if decorrelate or Inverse(root, np.vecdot(upper.T, upper.T)).inflation > 1e3:
        return Basis(centre, root * np.linalg.norm(shrink) / scale[:, None])
    return Basis(centre, np.diag(1 / scale))


def _median(values: Array) -> float:
    """One of the values, so that subtracting it is often exact; 0 if there are none."""
    values = values[:: len(values) // 10_000 | 1]
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0


def _triangle(*stacks: Array) -> Array:
    """The square R of the QR factorisation of these rows, worked out a block at a time."""
    columns = stacks[0].shape[1]
    length = max(4096, 8 * columns)
    upper: Any = np.empty((0, columns))
    for rows in stacks:
        for start in range(0, len(rows), length):
            upper = np.linalg.qr(np.vstack([upper, rows[start : start + length]]), mode="r")
    return np.pad(upper, [(0, columns - len(upper)), (0, 0)])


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
