"""Logistic regression with the L2 penalty, by hand and in scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

import glmlib
from glmcourse.exercise import SIDE_RULES, Case, EdgeCase, Function

from .._regressions import Array, coefficients, design, responses


def _pull(theta: Array, penalty: float) -> Array:
    """The penalty's gradient."""
    return penalty * np.r_[0, theta[1:]]


def _objective(theta: Array, X: Array, y: Array, penalty: float) -> tuple[float, Array]:
    value = glmlib.log_likelihood(theta, X, y, family="bernoulli")
    gradient = glmlib.score(theta, X, y, family="bernoulli")
    return value - _pull(theta, penalty) @ theta / 2, gradient - _pull(theta, penalty)


def _problems(rng: np.random.Generator) -> Iterator[Case]:
    for m, columns, scale in [(11, 4, 2), (7, 2, 3), (5, 3, 4000)]:
        X = design(rng, m, columns)
        rows = {"X": X, "y": responses(rng, "binary", X), "penalty": rng.uniform(0.3, 4)}
        yield {"theta": scale * coefficients(rng, columns), **rows}


def _case(**values: Any) -> Case:
    return {key: np.array(v) if isinstance(v, list) else v for key, v in values.items()}


_THREE = [[1.0, 0], [1, 1], [1, 3]]
_FOUR = [[1, 0, 1], [1, 1, 0], [1, 2, 2], [1, 4, 1]]

penalised_likelihood = Function(
    "penalised_likelihood",
    expected=_objective,
    examples=[
        _case(theta=[-1.0, 0.5], X=_THREE, y=[0, 1, 1], penalty=4.0),
        _case(theta=[1, -1, 2], X=_FOUR, y=[1, 0, 1, 0], penalty=0.5),
        _case(theta=[-800.0, 600.0], X=_THREE, y=[1, 0, 0], penalty=0.001),
    ],
    inputs=_problems,
    from_scratch=True,
    side_rules=[*SIDE_RULES, EdgeCase("η is far from 0", lambda c: abs(c["theta"]).max() > 99)],
)


def _plain(theta: Array, X: Array, y: Array) -> tuple[float, Array]:
    eta = X @ theta
    return special.log_expit((2 * y - 1) * eta).sum(), X.T @ (y - special.expit(eta))


@penalised_likelihood.mistake("The intercept θ₀ is not penalised.")
def intercept_penalised(theta: Array, X: Array, y: Array, penalty: float) -> Any:
    value, gradient = _plain(theta, X, y)
    return value - penalty * theta @ theta / 2, gradient - penalty * theta


@penalised_likelihood.mistake("The value is right. The gradient still penalises the intercept.")
def intercept_in_gradient(theta: Array, X: Array, y: Array, penalty: float) -> Any:
    value, gradient = _plain(theta, X, y)
    return value - _pull(theta, penalty) @ theta / 2, gradient - penalty * theta


@penalised_likelihood.mistake("ℓ is maximised, so the penalty is subtracted. This adds it.")
def penalty_added(theta: Array, X: Array, y: Array, penalty: float) -> Any:
    value, gradient = _plain(theta, X, y)
    return value + _pull(theta, penalty) @ theta / 2, gradient + _pull(theta, penalty)


@penalised_likelihood.mistake(
    "h rounds to 0 or 1, and its logarithm is infinite. Compute ℓ from η.", minor=True
)
def log_of_rounded_h(theta: Array, X: Array, y: Array, penalty: float) -> Any:
    h = special.expit(X @ theta)
    value = y @ np.log(h) + (1 - y) @ np.log(1 - h)
    return value - _pull(theta, penalty) @ theta / 2, X.T @ (y - h) - _pull(theta, penalty)


@penalised_likelihood.alternative
def with_signs(theta: Array, X: Array, y: Array, penalty: float) -> Any:
    value, gradient = _plain(theta, X, y)
    gradient[1:] -= penalty * theta[1:]
    return [value - penalty * np.linalg.norm(theta[1:]) ** 2 / 2, gradient]


def _newton(X: Array, y: Array, steps: int, in_gradient: Array, in_hessian: Array) -> Array:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        h = special.expit(X @ theta)
        curvature = (X.T * h * (1 - h)) @ X + in_hessian
        theta = theta + np.linalg.solve(curvature, X.T @ (y - h) - in_gradient @ theta)
    return theta


def _ridge(X: Array, penalty: float) -> Array:
    return np.diag(_pull(np.ones(X.shape[1]), penalty))


def _fit(X: Array, y: Array, penalty: float, steps: int) -> Array:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        curvature = glmlib.hessian(theta, X, y, family="bernoulli") + _ridge(X, penalty)
        theta = theta + np.linalg.solve(curvature, _objective(theta, X, y, penalty)[1])
    return theta


fit_penalised = Function(
    "fit_penalised",
    expected=_fit,
    examples=[
        _case(X=_THREE, y=[0, 1, 1], penalty=2.0, steps=1),
        _case(X=_FOUR, y=[1, 0, 1, 1], penalty=0.5, steps=2),
        _case(X=_THREE, y=[1, 0, 0], penalty=0.25, steps=8),
    ],
    inputs=lambda rng: [
        {"X": each["X"], "y": each["y"], "penalty": each["penalty"], "steps": steps}
        for each, steps in zip(_problems(rng), [2, 1, 6], strict=True)
    ],
    from_scratch=True,
    side_rules=SIDE_RULES,
)


@fit_penalised.mistake("The penalty has second derivatives too. They belong in the Hessian.")
def hessian_unpenalised(X: Array, y: Array, penalty: float, steps: int) -> Array:
    return _newton(X, y, steps, _ridge(X, penalty), _ridge(X, 0))


@fit_penalised.mistake("The Hessian's entry for the intercept gets no penalty.")
def intercept_in_hessian(X: Array, y: Array, penalty: float, steps: int) -> Array:
    return _newton(X, y, steps, _ridge(X, penalty), penalty * np.eye(X.shape[1]))


@fit_penalised.mistake("The penalty is in the Hessian but not in the gradient.")
def gradient_unpenalised(X: Array, y: Array, penalty: float, steps: int) -> Array:
    return _newton(X, y, steps, _ridge(X, 0), _ridge(X, penalty))


@fit_penalised.alternative
def as_reweighted_ridge(X: Array, y: Array, penalty: float, steps: int) -> Array:
    eta = np.zeros(len(y))
    for _ in range(steps):
        h = special.expit(eta)
        w = h * (1 - h)
        theta = np.linalg.solve((X.T * w) @ X + _ridge(X, penalty), X.T @ (w * eta + y - h))
        eta = X @ theta
    return theta


def _samples(rng: np.random.Generator) -> Iterator[Case]:
    features = 3 * design(rng, 15, 3)[:, 1:]
    y = (features[:, 0] > np.quantile(features[:, 0], 0.7)).astype(int)
    yield {"penalty": rng.uniform(4, 9), "features": features, "y": y}


@dataclass
class _Classifier:
    """glmlib with scikit-learn's methods. That is slow to import, and only the mistakes need it."""

    penalty: float

    def fit(self, features: Array, y: Array) -> Any:
        self._fit = glmlib.fit(features, y, "bernoulli", l2=self.penalty)
        return self

    def predict_proba(self, features: Array) -> Array:
        h = self._fit.predict(features)
        return np.column_stack([1 - h, h])


sklearn_model = Function(
    "sklearn_model",
    expected=_Classifier,
    call="sklearn_model(penalty).fit(features, y).predict_proba(features)[:, 1]",
    examples=[
        _case(penalty=0.25, features=[[0.0], [1], [2], [4]], y=[0, 0, 1, 1]),
        _case(penalty=2.5, features=[[0.0], [1], [3]], y=[0, 1, 1]),
    ],
    inputs=_samples,
    atol=4e-3,  # its solvers stop early
)


@sklearn_model.mistake("scikit-learn's C multiplies the loss, so a larger C means less penalty.")
def penalty_for_c(penalty: float) -> Any:
    from sklearn import linear_model

    return linear_model.LogisticRegression(C=penalty)


@sklearn_model.mistake("This is the default, C = 1, whatever `penalty` is.")
def default_c(penalty: float) -> Any:
    from sklearn import linear_model

    return linear_model.LogisticRegression()


@sklearn_model.mistake("The features have no column of ones, so the model must add the intercept.")
def no_intercept(penalty: float) -> Any:
    from sklearn import linear_model

    return linear_model.LogisticRegression(C=1 / penalty, fit_intercept=False)


@sklearn_model.alternative
def another_solver(penalty: float) -> Any:
    from sklearn import linear_model

    return linear_model.LogisticRegression(C=penalty**-1, solver="newton-cholesky")
