"""One exercise of each kind, for the grader's own tests."""

import numpy as np
import sympy as sp

from glmcourse.exercise import Code, FamilyForm, FollowUp, Formula, Function


def _data(rng):
    for m, n in [(7, 3), (12, 2)]:
        yield {"theta": rng.normal(size=n), "X": rng.normal(size=(m, n))}


predict = Function(
    "predict",
    expected=lambda theta, X: X @ theta,
    examples=[{"theta": np.array([1.0, 2.0]), "X": np.array([[1.0, 0], [1, 3], [1, 5]])}],
    inputs=_data,
)


@predict.mistake("`*` multiplies elementwise; nothing adds the products up.")
def star_for_matmul(theta, X):
    return X * theta


@predict.mistake("`*=` overwrites the caller's X.")
def changes_x(theta, X):
    X *= theta
    return X.sum(axis=1)


@predict.alternative
def row_by_row(theta, X):
    return [sum(t * x for t, x in zip(theta, row, strict=True)) for row in X]


cost = Function(
    "cost",
    expected=lambda theta, X, y: np.sum((X @ theta - y) ** 2) / 2,
    examples=[{**predict.examples[0], "y": np.array([1.0, 5.0, 12.0])}],
    inputs=lambda rng: [{**case, "y": rng.normal(size=len(case["X"]))} for case in _data(rng)],
)


@cost.mistake("This is the mean; J is a sum.")
def mean_for_sum(theta, X, y):
    return np.mean((X @ theta - y) ** 2) / 2


@cost.mistake("The half is missing.")
def half_dropped(theta, X, y):
    return np.sum((X @ theta - y) ** 2)


@cost.alternative
def by_norm(theta, X, y):
    return np.linalg.norm(y - X.dot(theta)) ** 2 * 0.5


slope = Function(
    "slope",
    expected=lambda f, x: (f(x + 0.01) - f(x - 0.01)) / 0.02,
    examples=[{"f": Code("lambda t: t**3"), "x": 2.0}],
    inputs=lambda rng: [{"f": np.sin, "x": rng.normal()}, {"f": Code("np.exp"), "x": rng.normal()}],
)


@slope.mistake("This looks only to the right of x.")
def one_sided(f, x):
    return (f(x + 0.01) - f(x)) / 0.01


@slope.mistake("The two points are 0.02 apart.")
def half_width(f, x):
    return (f(x + 0.01) - f(x - 0.01)) / 0.01


@slope.alternative
def times_fifty(f, x):
    return 50 * (f(x + 0.01) - f(x - 0.01))


square_slope = Formula(
    "square_slope",
    expected=lambda theta, x, y: sp.diff((theta * x - y) ** 2 / 2, theta),
    examples=[{"theta": 2, "x": 3, "y": 1}],
    inputs=lambda rng: [dict(zip(["theta", "x", "y"], rng.normal(size=3), strict=True))],
)


@square_slope.mistake("The chain rule brings a factor.")
def no_chain_rule(theta, x, y):
    return theta * x - y


@square_slope.mistake("The sign is reversed.")
def wrong_sign(theta, x, y):
    return (y - theta * x) * x


@square_slope.alternative
def expanded(theta, x, y):
    return theta * x**2 - x * y


def _poisson(y, lam, eta):
    return {"eta": sp.log(lam), "T": y, "a": sp.exp(eta), "b": 1 / sp.factorial(y)}


poisson_form = FamilyForm(
    "poisson_form",
    expected=_poisson,
    examples=[{"y": [0, 1, 3], "lam": [0.5, 2, 4]}],
    inputs=lambda rng: [{"y": [0, 2, 5, 11], "lam": list(rng.uniform(0.2, 9, 3))}],
)


@poisson_form.mistake("The factorial has to go somewhere.")
def b_dropped(y, lam, eta):
    return {"eta": sp.log(lam), "T": y, "a": sp.exp(eta), "b": 1}


@poisson_form.mistake("Write λ in terms of η.")
def a_in_lambda(y, lam, eta):
    return {"eta": sp.log(lam), "T": y, "a": lam, "b": 1 / sp.factorial(y)}


@poisson_form.alternative
def with_gamma(y, lam, eta):
    return {"eta": sp.log(lam), "T": y, "a": sp.E**eta + 1, "b": sp.E / sp.gamma(y + 1)}


poisson_mean = FollowUp("poisson_mean", form=poisson_form, gives="mean", expected=sp.exp)


@poisson_mean.mistake("That is the natural parameter.")
def eta_itself(eta):
    return eta


@poisson_mean.mistake("That is the link.")
def link_for_mean(eta):
    return sp.log(eta)


@poisson_mean.alternative
def hyperbolic(eta):
    return sp.cosh(eta) + sp.sinh(eta)
