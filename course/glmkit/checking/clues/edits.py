"""Small edits of a function's syntax tree, the likeliest slips first."""

import ast
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult, ast.Div],
    ast.Sub: [ast.Add, ast.Mult, ast.Div],
    ast.Mult: [ast.Div, ast.MatMult, ast.Pow, ast.Add, ast.Sub],
    ast.Div: [ast.Mult, ast.FloorDiv, ast.Sub, ast.Add],
    ast.FloorDiv: [ast.Div],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
SURPLUS = "something that does not belong"
_COMPARISONS: list[type] = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
OF_A_FAMILY = ["mean", "link", "slope", "variance", "variance_function"]
# Functions, methods and attributes that are taken for each other.
_CONFUSED = [
    ["sum", "mean", "prod", "max", "min", "cumsum", "median"],
    ["exp", "log", "sqrt", "square", "abs", "log1p", "log10", "log2", "expm1"],
    ["ones", "zeros", "eye"],
    ["ones_like", "zeros_like"],
    ["std", "var", "mean"],
    ["any", "all"],
    ["argmax", "argmin", "max"],
    ["maximum", "minimum", "logaddexp"],
    ["max", "maximum"],
    ["dot", "outer", "multiply", "solve"],
    ["trace", "diag"],
    ["column_stack", "hstack", "vstack"],
    ["gamma", "gammaln", "loggamma", "digamma", "factorial"],
    ["expit", "logit"],
    ["cdf", "sf", "ppf", "pdf", "pmf", "logpdf", "logpmf"],
    ["ndtr", "ndtri"],
    ["quantile", "percentile"],
    ["sort", "argsort", "unique"],
    ["round", "floor", "ceil"],
    ["size", "ndim"],
    ["a", "mean", "variance", "log_b"],
    OF_A_FAMILY,
]
_REDUCTIONS = [*_CONFUSED[0], "std", "var", "any", "all"]
_VALUES = (ast.Name, ast.BinOp, ast.Call, ast.Subscript, ast.UnaryOp, ast.Attribute)


class Scope(NamedTuple):
    """What an edit may bring in."""

    variables: list[str]
    functions: dict[str, int]
    """The student's other functions and a record's formulas, with their numbers of parameters."""
    library: str
    """The name under which `exp` and `log` are found."""
    tree: ast.FunctionDef


class Edit(NamedTuple):
    """Put `new` in the place of `old`. `what` names the kind of thing that is wrong there."""

    old: Any
    new: Any
    what: str


class _Fill(ast.NodeTransformer):
    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts

    def visit_Name(self, node: ast.Name) -> Any:
        return self._parts.get(node.id, node)


def expression(template: str, **parts: Any) -> ast.expr:
    return _Fill(parts).visit(ast.parse(template, mode="eval").body)


def _with(node: Any, **fields: Any) -> Any:
    return type(node)(**(dict(ast.iter_fields(node)) | fields))


def _operators(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            for other in _OPERATORS.get(type(op), []):
                yield Edit(node, _with(node, op=other()), "the operators")
        case ast.Compare(ops=[op]):
            for other in _COMPARISONS:
                if not isinstance(op, other):
                    yield Edit(node, _with(node, ops=[other()]), "the comparison")
        case ast.BoolOp(op=op):
            flipped = ast.Or() if isinstance(op, ast.And) else ast.And()
            yield Edit(node, _with(node, op=flipped), "the operators")
        case ast.UnaryOp(operand=operand):
            yield Edit(node, operand, "the signs")


def _operators_as_typed(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    """Another operator in `a - b + c` may also group the terms differently."""
    text = ast.unparse(node) if isinstance(node, ast.BinOp) else ""
    outermost = [
        match
        for match in re.finditer(r" (\*\*|[-+*/@]) ", text)
        if sum(map(text[: match.start()].count, "(["))
        == sum(map(text[: match.start()].count, ")]"))
    ]
    for match in outermost if len(outermost) > 1 or text.startswith("-") else ():
        for other in ("+", "-", "*", "/", "**", "@"):
            if other != match[1]:
                new = expression(text[: match.start(1)] + other + text[match.end(1) :])
                yield Edit(node, new, "the operators")


def _constants(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.Constant(bool(value)):
            yield Edit(node, ast.Constant(not value), "the values")
        case ast.Constant(int(value) | float(value)):
            others = [value - 1, value + 1, 0, 1, 2, -1, 0.5, value * 2, value / 2]
            for other in dict.fromkeys(other for other in others if other != value):
                yield Edit(node, ast.Constant(other), "the numbers")


def _variables(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in scope.variables:
        for other in scope.variables:
            if other != node.id:
                yield Edit(node, _with(node, id=other), "the variables")


def _functions(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.Name(name, ast.Load()) if name in scope.functions:
            field, alike = (
                "id",
                [k for k, n in scope.functions.items() if n == scope.functions[name]],
            )
        case ast.Name(name, ast.Load()) | ast.Attribute(_, name, ast.Load()):
            field = "id" if isinstance(node, ast.Name) else "attr"
            alike = [each for group in _CONFUSED if name in group for each in group]
        case _:
            return
    for other in dict.fromkeys(alike) if field == "attr" or name not in scope.variables else ():
        if other != name:
            yield Edit(node, _with(node, **{field: other}), "the choice of function")


def _orders(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.MatMult() | ast.Pow(), right):
            yield Edit(node, _with(node, left=right, right=left), "the order")
        case ast.Slice(None, ast.UnaryOp(), None):
            yield Edit(node, ast.Slice(ast.Constant(1)), "the order")
        case ast.Slice(ast.Constant(1), None, None):
            yield Edit(node, ast.Slice(None, ast.Constant(-1)), "the order")
        case ast.Call(args=items) | ast.Tuple(elts=items) | ast.List(elts=items):
            field = "args" if isinstance(node, ast.Call) else "elts"
            for order in itertools.permutations(range(len(items))) if len(items) <= 5 else ():
                moved = sum(k != place for place, k in enumerate(order))
                if moved == 2 or moved == len(items) == 3:
                    yield Edit(node, _with(node, **{field: [items[k] for k in order]}), "the order")


def _taken_apart(node: ast.AST) -> tuple[ast.expr, Callable[[ast.expr], ast.expr]] | None:
    """What `f(x)`, `x.f()` or `-x` is applied to, and a way to apply it to something else."""
    match node:
        case ast.Call(ast.Attribute(owner, name) as method, [] | [ast.Constant(int())]) if (
            name in _REDUCTIONS
        ):
            return owner, lambda new: _with(node, func=_with(method, value=new))
        case ast.Call(_, [first, *rest]):
            return first, lambda new: _with(node, args=[new, *rest])
        case ast.UnaryOp(_, operand):
            return operand, lambda new: _with(node, operand=new)
    return None


def _sides(node: ast.AST) -> tuple[ast.expr, ast.expr, Callable[[Any, Any], ast.expr]] | None:
    """The operands of an operator or a comparison, and a way to join two others by it."""
    match node:
        case ast.BinOp(left, op, right):
            return left, right, lambda a, b: ast.BinOp(a, op, b)
        case ast.Compare(left, ops, [right]):
            return left, right, lambda a, b: ast.Compare(a, ops, [b])
    return None


def _brackets(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    what = "the brackets"
    if sides := _sides(node):
        left, right, join = sides
        if inner := _sides(left):
            yield Edit(node, inner[2](inner[0], join(inner[1], right)), what)
        if inner := _sides(right):
            yield Edit(node, inner[2](join(left, inner[0]), inner[1]), what)
        if call := _taken_apart(left):
            yield Edit(node, call[1](join(call[0], right)), what)
        if call := _taken_apart(right):
            yield Edit(node, call[1](join(left, call[0])), what)
    if call := _taken_apart(node):
        argument, apply = call
        if nested := _taken_apart(argument):
            yield Edit(node, nested[1](apply(nested[0])), "the order")
        if inner := _sides(argument):
            yield Edit(node, inner[2](apply(inner[0]), inner[1]), what)
            yield Edit(node, inner[2](inner[0], apply(inner[1])), what)


def _false_algebra(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    """A rule that holds for other operations, such as (a − b)² = a² − b²."""
    what = "the algebra"
    match node:
        case ast.BinOp(ast.BinOp(a, ast.Pow(), p), op, ast.BinOp(b, ast.Pow(), _)):
            yield Edit(node, ast.BinOp(ast.BinOp(a, op, b), ast.Pow(), p), what)
        case ast.BinOp(ast.BinOp(a, op, b), ast.Pow(), p):
            yield Edit(node, ast.BinOp(_with(node, left=a), op, _with(node, left=b)), what)
        case ast.BinOp(ast.Call(_, [a]) as call, op, ast.Call(_, [b])):
            yield Edit(node, _with(call, args=[ast.BinOp(a, op, b)]), what)
        case ast.Call(_, [ast.BinOp(a, op, b)]):
            yield Edit(node, ast.BinOp(_with(node, args=[a]), op, _with(node, args=[b])), what)


def _early_sums(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    """Totals are combined, where the terms should be combined first."""

    def unsummed(part: Any) -> Any:
        if isinstance(part, ast.BinOp):
            return ast.BinOp(unsummed(part.left), part.op, unsummed(part.right))
        call = _taken_apart(part)
        summed = call and isinstance(part, ast.Call) and ast.unparse(part.func).endswith("sum")
        return expression("np.array(x).T", x=call[0]) if call and summed else part

    if isinstance(node, ast.BinOp) and "sum(" in ast.unparse(node):
        new = expression("np.sum(x, axis=-1)", x=unsummed(node))
        yield Edit(node, new, "whether the terms are added up too early")


def _rules_for_numbers(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    """What works on a number is used on a matrix, a vector or a mask."""
    templates = []
    match node:
        case ast.BinOp(ast.Constant(1) as a, ast.Sub(), b):
            templates = ["~b"]
        case ast.BinOp(a, ast.Div(), b):
            templates = ["np.linalg.inv(b)" if ast.unparse(a) == "1" else "np.linalg.solve(b, a)"]
        case ast.BinOp(a, ast.Mult() | ast.MatMult(), b) | ast.Call(
            ast.Attribute(_, "dot"), [a, b]
        ):
            templates = ["np.outer(a, b)"]
        case ast.BinOp(a, ast.Pow(), ast.UnaryOp(ast.USub(), ast.Constant(1)) as b):
            templates = ["np.linalg.inv(a)"]
        case ast.AugAssign(ast.Subscript(owner, index), ast.Add(), value) if scope.library == "np":
            new = expression("np.add.at(a, i, b)", a=owner, i=index, b=value)
            yield Edit(node, ast.Expr(new), "what `+=` does where an index comes more than once")
    for template in templates if scope.library == "np" else ():
        yield Edit(node, expression(template, a=a, b=b), "what this operator does to arrays")


def _axes(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.Call(ast.Attribute(attr=name), keywords=keywords):
            given = {keyword.arg for keyword in keywords}
            for keyword in keywords:
                rest = [other for other in keywords if other is not keyword]
                yield Edit(node, _with(node, keywords=rest), "an option")
            if name in [*_REDUCTIONS, "insert", "append", "concatenate", "logsumexp"]:
                keep = [] if "keepdims" in given else [ast.keyword("keepdims", ast.Constant(True))]
                axes = [[ast.keyword("axis", ast.Constant(k))] for k in (0, -1)]
                for axis in [[]] if "axis" in given else axes:
                    for more in (axis, axis + keep):
                        yield Edit(node, _with(node, keywords=keywords + more), "the axis")


def _statements(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    match node:
        case ast.AugAssign(target, _, value):
            yield Edit(node, ast.Assign([target], value), "the assignment")
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            for op in (ast.Add(), ast.Sub(), ast.Mult()):
                yield Edit(node, ast.AugAssign(target, op, value), "the assignment")
            for name in scope.variables if isinstance(target, ast.Name) else ():
                yield Edit(node, ast.Assign([ast.Name(name, ast.Store())], value), "the assignment")
        case ast.If(orelse=[]):
            yield Edit(node, ast.Pass(), "whether it is needed")


def _loops(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    """A statement stands inside a loop and belongs outside it, or the other way round."""
    if not isinstance(node, ast.For | ast.While):
        return
    what, (first, *_, last) = "which lines belong inside the loop", node.body * 2

    def block(*statements: ast.stmt) -> ast.stmt:
        return ast.If(ast.Constant(True), list(statements), [])

    if len(node.body) > 1:
        yield Edit(node, block(first, _with(node, body=node.body[1:])), what)
        yield Edit(node, block(_with(node, body=node.body[:-1]), last), what)
    for earlier in itertools.takewhile(lambda each: each is not node, scope.tree.body):
        if isinstance(earlier, ast.Assign) and node in scope.tree.body:
            sides = (getattr(side, "elts", []) for side in (earlier.targets[0], earlier.value))
            parts = [ast.Assign([target], value) for target, value in zip(*sides, strict=False)]
            for moved in [earlier, *parts]:
                yield Edit(node, _with(node, body=[moved, *node.body]), what)


def _surplus(node: ast.AST, scope: Scope) -> Iterator[Edit]:
    what = SURPLUS
    for part in operands(node):
        yield Edit(node, part, what)
        for inner in operands(part) if isinstance(node, ast.Call) else ():
            yield Edit(node, inner, what)
    if isinstance(node, ast.Call) and len(node.args) > 1:
        for k in range(1, len(node.args)):
            yield Edit(node, _with(node, args=node.args[:k] + node.args[k + 1 :]), what)
    match node:
        case ast.BinOp(ast.BinOp(ast.BinOp(first, _, _), _, _), op, last):
            yield Edit(node, ast.BinOp(first, op, last), what)


def terms(node: Any) -> list[ast.expr]:
    """Of a sum or difference; anything else is its own only term."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return [*terms(node.left), node.right]
    return [node]


def operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.Call(ast.Attribute(owner), args):
            return [*args[:1], owner]
        case ast.Call(_, args):
            return args[:1]
        case ast.Attribute(owner, "T") | ast.Subscript(owner, _, ast.Load()) | ast.Compare(owner):
            return [owner]
    return []


def is_value(node: ast.AST, scope: Scope) -> bool:
    if not isinstance(node, _VALUES) or isinstance(getattr(node, "ctx", None), ast.Store):
        return False
    if isinstance(node, ast.Attribute):
        return node.attr in ("T", "pi")
    return not isinstance(node, ast.Name) or node.id in scope.variables


Kind = Callable[[ast.AST, Scope], Iterator[Edit]]
KINDS: list[Kind] = [
    _surplus,
    _operators,
    _constants,
    _functions,
    _operators_as_typed,
    _orders,
    _brackets,
    _false_algebra,
    _early_sums,
    _rules_for_numbers,
    _axes,
    _statements,
    _loops,
]
OF_ANY_VALUE: list[Kind] = [_variables]
"""Substitutes do this faster, but only where the values are numbers."""
REPEATED: list[Kind] = [_rules_for_numbers, _constants, _functions, _surplus]
"""The kinds that are tried on all the copies of an expression at once."""
TWICE: list[Kind] = [_axes, _brackets, _constants, _operators]
"""The kinds that are tried in two places at a time."""
