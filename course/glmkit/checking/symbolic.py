"""Probes for derivations: call with symbols, then evaluate at points, so any equal form passes."""

import functools
from collections.abc import Collection, Iterator
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from glmkit.checking.spec import Case, Fault, Outcome

DIGITS = 30
PARTS = ("eta", "T", "a", "b")
_IN_MPMATH = {
    sp.Add: lambda *terms: mpmath.fsum(terms),
    sp.Mul: lambda *factors: mpmath.fprod(factors),
    sp.Pow: mpmath.power,
    sp.exp: mpmath.exp,
    sp.log: mpmath.log,
    sp.factorial: mpmath.factorial,
    sp.gamma: mpmath.gamma,
    sp.loggamma: mpmath.loggamma,
    sp.polygamma: lambda order, x: None if order else mpmath.digamma(x),
    sp.KroneckerDelta: lambda i, j, *_: mpmath.mpf(i == j),
}


def symbols(name: str, like: Any) -> Any:
    """A real symbol for a number; for a list, a tuple of them numbered from 1."""
    if np.ndim(like) == 0:
        return sp.Symbol(name, real=True)
    return tuple(symbols(f"{name}{k}", item) for k, item in enumerate(like, 1))


def formula_arguments(case: Case) -> list[Any]:
    return [symbols(name, value) for name, value in case.items()]


def family_arguments(case: Case, dimension: int, known: Collection[str]) -> list[Any]:
    """Symbols for y, the parameters and the known constants in the case's order, then η."""
    one_point = {name: values if name in known else values[0] for name, values in case.items()}
    return formula_arguments({**one_point, "eta": 0 if dimension == 1 else [0] * dimension})


def formula(function: Any, case: Case) -> Outcome:
    """The value of the student's expression, or array of expressions, at one point."""
    expressions = _expressions(function(*formula_arguments(case)))
    point = _point(case)
    _only(expressions, point, "unknown-symbol")
    return Outcome(_floats(_at(expressions, point)))


def family(function: Any, case: Case, dimension: int, known: Collection[str]) -> Outcome:
    """T and log b at each y, and η and a at each setting of the parameters.

    Each part is evaluated with only the symbols that it may use.
    """
    arguments = family_arguments(case, dimension, known)
    result = function(*arguments)
    if not isinstance(result, dict) or set(result) != set(PARTS):
        raise Fault("parts", f"Yours is `{result}`.")
    eta, T, a, b = (_expressions(result[part]).ravel() for part in PARTS)
    if (len(eta), len(T), len(a), len(b)) != (dimension, dimension, 1, 1):
        sizes = f"Your η has {len(eta)}, T {len(T)}, a {len(a)} and b {len(b)}"
        raise Fault("dimension", f"{sizes}; they need {dimension}, {dimension}, 1 and 1.")

    response, *parameters = (name for name in case if name not in known)
    constants = _point({name: case[name] for name in known})
    ys = [constants | _point({response: y}) for y in case[response]]
    settings = [
        constants | _point(dict(zip(parameters, values, strict=True)))
        for values in zip(*(case[name] for name in parameters), strict=True)
    ]
    eta_names = [symbol.name for symbol in sp.flatten([arguments[-1]])]
    _only(eta, settings[0], "eta-symbols")
    _only(T, ys[0], "T-symbols")
    _only(a, [*eta_names, *constants], "a-symbols")
    _only(b, ys[0], "b-symbols")

    etas = [_at(eta, setting) for setting in settings]
    log_b = np.array([sp.log(b[0], evaluate=False)])
    return Outcome(
        {
            "eta": _floats(np.array(etas)),
            "T": _floats(np.array([_at(T, y) for y in ys])),
            "a": _floats(
                np.hstack([_at(a, constants | dict(zip(eta_names, e, strict=True))) for e in etas])
            ),
            "log_b": _floats(np.hstack([_at(log_b, y) for y in ys])),
        }
    )


def _expressions(result: Any) -> np.ndarray:
    """An object array of expressions; a one-column Matrix counts as a vector."""
    if isinstance(result, sp.MatrixBase):
        result = list(result) if 1 in result.shape else result.tolist()
    try:
        array = np.array(result, dtype=object)
        items = [sp.sympify(item, strict=True) for item in array.flat]
    except ValueError:
        items = [None]
    if not all(isinstance(item, sp.Expr) for item in items):
        raise Fault("no-expression", f"Yours is `{result!r}`.")
    unevaluated = (sp.Derivative, sp.Sum, sp.Product, sp.Subs, sp.UnevaluatedExpr)
    items = [item.doit() if item.has(*unevaluated) else item for item in items]
    return np.fromiter(items, object).reshape(array.shape)


def _point(case: Case) -> dict[str, Any]:
    return dict(pair for name, value in case.items() for pair in _numbers(name, value))


def _numbers(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, int | float) or not np.ndim(value):
        yield name, _number(float(value))
    else:
        for k, item in enumerate(value, 1):
            yield from _numbers(f"{name}{k}", item)


@functools.lru_cache(maxsize=1024)
def _number(value: float) -> Any:
    """A whole number is exact, so that 0⁰, y! and Eq(y, 1) come out right."""
    return sp.Integer(int(value)) if value.is_integer() else sp.Float(value, DIGITS)


def _only(expressions: np.ndarray, allowed: Collection[str], fault: str) -> None:
    used = {str(symbol.name) for item in expressions.flat for symbol in item.free_symbols}
    if extra := sorted(used.difference(allowed)):
        raise Fault(fault, f"Yours contains `{'`, `'.join(extra)}`.")


def _at(expressions: np.ndarray, point: dict[str, Any]) -> np.ndarray:
    """Symbols match by name: a student may have made their own, with other assumptions."""
    values = (_value(item, tuple(point.items())) for item in expressions.flat)
    return np.fromiter(values, object).reshape(expressions.shape)


@functools.lru_cache(maxsize=1024)  # the search for a clue changes one part of a form at a time
def _value(expression: Any, coordinates: tuple[tuple[str, Any], ...]) -> Any:
    point = dict(coordinates)
    try:
        with mpmath.workdps(DIGITS):
            return sp.Float(_finite_real(expression, point), DIGITS)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        numbers = {symbol: point[symbol.name] for symbol in expression.free_symbols}
        return expression.xreplace(numbers).evalf(DIGITS)


def _finite_real(expression: Any, point: dict[str, Any]) -> Any:
    """Ordinary formulas, several times faster than by substituting. Raises for all others."""
    if not expression.args:
        return _constant(point[expression.name] if expression.is_Symbol else expression)
    operation = _IN_MPMATH[expression.func]
    return _checked(operation(*[_finite_real(part, point) for part in expression.args]))


@functools.lru_cache(maxsize=1024, typed=True)
def _constant(atom: Any) -> Any:
    return _checked(mpmath.mpf(atom if atom.is_Float else atom.evalf(DIGITS)))


def _checked(value: Any) -> Any:
    if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
        raise ValueError("not a finite real number")
    return value


def _floats(numbers: np.ndarray) -> Any:
    return np.array([_real(number) for number in numbers.flat]).reshape(numbers.shape)[()]


def _real(number: Any) -> float:
    if number.is_Number:
        return float(number)
    try:
        value = complex(number)
    except TypeError:
        return np.nan
    return value.real if abs(value.imag) < 1e-20 else np.nan
