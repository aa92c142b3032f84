"""Keeping digits: inverting the Hessian, however ill-conditioned it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from glmlib.arrays import Array, weigh
from glmlib.engine.objective import Objective, Point, row_curvatures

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
        factors = np.vecdot(self.root, self.root) * self.diagonal
        return factors[factors.argmax()]  # On a short vector this is much faster than max().

    def solve(self, vector: Array) -> Array:
        return self.root.dot(vector.ravel().dot(self.root)).reshape(vector.shape)

    def norm(self, vector: Array) -> float:
        """√(vᵀH⁻¹v). For the gradient, this is Newton's decrement."""
        half = vector.ravel().dot(self.root)
        return half.dot(half) ** 0.5

    def updated(self, move: Array, before: Array, after: Array) -> "Inverse":
        """The BFGS update, after the move −H⁻¹∇J has changed the gradient from one to the other."""
        move, before, turn = move.ravel(), before.ravel(), (after - before).ravel()
        met, predicted = move.dot(turn), -move.dot(before)  # the curvature along the move
        if not (met > 0 and predicted > 0):
            return self
        row = (turn / met + before / (met * predicted) ** 0.5).dot(self.root)
        return Inverse(blas.dger(-1.0, move, row, a=self.root), self.diagonal, self.exact)


def invert_by_cholesky(matrix: Array, exact: bool = True) -> Inverse | None:
    """None unless the matrix is positive definite."""
    upper, failed = lapack.dpotrf(matrix)
    return None if failed else Inverse(lapack.dtrtri(upper)[0], matrix.diagonal(), exact)


def invert_hessian(point: Point, expected: bool = False) -> Inverse:
    """The Hessian's inverse, or that of the nearest positive definite stand-in.

    An ill-conditioned one is factored from the rows by QR, which does not square its condition.
    """
    hessian = point.hessian(expected)
    inverse = invert_by_cholesky(hessian)
    if inverse and inverse.inflation <= 100 * WELL_CONDITIONED:
        return inverse
    objective = point.objective

    def curves_down(block: Objective, z: Array) -> bool:
        return not row_curvatures(block, z, False).min() >= 0

    def root_rows(block: Objective, z: Array) -> Array:
        scales = np.sqrt(np.abs(row_curvatures(block, z, expected)))
        return qr_triangle(weigh(block.X.dense(), scales))

    if not objective.model.family.vector and (
        expected or objective.model.convex or not point.add_up(curves_down)
    ):
        upper = qr_triangle(point.add_up(root_rows, qr_triangle), objective.penalty_rows())
        root, singular = lapack.dtrtri(upper)
        inverse = None if singular else Inverse(root, hessian.diagonal())
    if inverse and inverse.inflation < 1e28:
        return inverse
    if not expected and objective.model.chain:
        # Where J curves down, go downhill by as much as if it curved up.
        fisher = invert_hessian(point, expected=True)
        root, exact = fisher.root, False
        if np.isfinite(relative := _relative_hessian(point, hessian, root)).all():
            bends, axes = np.linalg.eigh(relative)
            root = root @ axes / np.sqrt(np.maximum(np.abs(bends), 1e-3))
            exact = fisher.exact and bends[0] > 1e-3 and not objective.model.family.vector
        return Inverse(root, np.abs(hessian.diagonal()), exact)
    floor = 1e-12 * hessian.diagonal() + 1e-30 * hessian.diagonal().max() + 1e-100
    inverse = invert_by_cholesky(hessian + np.diag(floor), exact=False)
    return inverse or Inverse(np.full_like(hessian, np.nan), floor, exact=False)


def _relative_hessian(point: Point, hessian: Array, root: Array) -> Array:
    """rootᵀ·H·root. From the rows, it keeps the digits that an ill-conditioned H has lost."""
    if point.theta.ndim > 1:
        return root.T @ hessian @ root

    def in_block(block: Objective, z: Array) -> Array:
        X = block.X.dense() @ root
        return (X.T * row_curvatures(block, z, False)) @ X

    penalty = point.objective.penalty_rows() @ root
    return point.add_up(in_block) + penalty.T @ penalty


def qr_triangle(*stacks: Array) -> Array:
    """The square R of the QR factorisation of all these rows. R stands for them in a later one."""
    upper: Any = np.linalg.qr(np.vstack(stacks), mode="r")
    return np.vstack([upper, np.zeros((upper.shape[1] - len(upper), upper.shape[1]))])


def solve_each(matrices: Array, vectors: Array) -> Array:
    """A small ridge lets singular matrices through. Where one overflows, the answer is NaN."""
    identity = np.eye(vectors.shape[1])
    matrices = matrices + identity * (1e-14 * np.abs(matrices).max(axis=(1, 2)))[:, None, None]
    hopeless = ~np.isfinite(np.linalg.slogdet(matrices)[1])
    matrices[hopeless] = identity
    vectors = np.where(hopeless[:, None], np.nan, vectors)
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
