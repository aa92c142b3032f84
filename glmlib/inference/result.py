"""A fitted model. Everything beyond θ is computed when first asked for, by R's conventions."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from glmlib import inputs, likelihood
from glmlib.arrays import Array
from glmlib.engine.design import Design
from glmlib.engine.maximum import maximise
from glmlib.engine.negative_binomial import shape_information
from glmlib.errors import BoundaryError, GLMError
from glmlib.families import Family
from glmlib.inference import diagnostics, intervals, profile, summary
from glmlib.inference.intervals import Interval
from glmlib.inference.sandwich import Sandwich, sandwich
from glmlib.inference.solution import Solution, in_fit_context, on_demand
from glmlib.inference.summary import Summary
from glmlib.labels import Labels
from glmlib.links import Link

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Fit:
    """What `glmlib.fit` returns.

    theta      the coefficients, intercept first: (n,), or (n, k) in a vector family
    names      what each row of θ is called
    classes    the labels of y's classes, or of the Dirichlet's parts; otherwise None
    rows       how many were fitted, with each as often as its frequency says
    steps      the solver's steps; for SGD, its epochs
    converged  False only if SGD was given `epochs`, and they did not bring it to the maximum
    searched   whether θ is the highest of several possible peaks only as far as a search can tell
    """

    def __init__(
        self, solution: Solution, solver: str, l2: float, errors: Sandwich | None = None
    ) -> None:
        self._solution, self._model, self._sandwich = solution, solution.model, errors
        data, run = solution.data, solution.run
        self.theta, self.rows = solution.restore(run.theta), data.count
        self.names, self.classes = list(data.labels.columns), data.classes
        self.solver, self.l2, self.steps = solver, l2, run.steps
        self.converged, self.searched = run.converged, run.searched

    def __repr__(self) -> str:
        return f"<{self.family.name} fit with the {self.link.name} link: theta = {self.theta}>"

    @property
    def family(self) -> Family:
        return self._model.family

    @property
    def link(self) -> Link:
        return self._model.link

    @property
    def formula(self) -> str | None:
        encoder = self._solution.data.encoder
        return encoder.formula if encoder else None

    # The fit to the data

    @on_demand
    def fitted(self) -> Array:
        """E[y] for each row of X."""
        solution = self._solution
        return self._model.predict(solution.all_rows(solution.z.copy(), solution.absent_z))

    @on_demand
    def deviance(self) -> float:
        """2J. The Dirichlet has no saturated model, so there it is −2ℓ."""
        objective, z = self._solution.objective, self._solution.z
        deviance = 2 * likelihood.total_cost(self._model, objective.t, z, objective.weights)
        return max(deviance, 0.0) if self.family.saturated else deviance

    @on_demand
    def null_deviance(self) -> float:
        """The deviance with only the intercept, if there is one, and the offset."""
        ones = Design(np.ones((self._solution.rows, 1)), False)
        null = replace(self._solution.objective, X=ones, penalty=None)
        if not self._solution.data.intercept:
            return 2 * null.at(np.zeros(null.shape)).cost
        try:
            return 2 * maximise(null, Labels(["intercept"])).end.cost
        except BoundaryError as edge:
            return 2 * null.at(edge.theta).cost
        except GLMError:
            return np.nan

    @on_demand
    def loglik(self) -> float:
        """ℓ at θ; NaN for a quasi family. As in R, a free dispersion is the deviance per row."""
        solution, data, dispersion = self._solution, self._solution.data, 1.0
        if self.family.free_dispersion and not self.family.quasi:
            if self.deviance == 0:
                return np.inf
            count: float = self.rows
            if data.weights is not None and self.family.weights == "frequency":
                count = solution.total(data.weights)
            dispersion = self.deviance / count
        return solution.total(
            likelihood.log_densities(self._model, data.y, solution.z, data.weights, dispersion)
        )

    @on_demand
    def df_model(self) -> float:
        """The number of coefficients; under a penalty, their effective number."""
        objective = self._solution.objective
        if objective.penalty is None:
            return self.theta.size
        held = objective.penalty_rows() @ self._solution.root
        return self.theta.size - float(np.sum(held**2))

    @property
    def df_residual(self) -> float:
        return self.rows * self._solution.objective.parts - self.df_model

    @property
    def aic(self) -> float:
        """An estimated dispersion or shape counts as a parameter."""
        others = self.family.free_dispersion + self._solution.run.shape_estimated
        return 2 * (self.df_model + others - self.loglik)

    @on_demand
    def pearson_dispersion(self) -> float:
        """Pearson's χ² over `df_residual`. Well above a fixed 1, it shows overdispersion."""
        if not self.df_residual > 0:
            return np.nan
        if self.family.least_squares:
            return self.deviance / self.df_residual
        squares = diagnostics.pearson_residuals(self._solution) ** 2
        return self._solution.total(squares) / self.df_residual

    @property
    def dispersion(self) -> float:
        """Pearson's estimate where the family has a free dispersion, and otherwise 1."""
        return self.pearson_dispersion if self.family.free_dispersion else 1.0

    @property
    def shape(self) -> float | None:
        """The negative binomial's k, where the variance is μ + μ²/k."""
        return self.family.shape

    @on_demand
    def shape_se(self) -> float | None:
        """The standard error of an estimated shape."""
        if not self._solution.run.shape_estimated:
            return None
        return float(1 / np.sqrt(shape_information(self._solution.point())))

    # Each row

    @in_fit_context
    def residuals(
        self, kind: str = "deviance", *, standardised: bool = False, seed: int | None = 0
    ) -> Array:
        """For each row of X. `kind` is "deviance", "pearson", "response" or "quantile".

        The first two can be `standardised` to a variance of about 1. `seed` is for the quantile
        residuals of counts, which are partly random.
        """
        solution = self._solution
        kinds = {
            "deviance": diagnostics.deviance_residuals,
            "pearson": diagnostics.pearson_residuals,
            "response": diagnostics.response_residuals,
            "quantile": lambda rows: diagnostics.quantile_residuals(rows, self.dispersion, seed),
        }
        if kind not in kinds:
            raise ValueError(f"Unknown kind {kind!r}. Choose from: {', '.join(kinds)}.")
        scaled = kind in ("deviance", "pearson")
        if standardised and (self.family.vector or not scaled):
            raise ValueError(
                "Only the deviance and Pearson residuals of a single response are standardised. "
                "Leave out standardised=True."
            )
        residuals = kinds[kind](solution)
        if standardised:
            residuals = diagnostics.standardised(residuals, self._leverages, self.dispersion)
        return solution.all_rows(residuals, 0.0 if scaled else np.nan)

    @on_demand
    def leverage(self) -> Array:
        """How far each row decides its own fitted mean. They add up to `df_model`."""
        return self._solution.all_rows(self._leverages.copy(), 0.0)

    @on_demand
    def cooks_distance(self) -> Array:
        """About how far θ would move without each row. NaN where the leverage is 1."""
        distances = diagnostics.deletion_distances(self._solution, self._z_variances)
        return self._solution.all_rows(distances / (self.df_model * self.dispersion), 0.0)

    @in_fit_context
    def plot(self, seed: int | None = 0) -> "Figure":
        """Plots that check the mean, the variance, the distribution and each row's influence."""
        from glmlib.inference import plots

        solution, data = self._solution, self._solution.data
        if self.family.vector:
            raise ValueError(
                f"plot needs one residual for each row, but a {self.family.name} has several. Draw "
                'residuals("pearson") against fitted, one column at a time, and see cooks_distance.'
            )
        if diagnostics.why_no_quantiles(solution):
            name, residuals = "Standardised deviance residual", self.residuals(standardised=True)
        else:
            name, residuals = "Quantile residual", self.residuals("quantile", seed=seed)
        present = data.labels.present
        rows = plots.Rows(
            data.labels.rows(np.arange(solution.rows)),
            self.fitted[present],
            residuals[present],
            self.leverage[present],
            self.cooks_distance[present],
            np.ones(solution.rows) if data.frequencies is None else data.frequencies,
        )
        return plots.diagnostic_plot(rows, summary.title(self), name)

    # Uncertainty

    @on_demand
    def covariance(self) -> Array:
        """Of θ.ravel(): the dispersion over the expected information, or else the sandwich."""
        return self._covariance_root @ self._covariance_root.T

    @cached_property
    @np.errstate(all="ignore")
    def se(self) -> Array:
        """Standard errors, in the shape of θ."""
        return np.hypot.reduce(np.abs(self._covariance_root), axis=1).reshape(self.theta.shape)

    @on_demand
    def statistic(self) -> Array:
        """θ / se: Student's t where the dispersion is estimated, and otherwise normal."""
        return self.theta / self.se

    @on_demand
    def p_values(self) -> Array:
        """Two-sided, for each coefficient being 0."""
        return 2 * special.stdtr(self._df_test, -np.abs(self.statistic))

    @in_fit_context
    def confidence_interval(self, level: float = 0.95, method: str = "wald") -> Interval:
        """For θ. `method` is "wald", or "profile", which is slower but truer on little data."""
        quantile = self._quantile(level)
        if method == "wald":
            return Interval(self.theta - quantile * self.se, self.theta + quantile * self.se)
        if method != "profile":
            raise ValueError(f"Unknown method {method!r}. Choose from: wald, profile.")
        self._require_plain_maximum("A profile interval")
        rise = quantile**2 * self.dispersion
        return Interval(*self.theta + profile.margins(self._solution, rise))

    @in_fit_context
    def robust(self, groups: Any = None) -> "Fit":
        """The same fit, with sandwich errors, which do not trust the family's variance.

        `groups` has a label for each row, or names a column of a formula's data. The errors are
        then clustered: they also allow the rows of a group to depend on each other.
        """
        codes = None if groups is None else inputs.read_groups(groups, self._solution.data)
        return Fit(self._solution, self.solver, self.l2, sandwich(self._solution, codes))

    @in_fit_context
    def table(self, level: float = 0.95, method: str = "wald") -> "pd.DataFrame":
        """A row for each coefficient: estimate, se, statistic, p_value, lower and upper."""
        return summary.table(self, self.confidence_interval(level, method))

    @in_fit_context
    def summary(self) -> Summary:
        """A table of the fit: text when printed, HTML in Jupyter."""
        return summary.summarise(self)

    # New rows

    @np.errstate(all="ignore")
    def predict(self, X: Any, offset: Any = None) -> Array:
        """E[y | x]. For the multinomial, the probability of each of `classes`."""
        return self._model.predict(self._new_rows(X, offset)[1])

    def predict_class(self, X: Any, offset: Any = None) -> Array:
        """The most probable label."""
        if self.classes is None or self.family.response == "shares":
            raise ValueError(f"A {self.family.name} model has no classes. Use predict.")
        p = self.predict(X, offset)
        return self.classes[p.argmax(axis=1) if p.ndim == 2 else (p > 0.5).astype(int)]

    @np.errstate(all="ignore")
    def predict_interval(self, X: Any, offset: Any = None, level: float = 0.95) -> Interval:
        """A confidence interval for the mean, not for a new y."""
        X, z = self._new_rows(X, offset)
        X, root = self._solution.design(X).dense(), self._root_in_basis * self._quantile(level)
        if self.family.vector:
            return intervals.for_shares(self._model.predict(z), X, root)
        return intervals.for_means(self._model, z, X, root)

    # Shared steps

    @property
    def _root_in_basis(self) -> Array:
        """F, where FFᵀ is the covariance in the solver's basis."""
        return self._sandwich.root if self._sandwich else self._model_based_root

    @on_demand
    def _model_based_root(self) -> Array:
        return self._solution.root * np.sqrt(self.dispersion)

    @cached_property
    def _covariance_root(self) -> Array:
        """The same for the user's columns."""
        return self._solution.restore(self._root_in_basis)

    @on_demand
    def _z_variances(self) -> Array:
        return diagnostics.z_variances(self._solution)

    @on_demand
    def _leverages(self) -> Array:
        return diagnostics.leverages(self._solution, self._z_variances)

    @property
    def _df_test(self) -> float:
        return self.df_residual if self.family.free_dispersion and not self._sandwich else np.inf

    def _quantile(self, level: float) -> float:
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
        return special.stdtrit(self._df_test, (1 + level) / 2)

    def _require_plain_maximum(self, subject: str) -> None:
        if self.l2 or not self.converged:
            raise ValueError(
                f"{subject} compares maxima of the likelihood: fit with l2=0, to convergence."
            )
        if self._sandwich:
            raise ValueError(
                f"{subject} trusts the family's variance, which robust errors do not. Use the "
                "plain fit, or this one's Wald tests and intervals."
            )

    def _new_rows(self, X: Any, offset: Any) -> tuple[Array, Array]:
        X, offset, labels = inputs.read_new(X, offset, self._solution.data, self.theta.shape[1:])
        z = self._solution.z_of(X, offset)
        if self._model.bounded:
            rule = (
                f"a possible {self.family.name} mean: the {self.link.name} link cannot "
                "extrapolate this far"
            )
            margins = self._model.margin(z).reshape(len(z), -1 if len(z) else 1).min(axis=1)
            labels.require(margins > 0, self.link.mean(z), "The prediction", rule)
        return X, z
