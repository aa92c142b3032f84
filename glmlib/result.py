"""A fitted model. Everything beyond θ is computed when first asked for, by R's conventions."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import special

from glmlib import families, inputs, intervals, likelihood
from glmlib.arrays import Array, weigh
from glmlib.blocks import serial_blas
from glmlib.design import Design, Matrix
from glmlib.errors import BoundaryError, GLMError
from glmlib.intervals import Interval
from glmlib.links import Link
from glmlib.maximum import careful, quick
from glmlib.maximum.basis import Basis, Rebased
from glmlib.maximum.conditioning import invert_hessian
from glmlib.maximum.safeguards import Run
from glmlib.maximum.starts import project
from glmlib.objective import Point
from glmlib.summary import Summary, summarise
from glmlib.tables import Labels

Value = TypeVar("Value")


def on_demand(compute: Callable[[Any], Value]) -> "cached_property[Value]":
    @wraps(compute)
    def quietly(fit: "Fit") -> Value:
        with np.errstate(all="ignore"), serial_blas(fit.rows, len(fit.theta)):
            return compute(fit)

    return cached_property(quietly)


class Fit:
    """What `glmlib.fit` returns.

    theta      the coefficients, intercept first: (n,), or (n, k) in a vector family
    names      what each row of θ is called
    classes    the labels of y's classes, or of the Dirichlet's parts; otherwise None
    steps      the solver's steps; for SGD, its epochs
    converged  False only if SGD was given `epochs`, and they did not bring it to the maximum
    """

    def __init__(
        self, data: inputs.Data, run: Run, basis: Basis | None, solver: str, l2: float
    ) -> None:
        self._data, self._run, self._basis = data, run, basis
        self._objective, self._model = run.objective, run.objective.model
        self.theta = basis.restore(run.theta) if basis else run.theta.copy()
        self.names, self.classes = list(data.labels.columns), data.classes
        self.solver, self.l2, self.steps, self.converged = (
            solver,
            l2,
            run.steps,
            bool(run.converged),
        )
        self.rows = run.objective.rows
        # Not left until asked for, since nothing would show that these rows of X had changed.
        self._absent_z = None if data.absent is None else self._z_of(*data.absent)

    def __repr__(self) -> str:
        return f"<{self.family.name} fit with the {self.link.name} link: theta = {self.theta}>"

    @property
    def family(self) -> families.Family:
        return self._model.family

    @property
    def link(self) -> Link:
        return self._model.link

    # The fit to the data

    @on_demand
    def fitted(self) -> Array:
        """E[y] for each row of X."""
        return self._model.predict(self._all_rows(self._z.copy(), self._absent_z))

    @on_demand
    def deviance(self) -> float:
        """2J. The Dirichlet has no saturated model, so there it is −2ℓ."""
        objective = self._objective
        deviance = 2 * likelihood.total_cost(self._model, objective.t, self._z, objective.weights)
        return deviance if self.family is families.dirichlet else max(deviance, 0.0)

    @on_demand
    def null_deviance(self) -> float:
        """The deviance with only the intercept, if there is one, and the offset."""
        null = replace(self._objective, design=Design(np.ones((self.rows, 1)), False), penalty=None)
        if not self._data.intercept:
            return 2 * null.at(np.zeros(null.shape)).cost
        try:
            run = quick.maximise(null) or careful.maximise(null, Labels(["intercept"]), True)[0]
        except BoundaryError as edge:
            return 2 * null.at(edge.theta).cost
        except GLMError:
            return np.nan
        return 2 * run.objective.at(run.theta).cost

    @on_demand
    def loglik(self) -> float:
        """ℓ at θ. As in R, a free dispersion is taken here as the deviance per row."""
        weights, dispersion = self._objective.weights, 1.0
        if self.family.free_dispersion:
            if self.deviance == 0:
                return np.inf
            count = self.rows
            if weights is not None and self.family.weights == "frequency":
                count = weights.sum()
            dispersion = self.deviance / count
        return likelihood.total_log_density(self._model, self._data.y, self._z, weights, dispersion)

    @on_demand
    def df_model(self) -> float:
        """The number of coefficients; under a penalty, their effective number."""
        if self._objective.penalty is None:
            return self.theta.size
        return self.theta.size - float(np.sum((self._objective.penalty_rows() @ self._root) ** 2))

    @property
    def df_residual(self) -> float:
        return self._objective.t.size - self.df_model

    @property
    def aic(self) -> float:
        return 2 * (self.df_model + self.family.free_dispersion - self.loglik)

    @on_demand
    def dispersion(self) -> float:
        """Pearson's estimate where the family has a free dispersion, and otherwise 1."""
        if not self.family.free_dispersion:
            return 1.0
        return (
            float(np.sum(self._pearson() ** 2) / self.df_residual)
            if self.df_residual > 0
            else np.nan
        )

    @np.errstate(all="ignore")
    def residuals(self, kind: str = "deviance") -> Array:
        """For each row of X. `kind` is "deviance", "pearson" or "response"."""
        if kind == "response":
            return self._all_rows(self._response_residuals(), np.nan)
        if kind == "pearson":
            return self._all_rows(self._pearson(), 0.0)
        if kind != "deviance":
            raise ValueError(f"Unknown kind {kind!r}. Choose from: deviance, pearson, response.")
        if self.family is families.dirichlet:
            raise ValueError('The Dirichlet has no deviance residuals. Ask for "pearson".')
        losses = likelihood.losses(self._model, self._objective.t, self._z)
        sizes = np.sqrt(2 * np.maximum(weigh(losses, self._objective.weights), 0))
        return self._all_rows(
            sizes if self.family.vector else np.copysign(sizes, self._response_residuals()), 0.0
        )

    # Uncertainty

    @on_demand
    def covariance(self) -> Array:
        """Of θ.ravel(): the dispersion times the inverse of the expected information."""
        return self._spread @ self._spread.T

    @on_demand
    def se(self) -> Array:
        """Standard errors, in the shape of θ."""
        return np.hypot.reduce(np.abs(self._spread), axis=1).reshape(self.theta.shape)

    @on_demand
    def statistic(self) -> Array:
        """θ / se: Student's t where the dispersion is estimated, and otherwise normal."""
        return self.theta / self.se

    @on_demand
    def p_values(self) -> Array:
        """Two-sided, for each coefficient being 0."""
        return 2 * special.stdtr(self._df_test, -np.abs(self.statistic))

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """Wald intervals for θ."""
        margin = self._quantile(level) * self.se
        return Interval(self.theta - margin, self.theta + margin)

    def summary(self) -> Summary:
        """A table of the fit: text when printed, HTML in Jupyter."""
        return summarise(self)

    # New rows

    @np.errstate(all="ignore")
    def predict(self, X: Any, offset: Any = None) -> Array:
        """E[y | x]. For the multinomial, the probability of each of `classes`."""
        return self._model.predict(self._new_rows(X, offset)[1])

    def predict_class(self, X: Any, offset: Any = None) -> Array:
        """The most probable label."""
        if self.classes is None or self.family is families.dirichlet:
            raise ValueError(f"A {self.family.name} model has no classes. Use predict.")
        p = self.predict(X, offset)
        return self.classes[p.argmax(axis=1) if p.ndim == 2 else (p > 0.5).astype(int)]

    @np.errstate(all="ignore")
    def predict_interval(self, X: Any, offset: Any = None, level: float = 0.95) -> Interval:
        """A confidence interval for the mean, not for a new y."""
        design, z = self._new_rows(X, offset)
        root = self._root * np.sqrt(self.dispersion) * self._quantile(level)
        if self.family.vector:
            return intervals.for_shares(self._model.predict(z), design.dense(), root)
        return intervals.for_means(self._model, z, design.dense(), root)

    # Shared steps

    def _point(self) -> Point:
        """The objective at θ. A large X is not copied, so first see that it is as it was."""
        objective, inverse = self._objective, self._run.inverse
        if objective.design.borrowed and objective.witness:
            theta, gradient = objective.witness
            size = inverse.norm if inverse else np.linalg.norm  # Descent has standardised X.
            if not size(objective.at(theta).gradient - gradient) <= 1e-9 * size(gradient):
                raise ValueError(
                    "X has been changed in place since the fit. Fit again, or give fit a copy of X."
                )
        return objective.at(self._run.theta)

    @on_demand
    def _z(self) -> Array:
        return self._point().z

    @on_demand
    def _root(self) -> Array:
        """F, in the solver's basis, where FFᵀ is the inverse of the expected information."""
        if self._model.least_squares and self._run.inverse:
            return self._run.inverse.root
        inverse = invert_hessian(self._point(), expected=True)
        return inverse.root if inverse.exact else np.full_like(inverse.root, np.nan)

    @on_demand
    def _spread(self) -> Array:
        """F for the user's columns, where FFᵀ is the covariance."""
        root = self._root * np.sqrt(self.dispersion)
        if self._basis is None:
            return root
        return self._basis.restore(root.reshape(*self.theta.shape, -1)).reshape(root.shape)

    @property
    def _df_test(self) -> float:
        return self.df_residual if self.family.free_dispersion else np.inf

    def _quantile(self, level: float) -> float:
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
        return special.stdtrit(self._df_test, (1 + level) / 2)

    def _response_residuals(self) -> Array:
        y = self._data.y
        if not self.family.vector:
            return self.family.residual(self._objective.t, self._model.eta(self._z))
        mean = self._model.predict(self._z)
        return (y if y.ndim == 2 else y[:, None] == np.arange(mean.shape[1])) - mean

    def _pearson(self) -> Array:
        eta, residuals = self._model.eta(self._z), self._response_residuals()
        if self.family is families.multinomial:
            variance = self._model.predict(self._z)
        elif self.family is families.dirichlet:
            mean = self._model.predict(self._z)
            variance = mean * (1 - mean) / (eta.sum(axis=1, keepdims=True) + 1)
        elif direct := self._model.direct:  # The same ratio, with dμ/dz cancelled from it.
            t, z = self._objective.t, self._z
            residuals, variance = direct.score(t, z), direct.expected_curvature(t, z)
        else:
            variance = self.family.variance(eta)
        # Where the mean has rounded to y, the variance may have rounded to 0.
        scaled = np.where(np.abs(residuals) < 1e-300, 0.0, residuals / np.sqrt(variance))
        weights = self._objective.weights
        return weigh(scaled, None if weights is None else np.sqrt(weights))

    def _all_rows(self, values: Array, for_absent: Array | float | None) -> Array:
        """Put the rows of weight 0 back among the others."""
        if self._absent_z is None:
            return values
        full = np.empty((self.rows + len(self._absent_z), *values.shape[1:]))
        present = np.zeros(len(full), bool)
        present[self._data.labels.positions] = True
        full[present], full[~present] = values, for_absent
        return full

    def _design(self, X: Matrix) -> Design:
        """Rows in the solver's basis, where z keeps its digits."""
        design = Design(X, self._data.intercept)
        return Rebased(design, self._basis) if self._basis else design

    def _z_of(self, X: Matrix, offset: Array | None) -> Array:
        design, theta = self._design(X), self._run.theta

        def in_tile(rows: slice) -> Array:
            tile = design.take(rows)
            return tile.dense() @ theta if self._basis else tile.loaded().times(theta)

        z = design.tiles().fill(np.empty((X.shape[0], *theta.shape[1:])), in_tile)
        return z if offset is None else z + offset

    def _new_rows(self, X: Any, offset: Any) -> tuple[Design, Array]:
        if offset is None and self._data.offset is not None:
            raise ValueError(
                "The model was fitted with an offset, so pass offset= for the new rows "
                "too. offset=0 gives the mean per unit of exposure."
            )
        X, labels = inputs.read_new(X, self._data)
        if (offset := inputs.read_offset(offset, (len(X), *self.theta.shape[1:]))) is not None:
            labels.require_finite(offset, "offset")
        z = self._z_of(X, offset)
        if self._model.bounded:
            rule = (
                f"a possible {self.family.name} mean: the {self.link.name} link cannot "
                "extrapolate this far"
            )
            labels.require(self._model.room(z) > 0, self.link.mean(z), "The prediction", rule)
        return self._design(X), z


class LikelihoodRatio(NamedTuple):
    statistic: float
    df: int
    p_value: float


@np.errstate(all="ignore")
def likelihood_ratio_test(smaller: Fit, larger: Fit) -> LikelihoodRatio:
    """Test whether the larger of two nested models is needed.

    The statistic is the fall in deviance over the larger model's dispersion, against χ².
    """
    small, large = smaller._objective, larger._objective
    if smaller.l2 or larger.l2 or not (smaller.converged and larger.converged):
        raise ValueError(
            "The test compares maxima of the likelihood: fit with l2=0, to convergence."
        )
    same_model = smaller.family is larger.family and smaller.link.name == larger.link.name
    first, second = (np.ones(o.rows) if o.weights is None else o.weights for o in (small, large))
    if not (same_model and np.array_equal(small.t, large.t) and np.array_equal(first, second)):
        raise ValueError("The two models must have the same family, link, y and weights.")
    df = larger.theta.size - smaller.theta.size
    if df <= 0:
        raise ValueError("The second model must have more coefficients than the first.")
    nearest = project(replace(large, t=smaller._z), lambda block: block.t)
    slack = 1e-6 * (small.z_unit + np.abs(smaller._z).max())
    if nearest is None or np.abs(large.z(nearest.theta) - smaller._z).max() > slack:
        raise ValueError(
            "The models are not nested: the larger cannot reproduce the smaller. Compare "
            "their aic instead."
        )
    statistic = float(np.divide(max(smaller.deviance - larger.deviance, 0.0), larger.dispersion))
    return LikelihoodRatio(statistic, df, float(special.chdtrc(df, statistic)))
