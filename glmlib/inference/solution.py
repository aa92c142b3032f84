"""The maximum and its data. Everything here is in the solver's basis, where z keeps its digits."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from glmlib.arrays import Array, weigh
from glmlib.engine.basis import Rebased
from glmlib.engine.blocks import serial_blas
from glmlib.engine.conditioning import Inverse, invert_hessian
from glmlib.engine.design import Design, Matrix
from glmlib.engine.newton import Run
from glmlib.engine.objective import Point
from glmlib.inputs import Data

Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable[..., Any])

# The solutions whose X the call in progress has already found unchanged.
_checked: ContextVar["set[Solution] | None"] = ContextVar("checked", default=None)


def in_fit_context(method: Method) -> Method:
    """Run a method of a `Fit` or a `Solution` as `fit` runs: without warnings or BLAS threads."""

    @wraps(method)
    def wrapped(self: Any, *arguments: Any, **options: Any) -> Any:
        if _checked.get() is not None:
            return method(self, *arguments, **options)
        token = _checked.set(set())
        try:
            with np.errstate(all="ignore"), serial_blas(self.rows, len(self.theta)):
                return method(self, *arguments, **options)
        finally:
            _checked.reset(token)

    return cast(Method, wrapped)


def on_demand(compute: Callable[[Any], Value]) -> "cached_property[Value]":
    return cached_property(in_fit_context(compute))


class Solution:
    """Its arrays have an entry for each row that counts, whatever that row's frequency."""

    def __init__(self, data: Data, run: Run) -> None:
        self.data, self.run, self.theta = data, run, run.theta
        self.objective, self.model, self.rows = run.objective, run.objective.model, len(data.y)
        # Not left until asked for, since nothing would show that these rows of X had changed.
        self.absent_z = None if data.absent is None else self.z_of(*data.absent)

    def point(self) -> Point:
        """The objective at θ. A large X is not copied, so first see that it is as it was."""
        objective, inverse = self.objective, self.run.inverse
        checked = _checked.get()
        if objective.X.borrowed and objective.checksum and self not in (checked or ()):
            theta, gradient = objective.checksum
            size = inverse.norm if inverse else np.linalg.norm  # Descent has standardised X.
            if not size(objective.gradient(theta) - gradient) <= 1e-9 * size(gradient):
                raise ValueError(
                    "X has been changed in place since the fit. Fit again, or give fit a copy of X."
                )
        if checked is not None:
            checked.add(self)
        return self.run.end

    @on_demand
    def z(self) -> Array:
        return self.point().z

    @on_demand
    def inverse(self) -> Inverse:
        """Of the expected information, at dispersion 1."""
        return self.inverse_hessian(expected=True)

    @property
    def root(self) -> Array:
        """F, where FFᵀ is that inverse."""
        return self.inverse.root

    def inverse_hessian(self, expected: bool) -> Inverse:
        """Its root is NaN where rounding hides it."""
        if self.model.least_squares and self.run.inverse:
            return self.run.inverse
        inverse = invert_hessian(self.point(), expected)
        return inverse if inverse.exact else replace(inverse, root=np.nan * inverse.root)

    def by_tile(self, term: Callable[[Design], Array], shape: tuple[int, ...]) -> Array:
        """term(X), which has this shape for each row, joined over small blocks of rows."""
        design, out = self.point().objective.X, np.empty((self.rows, *shape))
        return design.tiles().fill(out, lambda rows: term(design.take(rows).loaded()))

    def total(self, values: Array) -> float:
        """The sum over the rows, with each as often as its frequency says."""
        return float(weigh(values, self.data.frequencies).sum())

    def restore(self, values: Array) -> Array:
        """θ, or a matrix with a row for each entry of θ.ravel(), for the user's columns."""
        if self.run.basis is None:
            return values.copy()
        return self.run.basis.restore(values.reshape(len(self.theta), -1)).reshape(values.shape)

    def all_rows(self, values: Array, for_absent: Array | float | None) -> Array:
        """Put the rows of weight or frequency 0 back among the others."""
        if self.absent_z is None:
            return values
        full = np.empty((self.rows + len(self.absent_z), *values.shape[1:]))
        present = np.zeros(len(full), bool)
        present[self.data.labels.positions] = True
        full[present], full[~present] = values, for_absent
        return full

    def design(self, X: Matrix) -> Design:
        """Other rows with the same columns."""
        design = Design(X, self.data.intercept)
        return Rebased(design, self.run.basis) if self.run.basis else design

    def z_of(self, X: Matrix, offset: Array | None) -> Array:
        design, theta = self.design(X), self.theta

        def in_tile(rows: slice) -> Array:
            tile = design.take(rows)
            return tile.dense() @ theta if self.run.basis else tile.loaded() @ theta

        z = design.tiles().fill(np.empty((X.shape[0], *theta.shape[1:])), in_tile)
        return z if offset is None else z + offset
