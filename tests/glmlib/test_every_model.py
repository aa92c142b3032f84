"""One property suite over every family and link, a user-defined family included."""

import pickle
from functools import cache

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import approx_fprime

import glmlib
from glmlib import families
from glmlib.model import get_model

geometric = glmlib.Family(
    "geometric",
    a=lambda eta: -np.log(-np.expm1(eta)),
    mean=lambda eta: 1 / np.expm1(-eta),
    variance=lambda eta: np.exp(eta) / np.expm1(eta) ** 2,
    natural=lambda mu: np.log(mu / (1 + mu)),
    log_b=lambda y: 0 * y,
    support=lambda y: (y >= 0) & (y % 1 == 0),
    eta_range=(-np.inf, 0),
    sampler=lambda rng, eta, _: rng.geometric(-np.expm1(eta)) - 1,
)
SHAPED = families.negative_binomial.with_shape(2.5)
FAMILIES = [SHAPED if family.free_shape else family for family in families.FAMILIES.values()]
# A quasi family shares its links with its parent, so one of them will do.
MODELS = [(f, link) for f in FAMILIES for link in f.links[: 1 if f.quasi else None]]
MODELS += [(families.gamma, "canonical"), (geometric, "canonical"), (geometric, "log")]
SCALAR = [(f, link) for f, link in MODELS if not f.vector and link != "canonical"]


def over(models):
    return pytest.mark.parametrize("family, link", models, ids=lambda v: getattr(v, "name", v))


@cache
def data(family, link, rows=150):
    """X, y, weights and an offset, with means well inside every link's domain."""
    if family.quasi:
        return data(glmlib.get_family(family.name.removeprefix("quasi")), link, rows)
    rng, model = np.random.default_rng(3), get_model(family, link)
    X = rng.uniform(-1, 1, (rows, 2))
    weights = rng.integers(1, 5, rows).astype(float)
    if family.vector:
        z, offset = 1 + X @ rng.normal(size=(2, 3)) / 2, rng.normal(size=(rows, 3)) / 10
    else:
        centre = model.link.link(np.float64(0.4 if family.name.startswith("b") else 4))
        z, offset = centre * (1 + X @ [0.2, -0.15]), centre * rng.uniform(-0.02, 0.02, rows)
    dispersion = 1 / weights if family is families.binomial else 1
    if family.free_dispersion:
        dispersion = 0.02 if family is families.inverse_gaussian else 0.2
    return X, family.sample(model.eta(z + offset), rng, dispersion), weights, offset


@cache
def fitted(family, link):
    X, y, weights, offset = data(family, link)
    return glmlib.fit(X, y, family, link, weights, offset)


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


@over(MODELS)
def test_derivatives_agree_with_differences(family, link):
    X, y, weights, offset = data(family, link)
    theta = 1.05 * fitted(family, link).theta
    arguments = (with_ones(X), y, family, link, weights, offset)

    def differences(function):
        return approx_fprime(
            theta.ravel(), lambda t: np.ravel(function(t.reshape(theta.shape), *arguments)), 1e-7
        )

    for function, derivative in [
        (glmlib.cost, glmlib.gradient),
        (glmlib.gradient, glmlib.hessian),
        *[(glmlib.log_likelihood, glmlib.score)] * (not family.quasi),
    ]:
        exact = derivative(theta, *arguments).ravel()
        assert_allclose(differences(function).ravel(), exact, atol=1e-4 * np.abs(exact).max())


@over(MODELS)
def test_fit_is_the_minimum_of_the_cost(family, link):
    X, y, weights, offset = data(family, link)
    fit, arguments = fitted(family, link), (with_ones(X), y, family, link, weights, offset)
    path = glmlib.newton(
        with_ones(X), y, fit.theta, 1, family, link, weights=weights, offset=offset
    )
    assert_allclose(fit.theta, path.theta, atol=1e-9)
    assert np.linalg.eigvalsh(glmlib.hessian(fit.theta, *arguments))[0] > 0
    assert_allclose(fit.deviance, 2 * glmlib.cost(fit.theta, *arguments))
    information = glmlib.hessian(fit.theta, *arguments, expected=True)
    assert_allclose(
        fit.covariance @ information, fit.dispersion * np.eye(fit.theta.size), atol=1e-9
    )
    lower, upper = fit.predict_interval(X, offset)
    assert (lower < fit.fitted).all() and (fit.fitted < upper).all()
    assert_allclose(fit.predict(X, offset), fit.fitted)


@over(SCALAR)
@pytest.mark.filterwarnings("ignore:.*does not respect the domain", "ignore:cov_type not fully")
def test_agrees_with_statsmodels(family, link):
    X, y, weights, offset = data(family, link)
    their_family = {
        "gaussian": sm.families.Gaussian,
        "bernoulli": sm.families.Binomial,
        "binomial": sm.families.Binomial,
        "poisson": sm.families.Poisson,
        "gamma": sm.families.Gamma,
        "exponential": sm.families.Gamma,
        "inverse_gaussian": sm.families.InverseGaussian,
        "quasipoisson": sm.families.Poisson,
        "quasibinomial": sm.families.Binomial,
        "negative_binomial": lambda link: sm.families.NegativeBinomial(link, alpha=1 / 2.5),
        "geometric": lambda link: sm.families.NegativeBinomial(link, alpha=1),
    }[family.name]
    their_link = {
        "cloglog": "CLogLog",
        "inverse": "InversePower",
        "inverse_squared": "InverseSquared",
    }.get(link, link.capitalize())
    model = their_family(sm.families.links.Log())
    model._link = getattr(sm.families.links, their_link)()  # its setter refuses some of the pairs
    fit = fitted(family, link)
    glm = sm.GLM(y, with_ones(X), model, offset, var_weights=weights)
    theirs = glm.fit(
        fit.theta * 1.02,
        tol=1e-13,
        tol_criterion="params",
        scale="X2" if family.free_dispersion else 1.0,
        use_t=family.free_dispersion,
    )
    influence, groups = theirs.get_influence(observed=False), np.arange(len(y)) % 20
    sandwich, clustered = (
        glm.fit(theirs.params, tol=1e-13, tol_criterion="params", **options)
        for options in (
            {"cov_type": "HC0"},
            {"cov_type": "cluster", "cov_kwds": {"groups": groups}},
        )
    )
    for ours, expected in [
        (fit.leverage, influence.hat_matrix_diag),
        (fit.cooks_distance, influence.cooks_distance[0]),
        (fit.residuals("pearson", standardised=True), influence.resid_studentized),
        (fit.robust().covariance, sandwich.cov_params()),
        (fit.robust(groups).p_values, clustered.pvalues),
        (fit.robust(groups).se, clustered.bse),
        (fit.theta, theirs.params),
        (fit.se, theirs.bse),
        (fit.p_values, theirs.pvalues),
        (np.transpose(fit.confidence_interval(0.9)), theirs.conf_int(0.1)),
        (fit.deviance, theirs.deviance),
        (fit.dispersion, theirs.scale),
        (fit.residuals("response"), y - theirs.mu),
        (fit.residuals("pearson"), theirs.resid_pearson),
        (fit.residuals(), theirs.resid_deviance),
    ]:
        assert_allclose(ours, expected, rtol=1e-6, atol=1e-8)
    if family is families.binomial:
        assert_allclose(
            fit.loglik, stats.binom.logpmf(np.rint(y * weights), weights, theirs.mu).sum()
        )
    elif not family.free_dispersion:
        assert_allclose(fit.loglik, model.loglike(y, theirs.mu, freq_weights=weights))


@over(MODELS)
def test_null_deviance_is_that_of_the_intercept_alone(family, link):
    X, y, weights, offset = data(family, link)
    null, fit = glmlib.fit(X[:, :0], y, family, link, weights, offset), fitted(family, link)
    assert_allclose(fit.null_deviance, null.deviance)
    test = glmlib.likelihood_ratio_test(null, fit)
    assert_allclose(test.statistic, (null.deviance - fit.deviance) / fit.dispersion)
    assert test.df == fit.theta[1:].size


@pytest.mark.parametrize(
    "family, link, solver",
    # SGD is slow, and shares its basis with BGD, so it leaves out the families that repeat another.
    [
        (family, link, solver)
        for family, link in MODELS
        for solver in ("newton", "bgd", "sgd")
        if solver != "sgd" or not (family.quasi or family.name in ("bernoulli", "exponential"))
    ],
    ids=lambda v: getattr(v, "name", v),
)
def test_units_offsets_and_row_order_do_not_matter(family, link, solver):
    X, y, weights, offset = data(family, link)
    fit, units = fitted(family, link), np.array([1e-9, 1e12])
    order = np.random.default_rng(0).permutation(len(X))
    moved = (X + np.array([1e6, -2000])) * units
    batches = {"batch_size": 10} if solver == "sgd" and family.vector else {}
    other = glmlib.fit(
        moved[order],
        y[order],
        family,
        link,
        weights[order],
        offset[order],
        solver=solver,
        **batches,
    )
    gap = np.abs((other.theta[1:].T * units).T - fit.theta[1:]) / fit.se[1:]
    assert gap.max() < (0.1 if solver == "sgd" else 1e-6)
    if solver != "sgd":
        assert_allclose((other.se[1:].T * units).T, fit.se[1:], rtol=1e-7)
        assert_allclose(other.predict(moved, offset), fit.fitted, rtol=1e-7)


@over(MODELS)
def test_rows_of_weight_zero_are_absent_and_inputs_unchanged(family, link):
    arrays = [np.concatenate([np.full_like(a[:2], np.nan, float), a]) for a in data(family, link)]
    X, y, weights, offset = arrays
    weights[:2] = 0
    for array in arrays:
        array.flags.writeable = False
    other, fit = glmlib.fit(X, y, family, link, weights, offset), fitted(family, link)
    for name in ("theta", "se", "deviance", "null_deviance", "loglik", "aic", "df_residual"):
        assert_allclose(getattr(other, name), getattr(fit, name))
    assert_allclose(other.fitted[2:], fit.fitted)
    assert_allclose(other.residuals("pearson")[2:], fit.residuals("pearson"))


@over(MODELS)
def test_frequencies_are_repeated_rows_in_every_figure(family, link):
    counts = np.arange(150) % 4
    (X, y, weights, offset), rows = data(family, link), np.repeat(np.arange(150), counts)
    fit = glmlib.fit(X, y, family, link, weights, offset, frequencies=counts)
    repeated = glmlib.fit(X[rows], y[rows], family, link, weights[rows], offset[rows])
    totals = (
        "theta se p_values deviance null_deviance loglik aic pearson_dispersion df_residual rows"
    )
    for name in totals.split():
        assert_allclose(getattr(fit, name), getattr(repeated, name), rtol=1e-6)
    for name in ("fitted", "leverage", "cooks_distance"):
        assert_allclose(getattr(fit, name)[rows], getattr(repeated, name), rtol=1e-6)
    assert_allclose(fit.residuals("pearson")[rows], repeated.residuals("pearson"), atol=1e-8)
    assert_allclose(fit.robust().se, repeated.robust().se)
    assert_allclose(fit.robust(np.arange(150) % 9).se, repeated.robust(rows % 9).se)
    assert_allclose(counts @ fit.leverage, fit.theta.size)


@over(MODELS)
def test_l2_balances_the_gradient_and_spares_the_intercept(family, link):
    X, y, weights, offset = data(family, link)
    fit = glmlib.fit(X, y, family, link, weights, offset, l2=40.0)
    gradient = glmlib.gradient(fit.theta, with_ones(X), y, family, link, weights, offset)
    assert_allclose(gradient[0], 0, atol=1e-6)
    assert_allclose(gradient[1:], -40 * fit.theta[1:], atol=1e-6)
    assert fit.theta[0].size < fit.df_model < fit.theta.size


@over(MODELS)
def test_many_rows_take_the_blocked_path_to_the_same_maximum(family, link, monkeypatch):
    rows = 140_000
    if family not in (families.bernoulli, families.multinomial) or link != family.links[0]:
        # Small blocks take the same path, but on one thread.
        rows = 10_000
        monkeypatch.setattr("glmlib.engine.design.BLOCK_ENTRIES", 2**14)
    X, y, weights, offset = data(family, link, rows)
    fit = glmlib.fit(X, y, family, link, weights, offset)
    arguments = (fit.theta, with_ones(X), y, family, link, weights, offset)
    inverse = np.linalg.inv(glmlib.hessian(*arguments, expected=True))
    assert_allclose(inverse @ glmlib.gradient(*arguments).ravel(), 0, atol=3e-9)
    assert_allclose(fit.se.ravel(), np.sqrt(fit.dispersion * inverse.diagonal()), rtol=1e-9)


@over([model for model in MODELS if model[0] is not geometric])
def test_a_fit_survives_pickling(family, link):
    fit, (X, _, _, offset) = fitted(family, link), data(family, link)
    copy = pickle.loads(pickle.dumps(fit))
    assert_array_equal(copy.predict(X, offset), fit.predict(X, offset))
    assert copy.summary() == fit.summary()


def test_a_user_defined_family_is_checked_for_separation():
    with pytest.raises(glmlib.SeparationError, match="x1"):
        glmlib.fit([0, 0, 0, 1, 1], [2, 0, 5, 0, 0], geometric)
