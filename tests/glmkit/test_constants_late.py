"""The fitted numbers that the figures of ps6 to ps8 store are those that glmlib finds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import glmlib
from glmkit import datasets, plots
from glmkit.family import Family
from glmkit.figures import ps6, ps7, ps8


@pytest.fixture
def shown(monkeypatch):
    """The axes of each figure that is shown."""
    axes = []
    monkeypatch.setattr(plots, "show", lambda fig, alt: axes.extend(fig.axes))
    return axes


def test_ps6_straight_lines_are_least_squares(shown):
    doctors = datasets.smoking_doctors()
    rate = 1000 * doctors["deaths"] / doctors["person_years"]
    fit = glmlib.fit(doctors[["smoker", "age_years"]].to_numpy(float), rate.to_numpy())
    ps6.straight_lines()
    for smoker, line in zip([1, 0], shown[0].lines, strict=True):
        ages, drawn = line.get_data()
        assert_allclose(drawn, fit.predict(np.c_[np.full_like(ages, smoker), ages]), atol=1e-3)


def test_ps6_race_measures_from_the_maximum(shown):
    doctors = datasets.smoking_doctors()
    decades, y = (doctors["age_years"].to_numpy() - 60) / 10, doctors["deaths"].to_numpy()
    X = np.column_stack([decades**0, doctors["smoker"], decades, decades**2])
    fit = glmlib.fit(X[:, 1:], y, "poisson")
    unused = Family("Poisson", *[None] * 4)  # both functions below ignore the family
    ps6.race(lambda: unused, lambda *_: fit.loglik - 1, X, y, lambda *_: fit.theta)
    assert_allclose(shown[0].lines[0].get_ydata(), 1, rtol=1e-9)


@pytest.mark.parametrize("panel", [0, 1], ids=["strikes", "households"])
def test_ps7_normal_bands_are_least_squares(shown, panel):
    ps7.normal_bands()
    points, band = shown[panel].collections
    x, y = np.asarray(points.get_offsets()).T
    fit = glmlib.fit(x[:, None], y)
    ends, drawn = shown[panel].lines[0].get_data()
    assert_allclose(drawn, fit.predict(ends[:, None]), rtol=1e-3)
    across, up = band.get_paths()[0].vertices.T
    half_width = stats.norm.ppf(0.95) * np.sqrt(fit.dispersion)
    assert_allclose(abs(up - np.interp(across, ends, drawn)), half_width, rtol=1e-3)


def test_ps7_unguarded_path_is_plain_newton():
    households = datasets.food_spending() / 1000
    X = np.vander(np.log(households["income_francs"]), 2, increasing=True)
    y = households["food_francs"].to_numpy()
    path = glmlib.newton(X, y, [-1 / y.mean(), 0], 15, "exponential", "canonical")
    assert_allclose(ps7.UNGUARDED, path.thetas[[0, 1, 2, -1]], atol=1e-4)


@pytest.mark.parametrize("k", range(3), ids=ps8.SPECIES)
def test_ps8_classifiers_are_logistic_regressions(k):
    penguins = datasets.penguins()
    X = ps8._bills(penguins["bill_length_mm"].to_numpy(), penguins["bill_depth_mm"].to_numpy())
    fit = glmlib.fit(X[:, 1:], (penguins["species"] == ps8.SPECIES[k]).to_numpy(int), "bernoulli")
    assert_allclose(ps8._ONE_AGAINST_THE_REST[:, k], fit.theta, atol=0.005)


@pytest.mark.parametrize("shape", [1, 3.5, 200])
def test_ps7_draws_the_gamma_density(shape):
    y, h = np.array([0.001, 0.8, 3]), np.array([1, 0.5, 4])
    expected = stats.gamma.logpdf(y, shape, scale=h / shape)
    assert_allclose(ps7._gamma_log_density(y, h, shape), expected)
