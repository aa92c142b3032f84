"""Overdispersion, robust errors, influence, tests and intervals, against statsmodels and scipy."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import glmlib
from glmkit import datasets
from glmlib import families, links

RNG = np.random.default_rng(5)
X = RNG.normal(size=(120, 2))
X1 = sm.add_constant(X)
MEANS = np.exp(1 + X @ [0.5, -0.3])
COUNTS = RNG.poisson(RNG.gamma(1.5, MEANS / 1.5))
POSITIVE = RNG.gamma(5, MEANS / 5)
YEARS = RNG.uniform(0.5, 4, 120)
TRIALS = RNG.integers(1, 9, 120)
SUCCESSES = RNG.binomial(TRIALS, MEANS / (3 + MEANS))
GROUPS = RNG.integers(0, 15, 120)


def test_rates_with_exposure_weights_are_counts_with_an_offset():
    rates = glmlib.fit(X, COUNTS / YEARS, "poisson", weights=YEARS)
    counts = glmlib.fit(X, COUNTS, "poisson", offset=np.log(YEARS))
    for name in ("theta", "se", "deviance", "null_deviance", "loglik", "cooks_distance"):
        assert_allclose(getattr(rates, name), getattr(counts, name))
    assert_allclose(rates.residuals("quantile"), counts.residuals("quantile"))
    for weights in (None, YEARS + 0.1):
        with pytest.raises(glmlib.DomainError, match="weights=exposure"):
            glmlib.fit(X, COUNTS / YEARS, "poisson", weights=weights)


def test_successes_and_failures_are_proportions_with_trials():
    y = np.column_stack([SUCCESSES, TRIALS - SUCCESSES])
    y[0] = 0
    trials = np.append(0, TRIALS[1:])
    expected = glmlib.fit(X, SUCCESSES / TRIALS, "binomial", weights=trials)
    assert glmlib.fit(X, y, "binomial").summary() == expected.summary()
    with pytest.raises(glmlib.DomainError, match="successes and of failures"):
        glmlib.fit(X, y - 1, "binomial")
    with pytest.raises(ValueError, match="pass frequencies="):
        glmlib.fit(X, y, "binomial", weights=TRIALS)


def test_a_quasi_family_takes_any_y_in_range_and_has_no_likelihood():
    fit = glmlib.fit(X, POSITIVE, "quasipoisson")
    theirs = sm.GLM(POSITIVE, X1, sm.families.Poisson()).fit(scale="X2", use_t=True, tol=1e-12)
    assert_allclose(fit.p_values, theirs.pvalues, rtol=1e-5)
    assert np.isnan([fit.loglik, fit.aic]).all() and "AIC" not in fit.summary()
    with pytest.raises(glmlib.DomainError, match="0 or more"):
        glmlib.fit(X, POSITIVE - 1, "quasipoisson")


@pytest.mark.parametrize("origin", [0, 1e7])  # the fast path, and the fallback
def test_the_negative_binomial_against_statsmodels(origin):
    fit = glmlib.fit(X + origin, COUNTS, "negative_binomial", offset=np.log(YEARS))
    model = sm.NegativeBinomial(COUNTS, X1, offset=np.log(YEARS))
    theirs = model.fit(model.fit(disp=0).params, method="newton", disp=0, tol=1e-12)
    assert_allclose([*fit.theta[1:], 1 / fit.shape], theirs.params[1:], rtol=1e-7)
    assert_allclose([fit.loglik, fit.aic], [theirs.llf, theirs.aic])
    assert_allclose(
        fit.shape_se, fit.shape**2 / (-model.hessian(theirs.params)[-1, -1]) ** 0.5, rtol=1e-6
    )
    given = glmlib.fit(X, COUNTS, fit.family, offset=np.log(YEARS))
    assert_allclose([*given.se[1:], given.aic + 2], [*fit.se[1:], fit.aic])


@pytest.mark.parametrize("seed", range(12))
def test_no_shape_on_a_grid_does_better(seed):
    """Huge counts that a Poisson fits, beside small ones that it does not, make two peaks."""
    rng = np.random.default_rng(seed)
    x = np.repeat([0, 1], [12, 2 + seed % 4])
    y = rng.poisson(np.where(x, 10.0 ** (seed % 6), rng.gamma(1, 1 + seed, len(x))))
    mu = np.where(x, y[x == 1].mean(), y[x == 0].mean())
    shapes = np.geomspace(0.01, 1e9, 300)[:, None]
    best = stats.nbinom.logpmf(y, shapes, shapes / (shapes + mu)).sum(axis=1).max()
    try:
        fit = glmlib.fit(x, y, "negative_binomial")
    except glmlib.BoundaryError:
        fit = glmlib.fit(x, y, "poisson")
    assert fit.loglik > best - 1e-4


def test_counts_with_no_extra_variance_have_no_finite_shape():
    with pytest.raises(glmlib.BoundaryError, match='family="poisson"') as caught:
        glmlib.fit(X, SUCCESSES > 1, "negative_binomial")
    assert_allclose(caught.value.theta, glmlib.fit(X, SUCCESSES > 1, "poisson").theta)
    with pytest.raises(ValueError, match="with_shape"):
        glmlib.cost([0, 0, 0], X1, COUNTS, "negative_binomial")


def test_the_shape_with_descent_and_with_frequencies():
    fit = glmlib.fit(X, COUNTS, "negative_binomial", frequencies=TRIALS)
    repeated = glmlib.fit(X.repeat(TRIALS, 0), COUNTS.repeat(TRIALS), "negative_binomial")
    descent = glmlib.fit(X, COUNTS, "negative_binomial", solver="bgd", frequencies=TRIALS)
    assert fit.summary() == repeated.summary() == descent.summary()


def test_the_doctor_visits_of_the_course():
    """The RAND experiment: the effect of 95% coinsurance, under a geometric variance times φ."""
    rand = datasets.doctor_visits().query("deductible_plan == 0")
    family = families.quasi(families.negative_binomial.with_shape(1))
    table = glmlib.fit_formula("visits ~ . - deductible_plan", rand, family).table()
    assert_allclose(
        np.exp(95 * table.loc["coinsurance_pct", ["lower", "upper"]]), [0.551, 0.631], atol=5e-4
    )


def test_the_inverse_gaussian_loglik_follows_r():
    fit = glmlib.fit(X, POSITIVE, "inverse_gaussian", "log")
    dispersion = fit.deviance / len(X)
    log_p = stats.invgauss.logpdf(POSITIVE, fit.fitted * dispersion, scale=1 / dispersion)
    assert_allclose(fit.loglik, log_p.sum())


def test_a_maximum_at_an_infinite_mean_is_an_error():
    with pytest.raises(
        glmlib.ConvergenceError, match="edge of the inverse link's domain, in row 4"
    ):
        glmlib.fit([0, 1, 2, 3, 9], [1, 2, 5, 90, 1], "inverse_gaussian", "inverse", [50] * 4 + [1])


@pytest.mark.parametrize(
    "options", [{"cov_type": "HC0"}, {"cov_type": "cluster", "cov_kwds": {"groups": GROUPS}}]
)
def test_robust_errors_of_the_multinomial(options):
    groups, y = options.get("cov_kwds", {}).get("groups"), COUNTS % 3
    fit, theirs = glmlib.fit(X, y, "multinomial"), sm.MNLogit(y, X1).fit(disp=0, **options)
    # statsmodels' correction counts rows, and ours each row's two responses.
    ratio = 1 if groups is None else (239 / 234) / (119 / 114)
    assert_allclose(fit.robust(groups).se, theirs.bse * ratio**0.5, rtol=1e-6)


def test_groups_in_any_form():
    table = pd.DataFrame({"x": X[:, 0], "y": COUNTS, "town": GROUPS.astype(str)})
    fit = glmlib.fit_formula("y ~ x", table, "poisson")
    expected, plain = fit.robust(GROUPS), fit.se.copy()
    for groups in ("town", table.town, table.town.astype("category"), list(table.town), GROUPS / 2):
        assert_allclose(fit.robust(groups).se, expected.se)
    assert_array_equal(fit.se, plain)
    assert "clustered in 15 groups" in expected.summary()
    for groups, message in [
        (table.town[::-1], "another order"),
        (table.town.where(table.index != 7), "groups is nan in row 7"),
        (GROUPS[1:], "groups has 119"),
        (0 * GROUPS, "at least 2 groups"),
        ("city", "no column 'city'"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.robust(groups)


def test_cooks_distance_of_the_multinomial_is_one_newton_step_without_the_row():
    y = COUNTS % 3
    fit = glmlib.fit(X, y, "multinomial")
    step = (glmlib.newton(X1[1:], y[1:], fit.theta, 1, "multinomial").theta - fit.theta).ravel()
    assert_allclose(fit.cooks_distance[0], step @ np.linalg.solve(fit.covariance, step) / 6)


def test_a_row_that_decides_its_own_mean():
    fit = glmlib.fit(np.column_stack([X, np.arange(120) == 0]), POSITIVE)
    assert_allclose(fit.leverage[0], 1)
    for values in (fit.cooks_distance, fit.residuals(standardised=True)):
        assert np.flatnonzero(np.isnan(values)).tolist() == [0]


@pytest.mark.parametrize(
    "family, link, y, weights, distribution",
    [
        ("gaussian", None, POSITIVE, YEARS, lambda mu, d, _: stats.norm(mu, d**0.5)),
        ("gamma", "log", POSITIVE, YEARS, lambda mu, d, _: stats.gamma(1 / d, scale=mu * d)),
        (
            "inverse_gaussian",
            "log",
            POSITIVE,
            1,
            lambda mu, d, _: stats.invgauss(mu * d, scale=1 / d),
        ),
        ("poisson", None, COUNTS, 1, lambda mu, d, _: stats.poisson(mu)),
        ("negative_binomial", None, COUNTS, 1, lambda mu, d, k: stats.nbinom(k, k / (k + mu))),
        ("binomial", None, SUCCESSES / TRIALS, TRIALS, lambda mu, d, _: stats.binom(TRIALS, mu)),
    ],
)
def test_quantile_residuals_against_scipy(family, link, y, weights, distribution):
    fit = glmlib.fit(X, y, family, link, weights)
    theirs, shares = distribution(fit.fitted, fit.dispersion / weights, fit.shape), 0
    if fit.family.discrete:
        y = np.rint(y * weights)
        shares = (1 - np.random.default_rng(3).random(120)) * theirs.pmf(y)
    expected = stats.norm.ppf(theirs.cdf(y) - shares)
    assert_allclose(fit.residuals("quantile", seed=3), expected, rtol=1e-5)


def test_quantile_residuals_keep_their_digits_in_the_tail():
    fit = glmlib.fit(np.empty((400, 0)), np.arange(400) == 0)
    assert_allclose(fit.residuals("quantile")[0], 399 / 20)


def test_anova_is_statsmodels_f_test_for_the_gaussian():
    table = pd.DataFrame({"y": POSITIVE, "x": X[:, 0], "g": GROUPS % 3})
    formulas = ["y ~ 1", "y ~ x", "y ~ x * C(g)"]
    ours = glmlib.anova(*(glmlib.fit_formula(formula, table) for formula in formulas))
    theirs = sm.stats.anova_lm(*(smf.ols(formula, table).fit() for formula in formulas))
    assert ours.index.tolist() == formulas
    assert_allclose(
        ours[1:][["df_residual", "deviance", "df", "fall", "F"]], theirs[1:].iloc[:, :5]
    )
    assert_allclose(ours.p_value[1:], stats.f.sf(theirs.F[1:], [1, 4], 114))


@pytest.mark.parametrize(
    "family, theirs", [("poisson", sm.Poisson), ("negative_binomial", sm.NegativeBinomial)]
)
def test_anova_is_the_likelihood_ratio_test_where_the_dispersion_is_fixed(family, theirs):
    small, large = (glmlib.fit(X[:, :n], COUNTS, family) for n in (1, 2))
    statistic = 2 * np.diff([theirs(COUNTS, X1[:, :n]).fit(disp=0).llf for n in (2, 3)])[0]
    last = glmlib.anova(small, large).iloc[1]
    assert_allclose([last.chi2, last.p_value], [statistic, stats.chi2.sf(statistic, 1)], rtol=1e-5)
    with pytest.raises(ValueError, match="robust errors do not"):
        glmlib.anova(small, large.robust())


@pytest.mark.parametrize(
    "family, theirs, y",
    [("bernoulli", sm.families.Binomial(), COUNTS > 1), ("poisson", sm.families.Poisson(), COUNTS)],
)
def test_profile_intervals_against_refits_by_statsmodels(family, theirs, y):
    fit = glmlib.fit(X[:20], y[:20], family)
    for side, ends in zip((-1, 1), fit.confidence_interval(0.9, "profile"), strict=True):
        for j, end in enumerate(ends):
            held = sm.GLM(1.0 * y[:20], np.delete(X1[:20], j, 1), theirs, end * X1[:20, j]).fit()
            assert_allclose(held.deviance - fit.deviance, stats.chi2.ppf(0.9, 1), rtol=1e-6)
            assert side * (end - fit.theta[j]) > 0


@pytest.mark.parametrize("family", ["multinomial", "dirichlet"])
@pytest.mark.parametrize("origin", [0, 1e6])  # the fast path, and the fallback
def test_profile_intervals_of_a_vector_family_against_refits_by_scipy(family, origin):
    shares = np.random.default_rng(0).dirichlet([2, 3, 4], 25)
    x, y = X[:25, 0], COUNTS[:25] % 3 if family == "multinomial" else shares
    fit = glmlib.fit(x, y, family)
    interval = glmlib.fit(x + origin, y, family).confidence_interval(0.9, "profile")

    def cost(rest, slope):
        return glmlib.cost(np.append(rest, slope).reshape(2, -1), X1[:25, :2], y, family)

    for end in np.array(interval)[:, -1, -1]:
        lowest = optimize.minimize(cost, fit.theta.ravel()[:-1], end).fun
        assert_allclose(2 * lowest - fit.deviance, stats.chi2.ppf(0.9, 1), rtol=1e-6)
    assert (interval.lower[1] < fit.theta[1]).all() and (fit.theta[1] < interval.upper[1]).all()


def test_a_vector_family_says_what_to_use_in_place_of_the_plot():
    fit = glmlib.fit(X, COUNTS % 3, "multinomial")
    with pytest.raises(ValueError, match="one column at a time"):
        fit.plot()
    with pytest.raises(ValueError, match="single response"):
        fit.residuals("pearson", standardised=True)


def test_profile_intervals_of_the_gaussian_are_exact():
    fit = glmlib.fit(X + 1e6, POSITIVE, weights=YEARS)
    assert_allclose(fit.confidence_interval(method="profile"), fit.confidence_interval())


def test_a_profile_that_meets_the_edge_of_the_link():
    x, y = np.array([0, 0, 1, 1, 2, 2, 3]), np.array([0, 1, 1, 0, 4, 2, 0])
    fit = glmlib.fit(x, y, "poisson", "identity")
    for slope in fit.table(method="profile").loc["x1", ["lower", "upper"]]:
        least = max(0, -3 * slope)
        lowest = optimize.minimize_scalar(
            lambda a, slope=slope: -stats.poisson.logpmf(y, a + slope * x).sum(),
            bounds=(least, least + 9),
            options={"xatol": 1e-9},
        )
        assert_allclose(2 * (fit.loglik + lowest.fun), stats.chi2.ppf(0.95, 1), rtol=1e-4)


def test_the_table_is_labelled():
    fit = glmlib.fit(X, np.array(list("abc"))[COUNTS % 3], "multinomial")
    row = fit.table(0.9).loc["c", "x1"]
    figures = [fit.theta, fit.se, fit.statistic, fit.p_values, *fit.confidence_interval(0.9)]
    assert row.index.tolist() == ["estimate", "se", "statistic", "p_value", "lower", "upper"]
    assert_array_equal(row, [figure[1, 1] for figure in figures])


def test_the_summary_shows_overdispersion_and_no_p_value_of_zero():
    fit = glmlib.fit(X, 1000 * COUNTS, "poisson")
    theirs = sm.GLM(1000 * COUNTS, X1, sm.families.Poisson()).fit()
    assert f"Pearson dispersion {theirs.pearson_chi2 / 117:.6g}" in fit.summary()
    assert fit.p_values[0] == 0 and "<1e-300" in fit.summary()
    assert "too small" in fit.summary() and "too small" not in fit.robust().summary()
    assert "too small" not in glmlib.fit(X, SUCCESSES / TRIALS, "binomial", None, TRIALS).summary()


def test_the_summary_says_when_theta_rests_on_the_search():
    wild = glmlib.fit([0, 1, 2, 3, 4], [1, 9, 1, 1, 30], "gamma", "identity")
    assert wild.searched and "a search from many starts" in wild.summary()
    assert "peaks" not in glmlib.fit(X, POSITIVE, "gamma", "log").summary()


@pytest.mark.parametrize("family", ["poisson", "quasipoisson"])
def test_the_plot_draws_the_rows_that_count(family):
    frame = pd.DataFrame(X, index=[f"${i}_^$" for i in range(120)])
    fit = glmlib.fit(frame, COUNTS, family, weights=np.arange(120) > 0)
    figure = fit.plot()
    plt.close(figure)
    influence = figure.axes[-1]
    assert_allclose(influence.lines[0].get_data(), [fit.leverage[1:], fit.cooks_distance[1:]])
    assert influence.texts[0].get_text() == frame.index[fit.cooks_distance.argmax()]
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)


def test_a_renamed_copy_can_do_what_the_original_can():
    with pytest.raises(glmlib.DomainError, match="weights=trials"):
        glmlib.fit(X, SUCCESSES / TRIALS, replace(families.binomial, name="copy"))
    words = np.array(list("abc"))[COUNTS % 3]
    fit = glmlib.fit(X, words, replace(families.multinomial, name="copy"))
    assert fit.classes.tolist() == ["a", "b", "c"]
    copy = glmlib.fit(
        X, POSITIVE, replace(families.gamma, name="copy"), replace(links.log, name="ln")
    )
    assert_array_equal(copy.theta, glmlib.fit(X, POSITIVE, "gamma", "log").theta)
