"""Read a student's functions: their text, and the notebook's names that they use."""

import ast
import dis
import functools
import linecache
import re
import traceback
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeGuard

from glmkit import trouble

_LONGEST_QUOTE = 70


class Definition(NamedTuple):
    """A function's `def` statement, parsed afresh, with the text of its whole cell."""

    tree: ast.FunctionDef
    file: str
    cell: str

    def text(self, node: ast.AST) -> str:
        """The node as the student typed it, in backticks, on one line."""
        typed = " ".join((ast.get_source_segment(self.cell, node) or ast.unparse(node)).split())
        return f"`{typed if len(typed) <= _LONGEST_QUOTE else typed[:_LONGEST_QUOTE] + '…'}`"

    def quote(self, node: Any) -> str:
        return f"{self.text(node)} (line {node.lineno})"


def is_own(value: Any) -> TypeGuard[FunctionType]:
    """Whether it is a function that was written in the notebook."""
    return isinstance(value, FunctionType) and trouble.in_notebook(value.__globals__)


def definition(function: Any) -> Definition | None:
    if not is_own(function):
        return None
    code = function.__code__
    cell = "".join(linecache.getlines(code.co_filename))
    for node in _parsed(cell).body:
        if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
            return Definition(node, code.co_filename, cell)
    return None


@functools.lru_cache(maxsize=512)
def globals_read(code: CodeType) -> tuple[str, ...]:
    own = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    inner = (globals_read(each) for each in code.co_consts if isinstance(each, CodeType))
    return tuple(dict.fromkeys([*own, *(name for names in inner for name in names)]))


def reached(name: str, names: dict[str, Any]) -> list[str]:
    """The notebook's names that `name` uses, directly or not. Each comes after those it uses."""
    seen = set()

    def visit(current: str) -> Iterator[str]:
        if current not in seen:
            seen.add(current)
            if is_own(function := names.get(current)):
                for used in globals_read(function.__code__):
                    yield from visit(used)
            yield current

    return list(visit(name))


def reaches_a_while(name: str, names: dict[str, Any]) -> bool:
    found = filter(None, (definition(names.get(used)) for used in reached(name, names)))
    return any(isinstance(node, ast.While) for each in found for node in ast.walk(each.tree))


def running_loop(error: BaseException) -> str:
    """The first line of the notebook's loop that was running, a `while` for preference."""
    loops = []
    for frame, number in traceback.walk_tb(error.__traceback__):
        if trouble.in_notebook(frame.f_globals):
            lines = linecache.getlines(frame.f_code.co_filename)
            loops += [
                (
                    isinstance(node, ast.While),
                    f"`{lines[node.lineno - 1].strip()}` (line {node.lineno})",
                )
                for node in ast.walk(_parsed("".join(lines)))
                if isinstance(node, ast.For | ast.While)
                and node.lineno <= number <= (node.end_lineno or 0)
            ]
    return max(loops, key=lambda loop: loop[0])[1] if loops else ""


def _parsed(cell: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # they were shown when the cell was run
            return ast.parse(cell)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def failed_definition(name: str, names: dict[str, Any]) -> SyntaxError | None:
    """The syntax error of the latest cell that was run to define `name`, if it had one."""
    defines = rf"def +{name}\b"
    binds = re.compile(rf"{defines}|^{name} *=|import .*\b{name}\b", re.MULTILINE)
    latest = next(filter(binds.search, reversed(names.get("_ih", []))), "")
    if re.search(rf"^ *{defines}", latest, re.MULTILINE):
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(latest, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except SyntaxError as error:
            return error
    return None
