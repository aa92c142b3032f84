"""Clues for an exception."""

import ast
import builtins
import re
from types import ModuleType

from glmkit import trouble
from glmkit.checking.clues.evidence import Clue, Evidence
from glmkit.checking.clues.places import Place, place_of
from glmkit.checking.spec import FAULTS

_POWER = "In Python `^` is not a power. A power is written with `**`."
_NOT_FOR_SYMBOLS = (
    "{code} needs numbers, but the arguments are sympy symbols. Use sympy's own function (`sp.`), "
    "not numpy's, scipy's or `math`'s."
)
# A pattern for "ExceptionName: message", one for the expression and its operands, and the cause.
_USUAL_CAUSES = [
    (r"TypeError.*(for \^|bitwise_xor|Boolean|expecting bool)", r"\^", _POWER),
    (
        r"TypeError: '(numpy\.\w+|list|tuple|int|float|Symbol|Integer|Add|Mul)' object is not call",
        "",
        "In {code}, what stands before the round bracket is not a function. An index needs "
        "square brackets, and a product needs `*`.",
    ),
    (
        r"TypeError: '(function|builtin_function_or_method|numpy.ufunc|method)' object is not subs",
        "",
        "In {code}, a function is followed by square brackets. A call needs round ones.",
    ),
    (
        r"TypeError.*(length-1|0-dimensional|integer scalar) arrays can be converted",
        r"^`math\.",
        "{code} takes one number, and is given an array. numpy's functions work on whole arrays.",
    ),
    (
        r"ValueError: The truth value of an array",
        "",
        "{code} needs one True or False, but gets one for each entry of an array. `if`, `not`, "
        "`and`, `or`, `max` and `min` do not work entry by entry.",
    ),
    (
        r"TypeError: cannot determine truth value",
        "",
        "{code} asks whether a symbol is large or small, but a symbol has no value yet. "
        "A formula needs no `if`.",
    ),
    (
        r"TypeError.*(Cannot convert .* to (float|int)|loop of ufunc|not supported for the input "
        r"types|'Symbol' object cannot be interpreted as an integer)",
        r"^`(np|numpy|math|special|scipy)\..* sympy ",
        _NOT_FOR_SYMBOLS,
    ),
    (
        r"TypeError.*(Cannot interpret .* as a data type|takes 1 positional argument but 2)",
        r"\.(ones|zeros|empty|\w*stack)\(",
        "{code} takes its sizes or its arrays as one tuple or list, in brackets of their own.",
    ),
    (
        r"TypeError: '(numpy.)?float(64)?' object cannot be interpreted as an integer|"
        r"IndexError: (only integers|arrays used as indices)|TypeError: slice indices",
        "",
        "{code} needs a whole number as a count or an index, but gets a float.",
    ),
    (
        r"TypeError: '(int|float|numpy\.\w+)' object is not iterable",
        "",
        "{code} needs a sequence to go through, but gets one number.",
    ),
    (
        r"TypeError: .*(unexpected keyword|required positional|positional arguments? but)",
        "",
        "{code} does not give the arguments that this function takes. Compare their names and "
        "their number with its definition.",
    ),
    (
        r"AttributeError: '(function|method)' object",
        "",
        "In {code}, what stands before the last dot is a function, not data. A call needs `()`, "
        "and a column that has the name of a method needs square brackets.",
    ),
    (r"ValueError: Integers to negative", "", "{code} takes a negative power of integers."),
    (
        r"TypeError.*(operand.*|non-int of type )'(function|method|builtin_func\w+|numpy.ufunc)'",
        "",
        "In {code}, a function is used as if it were a number. Is a call `(…)` missing?",
    ),
    (
        r"TypeError: (can't multiply sequence|unsupported operand.*'(list|tuple)')|"
        r"AttributeError: '(list|tuple)' object",
        r"is a (list|tuple)",
        "{code} treats a Python list or tuple as an array. Only numpy's arrays do arithmetic "
        "entry by entry.",
    ),
    (
        r"'NoneType'",
        "",
        "A value in {code} is None. It comes from a function that returns nothing.",
    ),
]
# A pattern for the message, and the rule that the operands break.
_RULES = {
    "matmul: Input operand|not aligned": (
        "In a matrix product, the last length on the left must equal the first on the right."
    ),
    "could not be broadcast": (
        "`+`, `-`, `*` and `/` work entry by entry, and match the shapes from the right. "
        "Only `@` is a matrix product."
    ),
    "object is not callable": "A value is given where a function is needed.",
    "AxisError": "It has no axis with this number. The examples differ in their numbers of axes.",
    "must be square": "This needs a square matrix.",
    "IndexError.*out of (range|bounds)": (
        "An index is past the end. Indices start at 0, and sizes differ between examples."
    ),
    "too many indices|invalid index to scalar": "It has fewer axes than it is given indices.",
    "same number of dimensions|must match exactly": (
        "Arrays that are joined need the same number of axes, and the same lengths on the others."
    ),
    "only integer scalar arrays": "One whole number is needed here, such as a length.",
}
_LIBRARIES = {"math", "numpy", "np", "scipy", "sympy", "sp", "special", "pd", "plt", "stats"}
_MATHEMATICS = {"exp", "log", "ln", "sqrt", "pi", "e", "dot", "ones", "zeros", "inv", "factorial"}


def _raised(evidence: Evidence) -> tuple[Exception, Place] | None:
    # Only the first wrong example is on screen. An exception in a later one would be a riddle.
    if not (evidence.wrong and evidence.scratch):
        return None
    failed = evidence.wrong[0]
    if not failed.error or failed.error in FAULTS:
        return None
    error = evidence.exception(evidence.scratch.function, failed.case, all="ignore")
    place, step = None, error and error.__traceback__
    while step:
        place, step = place_of(evidence, step.tb_frame, step.tb_lasti) or place, step.tb_next
    return (error, place) if error and place else None


def usual_cause(evidence: Evidence) -> Clue | None:
    if not (raised := _raised(evidence)):
        return None
    error, place = raised
    if isinstance(error, NameError):
        return Clue(_undefined(error, place))
    if missing := _missing_part(error, place):
        return Clue(missing)
    innermost = trouble.own_frame(error)
    if innermost and innermost[0].f_code.co_filename != place.definition.file:
        return None  # an earlier answer raised it, so its message is not about this expression
    called = getattr(getattr(place.node, "func", None), "id", "")
    if hasattr(builtins, called) and not callable(place.value(ast.Name(called, ast.Load()))):
        return Clue(f"You have a variable called `{called}`, which hides Python's own `{called}`.")
    said, context = f"{type(error).__name__}: {error}", f"{place.code} {place.operands()}"
    for message, expression, cause in _USUAL_CAUSES:
        if re.search(message, said) and re.search(expression, context):
            return Clue(cause.format(code=place.code))
    return None


def _undefined(error: NameError, place: Place) -> str:
    name = error.name or getattr(place.node, "id", "")
    if isinstance(error, UnboundLocalError):
        return f"{place.code} is read before any line has given it a value, for this input."
    alike = [own for own in place.variables if own.lower() == name.lower()]
    if alike:
        return f"`{name}` is not defined, but `{alike[0]}` is. Capital letters count."
    if name in _LIBRARIES:
        return f"`{name}` has not been imported. The notebook's first code cell shows what is."
    if name in _MATHEMATICS:
        return f"`{name}` is not defined. numpy's names start with `np.`, and sympy's with `sp.`."
    return (
        f"`{name}` is not an argument, and nothing has defined it. Check its spelling, or run "
        "the cell that defines it."
    )


def caret_for_power(evidence: Evidence) -> Clue | None:
    """On integers and symbols `^` means "exclusive or", and may raise nothing."""
    for found in evidence.definitions:
        for node in ast.walk(found.tree):
            match node:
                case ast.BinOp(op=ast.BitXor(), left=left) if not isinstance(left, ast.Compare):
                    return Clue(f"Look at {found.quote(node)}. {_POWER}")
    return None


def symbol_compared(evidence: Evidence) -> Clue | None:
    """`y == 1` compares the symbol itself with 1, and raises nothing."""
    for found in evidence.definitions[:1] if evidence.spec.probe in ("formula", "family") else ():
        symbols = {each.arg for each in found.tree.args.args}
        for node in ast.walk(found.tree):
            match node:
                case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()]) if name in symbols:
                    return Clue(
                        f"In {found.quote(node)}, `{name}` is a symbol with no value yet, so "
                        "Python gives the same answer for every value. sympy's `KroneckerDelta` "
                        "and `Eq` wait for the value."
                    )
    return None


def broken_condition(evidence: Evidence) -> Clue | None:
    """A derivation uses a symbol that it may not, or has the wrong parts."""
    for outcome in evidence.outcomes:
        if outcome.error in FAULTS and outcome.error != "integer-array":
            return Clue(outcome.detail)
    return None


def _missing_part(error: Exception, place: Place) -> str:
    """A column, key or attribute that its owner does not have."""
    owner = getattr(place.node, "value", None)
    if isinstance(error, KeyError) and isinstance(place.node, ast.Subscript):
        table = place.value(owner)
        keys = getattr(getattr(table, "obj", table), "columns", None)  # `obj` is what was grouped
        if keys is not None:
            return f"In {place.code}, the table's columns are `{'`, `'.join(map(str, keys))}`."
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        if isinstance(error.obj, ModuleType):
            homes = [
                name
                for name in ("linalg", "random")
                if hasattr(getattr(error.obj, name, None), error.name)
            ]
            advice = f"It is in `.{homes[0]}`." if homes else "Check the name, and its capitals."
            return f"In {place.code}, {error.obj.__name__} has no `{error.name}`. {advice}"
        fields = getattr(error.obj, "_fields", None)
        if fields and isinstance(place.node, ast.Attribute | ast.Call):
            return f"In {place.code}, the record has only the fields `{'`, `'.join(fields)}`."
    return ""


def operands_at_error(evidence: Evidence) -> Clue | None:
    """What the parts of the expression that raised turn out to be."""
    raised = _raised(evidence)
    if not raised or not (facts := raised[1].operands()):
        return None
    said = f"{type(raised[0]).__name__}: {raised[0]}"
    rule = next((f" {rule}" for message, rule in _RULES.items() if re.search(message, said)), "")
    return Clue(f"The error arises in {raised[1].code}. There, {facts}.{rule}", complete=False)
