"""Where there is no one finite answer, a named error; where there is one, no false alarm."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import glmlib

every_solver = pytest.mark.parametrize("solver", ["newton", "bgd", "sgd"])


def sample(rows=60):
    """Two plain columns, and a dummy that is on in the first four rows."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"age": rng.normal(50, 10, rows), "dose": rng.normal(size=rows)})
    return X.assign(rare=np.arange(rows) < 4), rng


def failure(error, *arguments, **options):
    with pytest.raises(error) as caught:
        glmlib.fit(*arguments, **options)
    return caught.value


@every_solver
@pytest.mark.parametrize(
    "family, link, values, in_rare_rows",
    [
        ("bernoulli", "logit", [0, 1], 1),
        ("bernoulli", "probit", [0, 1], 0),
        ("bernoulli", "cloglog", [0, 1], 1),
        ("bernoulli", "log", [0, 0, 0, 1], 0),
        ("poisson", "log", [0, 1, 4], 0),
        ("poisson", "inverse", [1, 2, 4], 0),
        ("multinomial", "softmax", [0, 1, 2], [0, 1, 0, 1]),
        ("gaussian", "log", [1.0, 2.0, 3.0], -1),
        ("gaussian", "log", [1.0, 2.0, 3.0], [-3, 1, -2, 1]),
    ],
)
def test_quasi_separation_names_its_column(family, link, values, in_rare_rows, solver):
    X, rng = sample()
    y = rng.choice(values, len(X))
    y[:4] = in_rare_rows
    error = failure(glmlib.SeparationError, X, y, family, link, solver=solver)
    assert error.columns == ["rare"] and error.rows == [0, 1, 2, 3]
    assert "rare" in str(error) and "l2" in str(error)
    if solver != "newton":  # Newton's own penalised fit is the reference here.
        best, found = (glmlib.fit(X, y, family, link, l2=2.0, solver=s) for s in ("newton", solver))
        assert (np.abs(found.theta - best.theta) < 0.1 * found.se).all()


@pytest.mark.parametrize("rows", [60, 70_000])
def test_separation_names_only_the_columns_that_matter(rows):
    X, rng = sample(rows)
    assert failure(glmlib.SeparationError, X[["age", "dose"]], X.dose > 0, "bernoulli").columns == [
        "dose"
    ]
    both = X.dose + X.age / 10 > 5
    assert failure(glmlib.SeparationError, X[["age", "dose"]], both, "bernoulli").columns == [
        "age",
        "dose",
    ]
    y = (rng.random(rows) < 0.5) | X.rare
    assert failure(glmlib.SeparationError, X, y, "bernoulli").columns == ["rare"]


@pytest.mark.parametrize("family, value", [("bernoulli", 1), ("poisson", 0)])
@pytest.mark.parametrize("l2", [0, 1])
def test_a_constant_response_sends_the_intercept_off(family, value, l2):
    error = failure(glmlib.SeparationError, np.arange(9), np.full(9, value), family, l2=l2)
    assert error.columns == ["intercept"]


def test_a_dirichlet_row_with_its_own_coefficient_has_no_maximum():
    X, rng = sample()
    X["rare"] = np.arange(len(X)) == 7
    error = failure(glmlib.SeparationError, X, rng.dirichlet([2, 3, 4], len(X)), "dirichlet")
    assert error.columns == ["rare"] and error.rows == [7]
    failure(glmlib.SeparationError, X.age, np.tile([0.2, 0.8], (len(X), 1)), "dirichlet")


@pytest.mark.parametrize("precision", [0.3, 1e5, 1e8])
def test_a_dirichlet_of_any_precision_fits(precision):
    rng = np.random.default_rng(0)
    y = rng.dirichlet(precision * np.array([0.2, 0.3, 0.5]), 400)
    fit = glmlib.fit(rng.normal(size=400), y, "dirichlet")
    assert_allclose(np.exp(fit.theta[0]), precision * np.array([0.2, 0.3, 0.5]), rtol=0.2)


@pytest.mark.parametrize(
    "family, link",
    [
        ("bernoulli", "logit"),
        ("bernoulli", "probit"),
        ("bernoulli", "cloglog"),
        ("multinomial", None),
    ],
)
@pytest.mark.parametrize("far", [1e3, 1e10, 1e30])
def test_a_far_row_on_its_own_side_changes_nothing(family, link, far):
    x, y = [-2, -1, -0.5, 0.5, 1, 2], [0, 0, 1, 0, 1, 1]
    near, extreme = (
        glmlib.fit(x, y, family, link),
        glmlib.fit([*x, far, -far], [*y, 1, 0], family, link),
    )
    assert_allclose(extreme.theta, near.theta, atol=1e-9)
    assert_allclose(extreme.se, near.se)
    assert_allclose(extreme.loglik, near.loglik)


@pytest.mark.parametrize("overlap", [1e-3, 1e-8, 1e-12])
def test_the_slightest_overlap_has_a_maximum(overlap):
    fit = glmlib.fit([-1, overlap, -overlap, 1], [0, 0, 1, 1], "bernoulli")
    slope = optimize.brentq(
        lambda s: special.expit(-s) - overlap * special.expit(s * overlap), 0, 99
    )
    assert_allclose(fit.theta, [0, slope], atol=1e-6)


def test_extreme_offsets_weights_and_counts():
    x = np.array([0, 0, 1, 1])
    assert_allclose(
        glmlib.fit(x, [0, 1, 0, 1], "bernoulli", offset=900 * x).theta, [0, -900], atol=1e-9
    )
    fit = glmlib.fit(x, [0, 1, 0, 1], "bernoulli", weights=[1e-14, 1, 1, 1])
    assert_allclose(fit.theta, np.log([1e14, 1e-14]))
    fit = glmlib.fit(x, [0, 1, 1e15, 1e15 + 2e7], "poisson")
    assert_allclose(fit.fitted, [0.5, 0.5, 1e15 + 1e7, 1e15 + 1e7])
    assert_allclose(fit.se, [1, 1], rtol=1e-6)


@every_solver
@pytest.mark.parametrize(
    "family, link, y, theta, rows",
    [
        ("poisson", "identity", [0, 0, 0, 3, 5, 2], [0, 10 / 3], [0, 1, 2]),
        ("bernoulli", "log", [0, 1, 0, 1, 1, 1], np.log([1 / 3, 3]), [3, 4, 5]),
        ("bernoulli", "identity", [0, 1, 0, 1, 1, 1], [1 / 3, 2 / 3], [3, 4, 5]),
    ],
)
def test_a_maximum_on_the_edge_is_reported_as_such(family, link, y, theta, rows, solver):
    error = failure(glmlib.BoundaryError, [0, 0, 0, 1, 1, 1], y, family, link, solver=solver)
    assert "edge" in str(error) and error.rows == rows
    assert_allclose(error.theta, theta, atol=1e-6)


def test_edges_that_are_only_just_reached_or_missed():
    failure(glmlib.BoundaryError, [0, 1, 2, 3], [0, 1, 2, 3], "poisson", "identity")
    assert "flat" in str(
        failure(glmlib.BoundaryError, [-1, 0, 1], [0, 5, 0], "poisson", "identity")
    )
    fit = glmlib.fit([0, 0, 1], [0, 1, 7], "poisson", "identity", weights=[1e7, 1, 1])
    assert_allclose(fit.theta[0], 1 / (1e7 + 1), rtol=1e-6)


def test_starts_are_found_where_the_null_model_is_impossible():
    y, offset = np.array([1.0, 2, 4, 3]), np.array([-50.0, 0, 0, 3])
    fit = glmlib.fit(np.empty((4, 0)), y, "poisson", "identity", offset=offset)
    assert_allclose(np.sum(y / (fit.theta[0] + offset)), 4)
    failure(glmlib.DomainError, [-1, 1, 2], [1, 2, 3], "gamma", intercept=False)


@every_solver
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize(
    "extra, involved",
    [
        (lambda X: 0.1 * X.age - 0.7 * X.dose, ["age", "dose", "extra"]),
        (lambda X: 1e9 + 0.3 * X.age, ["intercept", "age", "extra"]),
        (lambda X: 1e-20 * X.dose, ["dose", "extra"]),
        (lambda X: ~X.rare, ["intercept", "rare", "extra"]),
        (lambda X: 0.1, ["extra"]),
        (lambda X: 0, ["extra"]),
    ],
)
def test_dependent_columns_are_named(extra, involved, family, solver):
    X, rng = sample()
    X, y = X.assign(extra=extra), rng.poisson(3, len(X))
    error = failure(glmlib.CollinearityError, X, y, family, solver=solver)
    assert error.columns == involved
    assert "extra" in str(error)


@every_solver
def test_more_columns_than_rows_needs_l2(solver):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8, 20)), rng.normal(size=8)
    failure(glmlib.CollinearityError, X, y, solver=solver)
    centred = X - X.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred + 3 * np.eye(20), centred.T @ y)
    assert_allclose(
        glmlib.fit(X, y, l2=3, solver=solver).theta[1:],
        ridge,
        atol=0.01 if solver == "sgd" else 1e-9,
    )


def test_a_polynomial_of_degree_ten_keeps_its_digits():
    rng = np.random.default_rng(0)
    x = rng.uniform(-9, -3, 60)
    X, y = x[:, None] ** np.arange(11), np.sin(x) + rng.normal(0, 0.003, 60)
    with mpmath.workdps(60):
        exact = mpmath.qr_solve(mpmath.matrix(X.tolist()), y.tolist())[0]
    assert_allclose(glmlib.fit(X[:, 1:], y).theta, [float(value) for value in exact], rtol=1e-6)


@pytest.mark.parametrize(
    "family, link",
    [
        ("gaussian", None),
        ("gaussian", "log"),
        ("gamma", None),
        ("gamma", "log"),
        ("gamma", "identity"),
    ],
)
@pytest.mark.parametrize("x_unit, y_unit", [(1e-200, 1), (1e200, 1), (1, 1e-40), (1, 1e40)])
def test_extreme_units(family, link, x_unit, y_unit):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=30), rng.gamma(5, 1, 30)
    plain, scaled = glmlib.fit(x, y, family, link), glmlib.fit(x * x_unit, y * y_unit, family, link)
    assert_allclose(scaled.fitted / y_unit, plain.fitted)
    assert_allclose(scaled.statistic[1], plain.statistic[1])


@every_solver
@pytest.mark.parametrize(
    "family, link", [("gaussian", "identity"), ("gaussian", "log"), ("gamma", "log")]
)
def test_a_perfect_fit_is_a_fit(family, link, solver):
    x = np.arange(6.0)
    fit = glmlib.fit(x, glmlib.links.LINKS[link].mean(1 + x / 4), family, link, solver=solver)
    assert_allclose(fit.theta, [1, 0.25], rtol=1e-9)
    assert_allclose([fit.deviance, *fit.se], 0, atol=1e-5)
    assert "intercept" in fit.summary()


def test_no_spare_rows_means_no_dispersion():
    fit = glmlib.fit([0, 1], [1, 3])
    assert_allclose(fit.theta, [1, 2])
    assert np.isnan([fit.dispersion, *fit.se]).all()


@pytest.mark.parametrize("origin", [0, 2000, 1e6])
def test_rounding_does_not_break_the_ties_of_quasi_separation(origin):
    on_the_line = np.column_stack([np.arange(1, 9), 9 - np.arange(1, 9)]) / 10
    X = np.vstack([on_the_line, [[0.1, 0.1], [0.9, 0.9]]]) + origin
    failure(glmlib.SeparationError, X, [0, 1, 1, 0, 1, 0, 0, 1, 0, 1], "bernoulli")


def test_a_gamma_mean_may_overflow_at_the_maximum():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    X, y = np.column_stack([np.ones(5001), [*x, 1500]]), np.append(rng.gamma(2, np.exp(x)), 1)
    fit = glmlib.fit(X[:, 1], y, "gamma", "log")
    pearson = y * np.exp(-X @ fit.theta) - 1
    assert X[-1] @ fit.theta > 800 and np.isfinite(fit.loglik)
    assert_allclose(X.T @ pearson, 0, atol=1e-5)
    assert_allclose(fit.covariance, pearson @ pearson / 4999 * np.linalg.inv(X.T @ X))


def test_a_maximum_that_rounding_hides_is_not_guessed():
    # Only the last two rows, some 60 digits into the tail, pin down the direction x1 − x2.
    X = [[0, 0], [0, 0], [1, 1], [1, 1], [1, 1], [200, 201], [201, 199]]
    error = failure(glmlib.ConvergenceError, X, [0, 1, 0, 1, 1, 1, 1], "bernoulli")
    assert "rounding" in str(error)
