"""An assignment's cells as the gradebook has them, under the names that results use."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nbgrader import api

from glmcourse.course.notebooks import id_prefix


class RecordedCell(NamedTuple):
    id: str
    name: str
    """Its grade id, after the `id_prefix` of its notebook."""
    notebook_id: str
    max_score: float = 0.0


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
        found = gradebook.db.query(api.Assignment).filter_by(name=assignment).one_or_none()
        if found is None:
            return cls()
        cells = cls(found.id, {notebook.id: notebook.name for notebook in found.notebooks})
        for notebook in found.notebooks:
            prefix = id_prefix(notebook.name, len(found.notebooks))
            for cell in (*notebook.grade_cells, *notebook.task_cells):
                name = prefix + cell.name
                cells.graded[name] = RecordedCell(cell.id, name, notebook.id, cell.max_score)
            for cell in (*notebook.solution_cells, *notebook.task_cells):
                name = prefix + cell.name
                cells.commented[name] = RecordedCell(cell.id, name, notebook.id)
        return cells

    @property
    def points(self) -> dict[str, float]:
        return {name: cell.max_score for name, cell in self.graded.items()}

    @property
    def names(self) -> dict[str, str]:
        """By id."""
        return {cell.id: cell.name for cell in (*self.graded.values(), *self.commented.values())}
