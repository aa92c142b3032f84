"""Clues from watching the function at work: overflow, shapes, counts and conditions."""

import ast
import itertools
import sys
import traceback
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import numpy as np

from glmkit.checking.clues.edits import Edit, expression
from glmkit.checking.clues.evidence import Clue, Evidence, Example
from glmkit.checking.clues.places import place_of
from glmkit.checking.clues.trees import Tree
from glmkit.checking.spec import Case

_FLOAT_ERRORS = {
    "overflow": "overflows",
    "divide by zero encountered in log": "takes the logarithm of 0",
    "invalid value encountered in log": "takes the logarithm of a negative number",
    "invalid value encountered in sqrt": "takes the root of a negative number",
    "divide by zero": "divides by 0",
    "invalid": "has no value, like 0/0, ∞/∞ or 0·∞",
}


class _FloatLog:
    """What `np.errstate` writes its messages to."""

    def __init__(self, note: Callable[[str, FrameType], None]) -> None:
        self._note = note

    def write(self, message: str) -> None:
        self._note(message, sys._getframe(1))


def only_not_finite(evidence: Evidence) -> Clue | None:
    """Some examples are right, and the others give NaN or an infinity."""
    if all(each.broken for each in evidence.wrong) and len(evidence.wrong) < len(evidence.examples):
        found = not_finite(evidence)
        return found and Clue(f"{found.text} The examples with a finite result are right.")
    return None


def not_finite(evidence: Evidence) -> Clue | None:
    """Only for the example on screen: an overflow in a later one would distract from the fault."""
    if not (evidence.scratch and evidence.wrong and evidence.wrong[0].broken):
        return None
    story = first_not_finite(evidence, evidence.scratch.function, evidence.wrong[0].case)
    return Clue(f"In this example, {story}.", complete=False) if story else None


def first_not_finite(evidence: Evidence, function: Any, case: Case) -> str:
    """Where a NaN or an infinity first appears, in words."""
    events: dict[str, str] = {}

    def note(message: str, innermost: FrameType) -> None:
        places = (place_of(evidence, f, f.f_lasti) for f, _ in traceback.walk_stack(innermost))
        words = next(words for start, words in _FLOAT_ERRORS.items() if start in message)
        if place := next(filter(None, places), None):
            events.setdefault(place.code, words)

    if evidence.spec.probe == "function":
        evidence.exception(function, case, all="log", under="ignore", call=_FloatLog(note))
    return ", and then ".join(f"{code} {words}" for code, words in list(events.items())[:2])


def _watched(
    evidence: Evidence, nodes: Sequence[Any], examples: Sequence[Example]
) -> list[dict[Any, list[Any]]]:
    """For each example, the values that these expressions of the answer take."""
    if evidence.spec.probe != "function" or not (evidence.scratch and nodes):
        return []
    tree, records = Tree(evidence, evidence.definitions[0]), list[dict[Any, list[Any]]]()

    def seen(number: int, value: Any) -> Any:
        records[-1].setdefault(nodes[number], []).append(value)
        return value

    wrapped = [Edit(n, expression(f"_seen({k}, x)", x=n), "") for k, n in enumerate(nodes)]
    function = tree.compiled(wrapped, _seen=seen)
    for example in examples:
        records.append({})
        evidence.run(function, example.case)
    return records


def _nodes(evidence: Evidence, kind: Any) -> list[Any]:
    """Those of this kind in the body of the answer."""
    body = (statement for found in evidence.definitions[:1] for statement in found.tree.body)
    return [node for statement in body for node in ast.walk(statement) if isinstance(node, kind)]


def column_meets_vector(evidence: Evidence) -> Clue | None:
    """An (m, 1) column and an (m,) vector are added or subtracted, and make an (m, m) table."""
    sums = [n for n in _nodes(evidence, ast.BinOp) if isinstance(n.op, ast.Add | ast.Sub)]
    sides = [side for node in sums for side in (node.left, node.right)]
    for seen, node in itertools.product(_watched(evidence, sides, evidence.wrong[:1]), sums):
        for pair in zip(seen.get(node.left, []), seen.get(node.right, []), strict=False):
            shapes: list[Any] = [getattr(value, "shape", ()) for value in pair]
            vector, column = sorted(shapes, key=len)
            if len(vector) == 1 and column == (*vector, 1) and (m := vector[0]) > 1:
                return Clue(
                    f"{evidence.definitions[0].quote(node)} combines a column of shape ({m}, 1) "
                    f"with a vector of shape ({m},). numpy then pairs every entry with every "
                    f"other, and makes a table of shape ({m}, {m})."
                )
    return None


def unequal_zip(evidence: Evidence) -> Clue | None:
    """`zip` drops what is left of the longer sequence."""
    for call in (n for n in _nodes(evidence, ast.Call) if ast.unparse(n.func) == "zip"):
        plain = [each for each in call.args if not isinstance(each, ast.Starred)]
        for seen in _watched(evidence, plain, evidence.wrong):
            lengths = {len(values[0]) for values in seen.values() if hasattr(values[0], "__len__")}
            if len(lengths) > 1 and "1:]" not in ast.unparse(call):
                return Clue(
                    f"In one example, {evidence.definitions[0].quote(call)} is given "
                    f"{min(lengths)} and {max(lengths)} items. It pairs the first with the first, "
                    "the second with the second, and drops what is left over.",
                    complete=False,
                )
    return None


def wrong_divisor(evidence: Evidence) -> Clue | None:
    """The function divides by a count, and another whole number makes each example right."""
    examples = evidence.examples
    scalars = all(isinstance(x, float) for e in examples for x in (e.got, e.expected))
    if not (scalars and evidence.definitions and 1 < len(examples) == len(evidence.wrong)):
        return None
    match evidence.definitions[0].tree.body[-1]:
        case ast.Return(ast.BinOp(_, ast.Div(), divisor)) if not isinstance(divisor, ast.Constant):
            counts = [
                seen.get(divisor, [None])[0] for seen in _watched(evidence, [divisor], examples)
            ]
        case _:
            return None
    if not counts or not all(isinstance(count, int | np.integer) for count in counts):
        return None
    needed = np.array(counts) * [e.got for e in examples] / [e.expected for e in examples]
    whole = np.allclose(needed, needed.round(), rtol=1e-9, atol=0)
    if not whole or needed.min() < 0.5 or needed.max() < 1.5:
        return None
    return Clue(
        f"Look at what {evidence.definitions[0].quote(divisor)} counts. In this example it is "
        f"{counts[0]}, and {needed[0]:.0f} would make the result right."
    )
