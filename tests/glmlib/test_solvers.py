from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import glmlib
from glmlib.engine import compiled
from glmlib.engine.design import Design
from glmlib.engine.objective import Objective
from glmlib.engine.starts import newton_start
from glmlib.model import get_model

RNG = np.random.default_rng(4)
X = np.column_stack([np.ones(30), RNG.normal(size=(30, 2))])
Y = RNG.integers(0, 2, 30)
ORDER = RNG.integers(0, 30, 50)


def test_batch_descent_is_the_lectures_rule():
    path, theta = glmlib.batch_gradient_descent(X, Y, [0, 1, 2], 0.01, 3), np.arange(3.0)
    assert path.thetas.shape == (4, 3)
    for recorded, cost in zip(path.thetas, path.costs, strict=True):
        assert_allclose(recorded, theta)
        assert_allclose(cost, np.sum((X @ theta - Y) ** 2) / 2)
        theta = theta - 0.01 * X.T @ (X @ theta - Y)


def test_a_fixed_alpha_converges_only_below_the_bound():
    bound, best = 2 / np.linalg.eigvalsh(X.T @ X)[-1], np.linalg.lstsq(X, Y)[0]
    assert_allclose(glmlib.batch_gradient_descent(X, Y, [0, 0, 0], 0.95 * bound, 500).theta, best)
    assert glmlib.batch_gradient_descent(X, Y, [0, 0, 0], 9 * bound, 500).costs[-1] == np.inf
    assert_allclose(glmlib.fit(X[:, 1:], Y, solver="bgd", alpha=0.95 * bound).theta, best)
    for solver in ("bgd", "sgd"):
        with pytest.raises(glmlib.ConvergenceError, match="smaller alpha"):
            glmlib.fit(X[:, 1:], Y, solver=solver, alpha=1.05 * bound if solver == "bgd" else 5)
    with pytest.raises(glmlib.ConvergenceError, match="max_steps"):
        glmlib.fit(X[:, 1:], Y, solver="bgd", alpha=1e-6, max_steps=10)


@pytest.mark.parametrize("batch_size", [1, 7, 80])
@pytest.mark.parametrize("family", ["bernoulli", "multinomial"])
def test_stochastic_descent_is_the_lectures_rule(family, batch_size):
    y, theta = (Y, np.zeros(3)) if family == "bernoulli" else (np.arange(30) % 3, np.zeros((3, 2)))
    path = glmlib.stochastic_gradient_descent(
        X, y, theta, 0.1, ORDER, family, batch_size=batch_size, decay=0.2, record_every=3
    )
    thetas = [theta]
    for t, first in enumerate(range(0, 50, batch_size)):
        rows = ORDER[first : first + batch_size]
        z = X[rows] @ theta
        residuals = (
            y[rows] - expit(z)
            if z.ndim == 1
            else (np.eye(3)[y[rows]] - softmax(np.insert(z, 0, 0, axis=1), axis=1))[:, 1:]
        )
        thetas.append(theta := theta + 0.1 / (1 + 0.2 * t) * X[rows].T @ residuals)
    assert_allclose(path.thetas, [*thetas[:-1:3], theta])


def test_no_updates_leave_theta_alone():
    assert_array_equal(
        glmlib.stochastic_gradient_descent(X, Y, [1, 2, 3], 0.1, []).thetas, [[1, 2, 3]]
    )
    assert_array_equal(glmlib.newton(X, Y, [1, 2, 3], 0).thetas, [[1, 2, 3]])


def test_newton_solves_least_squares_in_one_step_and_halving_keeps_it_valid():
    assert_allclose(glmlib.newton(X, Y, [5, 5, 5], 1).theta, np.linalg.lstsq(X, Y)[0])
    y, start = Y + 1.0, [-9, 0, 0]
    assert glmlib.newton(X, y, start, 1, "gamma", "canonical").costs[-1] == np.inf
    path = glmlib.newton(X, y, start, 12, "gamma", "canonical", halving=True)
    assert (np.diff(path.costs) < 1e-12).all()
    assert_allclose(path.theta, -glmlib.fit(X[:, 1:], y, "gamma").theta)


@pytest.mark.parametrize(
    "family, parts", [("bernoulli", ()), ("poisson", ()), ("multinomial", (3,))]
)
def test_on_normal_columns_the_start_is_near_the_maximum(family, parts):
    rng, model = np.random.default_rng(0), get_model(family)
    X = rng.normal(2, 1, (3000, 2))
    y = model.family.sample(0.3 + (X - 2) @ rng.normal(0, 0.5, (2, *parts)), rng)
    objective = Objective(model, Design.of(X, True), model.family.statistic(y), intercept=True)
    assert_allclose(newton_start(objective).theta, glmlib.fit(X, y, family).theta, atol=0.03)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_under_the_log_link_skewed_columns_do_not_spoil_the_start(family):
    rng, model = np.random.default_rng(0), get_model(family, "log")
    X = np.column_stack([rng.lognormal(0, 0.5, 3000), rng.random(3000) < 0.1])
    y = model.family.sample(model.eta(X @ [0.8, 1.5] - 1), rng)
    objective = Objective(model, Design.of(X, True), model.family.statistic(y), intercept=True)
    expected = glmlib.fit(X, y, family, "log").theta
    assert_allclose(newton_start(objective).theta, expected, atol=0.06)


def test_a_column_y_is_refused_rather_than_broadcast():
    with pytest.raises(ValueError, match="shape"):
        glmlib.cost([0, 0, 0], X, Y[:, None])


def test_sgd_is_seeded_and_says_when_it_stopped_short():
    first, again, other = (
        glmlib.fit(X[:, 1:], Y, solver="sgd", epochs=1, seed=seed) for seed in (1, 1, 2)
    )
    assert_array_equal(first.theta, again.theta)
    assert not np.allclose(first.theta, other.theta)
    assert first.steps == 1 and not first.converged and "short of the maximum" in first.summary()


@pytest.mark.parametrize("solver", ["bgd", "sgd"])
def test_descent_on_many_rows(solver):
    rng = np.random.default_rng(0)
    X = rng.normal([1000, 0], [300, 0.01], (40_000, 2))
    y = rng.poisson(np.exp(X @ [0.001, 20]))
    best = glmlib.fit(X, y, "poisson")
    fit = glmlib.fit(
        X, y, "poisson", solver=solver, **({"batch_size": 50} if solver == "sgd" else {})
    )
    assert (np.abs(fit.theta - best.theta) < (0.1 if solver == "sgd" else 1e-6) * best.se).all()


@pytest.mark.parametrize("family, link", [("bernoulli", "probit"), ("bernoulli", "identity")])
def test_the_compiled_loop_makes_the_same_updates(family, link, monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.setattr(compiled, "_loops", {})
    options = {"weights": np.arange(30) / 10, "offset": X[:, 1] / 50, "solver": "sgd", "epochs": 2}
    in_python = glmlib.fit(X[:, 1], Y, family, link, **options).theta
    assert not compiled._loops
    monkeypatch.setattr(compiled, "WORTH_COMPILING", 0)
    assert_allclose(glmlib.fit(X[:, 1], Y, family, link, **options).theta, in_python, rtol=1e-11)
    assert compiled._loops[get_model(family, link)] is not None


def test_a_vector_family_of_your_own_may_have_the_log_link():
    poisson = glmlib.get_family("poisson")
    several_counts = replace(
        poisson,
        vector=True,
        variance=lambda eta: np.exp(eta)[..., None] * np.eye(eta.shape[-1]),
        support=lambda y: poisson.support(y).all(axis=-1),
        stable_loss=lambda y, eta: poisson.loss(y, eta).sum(axis=-1),
        rates=False,
    )
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    counts = rng.poisson(np.exp(X @ rng.normal(0, 0.4, (2, 4))))
    expected = [glmlib.fit(X, y, "poisson").theta for y in counts.T]
    assert_allclose(glmlib.fit(X, counts, several_counts).theta.T, expected, atol=1e-9)
