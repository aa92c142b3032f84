"""The tasks of a whole analysis that benchmarks/fits.py times, in glmlib and in statsmodels.

Each starts from the data and ends in figures, on which the two libraries must agree.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, special, stats

import glmlib
from glmlib.arrays import Array

POISSON, BINOMIAL = sm.families.Poisson(), sm.families.Binomial()


def simulate(rows: int, columns: int, seed: int) -> pd.DataFrame:
    """Correlated columns x0, x1, …, a response of each kind, and labels that have no effect."""
    rng = np.random.default_rng(seed)
    X = 0.84 * rng.standard_normal((rows, columns)) + 0.55 * rng.standard_normal((rows, 1))
    z = X @ rng.standard_normal(columns)
    z *= 0.5 / z.std()
    years, trials = rng.uniform(0.5, 4, rows), rng.integers(1, 20, rows)
    successes = rng.binomial(trials, special.expit(z))
    return (
        pd.DataFrame(X + rng.uniform(-1, 1, columns))
        .add_prefix("x")
        .assign(
            real=rng.normal(z),
            count=rng.poisson(np.exp(1 + z)),
            spread=rng.poisson(rng.gamma(2, np.exp(1 + z) / 2)),
            rate=rng.poisson(years * np.exp(z)) / years,
            wait=rng.wald((1 + 0.6 * z / np.abs(z).max()) ** -0.5, 10),
            claim=rng.wald(np.exp(z), 10),
            successes=successes,
            failures=trials - successes,
            years=years,
            trials=trials,
            town=rng.integers(0, rows // 5, rows),
            plan=rng.choice(["free", "half", "full", "gold"], rows),
        )
    )


Fitter = Callable[..., Any]
"""Fits the task's model. With `fewer=True` it leaves out x0. Other options go to `.fit`."""


@dataclass
class Task:
    name: str
    response: str
    family: str
    models: list[tuple[Any, dict[str, Any]]]
    """statsmodels' classes that can do it, with their options."""
    ours: Callable[[Fitter, pd.DataFrame], Any] = lambda fit, _: fit().se
    theirs: Callable[[Fitter, pd.DataFrame], Any] = lambda fit, _: fit().bse
    link: str | None = None
    weights: tuple[str, str, str] | None = None
    """Our argument, theirs, and the column."""
    more_terms: list[str] = field(default_factory=list)
    most_rows: float = np.inf
    needs_formula: bool = False


def calls(task: Task, table: pd.DataFrame, formula: bool) -> list[Callable[[], Any]]:
    """Ours, and then each of statsmodels' ways."""
    names = [name for name in table if name.startswith("x")]
    X, y = table[names].to_numpy(), table[task.response.split(" + ")].to_numpy().squeeze()
    our_weights, their_weights = (
        {task.weights[k]: table[task.weights[2]].to_numpy()} if task.weights else {} for k in (0, 1)
    )

    def text(fewer: bool) -> str:
        return f"{task.response} ~ {' + '.join(names[fewer:] + task.more_terms)}"

    def ours(fewer: bool = False) -> glmlib.Fit:
        if formula:
            return glmlib.fit_formula(text(fewer), table, task.family, task.link, **our_weights)
        return glmlib.fit(X[:, fewer:], y, task.family, task.link, **our_weights)

    def theirs(kind: Any, options: dict[str, Any], fewer: bool = False, **fitting: Any) -> Any:
        if formula:
            model = kind.from_formula(text(fewer), table, **options, **their_weights)
        else:
            ones = np.column_stack([np.ones(len(X)), X[:, fewer:]])
            model = kind(y, ones, hasconst=True, **options, **their_weights)
        return model.fit(**fitting) if kind in (sm.OLS, sm.GLM) else model.fit(disp=0, **fitting)

    rivals = [partial(task.theirs, partial(theirs, *model), table) for model in task.models]
    return [partial(task.ours, ours, table), *rivals]


def _glm(family: Any) -> list[tuple[Any, dict[str, Any]]]:
    return [(sm.GLM, {"family": family})]


def _quasibinomial_errors(fit: Fitter, _: pd.DataFrame) -> Array:
    result = fit()  # Its own scale="X2" leaves out the trials.
    return result.bse * np.sqrt(result.pearson_chi2 / result.df_resid)


def _our_influence(fit: Fitter, _: pd.DataFrame) -> list[Array]:
    result = fit()
    return [result.leverage, result.cooks_distance, result.residuals("pearson", standardised=True)]


def _their_influence(fit: Fitter, _: pd.DataFrame) -> list[Array]:
    influence = fit().get_influence()
    return [influence.hat_matrix_diag, influence.cooks_distance[0], influence.resid_studentized]


def _their_profile(fit: Fitter, _: pd.DataFrame) -> Array:
    """statsmodels has none, so this is what its user would write: a root search over refits."""
    result, rise = fit(), stats.chi2.ppf(0.95, 1)
    X, y, theta, se = (
        result.model.exog,
        result.model.endog,
        *map(np.array, (result.params, result.bse)),
    )

    def excess(value: float, j: int) -> float:
        held = sm.Poisson(y, np.delete(X, j, 1), offset=value * X[:, j], check_rank=False)
        refit = held.fit(np.delete(theta, j), disp=0, skip_hessian=True)
        return np.sqrt(max(2 * (result.llf - refit.llf), 0)) - np.sqrt(rise)

    return np.array(
        [
            [
                optimize.brentq(excess, theta[j], theta[j] + side * se[j], (j,), 1e-6 * se[j])
                for j in range(len(theta))
            ]
            for side in (-3, 3)
        ]
    )


_OLS: list[tuple[Any, dict[str, Any]]] = [(sm.OLS, {})]
_COUNTS = [*_glm(POISSON), (sm.Poisson, {})]

TASKS = [
    Task("Least squares", "real", "gaussian", _OLS, needs_formula=True),
    Task(
        "Categories, and prediction",
        "count",
        "poisson",
        _COUNTS,
        lambda fit, table: fit().predict(table),
        lambda fit, table: fit().predict(table),
        more_terms=["C(plan) * np.log(years)"],
        needs_formula=True,
    ),
    Task("Successes and failures", "successes + failures", "binomial", _glm(BINOMIAL)),
    Task("Rates", "rate", "poisson", _glm(POISSON), weights=("weights", "var_weights", "years")),
    Task(
        "Frequencies",
        "count",
        "poisson",
        _glm(POISSON),
        weights=("frequencies", "freq_weights", "trials"),
    ),
    Task(
        "Quasi-Poisson",
        "spread",
        "quasipoisson",
        _glm(POISSON),
        theirs=lambda fit, _: fit(scale="X2").bse,
    ),
    Task(
        "Quasi-binomial",
        "successes + failures",
        "quasibinomial",
        _glm(BINOMIAL),
        theirs=_quasibinomial_errors,
    ),
    Task(
        "Negative binomial",
        "spread",
        "negative_binomial",
        [(sm.NegativeBinomial, {})],
        lambda fit, _: (result := fit(), result.se)[0].shape,
        lambda fit, _: 1 / np.array(fit().params)[-1],
    ),
    Task("Inverse Gaussian", "wait", "inverse_gaussian", _glm(sm.families.InverseGaussian())),
    Task(
        "Inverse Gaussian, log link",
        "claim",
        "inverse_gaussian",
        _glm(sm.families.InverseGaussian(sm.families.links.Log())),
        link="log",
    ),
    Task(
        "Inverse Gaussian, identity link",
        "wait",
        "inverse_gaussian",
        _glm(sm.families.InverseGaussian(sm.families.links.Identity())),
        link="identity",
    ),
    Task(
        "Sandwich errors",
        "spread",
        "poisson",
        _COUNTS,
        lambda fit, _: fit().robust().se,
        lambda fit, _: fit(cov_type="HC0").bse,
    ),
    Task(
        "Clustered errors",
        "spread",
        "poisson",
        _COUNTS,
        lambda fit, table: fit().robust(table.town).se,
        lambda fit, table: fit(cov_type="cluster", cov_kwds={"groups": table.town}).bse,
    ),
    Task(
        "Leverage, Cook's distance, residuals",
        "count",
        "poisson",
        _glm(POISSON),
        _our_influence,
        _their_influence,
    ),
    Task(
        "F test",
        "real",
        "gaussian",
        _OLS,
        lambda fit, _: glmlib.anova(fit(fewer=True), fit()).F.iloc[1],
        lambda fit, _: sm.stats.anova_lm(fit(fewer=True), fit()).F.iloc[1],
    ),
    Task(
        "Coefficient table",
        "count",
        "poisson",
        _COUNTS,
        lambda fit, _: fit().table().se,
        lambda fit, _: fit().summary2().tables[1]["Std.Err."],
    ),
    Task(
        "Profile intervals",
        "count",
        "poisson",
        [(sm.Poisson, {})],
        lambda fit, _: fit().confidence_interval(method="profile"),
        _their_profile,
        most_rows=20_000,
    ),
]
