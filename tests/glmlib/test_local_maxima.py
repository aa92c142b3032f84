"""Where ℓ has several peaks, `fit` finds the one that a search over a grid finds."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import glmlib
from glmlib.engine.design import Design
from glmlib.engine.newton import modified_newton
from glmlib.engine.objective import Objective
from glmlib.engine.unimodality import looks_unimodal
from glmlib.model import get_model


@pytest.mark.parametrize(
    ("family", "link", "x", "y"),
    [
        (
            "gamma",
            "identity",
            [3, 1.6, 1.4, 1.3, 2, 0.2, 2.9, 1.3],
            [1.6, 7.9, 32.1, 4.3, 0.2, 0.4, 9.3, 15.5],
        ),
        (
            "gaussian",
            "log",
            [2.7, 0.5, 2.7, 2.8, 1, 2.3, 1.8, 2.9],
            [0.1, 2.1, 5, 1.4, 23.3, 6.4, 2.3, 32.6],
        ),
    ],
)
def test_the_highest_peak_is_found(family, link, x, y):
    x, y = np.array(x), np.array(y)
    intercepts, slopes = np.meshgrid(np.linspace(-90, 10, 801), np.linspace(-5, 35, 321))
    z = intercepts[..., None] + slopes[..., None] * x
    with np.errstate(all="ignore"):
        deviances = 2 * (y / z - np.log(y / z) - 1) if family == "gamma" else (np.exp(z) - y) ** 2
    lowest = np.nanmin(deviances.sum(axis=-1))
    for rows in (slice(None), slice(None, None, -1)):
        assert glmlib.fit(x[rows, None], y[rows], family, link).deviance <= lowest


def on_a_grid(x, y, family, link, weights=1, offset=0, l2=0):
    """The lowest J + penalty: a fine grid of lines, with the best few polished by Nelder-Mead."""

    def cost(theta):
        z = theta[0][..., None] + theta[1][..., None] * x + offset
        mu = {"log": np.exp, "identity": np.positive, "inverse": np.reciprocal}[link](z)
        if family == "gaussian":
            losses = (y - mu) ** 2 / 2
        else:
            losses = y / mu - np.log(y / mu) - 1 if family == "gamma" else special.kl_div(y, mu)
        total = np.sum(weights * losses, axis=-1) + l2 * theta[1] ** 2 / 2
        return np.where(np.isnan(total), np.inf, total)

    # Each line passes through one of the rows, or near it.
    slopes = np.geomspace(1e-3, 1e3, 150)
    slopes = np.concatenate([-slopes, slopes])[:, None, None]
    exact = glmlib.links.LINKS[link].link(y[:, None] * [0.3, 1, 3]) - np.reshape(offset, (-1, 1))
    lines = np.reshape(np.broadcast_arrays(exact - slopes * x[:, None], slopes), (2, -1))
    with np.errstate(all="ignore"):
        starts = lines.T[np.argsort(cost(lines))[:60:12]]
        return min(optimize.minimize(cost, start, method="Nelder-Mead").fun for start in starts)


NOT_CONCAVE = [
    ("gaussian", "log"),
    ("gaussian", "inverse"),
    ("gamma", "identity"),
    ("poisson", "inverse"),
]


@pytest.mark.parametrize(("family", "link"), NOT_CONCAVE)
@pytest.mark.parametrize("seed", range(4))
def test_no_line_does_better_on_wild_data(family, link, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=25), np.ceil(np.exp(rng.normal(4, 2, 25)))
    options = [
        {},
        {"weights": rng.integers(1, 5, 25)},
        {"offset": rng.uniform(0, 1e-3, 25)},
        {"l2": 1e-3},
    ][seed]
    fit = glmlib.fit(x, y, family, link, **options)
    cost = (fit.deviance + fit.l2 * fit.theta[1] ** 2) / 2
    assert cost <= on_a_grid(x, y, family, link, **options) * (1 + 1e-6)


def test_a_pole_may_lie_among_the_rows():
    x, y = np.arange(9.0), np.array([1, 1, 1, 1, 40, 2, 2, 2, 2])
    fit = glmlib.fit(x, y, "gaussian", "inverse")
    assert fit.fitted[3] < 0 and fit.fitted[4] > 39
    assert fit.deviance / 2 <= on_a_grid(x, y, "gaussian", "inverse") * (1 + 1e-6)
    with pytest.raises(glmlib.ConvergenceError, match='solver="newton"'):
        glmlib.fit(x, y, "gaussian", "inverse", solver="bgd", max_steps=500)


@pytest.mark.parametrize("place", [-0.12, -0.28])
def test_one_row_among_thousands_can_make_the_highest_peak(place):
    # A line through the last row loses at the first place, and wins at the second.
    rng = np.random.default_rng(1)
    x = np.append(rng.uniform(0, 3, 2000), place)
    y = np.append(rng.exponential(0.5 + x[:-1]), 1e-9)
    cost = partial(glmlib.cost, X=np.column_stack([x**0, x]), y=y, family="gamma", link="identity")
    plain = cost(glmlib.fit(x[:-1], y[:-1], "gamma", "identity").theta)
    through = optimize.minimize_scalar(lambda s: cost([1e-9 - s * place, s]), bounds=(0.5, 2)).fun
    assert glmlib.fit(x, y, "gamma", "identity").deviance / 2 <= min(plain, through) + 1e-6


@pytest.mark.parametrize("copies", [1, 3, 10])
@np.errstate(all="ignore")
def test_a_peak_held_by_a_few_rows_does_not_pass_for_the_only_one(copies):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 3, 50_000), [-0.6] * copies)
    t = np.append(rng.gamma(20, (0.78 + x[:-copies]) / 20), [1e-5] * copies)
    objective = Objective(get_model("gamma", "identity"), Design.of(x[:, None], True), t)
    held = modified_newton(objective.at(np.array([0.66001, 1.1])))
    assert held.converged and held.theta @ [1, -0.6] < 2e-5
    assert not looks_unimodal(objective.at(held.theta))


@pytest.mark.parametrize("side", [-1, 1])
def test_a_small_group_among_many_rows_can_make_the_highest_peak(side):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(-1, 1, 30_000), np.repeat([-1.2, 1.2], 30))
    y = rng.normal(np.where(np.abs(x) > 1, 100 + 5 * side * np.sign(x), 1), 0.1)
    fit = glmlib.fit(x, y, "gaussian", "log")
    assert_allclose(fit.predict([1.2 * side]), 105, rtol=0.01)


def test_countless_peaks_are_an_error_that_names_the_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 6)), rng.uniform(1, 2, 100)
    y[10:30] = np.linspace(100, 50, 20)
    y[[3, 5, 7]] = 900, 800, 700
    with pytest.raises(glmlib.ConvergenceError, match=r"many peaks.*identity link") as caught:
        glmlib.fit(X, y, "gaussian", "log")
    assert caught.value.rows == [3, 5, 7]


@pytest.mark.parametrize(("family", "link"), NOT_CONCAVE)
@pytest.mark.parametrize("shape", [(60, 4), (1500, 40), (50_000, 3)])
def test_data_from_the_model_raises_no_alarm(family, link, shape):
    rng, model = np.random.default_rng(0), get_model(family, link)
    X = rng.uniform(-1, 1, shape)
    z = model.link.link(3.0) * (1 + X[:, 0] / 3)
    fit = glmlib.fit(X, model.family.sample(model.eta(z), rng, 0.5), family, link)
    assert abs(fit.theta[1] - model.link.link(3.0) / 3) < 4 * fit.se[1]


def waits(seed, bend):
    """Inverse Gaussian data whose log mean has this much of a U-shape."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=40)
    return x, rng.wald(np.exp(x / 2 - bend * x * x), 4)


# Their residuals alone would start a search.
@pytest.mark.parametrize("link, seed", [("log", 1), ("log", 3), ("identity", 6), ("identity", 7)])
def test_a_small_inverse_gaussian_fit_needs_no_search(link, seed):
    assert not glmlib.fit(*waits(seed, 0), "inverse_gaussian", link).searched


def test_under_the_identity_link_only_an_inverse_gaussian_that_roughly_fits_is_probed():
    x, y = waits(1, 0)
    assert glmlib.fit(x, y, "inverse_gaussian", "identity").searched
    # An offset keeps the means from being scaled together, on which the probes rest.
    assert glmlib.fit(*waits(6, 0), "inverse_gaussian", "identity", offset=1e-6).searched


@pytest.mark.parametrize("seed, bend, shrink", [(108, 0.6, 1), (184, 1, 1), (0, 0, 100)])
def test_the_inverse_gaussians_own_sign_passes_over_no_higher_peak(seed, bend, shrink):
    x, y = waits(seed, bend)
    y[x.argmax()] /= shrink
    # A sum of squares in 1/μ, with the best intercept for each slope in closed form.
    rates = np.exp(np.linspace(-30, 30, 1201)[:, None] * x)
    lowest = (1 / y).sum() - (rates.sum(axis=1) ** 2 / (rates**2 @ y)).max()
    assert glmlib.fit(x, y, "inverse_gaussian", "log").deviance <= lowest * (1 + 1e-9)


def test_three_tiny_waits_among_many_rows_can_make_the_highest_peak():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(1000, 6))
    y = rng.wald(np.exp(X[:, 0] / 3), 10)
    y[:3] /= [3000, 5000, 9000]
    # A search on a sample of the rows ends on a peak with twice this deviance.
    assert glmlib.fit(X, y, "inverse_gaussian", "log").deviance < 15_444


def shares(rows):
    rng = np.random.default_rng(0)
    return np.linspace(0, 1, rows), rng.dirichlet([4, 5, 6], rows)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_far_row_can_leave_a_dirichlet_without_a_maximum(copies):
    # The other rows lose Σ(1 − x) = 10 per unit of slope; each far one gains (x − 1)/2.
    x, y = shares(20)
    y = np.vstack([y, [[0.3, 0.3, 0.4]] * copies])
    with pytest.raises(glmlib.SeparationError) as caught:
        glmlib.fit(np.append(x, [1 + 22 / copies] * copies), y, "dirichlet")
    assert caught.value.columns == ["x1"] and 20 in caught.value.rows
    assert glmlib.fit(np.append(x, [1 + 2 / copies] * copies), y, "dirichlet").converged


@pytest.mark.parametrize("origin", [0, 1e6])  # the fast path, and the fallback
def test_under_the_canonical_link_a_far_row_leaves_a_dirichlet_its_maximum(origin):
    x, y = shares(20)
    x, y = np.append(x, 23), np.vstack([y, [0.3, 0.3, 0.4]])
    fit = glmlib.fit(x + origin, y, "dirichlet", "canonical")
    theta = [fit.theta[0] + origin * fit.theta[1], fit.theta[1]]
    gradient = glmlib.gradient(theta, np.column_stack([x**0, x]), y, "dirichlet", "canonical")
    assert_allclose(gradient, 0, atol=1e-6)


def test_under_the_canonical_link_a_dirichlet_may_have_small_alphas():
    y = np.random.default_rng(0).dirichlet([0.5, 0.8, 2], 40)
    canonical, log = (glmlib.fit(y[:, :0], y, "dirichlet", link) for link in ("canonical", "log"))
    assert_allclose(canonical.theta, np.exp(log.theta))


def test_a_far_row_that_cannot_be_fitted_exactly_leaves_a_maximum():
    x, y = shares(20)
    y = np.vstack([y, [0.3, 0.3, 0.4], [0.2, 0.4, 0.4]])
    fit = glmlib.fit([*x, 50, 50], y, "dirichlet")
    assert_allclose(fit.fitted[-1], [0.25, 0.35, 0.4], atol=0.02)
