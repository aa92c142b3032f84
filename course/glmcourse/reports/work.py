"""A student's own cells, with their outputs and verdicts, as staff see them."""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup, escape
from nbgrader import api

from glmcourse import reports
from glmcourse.course import markdown, notebooks
from glmcourse.course.folder import Course
from glmcourse.course.notebooks import Cell
from glmcourse.course.result import Passage
from glmcourse.gradebook import results
from glmcourse.grading.standing import Standing

_RENDERED = '<div class="tex2jax_ignore'
"""Starts a student's text that grading has already turned into HTML."""
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Section(NamedTuple):
    """An answer or a task, with the tests and the student's added cells that follow it."""

    name: str
    title: str
    cells: list[Cell]


def sections(course: Course, assignment: str, student: str) -> list[Section]:
    """From the graded notebooks. One that is missing or damaged has none."""
    found, paths = list[Section](), course.notebooks(assignment)
    for path in paths:
        try:
            notebook = json.loads((course.autograded(student, assignment) / path.name).read_bytes())
            titles = _titles(path.read_bytes())
        except (OSError, ValueError):
            continue
        prefix = notebooks.id_prefix(path.stem, len(paths))
        found.append(Section("", f"{prefix}Before the first answer", []))
        for cell in notebook["cells"]:
            if notebooks.is_solution(cell) or notebooks.is_manual(cell):
                name = notebooks.grade_id(cell)
                found.append(Section(prefix + name, prefix + titles.get(name, name), []))
            if notebooks.is_solution(cell) or notebooks.is_test(cell) or _added(cell):
                found[-1].cells.append(cell)
    return [section for section in found if section.name or section.cells]


@functools.lru_cache(maxsize=8)
def _titles(solution: bytes) -> dict[str, str]:
    return notebooks.titles(json.loads(solution))


def passages(
    course: Course, gradebook: api.Gradebook, assignment: str, student: str, **only: str
) -> dict[str, list[Passage]]:
    """By answer, what the student wrote. `only` may pick a `cell`."""
    if stored := dict(results.work(gradebook, assignment, student=student, **only)):
        return stored[student]
    # Plain nbgrader, and our releases before 1.2, left it only in the notebook.
    return {
        section.name: [_passage(cell) for cell in section.cells if not notebooks.is_test(cell)]
        for section in sections(course, assignment, student)
    }


def page(
    found: list[Section], heading: str, standing: Standing | None = None, handed_in: str = ""
) -> str:
    """`handed_in` is a link to the student's own files."""
    marks = {mark.item.name: mark for mark in standing.marks} if standing else {}
    return reports.template("work.html").render(
        heading=heading,
        handed_in=handed_in,
        s=standing,
        marks=marks,
        sections=found,
        shown=cells_html,
    )


def passages_html(written: list[Passage]) -> Markup:
    return Markup().join(
        _pre("code", one.text) if one.is_code else markdown.render(one.text, one.attachments)
        for one in written
    )


def cells_html(cells: list[Cell]) -> Markup:
    return Markup().join(itertools.chain.from_iterable(map(_cell_html, cells)))


def _cell_html(cell: Cell) -> Iterator[Markup]:
    text = notebooks.text(cell)
    if text.startswith(_RENDERED) and cell["cell_type"] != "code":
        yield markdown.clean(text)
    elif not notebooks.is_test(cell):
        yield passages_html([_passage(cell)])
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        if pictures := {kind: data[kind] for kind in ("image/png", "image/jpeg") if kind in data}:
            yield markdown.render("![](attachment:output)", {"output": pictures})
        elif "traceback" in output:
            yield _pre("output bad", _COLOUR.sub("", "\n".join(output["traceback"])))
        elif shown := "".join(output.get("text") or data.get("text/plain", "")):
            yield _pre("output", shown)


def _passage(cell: Cell) -> Passage:
    return Passage(notebooks.text(cell), cell["cell_type"] == "code", cell.get("attachments", {}))


def _pre(style: str, text: str) -> Markup:
    return Markup(f'<pre class="{style}">{escape(text)}</pre>')


def _added(cell: Cell) -> bool:
    """By the student. In a notebook that plain nbgrader graded, such cells cannot be told."""
    return str(cell.get("id")).startswith("student-")
