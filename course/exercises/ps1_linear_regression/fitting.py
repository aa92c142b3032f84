"""The best line, the normal equations and the held-out error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import SIDE_RULES, Case, Formula, Function

from .. import _least_squares as shared
from .._least_squares import Array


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
        {"mean_x": 1.3, "mean_y": -0.7, "mean_xx": 4.1, "mean_xy": 2.9},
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


def _tall_data(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in [(25, 4), (12, 2)]:
        yield shared.data(rng, m, n)
    # Small units make any penalty or cut-off show.
    case = shared.data(rng, 9, 1)
    yield {**case, "X": case["X"] * [1, 1e-3]}
    yield shared.whole_data(rng, 7)


normal_equations = Function(
    "normal_equations",
    expected=lambda X, y: glmlib.newton(X, y, np.zeros(X.shape[1]), 1).theta,
    examples=[
        shared.WHOLE_HOUSES,
        shared.FOUR_HOUSES,
        {**shared.THREE_HOUSES, "X": shared.THREE_HOUSES["X"] * [1, 1e-3]},
    ],
    inputs=_tall_data,
    atol=1e-7,
    side_rules=SIDE_RULES,
    from_scratch=True,
)


@normal_equations.mistake("This multiplies by XᵀX. To isolate θ you have to undo that matrix.")
def system_not_solved(X: Array, y: Array) -> Array:
    return X.T @ X @ X.T @ y


@normal_equations.mistake("`1 / A` and `A**-1` invert each entry, which is not the matrix inverse.")
def entrywise_inverse(X: Array, y: Array) -> Array:
    return 1 / (X.T @ X) @ X.T @ y


@normal_equations.mistake("`/` divides entry by entry. A linear system has to be solved.")
def divided_by_matrix(X: Array, y: Array) -> Array:
    return (X.T @ y) / (X.T @ X)


@normal_equations.mistake("`lstsq` returns four things, and θ is only the first of them.")
def whole_lstsq_result(X: Array, y: Array) -> Any:
    return np.linalg.lstsq(X, y)


@normal_equations.mistake(shared.TRUNCATED, minor=True)
def theta_truncated(X: Array, y: Array) -> Array:
    return np.linalg.solve(X.T @ X, X.T @ y).astype(y.dtype)


@normal_equations.alternative
def by_inverse(X: Array, y: Array) -> Array:
    return np.linalg.inv(X.T @ X) @ X.T @ y


@normal_equations.alternative
def by_qr(X: Array, y: Array) -> Array:
    Q, R = np.linalg.qr(X)
    return np.linalg.solve(R, Q.T @ y)


def _sales(rng: np.random.Generator, m: int, n: int) -> Case:
    case = shared.data(rng, m, n)
    return {"features": case["X"][:, 1:], "y": case["y"]}


def _fit_and_predict(features: Array, y: Array, new_features: Array) -> Array:
    theta = np.linalg.lstsq(np.insert(features, 0, 1, axis=1), y)[0]
    return theta[0] + new_features @ theta[1:]


_WHOLE_SALES = {"features": shared.WHOLE_HOUSES["X"][:, 1:], "y": shared.WHOLE_HOUSES["y"]}


def _residuals(features: Array, y: Array, fitted: Any, tested: Any) -> Array:
    return y[tested] - _fit_and_predict(features[fitted], y[fitted], features[tested])


def _rmse(features: Array, y: Array, held_out: Any) -> float:
    return np.sqrt(np.mean(_residuals(features, y, ~held_out, held_out) ** 2))


held_out_error = Function(
    "held_out_error",
    expected=_rmse,
    examples=[
        {
            "features": np.array([[1.0], [2], [3], [4], [5]]),
            "y": np.array([3.0, 4, 7, 16, 11]),
            "held_out": np.array([False, True, False, True, False]),
        },
        {**_WHOLE_SALES, "held_out": np.array([False, True, False])},
        {  # with three held out, a median differs from a mean
            "features": np.array([[0.0], [1], [2], [3], [4]]),
            "y": np.array([1.0, 3, 6, 9, 14]),
            "held_out": np.array([False, False, True, True, True]),
        },
    ],
    inputs=lambda rng: [
        {**_sales(rng, m, n), "held_out": rng.permutation(m) < k}
        for m, n, k in [(24, 3, 7), (10, 1, 1), (30, 2, 18)]
    ],
    atol=1e-7,
    side_rules=SIDE_RULES,
    from_scratch=True,
)


@held_out_error.mistake("The fit has seen the held-out houses. Fit to the other rows only.")
def fitted_to_everything(features: Array, y: Array, held_out: Any) -> float:
    return np.sqrt(np.mean(_residuals(features, y, slice(None), held_out) ** 2))


@held_out_error.mistake("The two groups are swapped: `True` marks the rows to test on.")
def groups_swapped(features: Array, y: Array, held_out: Any) -> float:
    return _rmse(features, y, ~held_out)


@held_out_error.mistake("This is the mean squared error. Its square root has the units of y.")
def root_dropped(features: Array, y: Array, held_out: Any) -> float:
    return _rmse(features, y, held_out) ** 2


@held_out_error.mistake("This divides by the number of all houses. Only the held-out ones count.")
def divided_by_all_rows(features: Array, y: Array, held_out: Any) -> float:
    return _rmse(features, y, held_out) * np.sqrt(held_out.mean())


@held_out_error.mistake("This is the root of the sum of squares. Unlike J, the RMSE takes a mean.")
def sum_for_mean(features: Array, y: Array, held_out: Any) -> float:
    return _rmse(features, y, held_out) * np.sqrt(held_out.sum())


@held_out_error.mistake("This model has no intercept. Both groups of rows need the column of ones.")
def no_intercept(features: Array, y: Array, held_out: Any) -> float:
    theta = np.linalg.lstsq(features[~held_out], y[~held_out])[0]
    return np.sqrt(np.mean((y - features @ theta)[held_out] ** 2))


@held_out_error.alternative
def by_zero_weights(features: Array, y: Array, held_out: Any) -> float:
    X = np.c_[np.ones(len(y)), features]
    weighted = X.T * (1 - held_out)
    residuals = (y - X @ np.linalg.solve(weighted @ X, weighted @ y)) * held_out
    return np.linalg.norm(residuals) / held_out.sum() ** 0.5
