import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import glmlib

RNG = np.random.default_rng(2)
X = RNG.normal(size=(80, 2))
X1 = sm.add_constant(X)
WEIGHTS = RNG.uniform(0.5, 3, 80)
POSITIVE = RNG.gamma(4, np.exp(X[:, 0] / 3))
COUNTS = RNG.poisson(POSITIVE)


def test_weighted_least_squares():
    fit, theirs = glmlib.fit(X, POSITIVE, weights=WEIGHTS), sm.WLS(POSITIVE, X1, WEIGHTS).fit()
    assert_allclose(fit.loglik, theirs.llf)
    assert_allclose(fit.aic, theirs.aic + 2)  # R counts σ² as a parameter
    assert_allclose(np.transpose(fit.predict_interval(X)), theirs.get_prediction(X1).conf_int())


def test_gamma_loglik_follows_r():
    fit = glmlib.fit(X, POSITIVE, "gamma", "log", WEIGHTS)
    dispersion = fit.deviance / WEIGHTS.sum()
    assert_allclose(
        fit.loglik,
        WEIGHTS @ stats.gamma.logpdf(POSITIVE, 1 / dispersion, scale=fit.fitted * dispersion),
    )


def test_poisson_intervals_aic_and_null_without_intercept():
    fit, theirs = (
        glmlib.fit(X, COUNTS, "poisson"),
        sm.GLM(COUNTS, X1, sm.families.Poisson()).fit(tol=1e-12),
    )
    assert_allclose(
        np.transpose(fit.predict_interval(X, level=0.8)),
        theirs.get_prediction(X1).conf_int(alpha=0.2),
        rtol=1e-6,
    )
    assert_allclose([fit.aic, fit.null_deviance], [theirs.aic, theirs.null_deviance])
    bare = glmlib.fit(X1, COUNTS, "poisson", intercept=False)
    assert_allclose(bare.theta, fit.theta)
    assert_allclose(bare.null_deviance, sm.families.Poisson().deviance(COUNTS, np.ones(80)))


def test_multinomial_against_statsmodels():
    fit, theirs = glmlib.fit(X, COUNTS % 3, "multinomial"), sm.MNLogit(COUNTS % 3, X1).fit(disp=0)
    assert_allclose(fit.theta, theirs.params)
    assert_allclose(fit.se, theirs.bse)
    assert_allclose(fit.predict(X), theirs.predict(X1))
    assert_allclose(
        [fit.loglik, fit.aic, fit.null_deviance], [theirs.llf, theirs.aic, -2 * theirs.llnull]
    )
    assert_allclose(np.sum(fit.residuals() ** 2), fit.deviance)


def test_two_classes_give_the_logistic_intervals():
    two, logistic = (glmlib.fit(X, COUNTS % 2, name) for name in ("multinomial", "bernoulli"))
    assert_allclose(np.array(two.predict_interval(X))[:, :, 1], logistic.predict_interval(X))


def test_dirichlet_against_scipy():
    y = np.random.default_rng(0).dirichlet([2, 5], 80)
    fit = glmlib.fit(X, y, "dirichlet")
    best = optimize.minimize(
        lambda t: -stats.beta.logpdf(y[:, 0], *np.exp(X1 @ t.reshape(3, 2)).T).sum(), np.zeros(6)
    )
    assert_allclose(fit.theta.ravel(), best.x, atol=1e-5)
    assert_allclose(fit.loglik, -best.fun)
    assert_allclose(fit.predict(X), special.softmax(X1 @ fit.theta, axis=1))


def test_likelihood_ratio():
    small, large = (glmlib.fit(X[:, :n], COUNTS, "poisson") for n in (1, 2))
    statistic = 2 * (large.loglik - small.loglik)
    assert_allclose(
        glmlib.likelihood_ratio_test(small, large), [statistic, 1, stats.chi2.sf(statistic, 1)]
    )
    for other, message in [
        (large, "more coefficients"),
        (glmlib.fit(X[:, 0] ** 2, COUNTS, "poisson"), "not nested"),
        (glmlib.fit(X[:, 0], COUNTS + 1, "poisson"), "same family, link, y"),
        (glmlib.fit(X[:, 0], COUNTS, "poisson", l2=1), "l2=0"),
    ]:
        with pytest.raises(ValueError, match=message):
            glmlib.likelihood_ratio_test(other, large)


def test_predictions_that_would_be_wrong_are_refused():
    with pytest.raises(ValueError, match="pass offset="):
        glmlib.fit(X, COUNTS, "poisson", offset=np.log(WEIGHTS)).predict(X)
    with pytest.raises(glmlib.DomainError, match="row 1"):
        glmlib.fit(X, POSITIVE, "gamma").predict([[0, 0], [100, 0]])


def test_summary_as_text_and_html():
    fit = glmlib.fit(
        pd.DataFrame(X, columns=["<b>price", "age"]),
        np.array(list("abc"))[COUNTS % 3],
        "multinomial",
    )
    summary = fit.summary()
    row = next(line for line in summary.splitlines() if line.startswith("c: <b>price"))
    assert_allclose(
        [float(cell) for cell in row.split()[2:4]], [fit.theta[1, 1], fit.se[1, 1]], rtol=1e-3
    )
    assert "Reference class: a" in summary
    assert "c: &lt;b&gt;price" in summary._repr_html_() and "<b>" not in summary._repr_html_()
