"""Time glmlib against other libraries, at equal accuracy, and print Markdown tables.

The seed chooses both the data and its shapes.

python benchmarks/fits.py --seed 11                everything
python benchmarks/fits.py newton --max-rows 20000  a part of it
"""

import argparse
import statistics
import subprocess
import sys
import time
import timeit
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import fits_features
import fits_rivals as rivals
import numpy as np
from threadpoolctl import threadpool_limits

import glmlib
from glmlib.arrays import Array
from glmlib.model import get_model

FAMILIES = {"gaussian": "identity", "bernoulli": "logit", "poisson": "log", "gamma": "log"}
ACCURACY = 1e-6
TOLERANCES = (1e-4, 1e-6, 1e-8, 1e-10)
MOST_ENTRIES = 20_000_000

Row = list[str]
Section = Callable[[int, int], Iterator[Row]]

clock = time.perf_counter


def shapes(seed: int, count: int, fewest: int, most: int, widest: int) -> list[tuple[int, int]]:
    """Rows and columns, evenly spread on log scales: a Latin hypercube, within MOST_ENTRIES."""
    rng = np.random.default_rng(seed)
    down, across = (
        np.array([range(count), rng.permutation(count)]) + rng.random((2, count))
    ) / count
    rows = (fewest * (most / fewest) ** down).astype(int)
    limits = np.minimum(widest, np.minimum(rows // 25, MOST_ENTRIES // rows))
    return [
        (int(m), round(2 * (n / 2) ** at)) for m, n, at in zip(rows, limits, across, strict=True)
    ]


def simulate(
    family: str, link: str | None, rows: int, columns: int, seed: int, skewed: bool = False
) -> tuple[Array, Array]:
    """Correlated columns with nonzero means, and y drawn from the model.

    The columns are normal. With `skewed`, a third are log-normal instead, and a third 0 or 1.
    """
    rng, model = np.random.default_rng(seed), get_model(family, link)
    X = 0.84 * rng.standard_normal((rows, columns)) + 0.55 * rng.standard_normal((rows, 1))
    if skewed:
        X[:, 0::3] = np.exp(X[:, 0::3] / 2)
        X[:, 1::3] = X[:, 1::3] > rng.uniform(0, 1, X[0, 1::3].size)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
    z = X @ rng.standard_normal((columns, 4) if model.family.vector else columns)
    z *= 0.8 / z.std()
    if model.bounded or model.link.name == "inverse":  # keep well inside the link's domain
        z = model.link.link(0.4) * (1 + 0.6 * z / np.abs(z).max())
    else:
        z += 1.5 if family == "dirichlet" else 0.3
    dispersion = {"gaussian": 0.1, "gamma": 0.5, "inverse_gaussian": 0.1}.get(family, 1.0)
    X += rng.uniform(-1, 1, columns)
    return X, model.family.sample(model.eta(z), rng, dispersion)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = clock()
    answer = call()
    return clock() - start, answer


def best_time(call: Callable[[], Any], budget: float = 0.2, least: int = 3) -> float:
    """The best of at least `least` runs, after a pause for other libraries' threads to go idle."""
    time.sleep(0.15 * (clock is time.perf_counter))
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        times.append(timed(call)[0])
    return min(times)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def error(theta: Array, exact: Array) -> float:
    return np.abs(theta - exact).max() / np.abs(exact).max()


def with_ones(X: Array) -> Array:
    return np.column_stack([np.ones(len(X)), X])


def fastest_rival(
    fitters: dict[str, rivals.Fitter], X: Array, y: Array, exact: Array
) -> tuple[float, str]:
    """Each rival gets the loosest tolerance at which it is accurate enough."""
    best, winner = np.inf, "none accurate"
    for name, fitter in fitters.items():
        for tol in TOLERANCES:
            try:
                seconds, theta = timed(partial(fitter, X, y, tol))
            except np.linalg.LinAlgError:  # as when statsmodels' first step overflows
                break
            if seconds > max(1.5 * best, 0.3):  # too far behind for a warm run to win
                break
            if error(theta, exact) <= ACCURACY:
                seconds = min(seconds, best_time(partial(fitter, X, y, tol), 0.2, 2))
                best, winner = min((best, winner), (seconds, name))
                break
    return best, winner


def newton(max_rows: int, seed: int) -> Iterator[Row]:
    """Default fit, on normal columns"""
    return default_fit(max_rows, seed, skewed=False)


def skewed(max_rows: int, seed: int) -> Iterator[Row]:
    """Default fit, with skewed and 0/1 columns"""
    return default_fit(max_rows, seed, skewed=True)


def default_fit(max_rows: int, seed: int, skewed: bool) -> Iterator[Row]:
    yield [
        "Family",
        "Rows × columns",
        "glmlib, ms",
        "with se, ms",
        "Fastest other",
        "ms",
        "Ratio",
        "Against its best threads",
        "Error",
        "Extra memory / X",
    ]
    ratios, strict_ratios = [], []
    for rows, columns in shapes(seed, 8, 100, max_rows, 100):
        for family, link in FAMILIES.items():
            X, y = simulate(family, link, rows, columns, seed, skewed)
            fit = partial(glmlib.fit, X, y, family, link)
            theta = fit().theta
            exact = glmlib.newton(with_ones(X), y, theta, 1, family, link).theta
            ours, with_se = best_time(fit), best_time(lambda: fit().se, 0.1)  # noqa: B023
            tracemalloc.start()
            fit()
            memory = tracemalloc.get_traced_memory()[1] / X.nbytes
            tracemalloc.stop()
            theirs, name = fastest_rival(rivals.scalar(family), X, y, exact)
            with threadpool_limits(1):  # Their threads can get in each other's way.
                on_one_thread = fastest_rival(rivals.scalar(family), X, y, exact)[0]
            ratios.append(theirs / ours)
            strict_ratios.append(min(theirs, on_one_thread) / ours)
            yield [
                family,
                f"{rows:,} × {columns}",
                ms(ours),
                ms(with_se),
                name,
                ms(theirs),
                f"{ratios[-1]:.1f}x",
                f"{strict_ratios[-1]:.1f}x",
                f"{error(theta, exact):.0e}",
                f"{memory:.2f}" if X.nbytes > 2**21 else "",
            ]
    for title, summarise in (("Geometric mean", statistics.geometric_mean), ("Lowest", min)):
        figures = [f"**{summarise(each):.1f}x**" for each in (ratios, strict_ratios)]
        yield [f"**{title}**", *[""] * 5, *figures, "", ""]


def sgd(max_rows: int, seed: int) -> Iterator[Row]:
    """Per-example SGD"""
    yield [
        "Family",
        "Rows × columns",
        "scikit-learn, 5 epochs, ms",
        "Its excess cost",
        "glmlib, ms",
        "Epochs",
        "Its excess cost",
        "Ratio",
        "glmlib, 5 epochs, ms",
        "First call, ms",
    ]
    for rows, columns in shapes(seed, 3, min(50_000, max_rows), max_rows, 50):
        for family in ("gaussian", "bernoulli"):
            X, y = simulate(family, None, rows, columns, seed)
            cost = partial(glmlib.cost, X=with_ones(X), y=y, family=family)
            lowest = cost(glmlib.fit(X, y, family).theta)
            fit = partial(glmlib.fit, X, y, family, solver="sgd")
            first_call = timed(partial(fit, epochs=5))[0]
            schedules = {eta0: cost(rivals.sgd(family, X, y, 5, eta0)) for eta0 in (None, 0.003)}
            eta0 = min(schedules, key=schedules.__getitem__)
            theirs = best_time(partial(rivals.sgd, family, X, y, 5, eta0), least=1)
            epochs = 1
            while (reached := cost(fit(epochs=epochs).theta)) > schedules[eta0]:
                epochs += 1
            ours = best_time(partial(fit, epochs=epochs))
            yield [
                family,
                f"{rows:,} × {columns}",
                ms(theirs),
                f"{schedules[eta0] / lowest - 1:.0e}",
                ms(ours),
                str(epochs),
                f"{reached / lowest - 1:.0e}",
                f"{theirs / ours:.1f}x",
                ms(best_time(partial(fit, epochs=5), least=2)),
                ms(first_call),
            ]


def multinomial(max_rows: int, seed: int) -> Iterator[Row]:
    """Multinomial, 5 classes"""
    yield ["Rows × columns", "glmlib, ms", "Fastest other", "ms", "Ratio"]
    fitters: dict[str, rivals.Fitter] = {
        f"scikit-learn {solver}": partial(rivals.multinomial, solver)
        for solver in ("newton-cholesky", "lbfgs")
    }
    for rows, columns in shapes(seed, 3, 200, min(max_rows, 300_000), 20):
        X, y = simulate("multinomial", None, rows, columns, seed)
        fit = partial(glmlib.fit, X, y, "multinomial")
        ours = best_time(fit)
        theirs, name = fastest_rival(fitters, X, y, fit().theta)
        yield [f"{rows:,} × {columns}", ms(ours), name, ms(theirs), f"{theirs / ours:.1f}x"]


def features(max_rows: int, seed: int) -> Iterator[Row]:
    """A whole analysis: statsmodels' time over glmlib's"""
    rng = np.random.default_rng(seed)
    sizes = [
        (int(m * rng.uniform(1, 1.3)), int(rng.integers(3, 9))) for m in (100, 10_000, 100_000)
    ]
    tables = [fits_features.simulate(*size, seed) for size in sizes if size[0] <= max_rows]
    heads = [f"{rows:,} × {columns}" for rows, columns in sizes[: len(tables)]]
    yield ["Task", *(f"{call}, {head}" for call in ("Formula", "Arrays") for head in heads)]
    for task in fits_features.TASKS:
        cells = []
        for formula, table in product((True, False), tables):
            if len(table) > task.most_rows or (task.needs_formula and not formula):
                cells.append("")
                continue
            ours, *theirs = fits_features.calls(task, table, formula)
            np.testing.assert_allclose(ours(), theirs[0](), rtol=5e-3, err_msg=task.name)
            fastest = min(best_time(call, 0.05, 2) for call in theirs)
            cells.append(f"{fastest / best_time(ours, 0.05):.1f}x")
        yield [task.name, *cells]


def models(max_rows: int, seed: int) -> Iterator[Row]:
    """Every family, link and solver, in ms"""
    sizes = [size for size in [(500, 4), (100_000, 15)] if size[0] <= max_rows]
    solvers: dict[str, dict[str, Any]] = {
        "Newton": {},
        "BGD": {"solver": "bgd"},
        "SGD, 3 epochs": {"solver": "sgd", "epochs": 3},
    }
    yield [
        "Family",
        "Link",
        *(f"{name}, {rows:,} × {columns}" for rows, columns in sizes for name in solvers),
    ]
    for name in (
        "gaussian",
        "bernoulli",
        "poisson",
        "gamma",
        "inverse_gaussian",
        "multinomial",
        "dirichlet",
    ):
        family = glmlib.get_family(name)
        for link in family.links:
            cells = []
            for rows, columns in sizes:
                X, y = simulate(name, link, rows, columns, seed)
                for options in solvers.values():
                    fit = partial(glmlib.fit, X, y, name, link, **options)
                    try:
                        first = timed(fit)[0]
                    except glmlib.GLMError as named:  # as when the maximum is on the link's edge
                        cells.append(type(named).__name__)
                        continue
                    cells.append(ms(first if first > 1.5 else min(timed(fit)[0] for _ in range(2))))
            yield [name, link, *cells]


def imports(max_rows: int, seed: int) -> Iterator[Row]:
    """Imports, in a new process"""
    yield ["Statement", "ms"]
    for statement in ("import numpy, scipy.special", "import glmlib", "import glmlib.derivations"):
        run = partial(subprocess.run, [sys.executable, "-c", statement], check=True)
        yield [f"`{statement}`", ms(min(timeit.repeat(run, number=1, repeat=3)))]


SECTIONS: dict[str, Section] = {
    section.__name__: section
    for section in (newton, skewed, sgd, multinomial, features, models, imports)
}


def main() -> None:
    global clock
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--max-rows", type=int, default=10**6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--one-thread", action="store_true", help="and CPU time, for a busy machine"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    if arguments.one_thread:
        threadpool_limits(1)
        clock = time.process_time
    warnings.simplefilter("ignore")  # the rivals' warnings about loose tolerances
    for name in arguments.sections or SECTIONS:
        print(f"### {SECTIONS[name].__doc__}\n")
        for number, row in enumerate(SECTIONS[name](arguments.max_rows, arguments.seed)):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
