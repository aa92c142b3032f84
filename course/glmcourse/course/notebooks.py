"""nbgrader's cell metadata, read from plain JSON."""

import json
import re
import zlib
from typing import Any

Cell = dict[str, Any]
Notebook = dict[str, Any]

ILLUSTRATION = "illustration"
"""The tag of a provided cell that only shows something, so that grading may skip it."""

RELEASED = "released_text"
"""The metadata key of a released cell's fingerprint: it tells an earlier release from an edit."""

# The first and last lines of the cell that makes a single-file notebook work alone.
SET_UP_START = "# @title Set-up: run this cell first. It holds the checks, figures and data."
SET_UP_END = "# End of the set-up."

_HIDDEN = re.compile(r"^.*BEGIN HIDDEN TESTS.*\n((?s:.*?))^.*END HIDDEN TESTS.*\n?", re.M)
_SOLUTION_MARK = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.M)


def text(cell: Cell) -> str:
    return "".join(cell["source"])


def squeezed(source: str) -> str:
    """Without white space, which editors change."""
    return "".join(source.split())


def fingerprint(source: str) -> int:
    return zlib.crc32(squeezed(source).encode())


def without_set_up(source: str) -> str:
    """What a student wrote in a cell that may hold the single-file set-up."""
    before, found, rest = source.partition(SET_UP_START.removeprefix("# @"))
    return (before.rstrip("# @") + rest.partition(SET_UP_END)[2]).strip() if found else source


def meta(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def grade_id(cell: Cell) -> str:
    return meta(cell).get("grade_id", "")


def id_prefix(notebook: str, count: int) -> str:
    """Grade ids may repeat among the notebooks of an assignment, so results add this."""
    return f"{notebook}/" if count > 1 else ""


def points(cell: Cell) -> float:
    return float(meta(cell).get("points", 0))


def is_answer(cell: Cell) -> bool:
    """Code that the student writes and tests judge."""
    return cell["cell_type"] == "code" and is_solution(cell) and not meta(cell).get("grade")


def is_solution(cell: Cell) -> bool:
    return bool(meta(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and bool(meta(cell).get("grade")) and not is_solution(cell)


def is_manual(cell: Cell) -> bool:
    """A written answer or a task, which a TA marks."""
    return bool(meta(cell).get("grade") or meta(cell).get("task")) and not is_test(cell)


def is_illustration(cell: Cell) -> bool:
    return ILLUSTRATION in cell["metadata"].get("tags", ())


def hidden_part(cell: Cell) -> str:
    return "".join(_HIDDEN.findall(text(cell)))


def visible_part(cell: Cell) -> str:
    return _HIDDEN.sub("", text(cell))


def solution_text(cell: Cell) -> str:
    return _SOLUTION_MARK.sub("", text(cell))


def solved(solution: Notebook, release: Notebook) -> Notebook:
    """The released notebook, filled in as a student who knew every answer would."""
    cells = [
        {**released, "source": solution_text(cell)} if is_solution(cell) else dict(released)
        for cell, released in zip(solution["cells"], release["cells"], strict=True)
    ]
    return {**release, "cells": cells}


def titles(notebook: Notebook) -> dict[str, str]:
    """For each cell with a grade id, the last heading above it."""
    found, heading = {}, ""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown" and not is_solution(cell):
            prose = re.sub(r"```.*?```", "", text(cell), flags=re.S)
            heading = [heading, *re.findall(r"^#{2,6} +(.+?) *$", prose, re.M)][-1]
        if name := grade_id(cell):
            found[name] = heading.replace("`", "") or name
    return found


def new_cell(kind: str, source: str, identifier: str) -> Cell:
    cell: Cell = {"cell_type": kind, "id": identifier, "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


def to_bytes(notebook: Notebook) -> bytes:
    return json.dumps(notebook).encode()
