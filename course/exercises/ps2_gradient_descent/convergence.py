"""Whether descent arrives, how soon, and where."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from glmcourse.exercise import SIDE_RULES, Case, EdgeCase, Formula, Function

from .. import _least_squares as shared
from .._least_squares import Array
from ._runs import FOUR, batch_steps, cost_gradient, random_start, rate_bound


def _designs(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in [(30, 4), (8, 1), (5, 3)]:
        yield {"X": shared.data(rng, m, n)["X"]}
    # XᵀX is diagonal, with its largest entry neither first nor last.
    signs = np.array([[1, 1, 1], [1, -1, 1], [1, 1, -1], [1, -1, -1]])
    yield {"X": signs * [1, rng.uniform(500, 900), rng.uniform(2, 3)]}


alpha_bound = Function(
    "alpha_bound",
    expected=rate_bound,
    examples=[
        {"X": np.array([[1.0, -2], [1, 0], [1, 2]])},
        {"X": shared.FOUR_HOUSES["X"]},
        {"X": np.array([[1, 1000], [1, 2000], [1, 4000]])},
    ],
    inputs=_designs,
    atol=0,
    side_rules=SIDE_RULES,
    from_scratch=True,
)


@alpha_bound.mistake("This is half of the bound. Descent can overshoot and still converge.")
def one_over_lambda(X: Array) -> float:
    return rate_bound(X) / 2


@alpha_bound.mistake("This uses the smallest eigenvalue. The steepest direction diverges first.")
def smallest_eigenvalue(X: Array) -> float:
    return 2 / np.linalg.eigvalsh(X.T @ X)[0]


@alpha_bound.mistake("This uses the largest entry of XᵀX, which is not its largest eigenvalue.")
def largest_entry(X: Array) -> float:
    return 2 / np.max(X.T @ X)


@alpha_bound.mistake("This is the bound for a cost that is a mean. J is a sum: no m appears.")
def bound_for_the_mean(X: Array) -> float:
    return rate_bound(X) * len(X)


@alpha_bound.alternative
def general_eigenvalues(X: Array) -> Any:
    return min(2 / abs(value) for value in np.linalg.eigvals(X @ X.T))


def _until(
    X: Array, y: Array, theta: Array, alpha: float, tolerance: float, cap: int, norm: Any = 2
) -> tuple[Array, int]:
    steps = 0
    while steps < cap and np.linalg.norm(slope := cost_gradient(X, y, theta), norm) >= tolerance:
        theta, steps = theta - alpha * slope, steps + 1
    return theta, steps


def _stopping_runs(rng: np.random.Generator) -> Iterator[Case]:
    """Tolerances just above or below ‖∇J‖ at some step, so that another measure stops elsewhere."""
    runs = [(15, 3, 6, 1.001, 30), (9, 2, 3, 0.999, 30), (7, 1, 9, 1.001, 4), (5, 1, 0, 1.5, 8)]
    for m, n, step, margin, cap in runs:
        case = random_start(rng, m, n, whole=n == 2)
        alpha = rng.uniform(0.1, 0.2) * rate_bound(case["X"])
        there = batch_steps(**case, alpha=alpha, steps=step)
        tolerance = margin * float(np.linalg.norm(cost_gradient(case["X"], case["y"], there)))
        yield {**case, "alpha": alpha, "tolerance": tolerance, "max_steps": cap}


_HALVING = {"X": np.array([[1.0, -1], [1, 1], [1, -1], [1, 1]]), "y": np.array([-1.0, 7, -1, 7])}

descend_until_flat = Function(
    "descend_until_flat",
    expected=_until,
    examples=[
        {**_HALVING, "theta": np.zeros(2), "alpha": 0.125, "tolerance": 4.5, "max_steps": 10},
        {**FOUR, "alpha": 0.02, "tolerance": 1.0, "max_steps": 2},
        {**_HALVING, "theta": np.array([3.0, 4.1]), "alpha": 0.1, "tolerance": 1, "max_steps": 5},
        {**FOUR, "alpha": 0.02, "tolerance": 1.0, "max_steps": 0},
    ],
    inputs=_stopping_runs,
    side_rules=[*SIDE_RULES, EdgeCase("`max_steps` is 0", lambda case: case["max_steps"] == 0)],
    from_scratch=True,
)


@descend_until_flat.mistake("One step too many: test the gradient before using it, not after.")
def tested_after_the_step(
    X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int
) -> Any:
    steps = min(_until(X, y, theta, alpha, tol, cap)[1] + 1, cap)
    return batch_steps(X, y, theta, alpha, steps), steps


@descend_until_flat.mistake("This tests the length of the step, α‖∇J‖. Test ‖∇J‖ itself.")
def step_length_tested(X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int) -> Any:
    return _until(X, y, theta, alpha, tol / alpha, cap)


@descend_until_flat.mistake("This tests the square of the gradient's length. Take its square root.")
def square_tested(X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int) -> Any:
    return _until(X, y, theta, alpha, np.sqrt(tol), cap)


@descend_until_flat.mistake("This tests the gradient's largest entry. Use its Euclidean length.")
def largest_slope_tested(
    X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int
) -> Any:
    return _until(X, y, theta, alpha, tol, cap, np.inf)


@descend_until_flat.mistake(
    "When the steps run out, the count is one short. A loop variable ends at `max_steps - 1`."
)
def count_short_at_the_cap(
    X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int
) -> Any:
    for steps in range(cap):  # noqa: B007
        if np.linalg.norm(cost_gradient(X, y, theta)) < tol:
            break
        theta = batch_steps(X, y, theta, alpha, 1)
    return theta, steps


@descend_until_flat.mistake(
    "When `max_steps` is 0 the loop never runs, so its variable is not set.", minor=True
)
def count_unset_without_steps(
    X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int
) -> Any:
    for steps in range(cap):
        if np.linalg.norm(cost_gradient(X, y, theta)) < tol:
            return theta, steps
        theta = batch_steps(X, y, theta, alpha, 1)
    return theta, steps + 1


@descend_until_flat.mistake("This returns θ alone. The task asks for the pair (theta, steps).")
def count_not_returned(X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int) -> Any:
    return _until(X, y, theta, alpha, tol, cap)[0]


@descend_until_flat.alternative
def whole_path_first(X: Array, y: Array, theta: Array, alpha: float, tol: float, cap: int) -> Any:
    path = [theta]
    for _ in range(cap):
        path.append(batch_steps(X, y, path[-1], alpha, 1))
    flat = [t for t, point in enumerate(path) if sum(cost_gradient(X, y, point) ** 2) <= tol**2]
    steps = min([*flat, cap])
    return [list(path[steps]), steps]


def _scaled(features: Array, reference: Array, ddof: int = 0) -> Array:
    spread = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0, ddof=ddof), 1)
    return (features - reference.mean(axis=0)) / spread


def _tables(rng: np.random.Generator) -> Iterator[Case]:
    for k, m, n, unit in [(1, 12, 4, 1), (6, 6, 1, 1e-3)]:
        features, reference = (unit * shared.features(rng, rows, n) for rows in (k, m))
        yield {"features": features, "reference": reference}
    # The constant is a whole number, so that its standard deviation is exactly 0.
    reference = np.column_stack([rng.permutation(7), np.full(7, rng.integers(2, 9))])
    yield {"features": rng.integers(10, 20, (3, 2)), "reference": reference}


def _has_tiny_spread(case: Case) -> bool:
    return case["reference"].std(axis=0).min() < 0.01


standardise = Function(
    "standardise",
    expected=_scaled,
    examples=[
        {
            "features": np.array([[7.0, 10], [3, 40], [2, 20]]),
            "reference": np.array([[1.0, 10], [5, 30]]),
        },
        {"features": np.array([[4.0], [9]]), "reference": np.array([[1.0], [2], [4], [13]])},
        {"features": np.array([[2, 9]]), "reference": np.array([[1, 4], [2, 4], [6, 4]])},
        {"features": np.array([[7e-9]]), "reference": np.array([[1e-9], [5e-9]])},
    ],
    inputs=_tables,
    side_rules=[*SIDE_RULES, EdgeCase("a column's spread is 0 or tiny", _has_tiny_spread)],
    from_scratch=True,
)


@standardise.mistake("This uses the mean and spread of `features`. Both come from `reference`.")
def scaled_by_itself(features: Array, reference: Array) -> Array:
    return _scaled(features, features)


@standardise.mistake("The standard deviation here divides by m − 1. The task's divides by m.")
def sample_deviation(features: Array, reference: Array) -> Array:
    return _scaled(features, reference, ddof=1)


@standardise.mistake("This uses one mean and spread for the whole table. Each column has its own.")
def columns_pooled(features: Array, reference: Array) -> Array:
    return (features - reference.mean()) / reference.std()


@standardise.mistake(
    "A constant column is divided by its spread of 0. It should only be centred.", minor=True
)
def constant_column_divided(features: Array, reference: Array) -> Array:
    return (features - reference.mean(axis=0)) / reference.std(axis=0)


@standardise.mistake(
    "A tiny number added to the spread changes a column whose spread is also tiny.", minor=True
)
def tiny_number_added(features: Array, reference: Array) -> Array:
    return (features - reference.mean(axis=0)) / (reference.std(axis=0) + 1e-8)


@standardise.alternative
def column_by_column(features: Array, reference: Array) -> Array:
    columns = []
    for new, old in zip(features.T, reference.T, strict=True):
        mean = sum(old) / len(old)
        columns.append((new - mean) / (np.mean((old - mean) ** 2) ** 0.5 or 1))
    return np.transpose(columns)


curvature = Formula(
    "curvature",
    expected=lambda x, v0, v1: 3 * v0**2 + 2 * v0 * v1 * sum(x) + v1**2 * sum(a**2 for a in x),
    examples=[{"x": [1, 2, 4], "v0": 3, "v1": 2}, {"x": [2.3, -0.7, 1.6], "v0": -1.3, "v1": 2.9}],
    inputs=lambda rng: [
        {"x": list(rng.normal(1, 2, 3)), "v0": rng.normal(0, 2), "v1": rng.normal(0, 2)}
        for _ in range(3)
    ],
)


@curvature.mistake("The chain rule gives its factor twice, once for each derivative.")
def chain_rule_once(x: Any, v0: Any, v1: Any) -> Any:
    return sum(v0 + v1 * a for a in x)


@curvature.mistake("The cross term is missing: (a + b)² is not a² + b².")
def cross_term_dropped(x: Any, v0: Any, v1: Any) -> Any:
    return sum(v0**2 + (v1 * a) ** 2 for a in x)


@curvature.mistake("This is twice the curvature. The half in φ cancels the 2 of the square.")
def curvature_doubled(x: Any, v0: Any, v1: Any) -> Any:
    return 2 * sum((v0 + v1 * a) ** 2 for a in x)


@curvature.mistake("Only θ₀ moves here. θ₁ moves too, and its term has a factor x.")
def slope_direction_ignored(x: Any, v0: Any, v1: Any) -> Any:
    return len(x) * v0**2


@curvature.alternative
def quadratic_form(x: Any, v0: Any, v1: Any) -> Any:
    X, v = sp.Matrix([[1, a] for a in x]), sp.Matrix([v0, v1])
    return (v.T * X.T * X * v)[0]
