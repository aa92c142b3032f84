"""Bring an assignment's cells in the gradebook into line with its source, keeping all marks.

nbgrader refuses to add or remove a cell once there are submissions.
"""

import json
from typing import Any

import sqlalchemy as sa
from nbgrader import api, utils

from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.handout import Handout
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.gradebook.database import SET_ASIDE, assignment_row, back_up

Key = tuple[Any, str]
"""The ORM class and the grade id."""


def update(course: Course, gradebook: api.Gradebook, source: Assignment) -> None:
    """Make the changes in the open transaction; the caller commits."""
    db = gradebook.db
    assignment = assignment_row(gradebook, source.name)
    recorded = {notebook.name: notebook for notebook in assignment.notebooks}
    gone = [recorded[name] for name in sorted(recorded.keys() - {h.name for h in source.handouts})]
    for handout in source.handouts:
        # A new name beside one that has gone is a renaming, and keeps the marks.
        notebook = recorded.get(handout.name) or (gone.pop(0) if gone else api.Notebook())
        _update_notebook(course, gradebook, assignment, notebook, handout)
    for notebook in gone:
        if notebook.submissions:
            raise CourseError(
                f"{notebook.name}.ipynb has left {source.name}, but the gradebook has marks on it. "
                "Put it back; to drop it from the grade, set its points to 0."
            )
        for cell in _cells(notebook):
            db.delete(cell)
        db.delete(notebook)


def _cells(notebook: api.Notebook) -> list[Any]:
    graded = [*notebook.grade_cells, *notebook.task_cells]
    return [*graded, *notebook.solution_cells, *notebook.source_cells]


def _update_notebook(
    course: Course,
    gradebook: api.Gradebook,
    assignment: api.Assignment,
    notebook: api.Notebook,
    handout: Handout,
) -> None:
    db = gradebook.db
    present = {(type(cell), cell.name): cell for cell in _cells(notebook)}
    wanted = _wanted(handout)
    submitted = sa.select(api.SubmittedNotebook.id).filter_by(notebook_id=notebook.id)
    submissions = db.scalars(submitted).all() if notebook.id else []

    repriced = [
        present[key].id
        for key in present.keys() & wanted.keys()
        if wanted[key].get("max_score") != getattr(present[key], "max_score", None)
    ]
    if submissions and (repriced or present.keys() != wanted.keys()):
        back_up(course, gradebook)

    notebook.name = handout.name
    if notebook not in assignment.notebooks:
        assignment.notebooks.append(notebook)
    notebook.kernelspec = json.dumps(handout.release["metadata"].get("kernelspec", {}))
    for key in present.keys() - wanted.keys():
        for marks in _MARKS.get(key[0], ()):
            _set_aside(db, marks, present[key])
        db.delete(present[key])
    db.flush()
    for (kind, name), fields in wanted.items():
        if cell := present.get((kind, name)):
            for field, value in fields.items():
                setattr(cell, field, value)
        else:
            db.add(cell := kind(id=api.new_uuid(), name=name, notebook_id=notebook.id, **fields))
            for marks in _MARKS.get(kind, ()):
                kept = _take_back(db, marks, name, submitted)
                db.add_all(
                    marks(cell_id=cell.id, notebook_id=s, **kept.get(s, {})) for s in submissions
                )
    # A mark out of the old points may not be what the TA would give out of the new.
    marked = api.Grade.cell_id.in_(repriced) & api.Grade.manual_score.is_not(None)
    db.execute(sa.update(api.Grade).where(marked).values(needs_manual_grade=True))


_MARKS: dict[Any, tuple[Any, ...]] = {
    api.GradeCell: (api.Grade,),
    api.SolutionCell: (api.Comment,),
    api.TaskCell: (api.Grade, api.Comment),
}
"""The rows that each submission has for each kind of cell."""


_BY_HAND = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


def _set_aside(db: Any, marks: Any, cell: Any) -> None:
    columns = [getattr(marks, name) for name in _BY_HAND[marks]]
    given = sa.select(sa.literal(cell.name), marks.notebook_id, *columns).where(
        marks.cell_id == cell.id, sa.or_(*(column.is_not(None) for column in columns))
    )
    db.execute(sa.insert(SET_ASIDE).from_select(["cell", "notebook_id", *_BY_HAND[marks]], given))
    db.execute(sa.delete(marks).filter_by(cell_id=cell.id))


def _take_back(db: Any, marks: Any, name: str, submitted: Any) -> dict[str, dict[str, Any]]:
    """By submission, the marks that were set aside when a cell of this name was removed."""
    table, fields = SET_ASIDE.c, _BY_HAND[marks]
    given = sa.or_(*(table[field].is_not(None) for field in fields))
    wanted = (table.cell == name) & table.notebook_id.in_(submitted) & given
    rows = db.execute(sa.select(SET_ASIDE).where(wanted)).mappings().all()
    db.execute(sa.delete(SET_ASIDE).where(wanted))
    return {row["notebook_id"]: {field: row[field] for field in fields} for row in rows}


def _wanted(handout: Handout) -> dict[Key, dict[str, Any]]:
    wanted: dict[Key, dict[str, Any]] = {}
    for cell in handout.with_tests["cells"]:
        name, cell_type = notebooks.grade_id(cell), cell["cell_type"]
        graded = {"max_score": notebooks.points(cell), "cell_type": cell_type}
        if utils.is_grade(cell):
            wanted[api.GradeCell, name] = graded
        if utils.is_task(cell):
            wanted[api.TaskCell, name] = graded
        if utils.is_solution(cell):
            wanted[api.SolutionCell, name] = {}
        if utils.is_solution(cell) or utils.is_locked(cell) or utils.is_task(cell):
            wanted[api.SourceCell, name] = {
                "cell_type": cell_type,
                "locked": utils.is_locked(cell),
                "source": cell["source"],
                "checksum": notebooks.meta(cell).get("checksum"),
            }
    return wanted
