"""Submissions made up from an assignment's own solutions, mistakes and alternatives."""

import ast
import inspect
import textwrap
import types
from collections.abc import Iterator, Mapping
from typing import Any

from glmcourse.assignment.handout import Handout
from glmcourse.assignment.statements import parse
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.notebooks import Notebook
from glmcourse.exercise import Answer
from glmcourse.sandbox.confine import PRIVATE_PACKAGES


def submission(handout: Handout, answers: Mapping[str, str | None]) -> Notebook:
    """Solved, except for these cells by grade id; None leaves a cell as it was released."""
    notebook = notebooks.solved(handout.solution, handout.release)
    for cell, released in zip(notebook["cells"], handout.release["cells"], strict=True):
        if (name := notebooks.grade_id(cell)) in answers:
            cell["source"] = answers[name] or released["source"]
    return notebook


def source_of(answer: Answer, name: str) -> str:
    """A declared mistake or alternative as a student would type it, with what it needs."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(answer))).body
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.decorator_list, definition.returns = name, [], None
    for node in ast.walk(definition):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    source = ast.unparse(definition)
    return "\n".join([*_supply(answer, parse(source)[0].reads - {name}), source])


def _supply(answer: Answer, names: frozenset[str]) -> Iterator[str]:
    scope = {**answer.__globals__, **inspect.getclosurevars(answer).nonlocals}
    for name in sorted(names & scope.keys()):
        value: Any = scope[name]
        is_module = isinstance(value, types.ModuleType)
        module = value.__name__ if is_module else getattr(value, "__module__", "")
        if isinstance(value, types.FunctionType) and module.startswith("_exercises"):
            yield source_of(value, name)
        elif isinstance(value, int | float | str | tuple):
            yield f"{name} = {value!r}"
        elif module and module.split(".")[0] not in PRIVATE_PACKAGES and is_module:
            yield f"import {module} as {name}"
        else:
            raise CourseError(
                f"`{answer.__name__}` uses `{name}`, which a student would not have. A mistake or "
                "alternative may use public modules, constants, and helpers declared beside it."
            )
