"""How often `fit` misses the highest peak where ℓ is not concave. Prints a Markdown table.

The judge is a separate search, compiled by numba, that shares no code with glmlib.
"""

import argparse
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

import numba
import numpy as np
from threadpoolctl import threadpool_limits

import glmlib
from glmlib.arrays import Array

MODELS = [
    ("gaussian", "log"),
    ("gaussian", "inverse"),
    ("gamma", "identity"),
    ("poisson", "inverse"),
    ("inverse_gaussian", "identity"),
    ("inverse_gaussian", "log"),
]
# Wald is the other name of the inverse Gaussian.
GAUSSIAN_LOG, GAUSSIAN_INVERSE, GAMMA_IDENTITY, POISSON_INVERSE, WALD_IDENTITY, WALD_LOG = range(6)
POSITIVE_Z = (GAMMA_IDENTITY, POISSON_INVERSE, WALD_IDENTITY)
KINDS = ["calm", "noisy", "unrelated", "outliers", "U-shaped", "mixture"]
OUTCOMES = ["Highest", "Named error", "Lower peak"]


def simulate(model: int, kind: str, rng: np.random.Generator) -> tuple[Array, Array]:
    family, link = MODELS[model]
    rows = int(8 * 400 ** (rng.random() ** 2))
    shape = rows, min(rng.choice([1, 1, 2, 2, 3, 3, 5, 8]), rows // 4)
    X = [rng.uniform(0, 3, shape), rng.normal(size=shape), rng.lognormal(0, 0.8, shape)]
    x = X[rng.integers(3)]
    s = x @ rng.normal(size=shape[1])
    s, span = (s - s.min()) / np.ptp(s), rng.choice([1.2, 3, 10])
    line = 1 + (span - 1) * s
    mean = 5 * {"log": span**s, "identity": line, "inverse": span / line}[link]
    if kind == "unrelated":
        mean = 5 * rng.lognormal(0, rng.choice([1, 2]), rows)
    elif kind == "outliers":
        power = rng.choice([-2, 1]) if family in ("gamma", "inverse_gaussian") else 1
        mean[rng.integers(0, rows, 3)] *= (rng.uniform(0.6, 4, 3) * np.sqrt(rows)) ** power
    elif kind == "U-shaped":
        mean = 5 * np.exp(rng.uniform(-5, 5) * (2 * s - rng.uniform(0.8, 1.2)) ** 2)
    elif kind == "mixture":
        mean = np.where(rng.random(rows) < rng.uniform(0.1, 0.5), 5 * np.exp(2 - 4 * s), mean)
    noise = {"calm": 0.15, "noisy": rng.uniform(0.7, 1.5)}.get(kind, 0.3)
    if family == "gaussian" and kind in ("calm", "noisy"):
        return x, rng.normal(mean, noise * mean.mean())
    if family == "inverse_gaussian":
        return x, rng.wald(mean, np.median(mean) / noise**2)
    y = rng.gamma(noise**-2, mean * noise**2)
    return x, rng.poisson(y).astype(float) if family == "poisson" else y


@numba.njit(error_model="numpy")
def by_row(model: int, y: float, z: float) -> tuple[float, float, float, float]:
    """The loss, its slope, its curvature and its expected curvature."""
    if model == GAUSSIAN_LOG:
        h = np.exp(z)
        return (h - y) ** 2 / 2, (h - y) * h, h * (2 * h - y), h * h
    if model == GAUSSIAN_INVERSE:
        h = 1 / z
        return (h - y) ** 2 / 2, (y - h) * h * h, h**3 * (3 * h - 2 * y), h**4
    if model == WALD_LOG:
        u = np.exp(-z)
        return (y * u - 1) ** 2 / (2 * y), (1 - y * u) * u, (2 * y * u - 1) * u, u
    if z <= 0:
        return np.inf, 0.0, 0.0, 0.0
    if model == WALD_IDENTITY:
        return (y / z - 1) ** 2 / (2 * y), (z - y) / z**3, (3 * y - 2 * z) / z**4, 1 / z**3
    if model == GAMMA_IDENTITY:
        return y / z - np.log(y / z) - 1, (z - y) / z**2, (2 * y - z) / z**3, 1 / z**2
    loss = 1 / z - y + (y * np.log(y * z) if y > 0 else 0.0)
    return loss, (y * z - 1) / z**2, (2 - y * z) / z**3, 1 / z**3


@numba.njit(error_model="numpy")
def cost(model: int, y: Array, z: Array) -> float:
    total = 0.0
    for i in range(len(y)):
        total += by_row(model, y[i], z[i])[0]
    return total if total < np.inf else np.inf


@numba.njit(error_model="numpy")
def descend(model: int, X: Array, y: Array, z: Array) -> float:
    """Newton's method without the negative curvatures, halving or doubling each step."""
    lowest, slopes, curvatures = cost(model, y, z), np.empty(len(y)), np.empty(len(y))
    if lowest == np.inf:
        return lowest
    for step in range(150):
        for i in range(len(y)):
            _, slopes[i], observed, expected = by_row(model, y[i], z[i])
            curvatures[i] = max(observed, expected if step < 6 else expected / 1000)
        hessian = (X.T * curvatures) @ X
        if not np.isfinite(hessian).all():
            break
        hessian += np.eye(len(hessian)) * (1e-14 * np.trace(hessian) + 1e-300)
        move, share = X @ np.linalg.solve(hessian, X.T @ slopes), 1.0
        trial = cost(model, y, z - move)
        while share > 1e-12 and trial >= lowest:
            share /= 2
            trial = cost(model, y, z - share * move)
        while 1 <= share < 64:
            further = cost(model, y, z - 2 * share * move)
            if further >= trial:
                break
            share, trial = 2 * share, further
        if not trial < lowest * (1 - 1e-9):
            return min(trial, lowest)
        z, lowest = z - share * move, trial
    return lowest


def judge(model: int, x: Array, y: Array, rng: np.random.Generator) -> float:
    """The lowest cost from up to 2,000 starts: through a few rows, or aimed steeply at one."""
    X = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / x.std(axis=0)])
    (rows, columns), floor = X.shape, 1e-3 * np.abs(y).mean()
    mean = np.maximum(y, floor) if model == GAUSSIAN_LOG else np.where(y == 0, 0.3, y)
    exact = [np.log(np.abs(mean)), 1 / mean, mean, 1 / mean, mean, np.log(np.abs(mean))][model]
    appeal = [mean**2, mean**2, 1 / mean, mean, 1 / mean, 1 / mean][model]
    appeal = 0.9 * appeal / appeal.sum() + 0.1 / rows
    lowest, whiten = np.inf, np.linalg.inv(X.T @ X / rows)
    for start in range(min(250_000 // (rows + 100), 2000)):
        chosen = rng.choice(rows, columns, p=appeal)
        if start % 5 < 3:
            first_spare = rng.integers(0, columns + 1)
            chosen[first_spare:] = rng.integers(0, rows, columns - first_spare)
            z = X @ np.linalg.lstsq(X[chosen], exact[chosen])[0]
        else:
            z = X @ (whiten @ X[chosen[0]] + rng.choice([0, 0.3, 2]) * rng.normal(size=columns))
            unit = {GAUSSIAN_LOG: 1, WALD_LOG: -1}.get(model, -abs(np.median(exact)))
            steepness = unit * np.exp(rng.uniform(-2, 1 if model in POSITIVE_Z else 4))
            z = exact[chosen[0]] + (z - z[chosen[0]]) / z.std() * steepness
        if model == GAUSSIAN_LOG:
            h = np.exp(z - z.max())
            z += np.log(max(h @ y / (h @ h), floor)) - z.max()
        elif model == WALD_LOG:
            u = np.exp(z.min() - z)
            z += np.log(y @ u**2 / u.sum()) - z.min()
        elif model in POSITIVE_Z and z.min() <= 0:
            z += exact[z.argmin()] - z.min()
        lowest = min(lowest, descend(model, X, y, z))
    return lowest


@np.errstate(all="ignore")
def run_case(seed: int) -> tuple[int, str, str, float]:
    model, kind = seed % len(MODELS), KINDS[seed // len(MODELS) % len(KINDS)]
    rng = np.random.default_rng(seed)
    x, y = simulate(model, kind, rng)
    start = time.perf_counter()
    try:
        fit = glmlib.fit(x, y, *MODELS[model])
    except glmlib.GLMError:
        return model, kind, "Named error", time.perf_counter() - start
    seconds = time.perf_counter() - start
    beaten = judge(model, x, y, rng) * (1 + 1e-6) < fit.deviance / 2
    return model, kind, "Lower peak" if beaten else "Highest", seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=480)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    arguments = parser.parse_args()
    counts: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    times = defaultdict(list)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        seeds = range(arguments.seed, arguments.seed + arguments.cases)
        for model, kind, outcome, seconds in pool.map(run_case, seeds, chunksize=8):
            group = model, kind if kind in KINDS[:2] else "wrong for the model"
            counts[group][outcome] += 1
            times[group].append(1000 * seconds)
    print(f"| Family | Link | Data | {' | '.join(OUTCOMES)} | Median ms | Slowest ms |")
    print("|---|---|---" + "|--:" * 5 + "|")
    for group in sorted(counts):
        figures = [
            *(counts[group][o] for o in OUTCOMES),
            np.median(times[group]),
            max(times[group]),
        ]
        cells = [*MODELS[group[0]], group[1], *(f"{figure:,.0f}" for figure in figures)]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
