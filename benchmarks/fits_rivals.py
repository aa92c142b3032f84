"""The other libraries that benchmarks/fits.py times, each as a function from (X, y, tol) to θ."""

from collections.abc import Callable
from functools import partial

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn import linear_model

from glmlib.arrays import Array

Fitter = Callable[[Array, Array, float], Array]


def coefficients(model: linear_model.Ridge) -> Array:
    return np.append(model.intercept_, model.coef_)


def scikit_learn(family: str, X: Array, y: Array, tol: float) -> Array:
    newton = {"solver": "newton-cholesky", "tol": tol}
    model = {
        "gaussian": partial(linear_model.Ridge, alpha=0, solver="cholesky"),
        "bernoulli": partial(linear_model.LogisticRegression, C=np.inf, **newton),
        "poisson": partial(linear_model.PoissonRegressor, alpha=0, **newton),
        "gamma": partial(linear_model.GammaRegressor, alpha=0, **newton),
    }[family]()
    return coefficients(model.fit(X, y))


def glum(family: str, X: Array, y: Array, tol: float) -> Array:
    name = {"gaussian": "normal", "bernoulli": "binomial"}.get(family, family)
    return coefficients(
        GeneralizedLinearRegressor(family=name, alpha=0, gradient_tol=tol).fit(X, y)
    )


def statsmodels(family: str, X: Array, y: Array, tol: float) -> Array:
    """Its quickest class for each family, which is GLM only where there is no other."""
    X = np.column_stack([np.ones(len(X)), X])
    if family == "gaussian":
        return sm.OLS(y, X, hasconst=True).fit().params
    if family == "gamma":
        gamma = sm.families.Gamma(sm.families.links.Log())
        return sm.GLM(y, X, gamma, hasconst=True).fit(tol=tol, tol_criterion="params").params
    model = sm.Logit if family == "bernoulli" else sm.Poisson
    return (
        model(y, X, hasconst=True, check_rank=False).fit(disp=0, tol=tol, skip_hessian=True).params
    )


def scalar(family: str) -> dict[str, Fitter]:
    return {
        "scikit-learn": partial(scikit_learn, family),
        "glum": partial(glum, family),
        "statsmodels": partial(statsmodels, family),
    }


def multinomial(solver: str, X: Array, y: Array, tol: float) -> Array:
    model = linear_model.LogisticRegression(C=np.inf, solver=solver, tol=tol, max_iter=1000).fit(
        X, y
    )
    theta = np.vstack([model.intercept_, model.coef_.T])
    return theta[:, 1:] - theta[:, :1]


def sgd(family: str, X: Array, y: Array, epochs: int, eta0: float | None) -> Array:
    """scikit-learn's SGD: with its default schedule, or averaged at a constant rate `eta0`."""
    options: dict[str, object] = {
        "penalty": None,
        "max_iter": epochs,
        "tol": None,
        "random_state": 0,
    }
    if eta0:
        options |= {"learning_rate": "constant", "eta0": eta0, "average": True}
    if family == "gaussian":
        return coefficients(linear_model.SGDRegressor(**options).fit(X, y))
    return coefficients(linear_model.SGDClassifier(loss="log_loss", **options).fit(X, y))
