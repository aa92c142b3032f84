"""ps9: fitting, criticising and comparing models. The families are in `_ps9_families`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import glmlib
from glmcourse.exercise import Case, Code, Function

from ._ps9_families import choose_family, geometric, geometric_form, geometric_in_mean
from ._regressions import Array, coefficients, design, responses

__all__ = ["choose_family", "geometric", "geometric_form", "geometric_in_mean"]


def _model(name: str, log_density: str, variance: str, link: str) -> Code:
    fields = f"{name!r}, lambda y, mu: {log_density}, lambda mu: {variance}, {link}"
    return Code(name, f"from glmkit.family import Model\n{name} = Model({fields})")


_LOG = "np.log, np.exp, np.exp"
# Visible examples use the two models that the notebook provides.
POISSON = _model("poisson", "special.xlogy(y, mu) - mu - special.gammaln(y + 1)", "mu", _LOG)
WALD = _model(
    "wald",
    "-((y / mu - 1) ** 2 / y + np.log(2 * np.pi * y**3)) / 2",
    "mu**3",
    "lambda mu: mu, lambda z: z, lambda z: np.ones(np.shape(z))",
)
DURATIONS = _model("exponential", "-np.log(mu) - y / mu", "mu**2", _LOG)
BINARY = _model(
    "bernoulli",
    "special.xlogy(y, mu) + special.xlogy(1 - y, 1 - mu)",
    "mu * (1 - mu)",
    "special.logit, special.expit, lambda z: (2 * np.cosh(z / 2)) ** -2",
)

_IN_GLMLIB: dict[str, tuple[glmlib.Family, glmlib.Link]] = {
    "poisson": (glmlib.families.poisson, glmlib.links.log),
    "exponential": (glmlib.families.exponential, glmlib.links.log),
    "bernoulli": (glmlib.families.bernoulli, glmlib.links.logit),
    "wald": (
        glmlib.Family(
            "wald",
            a=lambda eta: -np.sqrt(-2 * eta),
            mean=lambda eta: (-2 * eta) ** -0.5,
            variance=lambda eta: (-2 * eta) ** -1.5,
            natural=lambda mu: -0.5 / mu**2,
            log_b=lambda y: -(1 / y + np.log(2 * np.pi * y**3)) / 2,
            support=lambda y: y > 0,
            eta_range=(-np.inf, 0),
        ),
        glmlib.links.identity,
    ),
}


def _problems(rng: np.random.Generator, *names: str) -> Iterator[Case]:
    """The named arguments, for several models, sizes and numbers of steps."""
    for model, kind, m, n, steps in [
        (POISSON, "counts", 19, 4, 1),
        (DURATIONS, "positive", 14, 3, 2),
        (WALD, "positive", 11, 2, 1),
        (BINARY, "binary", 40, 2, 2),
    ]:
        if "change" in names and model in (WALD, BINARY):
            continue  # a ratio of means needs the log link
        X = design(rng, m, n)
        y = responses(rng, kind, X) + 4 * (model is WALD)
        case = {
            "model": model,
            "X": X,
            "y": y,
            "theta": coefficients(rng, n) + 2 * np.eye(n)[0],
            "mu": rng.uniform(0.2, 0.9, m) * y.max(),
            "n": n,
            "folds": rng.permutation(m) % (2 + m % 3),
            "j": n - 1,
            "change": rng.uniform(0.3, 0.8) * (-1) ** n,
            "steps": steps,
        }
        yield {name: case[name] for name in ("model", *names)}


X4 = np.array([[1.0, 0], [1, 1], [1, 2], [1, 3]])
Y4 = np.array([0, 2, 1, 5])
X6 = np.array([[1, 0], [1, 0], [1, 1], [1, 2], [1, 3], [1, 4]])
Y6 = np.array([2, 3, 1, 7, 2, 12])
MU4 = np.array([1.0, 1, 4, 4])


def _fitted(model: Any, X: Array, y: Array, steps: int) -> Array:
    family, link = _IN_GLMLIB[model.name]
    start = link.link(y.mean()) * np.eye(X.shape[1])[0]
    return glmlib.newton(X, y, start, steps, family, link, expected=True).theta


def _score(model: Any, X: Array, y: Array, steps: int, power: int = 2, start: Any = None) -> Array:
    """Fisher scoring as weighted least squares, with dμ/dz to this power in the weights."""
    theta = (model.link(y.mean()) if start is None else start) * np.eye(X.shape[1])[0]
    for _ in range(steps):
        z = X @ theta
        mu, slope = model.mean(z), model.slope(z)
        weighted = X.T * slope**power / model.variance(mu)
        theta = np.linalg.solve(weighted @ X, weighted @ (z + (y - mu) / slope ** (power - 1)))
    return theta


fit = Function(
    "fit",
    expected=_fitted,
    examples=[
        {"model": POISSON, "X": X4, "y": Y4, "steps": 1},
        {"model": WALD, "X": X6, "y": Y6, "steps": 2},
        {"model": POISSON, "X": X6, "y": Y6, "steps": 3},
        {"model": WALD, "X": X6, "y": Y6, "steps": 0},
        {"model": WALD, "X": X6, "y": 1e5 * Y6, "steps": 2},  # a tiny gradient, far from the top
    ],
    inputs=lambda rng: _problems(rng, "X", "y", "steps"),
)


@fit.mistake("dμ/dz appears once in the gradient, but squared in the weights.")
def slope_not_squared(model: Any, X: Array, y: Array, steps: int) -> Array:
    return _score(model, X, y, steps, power=1)


@fit.mistake("The start must predict ȳ, so its intercept is the link of ȳ, not ȳ itself.")
def start_not_linked(model: Any, X: Array, y: Array, steps: int) -> Array:
    return _score(model, X, y, steps, start=y.mean())


@fit.mistake("This is right for the Poisson only. Take every formula from `model`.")
def always_poisson(model: Any, X: Array, y: Array, steps: int) -> Array:
    poisson = model._replace(variance=lambda mu: mu, link=np.log, mean=np.exp, slope=np.exp)
    return _score(poisson, X, y, steps)


@fit.mistake("`model.slope` takes z, and you give it μ.")
def slope_at_mean(model: Any, X: Array, y: Array, steps: int) -> Array:
    return _score(model._replace(slope=lambda z: model.slope(model.mean(z))), X, y, steps)


@fit.alternative
def reweighted_least_squares(model: Any, X: Array, y: Array, steps: int) -> Array:
    return _score(model, X, y, steps)


def _covariance(model: Any, theta: Array, X: Array) -> Array:
    y = np.ones(len(X))  # the expected Hessian does not depend on y
    return np.linalg.inv(glmlib.hessian(theta, X, y, *_IN_GLMLIB[model.name], expected=True))


def _information(model: Any, theta: Array, X: Array) -> Array:
    z = X @ theta
    return (X.T * model.slope(z) ** 2 / model.variance(model.mean(z))) @ X


standard_errors = Function(
    "standard_errors",
    expected=lambda model, theta, X: np.sqrt(np.diag(_covariance(model, theta, X))),
    examples=[
        {"model": POISSON, "theta": np.array([1.0, 0.0]), "X": X4},
        {"model": WALD, "theta": np.array([2, 1]), "X": X6},
    ],
    inputs=lambda rng: _problems(rng, "theta", "X"),
)


@standard_errors.mistake("These are variances. A standard error is a standard deviation.")
def root_not_taken(model: Any, theta: Array, X: Array) -> Array:
    return np.diag(np.linalg.inv(_information(model, theta, X)))


@standard_errors.mistake("Invert the whole matrix, and only then take its diagonal.")
def diagonal_inverted(model: Any, theta: Array, X: Array) -> Array:
    return np.diag(_information(model, theta, X)) ** -0.5


@standard_errors.mistake("The weights equal the variances only under the canonical link.")
def variances_as_weights(model: Any, theta: Array, X: Array) -> Array:
    return np.sqrt(np.diag(np.linalg.inv((X.T * model.variance(model.mean(X @ theta))) @ X)))


@standard_errors.alternative
def by_cholesky(model: Any, theta: Array, X: Array) -> Array:
    return np.linalg.norm(np.linalg.inv(np.linalg.cholesky(_information(model, theta, X))), axis=0)


def _deviance(model: Any, y: Array, mu: Array) -> float:
    family = _IN_GLMLIB[model.name][0]
    return 2 * family.loss(y, family.natural(mu)).sum()


deviance = Function(
    "deviance",
    expected=_deviance,
    examples=[{"model": POISSON, "y": Y4, "mu": MU4}, {"model": WALD, "y": Y4 + 1, "mu": MU4}],
    inputs=lambda rng: _problems(rng, "y", "mu"),
)


@deviance.mistake("The deviance is twice the gap between the two log-likelihoods.")
def two_dropped(model: Any, y: Array, mu: Array) -> float:
    return np.sum(model.log_density(y, y) - model.log_density(y, mu))


@deviance.mistake("This is −2ℓ. The saturated model's log-likelihood is not 0.")
def saturated_dropped(model: Any, y: Array, mu: Array) -> float:
    return -2 * np.sum(model.log_density(y, mu))


@deviance.mistake("The saturated model fits best, so its log-likelihood comes first.")
def negative_deviance(model: Any, y: Array, mu: Array) -> float:
    return 2 * np.sum(model.log_density(y, mu) - model.log_density(y, y))


@deviance.alternative
def two_totals(model: Any, y: Array, mu: Array) -> float:
    return 2 * sum(model.log_density(y, y.astype(float))) - 2 * sum(model.log_density(y, mu))


def _pearson(model: Any, y: Array, mu: Array, n: int) -> tuple[Array, float]:
    family = _IN_GLMLIB[model.name][0]
    residuals = (y - mu) / np.sqrt(family.variance(family.natural(mu)))
    return residuals, residuals @ residuals / (len(y) - n)


pearson = Function(
    "pearson",
    expected=_pearson,
    examples=[{**case, "n": n} for case, n in zip(deviance.examples, [2, 1], strict=True)],
    inputs=lambda rng: _problems(rng, "y", "mu", "n"),
)


@pearson.mistake("Each error is divided by its variance. Use the standard deviation.")
def divided_by_variance(model: Any, y: Array, mu: Array, n: int) -> Any:
    r = (y - mu) / model.variance(mu)
    return r, r @ r / (len(y) - n)


@pearson.mistake("The residuals are right. For the dispersion, divide by m − n, not m.")
def divided_by_m(model: Any, y: Array, mu: Array, n: int) -> Any:
    r = (y - mu) / np.sqrt(model.variance(mu))
    return r, np.mean(r**2)


@pearson.mistake("Here a residual is positive when y is above its prediction.")
def residual_sign(model: Any, y: Array, mu: Array, n: int) -> Any:
    r = (mu - y) / np.sqrt(model.variance(mu))
    return r, r @ r / (len(y) - n)


@pearson.alternative
def as_a_list(model: Any, y: Array, mu: Array, n: int) -> Any:
    v = model.variance(mu)
    return [list((y - mu) * v**-0.5), sum((y - mu) ** 2 / v) / (len(y) - n)]


def _likelihood(model: Any, theta: Array, X: Array, y: Array) -> float:
    return model.log_density(y, model.mean(X @ theta)).sum()


aic = Function(
    "aic",
    expected=lambda model, theta, X, y: (
        2 * len(theta) - 2 * glmlib.log_likelihood(theta, X, y, *_IN_GLMLIB[model.name])
    ),
    examples=[{**case, "y": y} for case, y in zip(standard_errors.examples, [Y4, Y6], strict=True)],
    inputs=lambda rng: _problems(rng, "theta", "X", "y"),
)


@aic.mistake("The penalty counts every parameter, the intercept too.")
def intercept_not_counted(model: Any, theta: Array, X: Array, y: Array) -> float:
    return 2 * (len(theta) - 1) - 2 * _likelihood(model, theta, X, y)


@aic.mistake("The penalty counts the parameters, not the rows.")
def rows_counted(model: Any, theta: Array, X: Array, y: Array) -> float:
    return 2 * len(X) - 2 * _likelihood(model, theta, X, y)


@aic.mistake("This uses the deviance, whose zero differs between families. AIC needs ℓ itself.")
def deviance_for_likelihood(model: Any, theta: Array, X: Array, y: Array) -> float:
    return 2 * (len(theta) + model.log_density(y, y).sum() - _likelihood(model, theta, X, y))


@aic.alternative
def penalised_likelihood(model: Any, theta: Array, X: Array, y: Array) -> float:
    return -2 * (_likelihood(model, theta, X, y) - X.shape[1])


def _held_out(model: Any, X: Array, y: Array, folds: Array, steps: int) -> float:
    return sum(
        glmlib.log_likelihood(
            _fitted(model, X[~out], y[~out], steps), X[out], y[out], *_IN_GLMLIB[model.name]
        )
        for out in folds == np.unique(folds)[:, None]
    )


def _fold_scores(model: Any, X: Array, y: Array, folds: Array, steps: int) -> list[float]:
    return [
        _likelihood(model, _score(model, X[~out], y[~out], steps), X[out], y[out])
        for out in (folds == fold for fold in sorted(set(folds)))
    ]


held_out_likelihood = Function(
    "held_out_likelihood",
    expected=_held_out,
    examples=[
        {"model": POISSON, "X": X4[:, :1], "y": Y4, "folds": np.array([0, 0, 1, 1]), "steps": 1},
        {"model": WALD, "X": X6, "y": Y6 + 4, "folds": np.array([0, 1, 2, 0, 1, 0]), "steps": 2},
    ],
    inputs=lambda rng: list(_problems(rng, "X", "y", "folds", "steps"))[:3],
)


@held_out_likelihood.mistake("Each row is scored by a fit that has seen it. Leave its fold out.")
def nothing_held_out(model: Any, X: Array, y: Array, folds: Array, steps: int) -> float:
    return _likelihood(model, _score(model, X, y, steps), X, y)


@held_out_likelihood.mistake("This is the mean over the folds. Add them, so each row counts once.")
def folds_averaged(model: Any, X: Array, y: Array, folds: Array, steps: int) -> Any:
    return np.mean(_fold_scores(model, X, y, folds, steps))


@held_out_likelihood.mistake("The last fold is never scored. Its label is the largest in `folds`.")
def last_fold_missed(model: Any, X: Array, y: Array, folds: Array, steps: int) -> float:
    return sum(_fold_scores(model, X, y, folds, steps)[:-1])


@held_out_likelihood.alternative
def predictions_first(model: Any, X: Array, y: Array, folds: Array, steps: int) -> float:
    thetas = [_score(model, X[folds != k], y[folds != k], steps) for k in range(max(folds) + 1)]
    return model.log_density(y, model.mean((X * np.array(thetas)[folds]).sum(axis=1))).sum()


def _ratio(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Array:
    theta = _fitted(model, X, y, steps)
    dispersion = _pearson(model, y, np.exp(X @ theta), len(theta))[1]
    margin = 1.96 * abs(change) * np.sqrt(dispersion * _covariance(model, theta, X)[j, j])
    return np.exp(change * theta[j] + np.array([0, -margin, margin]))


def _effect(model: Any, X: Array, y: Array, j: int, steps: int) -> tuple[float, float, float]:
    """θⱼ, its plain standard error, and the dispersion."""
    theta = _score(model, X, y, steps)
    mu = model.mean(X @ theta)
    se = np.linalg.inv(_information(model, theta, X))[j, j] ** 0.5
    return theta[j], se, np.sum((y - mu) ** 2 / model.variance(mu)) / (len(y) - len(theta))


mean_ratio = Function(
    "mean_ratio",
    expected=_ratio,
    examples=[
        {"model": POISSON, "X": X6, "y": Y6, "j": 1, "change": 2, "steps": 4},
        {"model": POISSON, "X": X4, "y": Y4 + 3, "j": 1, "change": -0.5, "steps": 2},
    ],
    inputs=lambda rng: _problems(rng, "X", "y", "j", "change", "steps"),
    rtol=1e-4,  # accepts the exact normal quantile for 1.96
)


@mean_ratio.mistake("The interval trusts the family's variance. Scale it by the dispersion.")
def dispersion_ignored(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Any:
    slope, se, _ = _effect(model, X, y, j, steps)
    return np.exp(change * slope + 1.96 * abs(change) * se * np.array([0, -1, 1]))


@mean_ratio.mistake("The dispersion multiplies variances. A standard error takes its square root.")
def dispersion_not_rooted(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Any:
    slope, se, d = _effect(model, X, y, j, steps)
    return np.exp(change * slope + 1.96 * abs(change) * se * d * np.array([0, -1, 1]))


@mean_ratio.mistake("When `change` is negative, your two ends come out in the wrong order.")
def ends_swapped(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Any:
    slope, se, d = _effect(model, X, y, j, steps)
    return np.exp(change * (slope + 1.96 * se * d**0.5 * np.array([0, -1, 1])))


@mean_ratio.mistake("`change` multiplies the uncertainty of θⱼ, as well as θⱼ.")
def margin_not_scaled(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Any:
    slope, se, d = _effect(model, X, y, j, steps)
    return np.exp(change * slope + 1.96 * se * d**0.5 * np.array([0, -1, 1]))


@mean_ratio.alternative
def powers_sorted(model: Any, X: Array, y: Array, j: int, change: float, steps: int) -> Any:
    slope, se, d = _effect(model, X, y, j, steps)
    ends = np.exp(slope + 1.959964 * se * d**0.5 * np.array([-1, 1])) ** change
    return np.exp(slope) ** change, min(ends), max(ends)
