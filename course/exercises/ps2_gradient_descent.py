"""Problem set 2: hidden inputs, expected values and known mistakes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import Case, Code, Formula, Function

from . import _least_squares as shared
from ._least_squares import Array
from ._ps2_convergence import alpha_bound, curvature, descend_until_flat, standardise  # noqa: F401
from ._ps2_descent import (
    _FOUR,
    _IN_PLACE,
    _INTEGER_COPY,
    _STOPS_EARLY,
    _THREE,
    _UPHILL,
    _batch,
    _bound,
    _gradient,
    _start,
    _stochastic,
    _tiny,
)
from ._ps2_stochastic import learning_rates, minibatch_gradient_descent, stochastic_gradient_descent  # noqa: F401

Slope = Callable[[float], float]

# Exercise 1


def _path(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    path = [theta]
    for _ in range(steps):
        path.append(path[-1] - alpha * slope(path[-1]))
    return path


def _slopes(rng: np.random.Generator) -> Iterator[Case]:
    for theta, steps in [(rng.normal(), 1), (int(rng.integers(2, 6)), 12), (rng.normal(), 0)]:
        slope = Code(f"lambda t: t + np.sin(t) + {rng.uniform(1, 3)}")
        yield {"slope": slope, "theta": theta, "alpha": rng.uniform(0.05, 0.4), "steps": steps}
    yield {"slope": Code("lambda t: 3 * t"), "theta": -2.5, "alpha": rng.uniform(1, 2), "steps": 4}


descend = Function(
    "descend",
    expected=_path,
    examples=[
        {"slope": Code("lambda t: 2 * t"), "theta": 8.0, "alpha": 0.25, "steps": 3},
        {"slope": Code("lambda t: t**3 - 1"), "theta": -1, "alpha": 0.1, "steps": 2},
        {"slope": Code("lambda t: 2 * t"), "theta": 8.0, "alpha": 0.25, "steps": 0},
        {"slope": Code("lambda t: 2 * t"), "theta": 0.0, "alpha": 0.25, "steps": 2},
        {"slope": Code("lambda t: 1e-12 * t"), "theta": 8.0, "alpha": 5e11, "steps": 2},
        {"slope": Code("lambda t: 2 * t"), "theta": 8.0, "alpha": 5, "steps": 3},
    ],
    inputs=_slopes,
)


@descend.mistake("This climbs. Where the slope is positive, θ has to decrease.")
def climbs(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    return _path(slope, theta, -alpha, steps)


@descend.mistake("The start is missing. The path has one more point than it has steps.")
def start_left_out(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    return _path(slope, theta, alpha, steps)[1:]


@descend.mistake("The last point is missing. The path has one more point than it has steps.")
def end_left_out(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    return _path(slope, theta, alpha, steps)[:-1]


@descend.mistake("Every step uses the slope at the start. Measure it again at each new point.")
def slope_measured_once(slope: Slope, theta: float, alpha: float, steps: int) -> Array:
    return theta - alpha * slope(theta) * np.arange(steps + 1)


@descend.mistake("This is only where the path ends. Return every point along it.")
def end_only(slope: Slope, theta: float, alpha: float, steps: int) -> float:
    return _path(slope, theta, alpha, steps)[-1]


@descend.mistake(shared.TRUNCATED)
def path_truncated(slope: Slope, theta: float, alpha: float, steps: int) -> Array:
    path = np.full(steps + 1, theta)
    for t in range(steps):
        path[t + 1] = path[t] - alpha * slope(path[t])
    return path


@descend.mistake("This takes a step even when `steps` is 0. The path is then the start alone.")
def first_step_always(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    return _path(slope, theta, alpha, max(steps, 1))


@descend.mistake(_STOPS_EARLY)
def path_cut_short(slope: Slope, theta: float, alpha: float, steps: int) -> list[float]:
    path = [theta]
    while len(path) <= steps and abs(slope(path[-1])) > 1e-9:
        path.append(path[-1] - alpha * slope(path[-1]))
    return path


@descend.alternative
def filled_array(slope: Slope, theta: float, alpha: float, steps: int) -> Array:
    path = np.full(steps + 1, float(theta))
    for t in range(steps):
        path[t + 1 :] -= slope(path[t]) * alpha
    return path


# Exercise 2

gap_and_bound = Formula(
    "gap_and_bound",
    expected=lambda d, alpha, lam, t: (d * (1 - alpha * lam) ** t, 2 / lam),
    examples=[
        {"d": 8, "alpha": 0.1, "lam": 5, "t": 3},
        {"d": -2, "alpha": 0.5, "lam": 3, "t": 3},
    ],
    inputs=lambda rng: [
        {"d": sign * rng.uniform(1, 5), "alpha": alpha, "lam": rng.uniform(2.5, 3.5), "t": t}
        for sign, alpha, t in [(-1, 0.07, 4), (1, 0.55, 5), (1, 0.9, 2)]
    ],
)


@gap_and_bound.mistake(
    "The gap is right. At your bound one step lands on the minimum; a larger α overshoots, but "
    "can still converge."
)
def overshoot_taken_for_divergence(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return d * (1 - alpha * lam) ** t, 1 / lam


@gap_and_bound.mistake("This takes t equal steps. The slope shrinks with the gap, so steps do too.")
def equal_steps(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return d * (1 - t * alpha * lam), 2 / lam


@gap_and_bound.mistake("This is the gap after one step. The same thing happens t times.")
def one_step_only(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return d * (1 - alpha * lam), 2 / lam


@gap_and_bound.mistake("The slope is twice too large: the half in J cancels the 2 of the square.")
def slope_doubled(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return d * (1 - 2 * alpha * lam) ** t, 1 / lam


@gap_and_bound.mistake("The gap has a sign, and an overshoot flips it. Take no absolute value.")
def overshoot_sign_lost(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return d * abs(1 - alpha * lam) ** t, 2 / lam


@gap_and_bound.alternative
def sign_taken_out(d: Any, alpha: Any, lam: Any, t: Any) -> Any:
    return [(-1) ** t * (alpha * lam - 1) ** t * d, sp.solve(2 - alpha * lam, alpha)[0]]


# Exercise 3

cost = shared.cost_exercise()

# Exercise 4


def _batch_runs(rng: np.random.Generator) -> Iterator[Case]:
    """Stopped well short of the minimum, which wrong methods reach too. The last run diverges."""
    runs = [(17, 3, 1, 0.4), (6, 1, 2, 0.7), (3, 2, 25, 0.2), (4, 1, 0, 0.3), (1, 2, 3, 1.4)]
    for m, n, steps, share in runs:
        case = _start(rng, m, n, whole=steps == 2)
        yield {**case, "alpha": share * _bound(case["X"]), "steps": steps}


batch_gradient_descent = Function(
    "batch_gradient_descent",
    expected=lambda *arguments: glmlib.batch_gradient_descent(*arguments).theta,
    examples=[
        {**_THREE, "alpha": 0.1, "steps": 1},
        {**_FOUR, "alpha": 0.01, "steps": 2},
        {**_THREE, "alpha": 0.1, "steps": 0},
        {**_tiny(_THREE), "alpha": 0.1, "steps": 2},
    ],
    inputs=_batch_runs,
    atol=0,
)


@batch_gradient_descent.mistake(_UPHILL)
def batch_ascent(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    return _batch(X, y, theta, -alpha, steps)


@batch_gradient_descent.mistake(
    "The steps are m times too short. The gradient is a sum, not a mean."
)
def gradient_averaged(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    return _batch(X, y, theta, alpha / len(y), steps)


@batch_gradient_descent.mistake(
    "θ₁ is updated from a θ whose θ₀ has already moved. Compute every slope before changing any."
)
def components_in_turn(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    theta = theta.astype(float)
    for j in list(range(len(theta))) * steps:
        theta[j] -= alpha * _gradient(X, y, theta)[j]
    return theta


@batch_gradient_descent.mistake("Every step uses the first gradient. Compute it again each time.")
def gradient_computed_once(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    return theta - steps * alpha * _gradient(X, y, theta)


@batch_gradient_descent.mistake("θ moves after each row. A batch step adds up all the rows first.")
def steps_by_row(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    return _stochastic(X, y, theta, alpha, list(range(len(y))) * steps)


@batch_gradient_descent.mistake(_IN_PLACE)
def batch_in_place(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta -= alpha * _gradient(X, y, theta)
    return theta


@batch_gradient_descent.mistake(_INTEGER_COPY)
def batch_integer_copy(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    theta = theta.copy()
    for _ in range(steps):
        theta -= alpha * _gradient(X, y, theta)
    return theta


@batch_gradient_descent.mistake(shared.TRUNCATED)
def batch_truncated(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta = _batch(X, y, theta, alpha, 1).astype(theta.dtype)
    return theta


@batch_gradient_descent.mistake(_STOPS_EARLY)
def batch_cut_short(X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        if np.linalg.norm(_gradient(X, y, theta)) < 1e-8:
            break
        theta = _batch(X, y, theta, alpha, 1)
    return theta


@batch_gradient_descent.alternative
def component_by_component(X: Array, y: Array, theta: Any, alpha: float, steps: int) -> Any:
    for _ in range(steps):
        errors = y - np.dot(X, theta)
        theta = [t + alpha * sum(errors * X[:, j]) for j, t in enumerate(theta)]
    return theta
