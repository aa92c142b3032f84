"""sympy expressions as trees of class names, for lending a derivation by handle.

Only confined processes build them; the judge passes the tree on unread.
"""

from typing import Any

import sympy as sp


def to_tree(expression: Any) -> list[Any]:
    if isinstance(expression, sp.MatrixBase):
        return ["Matrix", *([to_tree(item) for item in row] for row in expression.tolist())]
    if isinstance(expression, sp.Symbol):
        return ["Symbol", expression.name, expression.assumptions0]
    if isinstance(expression, sp.Rational):
        return ["Rational", expression.p, expression.q]
    if isinstance(expression, sp.Float):
        return ["Float", float(expression)]
    return [type(expression).__name__, *map(to_tree, expression.args)]


def from_tree(tree: list[Any]) -> Any:
    match tree:
        case ["Matrix", *rows]:
            return sp.Matrix([[from_tree(item) for item in row] for row in rows])
        case ["Symbol", str(name), dict(assumptions)]:
            return sp.Symbol(name, **assumptions)
        case ["Rational", int(p), int(q)]:
            return sp.Rational(p, q)
        case ["Float", float(number)]:
            return sp.Float(number)
        case [str(constant)] if isinstance(getattr(sp.S, constant, None), sp.Basic):
            return getattr(sp.S, constant)
        case ["ExprCondPair", *pair]:
            return tuple(map(from_tree, pair))
        case [str(name), *arguments] if issubclass(getattr(sp, name), sp.Basic):
            return getattr(sp, name)(*map(from_tree, arguments))
    raise ValueError("not an expression")
