"""The notebook that students get, made in memory from the solution notebook."""

import copy
import difflib
import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbgrader import preprocessors

from glmcourse.assignment.expansion import QUIET, expanded
from glmcourse.assignment.outline import items_of
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.notebooks import Notebook
from glmkit.checking import sheet

POINTS_TABLE = "<!-- points table -->"
"""Replaced in the released notebook, so that the table cannot disagree with the points."""

# nbgrader's own steps, in its order. The gradebook records the notebook between the two lists.
# Its second check of the metadata is left out: it is slow, and only checksums have changed.
_BEFORE = ["LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata", "ComputeChecksums"]
_AFTER = ["ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums"]
# What a misspelt marker leaves behind.
_LEAK = re.compile(
    r"^\W*(?i:(begin|end)[ _]*(hidden|solution|mark ?scheme)).*"
    r"|^\s*(from|import) +glm(lib|course)\b.*",
    re.M,
)
_COMMENT = re.compile(r"^ *[#=]+ *(\w[\w ]{6,40}?)[ #=]*$", re.M)


@dataclass(frozen=True)
class Handout:
    assignment: str
    name: str
    """The notebook's file name, without `.ipynb`."""
    prefix: str
    """Goes before a grade id, to make it unique in the assignment."""
    solution: Notebook
    with_tests: Notebook
    """Solutions removed, hidden tests still in: what the gradebook records."""
    release: Notebook

    @classmethod
    def make(cls, course: Course, assignment: str, path: Path | None = None) -> "Handout":
        """From the solution notebook at `path`; by default, the assignment's first."""
        paths = course.notebooks(assignment)
        path = path or paths[0]
        try:
            solution = expanded(course, path)
            with_tests = _process(course, solution, _BEFORE)
            table = _points_table(rows(solution))
            for cell in with_tests["cells"]:
                cell["source"] = cell["source"].replace(POINTS_TABLE, table)
            release = _process(course, with_tests, _AFTER)
        except CourseError:
            raise
        except Exception as error:
            cause = str(error.__context__ or error).partition("\n")[0]
            raise CourseError(
                f"{course.shown(path)} cannot be released: {cause}. Correct it."
            ) from error
        known = markers(course)
        for cell in release["cells"]:
            if leak := _leak(cell["source"], known):
                raise CourseError(
                    f"{course.shown(path)} would show students `{leak.strip()}`. "
                    "Check the BEGIN and END lines around it."
                )
            for key in cell["metadata"].keys() - {"nbgrader", "tags", "deletable", "editable"}:
                del cell["metadata"][key]
            cell["metadata"][notebooks.RELEASED] = notebooks.fingerprint(cell["source"])
            if notebooks.is_solution(cell):
                cell.pop("attachments", None)  # a model answer's pictures
        # Saved widget state would show what the solution drew.
        kept = ("kernelspec", "language_info")
        release["metadata"] = {
            key: release["metadata"][key] for key in kept if key in release["metadata"]
        }
        prefix = notebooks.id_prefix(path.stem, len(paths))
        return cls(assignment, path.stem, prefix, solution, with_tests, release)

    def provided_functions(self) -> list[str]:
        given = (cell for cell in self.release["cells"] if not notebooks.is_solution(cell))
        code = "\n".join(cell["source"] for cell in given if cell["cell_type"] == "code")
        return re.findall(r"^def (\w+)", code, re.M)

    def notebook_bytes(self) -> bytes:
        return f"{nbformat.writes(nbformat.from_dict(self.release))}\n".encode()


def rows(notebook: Notebook) -> list[sheet.Row]:
    """One row for each answer, with the points of the tests that follow it."""
    return [sheet.Row(i.name, i.title, float(i.max_score), i.manual) for i in items_of(notebook)]


def markers(course: Course) -> list[str]:
    """The words on the lines around what students must not see, such as BEGIN SOLUTION."""
    steps = preprocessors.ClearSolutions, preprocessors.ClearHiddenTests
    return [
        value
        for step in (*steps, preprocessors.ClearMarkScheme)
        for name, value in step(config=course.config).trait_values(config=True).items()
        if name.endswith("_delimeter")  # nbgrader's spelling
    ]


def _leak(source: str, known: list[str]) -> str:
    """A line that gives away a hidden block, or whose words are nearly a marker's."""
    if found := _LEAK.search(source):
        return found[0]
    for line in _COMMENT.finditer(source):
        if difflib.get_close_matches(line[1].upper(), [m.upper() for m in known], cutoff=0.88):
            return line[0]
    return ""


def _process(course: Course, notebook: Notebook, steps: list[str]) -> Notebook:
    notebook = copy.deepcopy(notebook)
    for step in steps:
        processor = getattr(preprocessors, step)(config=course.config, log=QUIET)
        notebook, _ = processor.preprocess(notebook, {})
    return notebook


def _points_table(table: list[sheet.Row]) -> str:
    lines = [f"| {row.title.replace('|', '&#124;')} | {row.points:g} |" for row in table]
    total = sum(row.points for row in table)
    return "\n".join(["| | Points |", "|:--|--:|", *lines, f"| **Total** | **{total:g}** |"])
