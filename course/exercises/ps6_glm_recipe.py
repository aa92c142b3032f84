"""ps6: one fitter for every family. The records themselves are in `_ps6_families`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import glmlib
from glmcourse.exercise import Case, Code, Formula, Function

from ._ps6_exposure import fit_rates
from ._ps6_families import bernoulli, gaussian, poisson
from ._regressions import Array, coefficients, design, responses

__all__ = ["bernoulli", "fit_rates", "gaussian", "poisson"]


def _family(name: str, a: str, mean: str, variance: str, log_b: str) -> Code:
    formulas = f"lambda eta: {a}, lambda eta: {mean}, lambda eta: {variance}, lambda y: {log_b}"
    return Code(name, f"from glmkit.family import Family\n{name} = Family({name!r}, {formulas})")


# Visible examples use the notebook's practice families, since the others are answers.
WIDE = _family("wide", "eta**2", "2 * eta", "2.0 + 0 * eta", "-y**2 / 4 - np.log(4 * np.pi) / 2")
NARROW = _family(
    "narrow", "eta**2 / 200", "eta / 100", "0.01 + 0 * eta", "-50 * y**2 - np.log(np.pi / 50) / 2"
)
SIGNS = _family("signs", "np.logaddexp(eta, -eta)", "np.tanh(eta)", "np.cosh(eta)**-2.0", "0.0 * y")
COUNTS = _family("poisson", "np.exp(eta)", "np.exp(eta)", "np.exp(eta)", "-special.gammaln(y + 1)")
BINARY = _family(
    "bernoulli", "np.logaddexp(0, eta)", "special.expit(eta)", "(2 * np.cosh(eta / 2))**-2", "0 * y"
)


def _in_glmlib(family: Any) -> glmlib.Family:
    practice = {"wide": lambda mu: mu / 2, "narrow": lambda mu: 100 * mu, "signs": np.arctanh}
    if family.name not in practice:
        return glmlib.get_family(family.name)
    natural: Any = practice[family.name]
    return glmlib.Family(**family._asdict(), natural=natural, support=np.isfinite)


def _problems(rng: np.random.Generator, *names: str) -> Iterator[Case]:
    """The named arguments, for several families, sizes and numbers of steps."""
    for family, kind, m, n, steps in [
        (COUNTS, "counts", 13, 3, 1),
        (BINARY, "binary", 30, 2, 2),
        (WIDE, "real", 9, 4, 3),
        (COUNTS, "counts", 17, 2, 5),
    ]:
        X = design(rng, m, n)
        theta = coefficients(rng, n) / 2 + 1.4 * (kind == "counts") * np.eye(n)[0]
        case = {
            "family": family,
            "X": X,
            "y": responses(rng, kind, X),
            "theta": np.array([2, 0]) if steps == 5 else theta,
            "alpha": rng.uniform(0.002, 0.006),
            "steps": steps,
        }
        yield {name: case[name] for name in ("family", *names)}
    # The gradient and the Hessian are tiny here, yet every step counts.
    far = theta - [20, 0]
    case |= {"y": np.zeros(m), "theta": far, "alpha": rng.uniform(1e6, 2e6), "steps": 2}
    yield {name: case[name] for name in ("family", *names)}


X3 = np.array([[1.0, 0], [1, 1], [1, 3]])
Y3 = np.array([1.0, 2, 7])
X4 = np.array([[1.0, -1], [1, 0], [1, 1], [1, 2]])
Y4 = np.array([-1, 1, -1, 1])
THETA4 = np.array([0.5, -0.25])
INTEGERS = {"family": SIGNS, "theta": np.array([1, -1]), "X": X4.astype(int)}
ONE_ENTRY = {"family": WIDE, "theta": np.array([3.0]), "X": np.array([[1.0]])}


def _run(family: Code, X: Array, y: Array, theta: Array, **schedule: float) -> Case:
    return {"family": family, "X": X, "y": y, "theta": np.array(theta), **schedule}


hypothesis = Function(
    "hypothesis",
    expected=lambda family, theta, X: glmlib.hypothesis(theta, X, _in_glmlib(family)),
    examples=[
        {"family": WIDE, "theta": np.array([1.0, 2.0]), "X": X3},
        {"family": SIGNS, "theta": THETA4, "X": X4},
        INTEGERS,
        ONE_ENTRY,
        {"family": SIGNS, "theta": np.array([8.0, 0.0]), "X": X4},
    ],
    inputs=lambda rng: _problems(rng, "theta", "X"),
)


@hypothesis.mistake("This is η. The family has to turn it into a mean.")
def eta_for_mean(family: Any, theta: Array, X: Array) -> Array:
    return X @ theta


@hypothesis.mistake("This is a(η). The mean is its derivative, which has a field of its own.")
def a_for_mean(family: Any, theta: Array, X: Array) -> Array:
    return family.a(X @ theta)


@hypothesis.mistake("The family's mean applies to η = θᵀx, not to θ.")
def mean_of_theta(family: Any, theta: Array, X: Array) -> Array:
    return X @ family.mean(theta)


_TRUNCATED = "Fractions are written into an array of integers, which cuts them off."


@hypothesis.mistake(_TRUNCATED)
def mean_truncated(family: Any, theta: Array, X: Array) -> Array:
    eta = X @ theta
    eta[:] = family.mean(eta)
    return eta


@hypothesis.alternative
def one_row_at_a_time(family: Any, theta: Array, X: Array) -> Array:
    return np.array([family.mean(x @ theta) for x in X])


@hypothesis.alternative
def products_summed(family: Any, theta: Array, X: Array) -> Array:
    return list(family.mean((X * theta).sum(axis=1)))


def _likelihood_inputs(rng: np.random.Generator) -> Iterator[Case]:
    yield from _problems(rng, "theta", "X", "y")
    yield {"family": BINARY, "theta": rng.uniform(800, 900, 2), "X": X4, "y": (1 - Y4) // 2}


log_likelihood = Function(
    "log_likelihood",
    expected=lambda family, theta, X, y: glmlib.log_likelihood(theta, X, y, _in_glmlib(family)),
    examples=[
        {"family": WIDE, "theta": np.array([0.0, 1.0]), "X": X3, "y": Y3},
        {"family": SIGNS, "theta": THETA4, "X": X4, "y": Y4},
        {"family": WIDE, "theta": np.array([0.0, 100.0]), "X": X3, "y": Y3},
        {**INTEGERS, "y": Y4},
        {"family": NARROW, "theta": np.array([100.0, 200.0]), "X": X3, "y": np.array([1, 3.1, 7])},
    ],
    inputs=_likelihood_inputs,
)


@log_likelihood.mistake("log b(y) is missing. It does not move the best θ, but it is part of ℓ.")
def log_b_dropped(family: Any, theta: Array, X: Array, y: Array) -> float:
    return np.sum(X @ theta * y - family.a(X @ theta))


@log_likelihood.mistake("This is the mean over the rows; ℓ is their sum.")
def mean_for_sum(family: Any, theta: Array, X: Array, y: Array) -> float:
    return np.mean(family.log_b(y) + X @ theta * y - family.a(X @ theta))


@log_likelihood.mistake("You subtract the mean a′(η), where a(η) itself belongs.")
def mean_for_a(family: Any, theta: Array, X: Array, y: Array) -> float:
    return np.sum(family.log_b(y) + X @ theta * y - family.mean(X @ theta))


@log_likelihood.mistake("p underflows to 0 before you take its logarithm. Stay in logarithms.")
def density_underflows(family: Any, theta: Array, X: Array, y: Array) -> float:
    return np.log(np.exp(family.log_b(y) + X @ theta * y - family.a(X @ theta))).sum()


@log_likelihood.alternative
def rows_summed(family: Any, theta: Array, X: Array, y: Array) -> float:
    rows = zip(X @ theta, y, strict=True)
    return sum(family.log_b(label) + eta * label - family.a(eta) for eta, label in rows)


@log_likelihood.alternative
def three_totals(family: Any, theta: Array, X: Array, y: Array) -> float:
    return sum(family.log_b(y)) + theta @ (X.T @ y) - sum(family.a(X.dot(theta)))


def _rows(rng: np.random.Generator) -> Iterator[Case]:
    for n in (2, 3):
        y, h, v = rng.uniform(1.5, 3, 3) * [3, 1, 2]
        yield {"x": list(coefficients(rng, n) * 5), "y": y * (-1) ** n, "h": h, "v": v}


row_gradient = Formula(
    "row_gradient",
    expected=lambda x, y, h, v: [(y - h) * x_j for x_j in x],
    examples=[{"x": [1, 3], "y": 7, "h": 2, "v": 4}, {"x": [2, -1, 5], "y": 1, "h": 4, "v": 3}],
    inputs=_rows,
)


@row_gradient.mistake("This is the slope of −log p. We climb log p itself.")
def gradient_of_cost(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [(h - y) * x_j for x_j in x]


@row_gradient.mistake("This is the slope with respect to η. The chain rule has one more factor.")
def no_chain_rule(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [y - h for _ in x]


@row_gradient.mistake("a is differentiated only once here, and h already is a′(η).")
def variance_in_gradient(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [(y - h) * v * x_j for x_j in x]


@row_gradient.alternative
def gradient_as_matrix(x: Any, y: Any, h: Any, v: Any) -> Any:
    return y * sp.Matrix(x) - h * sp.Matrix(x)


gradient_ascent = Function(
    "gradient_ascent",
    expected=lambda family, X, y, theta, alpha, steps: (
        glmlib.batch_gradient_descent(X, y, theta, alpha, steps, _in_glmlib(family)).theta
    ),
    examples=[
        _run(WIDE, X3, Y3, [0.0, 0.0], alpha=0.01, steps=1),
        _run(SIGNS, X4, Y4, THETA4, alpha=0.1, steps=2),
        _run(SIGNS, X4.astype(int), Y4, [1, 0], alpha=0.1, steps=3),
        _run(SIGNS, X4, Y4, THETA4, alpha=0.1, steps=0),
        _run(WIDE, X3[:, :1], Y3, [0.0], alpha=0.000001, steps=3),
        _run(SIGNS, X4, np.ones(4), [9, 0.5], alpha=1e6, steps=2),
    ],
    inputs=lambda rng: _problems(rng, "X", "y", "theta", "alpha", "steps"),
)


@gradient_ascent.mistake("This goes downhill. ℓ is to be maximised.")
def descent_for_ascent(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta = theta - alpha * X.T @ (y - f.mean(X @ theta))
    return theta


@gradient_ascent.mistake("This is least squares whatever the family: h is its mean at η, not η.")
def family_ignored(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta = theta + alpha * X.T @ (y - X @ theta)
    return theta


@gradient_ascent.mistake("Every step uses the first gradient. h changes whenever θ does.")
def gradient_stuck(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    return theta + steps * alpha * X.T @ (y - f.mean(X @ theta))


@gradient_ascent.mistake("The steps are m times too short: the gradient is a sum, not a mean.")
def mean_gradient(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta = theta + alpha * X.T @ (y - f.mean(X @ theta)) / len(y)
    return theta


@gradient_ascent.mistake("`+=` writes into the caller's θ. Make a new array at each step.")
def changes_theta(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        theta += alpha * X.T @ (y - f.mean(X @ theta))
    return theta


@gradient_ascent.mistake("This stops when the gradient is small. Make all `steps` updates.")
def stops_early(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    for _ in range(steps):
        gradient = X.T @ (y - f.mean(X @ theta))
        if np.linalg.norm(gradient) < 1e-6:
            break
        theta = theta + alpha * gradient
    return theta


@gradient_ascent.alternative
def rows_added_up(f: Any, X: Array, y: Array, theta: Array, alpha: float, steps: int) -> Array:
    theta = np.array(theta, dtype=float)
    for _ in range(steps):
        errors = y - f.mean(X @ theta)
        theta += sum(alpha * error * x for error, x in zip(errors, X, strict=True))
    return theta


row_hessian = Formula(
    "row_hessian",
    expected=lambda x, y, h, v: [[-v * x_j * x_k for x_k in x] for x_j in x],
    examples=row_gradient.examples,
    inputs=_rows,
)


@row_hessian.mistake("h enters the gradient with a minus sign, and so does its derivative.")
def curvature_sign(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [[v * x_j * x_k for x_k in x] for x_j in x]


@row_hessian.mistake("The slope of h with respect to η is a″(η), which equals h only for Poisson.")
def mean_for_curvature(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [[-h * x_j * x_k for x_k in x] for x_j in x]


@row_hessian.mistake("Differentiating by θₖ brings a factor of its own, which is not xⱼ again.")
def same_index_twice(x: Any, y: Any, h: Any, v: Any) -> Any:
    return [[-v * x_j**2 for _ in x] for x_j in x]


@row_hessian.alternative
def outer_product(x: Any, y: Any, h: Any, v: Any) -> Any:
    return -v * sp.Matrix(x) * sp.Matrix(x).T


def _hessian(family: Any, theta: Array, X: Array) -> Array:
    return -glmlib.hessian(theta, X, np.ones(len(X)), _in_glmlib(family))


hessian = Function(
    "hessian",
    expected=_hessian,
    examples=hypothesis.examples,
    inputs=hypothesis.inputs,
)


@hessian.mistake("This is the Hessian of −ℓ. ℓ itself curves downwards.")
def hessian_of_cost(family: Any, theta: Array, X: Array) -> Array:
    return (X.T * family.variance(X @ theta)) @ X


@hessian.mistake("The rows are not weighted. Each counts in proportion to its variance.")
def weights_dropped(family: Any, theta: Array, X: Array) -> Array:
    return -X.T @ X


@hessian.mistake("`family.variance` takes η, and you give it the mean.")
def variance_at_mean(family: Any, theta: Array, X: Array) -> Array:
    return -(X.T * family.variance(family.mean(X @ theta))) @ X


@hessian.mistake("Each row's variance enters twice: only one of the two X's should be weighted.")
def weights_squared(family: Any, theta: Array, X: Array) -> Array:
    return -(X.T * family.variance(X @ theta) ** 2) @ X


@hessian.mistake(_TRUNCATED)
def weights_truncated(family: Any, theta: Array, X: Array) -> Array:
    weighted = np.zeros_like(X)
    weighted[:] = family.variance(X @ theta)[:, None] * X
    return -X.T @ weighted


@hessian.alternative
def outer_products(family: Any, theta: Array, X: Array) -> Array:
    return -sum(family.variance(x @ theta) * np.outer(x, x) for x in X)


newton = Function(
    "newton",
    expected=lambda family, X, y, theta, steps: (
        glmlib.newton(X, y, theta, steps, _in_glmlib(family)).theta
    ),
    examples=[
        _run(WIDE, X3, Y3, [0.0, 0.0], steps=1),
        _run(SIGNS, X4, Y4, THETA4, steps=2),
        _run(SIGNS, X4.astype(int), Y4, [0, 0], steps=3),
        _run(WIDE, X3[:, :1], Y3, [1.0], steps=0),
        _run(SIGNS, X4, np.ones(4), [6, 0.5], steps=2),
    ],
    inputs=lambda rng: _problems(rng, "X", "y", "theta", "steps"),
)


def _slopes(family: Any, X: Array, y: Array, theta: Array) -> tuple[Array, Array]:
    eta = X @ theta
    return X.T @ (y - family.mean(eta)), -(X.T * family.variance(eta)) @ X


@newton.mistake("This steps away from the top. H is negative, so H⁻¹∇ℓ is subtracted.")
def newton_sign(family: Any, X: Array, y: Array, theta: Array, steps: int) -> Array:
    for _ in range(steps):
        gradient, H = _slopes(family, X, y, theta)
        theta = theta + np.linalg.solve(H, gradient)
    return theta


@newton.mistake("Every step uses the first Hessian. It changes with θ, as the gradient does.")
def hessian_stuck(family: Any, X: Array, y: Array, theta: Array, steps: int) -> Array:
    H = _slopes(family, X, y, theta)[1]
    for _ in range(steps):
        theta = theta - np.linalg.solve(H, _slopes(family, X, y, theta)[0])
    return theta


@newton.mistake("This takes one step, whatever `steps` is. Is the `return` inside the loop?")
def one_step_only(family: Any, X: Array, y: Array, theta: Array, steps: int) -> Array:
    gradient, H = _slopes(family, X, y, theta)
    return theta - np.linalg.solve(H, gradient)


@newton.mistake("`-=` writes into the caller's θ. Make a new array at each step.")
def newton_changes_theta(family: Any, X: Array, y: Array, theta: Array, steps: int) -> Array:
    for _ in range(steps):
        gradient, H = _slopes(family, X, y, theta)
        theta -= np.linalg.solve(H, gradient)
    return theta


@newton.alternative
def reweighted_least_squares(family: Any, X: Array, y: Array, theta: Array, steps: int) -> Array:
    for _ in range(steps):
        eta = X @ theta
        root = np.sqrt(family.variance(eta))
        theta = np.linalg.lstsq(X * root[:, None], root * eta + (y - family.mean(eta)) / root)[0]
    return theta
