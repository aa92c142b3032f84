"""An X too large to copy: the same answers as from a copy, in little memory."""

import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import glmlib


@pytest.fixture(autouse=True, scope="module")
def two_threads():
    """A large fit uses as many threads as BLAS may, which is one in the other tests."""
    with threadpool_limits(2):
        yield


def sample(rows=100_000, columns=20):
    """Whole numbers, so that every dtype holds them exactly. A test may change them."""
    return tuple(array.copy() for array in draw(rows, columns))


@cache
def draw(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (rows, columns)).astype(float)
    X[:, 1] = X[:, 1] > 5
    return X, rng.poisson(np.exp(X[:, 0] / 9))


def mixed_frame(X):
    return pd.DataFrame(X).astype({0: int, 1: bool, 2: "Int64", 3: "float32"})


def within_half_of(X, call):
    """The result of a call that needs less memory than half of X."""
    for _ in range(2):  # The first may also load whatever is loaded once.
        with BLAS.limit(limits=8):  # the most threads, whatever the machine
            tracemalloc.start()
            try:
                result, peak = call(), tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
        if peak < X.nbytes / 2:
            return result
    pytest.fail(f"It took {peak / X.nbytes:.2f} times the memory of X.")


@cache
def fit_to_present_rows(absent, **options):
    X, y = sample(60_000)
    present = np.random.default_rng(1).random(len(X)) >= absent
    return present, glmlib.fit(X[present], y[present], "poisson", **options)


BLAS = ThreadpoolController()
CONTAINERS = {
    "C": np.array,
    "F": np.asfortranarray,
    "frame": pd.DataFrame,
    "mixed": mixed_frame,
    "int8": partial(np.array, dtype="i1"),
}
SOLVERS = [{}, {"solver": "bgd"}, {"solver": "sgd", "batch_size": 500, "epochs": 1}]


@pytest.mark.parametrize("shape", [(20_000, 20), (100_000, 10), (30_000, 100)])
@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson", "gamma"])
def test_the_default_fit_takes_less_than_half_of_X(shape, family):
    X, y = sample(*shape)
    y = {"bernoulli": y > 1, "gamma": y + 1}.get(family, y)
    assert within_half_of(X, lambda: glmlib.fit(X, y, family)).converged


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("shape", [(24_000, 13), (13_200, 20)])
def test_weights_and_the_chain_rule_also_leave_it_under_half(shape, link):
    X, y = sample(*shape)
    weights = np.arange(len(X)) % 3 + 1
    assert within_half_of(X, lambda: glmlib.fit(X, y > 1, "bernoulli", link, weights)).converged


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(140_001, 2), (45_001, 7), (16_001, 24), (4_001, 70)])
def test_threads_give_what_the_plain_formulas_give(shape, order):
    X, y = sample(*shape)
    design, weights = np.column_stack([np.ones(len(X)), X]), np.arange(len(X)) % 3 + 1.0
    X, roots = np.asarray(X, order=order), np.sqrt(weights)
    expected = np.linalg.lstsq(design * roots[:, None], y * roots)[0]
    assert_allclose(glmlib.fit(X, y, weights=weights).theta, expected, atol=1e-10)
    fit = glmlib.fit(X, y, "poisson")
    hessian = glmlib.hessian(fit.theta, design, y, "poisson")
    assert_allclose(glmlib.newton(design, y, fit.theta, 1, "poisson").theta, fit.theta, atol=1e-9)
    assert_allclose(fit.se**2, np.linalg.inv(hessian).diagonal())


@pytest.mark.parametrize(
    "container, absent, options",
    [
        *product(CONTAINERS, [0, 0.2], SOLVERS[:1]),
        # Descent reads X through the same blocks, so fewer of the cases will do.
        *[(*case, options) for case in [("C", 0), ("mixed", 0.2)] for options in SOLVERS[1:]],
        ("F", 0.2, SOLVERS[2]),
        ("int8", 0, SOLVERS[2]),
    ],
    ids=str,
)
def test_no_container_weight_or_solver_copies_X(container, absent, options):
    X, y = sample(60_000)
    (present, expected), given = fit_to_present_rows(absent, **options), CONTAINERS[container](X)
    weights = present if absent else None
    fit = within_half_of(X, lambda: glmlib.fit(given, y, "poisson", weights=weights, **options))
    assert_allclose(fit.theta, expected.theta, atol=1e-9)
    assert_allclose(fit.se, expected.se)
    assert_allclose(fit.fitted, np.exp(fit.theta[0] + X @ fit.theta[1:]))


def test_a_diagnosis_does_not_copy_X():
    X, y = sample()

    def blamed(X, y):
        with pytest.raises((glmlib.SeparationError, glmlib.CollinearityError)) as caught:
            glmlib.fit(X, y, "poisson")
        return caught.value.columns

    separated, dependent = np.where(X[:, 1], 0, y), np.column_stack([X, X[:, 4] - X[:, 6]])
    for data, expected in [((X, separated), ["x2"]), ((dependent, y), ["x5", "x7", "x21"])]:
        blamed(*(array[:500] for array in data))  # Imports are slow while memory is traced.
        assert within_half_of(X, partial(blamed, *data)) == expected


@pytest.mark.parametrize("options", SOLVERS[:2], ids=["newton", "bgd"])
@pytest.mark.parametrize("origin, unit", [(2000, 1), (1e9, 1), (0, 1e-160), (0, 1e200)])
def test_origins_and_units_do_not_matter(origin, unit, options):
    X, y = sample(30_000, 10)
    X[:, 2] = np.arange(len(X)) % 3000 == 7  # too rare for any sample to see
    expected = glmlib.fit(X, y, "poisson")
    fit = glmlib.fit((X + origin) * unit, y, "poisson", **options)
    assert_allclose(fit.statistic[1:], expected.statistic[1:], atol=1e-6)
    assert_allclose(fit.se[1:] * unit, expected.se[1:], rtol=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("options", [*SOLVERS, {"weights": np.arange(100_000) % 7}])
def test_a_change_to_X_is_noticed(family, options):
    X, y = sample()
    fit = glmlib.fit(X, y, family, **options)
    X[12_345, 3] += 1
    with pytest.raises(ValueError, match="changed in place"):
        fit.summary()


def test_a_change_to_a_row_of_weight_zero_does_not_reach_the_fit():
    X, y = sample()
    fit = glmlib.fit(X, y, weights=np.arange(len(X)))
    expected, X[0] = fit.predict(X[0]), 99
    assert_allclose(fit.fitted[0], expected[0])


def test_a_frame_may_lose_or_gain_columns_after_the_fit():
    X, y = sample()
    frame = mixed_frame(X)
    fit = glmlib.fit(frame, y)
    frame[0], frame["y"] = 0, y
    del frame[5]
    assert_allclose(pickle.loads(pickle.dumps(fit)).se, glmlib.fit(X, y).se)


@pytest.mark.parametrize("container", [np.array, mixed_frame])
@pytest.mark.parametrize("weights", [None, np.arange(100_000) % 7])
def test_a_missing_value_is_named(container, weights):
    X, y = sample()
    X[54_321, 2] = np.nan
    with pytest.raises(glmlib.DomainError, match=r"(x3|2) is nan in row 54321,"):
        glmlib.fit(container(X), y, "poisson", weights=weights)


def test_sgd_makes_the_same_updates_when_other_threads_gather_its_rows():
    pytest.importorskip("numba")
    X, y = sample(250_000)
    thetas = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            thetas.append(glmlib.fit(X, y, "poisson", solver="sgd", epochs=2).theta)
    assert_allclose(*thetas, atol=1e-10)
    assert_allclose(thetas[0], glmlib.fit(X, y, "poisson").theta, atol=0.01)


def test_concurrent_fits_agree_and_leave_blas_as_it_was():
    X, y = sample(200_000)
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda X: glmlib.fit(X, y, "poisson"), [X] * 3))
    assert_array_equal(fits[0].theta, fits[2].theta)
    assert [library["num_threads"] for library in threadpool_info()] == before


def threads_after_a_fit():
    glmlib.fit(*sample(), "poisson")
    return threading.active_count()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_starts_threads_of_its_own():
    threads_after_a_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threads_after_a_fit).get(30) > 1


def test_a_far_row_that_the_pilot_sample_lacks():
    X, y = sample(100_000, 10)
    X[1, 0] = 1e5  # Its mean overflows at the sample's θ.
    fit, design = glmlib.fit(X, y, "poisson"), np.column_stack([np.ones(len(X)), X])
    assert_allclose(glmlib.newton(design, y, fit.theta, 1, "poisson").theta, fit.theta, atol=1e-9)
    assert np.isfinite(fit.se).all()
