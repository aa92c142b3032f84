"""What there is to mark: each cell with points, its rubric, and the students' answers to it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nbgrader import api

from glmcourse.assignment.outline import Item, outline
from glmcourse.course.folder import Course
from glmcourse.course.result import Passage, Result
from glmcourse.gradebook.cells import RecordedCells
from glmcourse.gradebook.marks import GradeRow, Marks
from glmcourse.gradebook.results import records
from glmcourse.marking import guide, order
from glmcourse.marking.rubric import Rubric, RubricItem
from glmcourse.reports import work


class Answer(NamedTuple):
    """One student's answer, or the same answer from several, with the same mark so far."""

    version: str
    """Changes when the answer, its mark or the question's points do."""
    rows: list[GradeRow]

    @property
    def students(self) -> list[str]:
        return [row.student for row in self.rows]


class _Content(NamedTuple):
    graded: object
    """Which grading it was read from."""
    digest: str
    """The same for two students only if one mark is sure to suit both."""
    text: str


@dataclass(frozen=True)
class OpenAssignment:
    course: Course
    gradebook: api.Gradebook
    assignment: str


class Question:
    """A written question, a task, or one test of an exercise."""

    def __init__(self, source: OpenAssignment, marks: Marks, item: Item, name: str) -> None:
        self._source, self._contents = source, dict[str, _Content]()
        self._queue: dict[str, list[str]] = {}
        self.name = name
        self.refresh(marks, item)

    def refresh(self, marks: Marks, item: Item) -> None:
        self.marks, self.item, self.max_score = marks, item, item.points[self.name]
        self.title = item.title if len(item.points) == 1 else f"{item.title} ({self.name})"
        self.guide = guide.read(item.model_answer, self.max_score)

    def rubric(self) -> Rubric:
        stored = self.marks.rubric(self.name)
        items = tuple(RubricItem(**item) for item in stored[0]) if stored else self.guide.items
        return Rubric(items, self.max_score)

    def store(self, rubric: Rubric) -> None:
        self.marks.store_rubric(self.name, list(map(vars, rubric.items)), self.guide.text)

    def rows(self, students: Collection[str] | None = None) -> list[GradeRow]:
        return self.marks.rows(self.name, self.item.name, students)

    def answers(self, rows: list[GradeRow]) -> list[Answer]:
        found: dict[str, list[GradeRow]] = {}
        for row in rows:
            mark = row.manual_score, self.max_score, row.comment, row.waiting
            state = self._content(row).digest, *mark
            found.setdefault(_digest(state), []).append(row)
        return [Answer(*each) for each in found.items()]

    def sort(self) -> int:
        """Queue those that wait for a TA, each beside the ones most like it. Returns how many."""
        students, texts = defaultdict(list), {}
        for row in self.rows():
            if row.waiting or row.latest:  # `same_answer` must know the marked ones too
                content = self._content(row)
            if row.waiting:
                students[content.digest].append(row.student)
                texts[content.digest] = content.text
        self._queue = {digest: students[digest] for digest in order.by_likeness(texts)}
        return len(self._queue)

    def queued(self) -> Iterator[Answer]:
        """Those that still wait. Each is read as it is reached, so a large class costs nothing."""
        for digest, students in list(self._queue.items()):
            if waiting := [row for row in self.rows(students) if row.waiting]:
                yield from self.answers(waiting)
            else:
                del self._queue[digest]

    def same_answer(self, row: GradeRow) -> list[GradeRow]:
        """Of all the students whose answer is the same."""
        digest = self._content(row).digest
        rows = self.rows([s for s, own in self._contents.items() if own.digest == digest])
        return [other for other in rows if self._content(other).digest == digest]

    def text(self, row: GradeRow) -> str:
        return self._content(row).text

    def passages(self, student: str) -> list[Passage]:
        source, cell = self._source, self.item.name
        found = work.passages(
            source.course, source.gradebook, source.assignment, student, cell=cell
        )
        return found.get(cell, [])

    def section(self, student: str) -> work.Section | None:
        found = work.sections(self._source.course, self._source.assignment, student)
        return next((section for section in found if section.name == self.item.name), None)

    def result(self, student: str) -> Result:
        record = next(records(self._source.gradebook, self._source.assignment, student), None)
        return record.result if record else Result()

    def _content(self, row: GradeRow) -> _Content:
        graded = (row.submission_digest, row.job_digest) if row.job_digest else self._written(row)
        content = self._contents.get(row.student)
        if content is None or content.graded != graded:
            passages = self.passages(row.student)
            text = "\n".join(passage.text for passage in passages)
            content = _Content(graded, _digest(self._identity(row, passages)), text)
            self._contents[row.student] = content
        return content

    def _identity(self, row: GradeRow, passages: list[Passage]) -> object:
        alone = row.submission_digest or row.student
        if not self.item.manual:
            result = self.result(row.student)
            tested = result.answers.get(self.name) or alone, result.verdicts.get(self.name)
            return passages, tested, result.notices
        # What code shows depends on the rest of the notebook, and a task is about all of it.
        if self.item.task or not passages or any(passage.is_code for passage in passages):
            return passages, alone
        return [(passage.text.split(), passage.attachments) for passage in passages]

    def _written(self, row: GradeRow) -> int:
        """Plain nbgrader keeps no digest, so the notebook's time has to do."""
        folder = self._source.course.autograded(row.student, self._source.assignment)
        cells = self.marks.cells
        path = folder / f"{cells.notebooks[cells.graded[self.name].notebook_id]}.ipynb"
        return path.stat().st_mtime_ns if path.exists() else 0


class Questions:
    def __init__(self, source: OpenAssignment) -> None:
        self.source, self.by_name = source, dict[str, Question]()
        self.refresh()

    def refresh(self) -> None:
        """Take in changes to the solution notebook and to the gradebook's cells."""
        source, earlier = self.source, self.by_name
        marks = Marks(source.gradebook, source.assignment)
        points = marks.cells.points
        items = outline(source.course, source.assignment, points) if points else []
        self.marks, self.by_name = marks, {}
        for item in items:
            for name in item.points:
                self.by_name[name] = earlier.get(name) or Question(source, self.marks, item, name)
                self.by_name[name].refresh(self.marks, item)

    def follow_gradebook(self) -> None:
        """A release may change the cells or their points while the page is open."""
        if RecordedCells.read(self.source.gradebook, self.source.assignment) != self.marks.cells:
            self.refresh()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=vars).encode()).hexdigest()[:20]
