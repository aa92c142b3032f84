"""Problem set 1: hidden inputs, expected values and known mistakes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import Case, Code, Formula, Function

from . import _least_squares as shared
from ._least_squares import Array
from ._ps1_fitting import held_out_error, normal_equations, predict  # noqa: F401

Scalar = Callable[[Array], float]

# Exercise 1


def _feature_tables(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in [(11, 4), (1, 3), (7, 1)]:
        yield {"features": shared.features(rng, m, n)}
    yield {"features": np.column_stack([np.ones(5, int), shared.whole_numbers(rng, 5)])}


design_matrix = Function(
    "design_matrix",
    expected=lambda features: np.insert(features, 0, 1, axis=1),
    examples=[
        {"features": np.array([[2.0, 3], [4, 5], [6, 8]])},
        {"features": np.array([[1.5], [0.1]])},
        {"features": np.array([[1, 7]])},
    ],
    inputs=_feature_tables,
)


@design_matrix.mistake("The ones are in the last column. They go first, to pair with θ₀.")
def ones_last(features: Array) -> Array:
    return np.column_stack([features, np.ones(len(features))])


@design_matrix.mistake("This adds a row of ones, which is an extra house. Each row needs a 1.")
def row_of_ones(features: Array) -> Array:
    return np.vstack([np.ones(features.shape[1]), features])


@design_matrix.mistake("The new column holds zeros, which would wipe out θ₀. x₀ is 1.")
def column_of_zeros(features: Array) -> Array:
    return np.column_stack([np.zeros(len(features)), features])


@design_matrix.mistake("This adds a column of ones for each feature. One is enough.")
def ones_for_each_feature(features: Array) -> Array:
    return np.hstack([np.ones_like(features), features])


@design_matrix.alternative
def row_by_row(features: Array) -> Array:
    return np.array([[1, *row] for row in features])


# Exercise 2


def _without_y(cases: Any) -> list[Case]:
    return [{"theta": case["theta"], "X": case["X"]} for case in cases]


hypothesis = Function(
    "hypothesis",
    expected=glmlib.hypothesis,
    examples=[
        *_without_y(shared.AT_THETA),
        {"theta": np.array([1.0, 2]), "X": np.array([[1.0, 3]])},
        {"theta": np.array([1.0, 2]), "X": np.array([[1.0, 3], [1, -4]])},
    ],
    inputs=lambda rng: _without_y(shared.at_theta(rng)),
)


@hypothesis.mistake("`*` gives each product θⱼxⱼ separately. A prediction adds them along a row.")
def products_not_added(theta: Array, X: Array) -> Array:
    return X * theta


@hypothesis.mistake("θ₀ is counted twice. X already has the column of ones that brings it in.")
def intercept_twice(theta: Array, X: Array) -> Array:
    return theta[0] + X @ theta


@hypothesis.mistake("This adds up the predictions of all the houses. Each row needs its own.")
def summed_over_houses(theta: Array, X: Array) -> float:
    return np.sum(X * theta)


@hypothesis.mistake("The values are right, but they form a column. Return shape (m,), not (m, 1).")
def column_for_vector(theta: Array, X: Array) -> Array:
    return X @ theta.reshape(-1, 1)


@hypothesis.mistake("Only θ₀ and θ₁ are used. X can have any number of columns.")
def one_feature_only(theta: Array, X: Array) -> Array:
    return X[:, :2] @ theta[:2]


@hypothesis.mistake(shared.TRUNCATED)
def predictions_truncated(theta: Array, X: Array) -> Array:
    return (X @ theta).astype(X.dtype)


@hypothesis.alternative
def dot_by_row(theta: Array, X: Array) -> list[float]:
    return [sum(t * x for t, x in zip(theta, row, strict=True)) for row in X]


# Exercise 3

cost = shared.cost_exercise()

# Exercise 4


def _chain_rule(h: Any, y: Any, x: Any) -> Any:
    """Raising θⱼ by `step` raises each prediction by step·x."""
    step = sp.Dummy()
    J = sum((h[i] + step * x[i] - y[i]) ** 2 for i in range(3)) / 2
    return sp.diff(J, step).subs(step, 0)


partial_derivative = Formula(
    "partial_derivative",
    expected=_chain_rule,
    examples=[{"h": [3, 5, 9], "y": [2, 7, 6], "x": [1, 2, 4]}],
    inputs=lambda rng: [{name: list(rng.normal(0, 3, 3)) for name in "hyx"} for _ in range(3)],
)


@partial_derivative.mistake("The chain rule has a second factor: how fast h changes with θⱼ.")
def inner_derivative_dropped(h: Any, y: Any, x: Any) -> Any:
    return sum(h) - sum(y)


@partial_derivative.mistake("The sign is reversed. When h is too high, raising h must raise J.")
def derivative_negated(h: Any, y: Any, x: Any) -> Any:
    return sum((y[i] - h[i]) * x[i] for i in range(3))


@partial_derivative.mistake("The half is still there. The 2 from the square cancels it.")
def half_kept(h: Any, y: Any, x: Any) -> Any:
    return sum((h[i] - y[i]) * x[i] for i in range(3)) / 2


@partial_derivative.mistake("The 2 from the square is still there. The half in J cancels it.")
def two_kept(h: Any, y: Any, x: Any) -> Any:
    return 2 * sum((h[i] - y[i]) * x[i] for i in range(3))


@partial_derivative.mistake("This is the first house's term. J has one for each of the three.")
def first_house_only(h: Any, y: Any, x: Any) -> Any:
    return (h[0] - y[0]) * x[0]


@partial_derivative.alternative
def two_dot_products(h: Any, y: Any, x: Any) -> Any:
    return sp.Matrix(x).dot(h) - sp.Matrix(x).dot(y)


# Exercise 5

gradient = Function(
    "gradient", expected=glmlib.gradient, examples=shared.AT_THETA, inputs=shared.at_theta
)


@gradient.mistake("This is −∇J, the way down. The gradient points up; check the residual's sign.")
def gradient_negated(theta: Array, X: Array, y: Array) -> Array:
    return X.T @ (y - X @ theta)


@gradient.mistake("This divides by m. J is a sum over the examples, so its gradient is too.")
def gradient_of_the_mean(theta: Array, X: Array, y: Array) -> Array:
    return X.T @ (X @ theta - y) / len(y)


@gradient.mistake("This adds all the partial derivatives together. Keep one entry for each θⱼ.")
def entries_added(theta: Array, X: Array, y: Array) -> float:
    return np.sum(X.T * (X @ theta - y))


@gradient.mistake("These are the separate houses' terms. Each ∂J/∂θⱼ adds them over the houses.")
def houses_not_added(theta: Array, X: Array, y: Array) -> Array:
    return X.T * (X @ theta - y)


@gradient.mistake("Only the last house counts. A loop must add to its total, not replace it.")
def last_house_only(theta: Array, X: Array, y: Array) -> Array:
    return (X[-1] @ theta - y[-1]) * X[-1]


@gradient.mistake(shared.TRUNCATED)
def gradient_truncated(theta: Array, X: Array, y: Array) -> Array:
    return (X.T @ (X @ theta - y)).astype(theta.dtype)


@gradient.alternative
def entry_by_entry(theta: Array, X: Array, y: Array) -> list[float]:
    return [np.sum((X.dot(theta) - y) * column) for column in X.T]


# Exercise 6


def _central_differences(f: Scalar, theta: Array, eps: float) -> Array:
    return np.array([f(theta + e) - f(theta - e) for e in eps * np.eye(len(theta))]) / (2 * eps)


def _curved_functions(rng: np.random.Generator) -> Iterator[Case]:
    """Not quadratic, and with a wide ε, so that only this very difference gives these values."""
    for theta in [rng.normal(size=4), rng.normal(size=1), shared.whole_numbers(rng, 3)]:
        weights = rng.uniform(0.5, 2, len(theta)).tolist()
        f = Code(f"lambda t: np.sin(np.dot(t, {weights})) + np.sum(np.power(t, 3))")
        yield {"f": f, "theta": theta, "eps": rng.uniform(0.05, 0.3)}


numerical_gradient = Function(
    "numerical_gradient",
    expected=_central_differences,
    examples=[
        {"f": Code("lambda t: t[0]**3 + t[0] * t[1]"), "theta": np.array([2.0, 5]), "eps": 0.5},
        {"f": Code("lambda t: t[0] * t[1]**3"), "theta": np.array([3, 2]), "eps": 0.1},
    ],
    inputs=_curved_functions,
)


@numerical_gradient.mistake("This nudges to one side only. Compare θ + εeⱼ with θ − εeⱼ.")
def one_sided(f: Scalar, theta: Array, eps: float) -> list[float]:
    return [(f(theta + e) - f(theta)) / eps for e in eps * np.eye(len(theta))]


@numerical_gradient.mistake("This is twice the slope: the two points are 2ε apart, not ε.")
def run_of_one_eps(f: Scalar, theta: Array, eps: float) -> list[float]:
    return [(f(theta + e) - f(theta - e)) / eps for e in eps * np.eye(len(theta))]


@numerical_gradient.mistake("This multiplies by ε. Python reads `a / 2 * b` as (a/2)·b.")
def brackets_missing(f: Scalar, theta: Array, eps: float) -> list[float]:
    return [(f(theta + e) - f(theta - e)) / 2 * eps for e in eps * np.eye(len(theta))]


@numerical_gradient.mistake("This nudges all the components at once. Nudge one at a time.")
def all_nudged_together(f: Scalar, theta: Array, eps: float) -> float:
    return (f(theta + eps) - f(theta - eps)) / (2 * eps)


@numerical_gradient.mistake(
    "A copy of an integer θ holds integers too, so the nudge is cut off. Work in floats."
)
def nudge_truncated(f: Scalar, theta: Array, eps: float) -> list[float]:
    slopes = []
    for j in range(len(theta)):
        up, down = theta.copy(), theta.copy()
        up[j] += eps
        down[j] -= eps
        slopes.append((f(up) - f(down)) / (2 * eps))
    return slopes


@numerical_gradient.mistake(
    "The slopes are stored in an array of integers, like θ, and lose their fractions."
)
def slopes_truncated(f: Scalar, theta: Array, eps: float) -> Array:
    slopes = np.zeros_like(theta)
    for j, e in enumerate(eps * np.eye(len(theta))):
        slopes[j] = (f(theta + e) - f(theta - e)) / (2 * eps)
    return slopes


@numerical_gradient.alternative
def nudge_and_restore(f: Scalar, theta: Array, eps: float) -> Array:
    point, slopes = theta.astype(float), np.zeros(len(theta))
    for j in range(len(theta)):
        for sign in (1, -1):
            point[j] = theta[j] + sign * eps
            slopes[j] += sign * f(point) * 0.5 / eps
        point[j] = theta[j]
    return slopes


# Exercise 7


def _solve_two_equations(mean_x: Any, mean_y: Any, mean_xx: Any, mean_xy: Any) -> Any:
    determinant = mean_xx - mean_x**2
    return (
        (mean_y * mean_xx - mean_x * mean_xy) / determinant,
        (mean_xy - mean_x * mean_y) / determinant,
    )


def _means(rng: np.random.Generator) -> Iterator[Case]:
    for sign in (1, -1, 1):
        x = sign * rng.uniform(1, 3)
        y, xy = rng.normal(0, 5, 2)
        yield {"mean_x": x, "mean_y": y, "mean_xx": x**2 + rng.uniform(0.5, 3), "mean_xy": xy}


best_line = Formula(
    "best_line",
    expected=_solve_two_equations,
    examples=[
        {"mean_x": 2, "mean_y": 7, "mean_xx": 6, "mean_xy": 20},
        {"mean_x": 3, "mean_y": 4, "mean_xx": 13, "mean_xy": 2},
    ],
    inputs=_means,
)


@best_line.mistake("Both formulas are right, but the intercept θ₀ comes first.")
def slope_first(mean_x: Any, mean_y: Any, mean_xx: Any, mean_xy: Any) -> Any:
    return _solve_two_equations(mean_x, mean_y, mean_xx, mean_xy)[::-1]


@best_line.mistake("This slope ignores θ₀, which appears in the second equation too.")
def slope_through_origin(mean_x: Any, mean_y: Any, mean_xx: Any, mean_xy: Any) -> Any:
    return mean_y - mean_x * mean_xy / mean_xx, mean_xy / mean_xx


@best_line.mistake("The slope is right. Check the sign as you solve the first equation for θ₀.")
def intercept_sign(mean_x: Any, mean_y: Any, mean_xx: Any, mean_xy: Any) -> Any:
    slope = _solve_two_equations(mean_x, mean_y, mean_xx, mean_xy)[1]
    return mean_y + slope * mean_x, slope


@best_line.alternative
def by_elimination(mean_x: Any, mean_y: Any, mean_xx: Any, mean_xy: Any) -> Any:
    return sp.Matrix([[1, mean_x], [mean_x, mean_xx]]).LUsolve(sp.Matrix([mean_y, mean_xy]))
