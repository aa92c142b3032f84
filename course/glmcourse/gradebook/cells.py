"""An assignment's cells as the gradebook has them, under the names that results use."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa
from nbgrader import api

from glmcourse.course.notebooks import id_prefix

# From the tables, since nbgrader's classes take a query for each cell.
_BASE, _GRADE, _TASK = api.BaseCell.__table__, api.GradeCell.__table__, api.TaskCell.__table__
_POINTS = sa.func.coalesce(_GRADE.c.max_score, _TASK.c.max_score, 0.0).label("max_score")
_CELLS = sa.select(_BASE, _POINTS).select_from(_BASE.outerjoin(_GRADE).outerjoin(_TASK))


class RecordedCell(NamedTuple):
    id: str
    name: str
    """Its grade id, after the `id_prefix` of its notebook."""
    notebook_id: str
    max_score: float


@dataclass
class RecordedCells:
    assignment_id: str = ""
    notebooks: dict[str, str] = field(default_factory=dict)
    """Their names, by id."""
    graded: dict[str, RecordedCell] = field(default_factory=dict)
    """By name, those for which each submission has a grade."""
    commented: dict[str, RecordedCell] = field(default_factory=dict)
    """By name, those for which each submission has a comment."""

    @classmethod
    def read(cls, gradebook: api.Gradebook, assignment: str) -> "RecordedCells":
        """Empty if the assignment has been neither released nor graded."""
        db, source, notebook = gradebook.db, api.Assignment, api.Notebook
        found = db.scalar(sa.select(source.id).filter_by(name=assignment)) or ""
        names = sa.select(notebook.id, notebook.name).filter_by(assignment_id=found)
        cells = cls(found, dict(db.execute(names).all()))
        for row in db.execute(_CELLS.where(_BASE.c.notebook_id.in_(cells.notebooks))):
            name = id_prefix(cells.notebooks[row.notebook_id], len(cells.notebooks)) + row.name
            cell = RecordedCell(row.id, name, row.notebook_id, row.max_score)
            if row.type != "SolutionCell":
                cells.graded[name] = cell
            if row.type != "GradeCell":
                cells.commented[name] = cell
        return cells

    @property
    def points(self) -> dict[str, float]:
        return {name: cell.max_score for name, cell in self.graded.items()}

    @property
    def names(self) -> dict[str, str]:
        """By id."""
        return {cell.id: cell.name for cell in (*self.graded.values(), *self.commented.values())}
