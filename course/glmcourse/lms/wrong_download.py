"""Tell which assignment some work is on, so that the wrong download is noticed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.grading.prepare import signatures
from glmcourse.submission import reading

_SAMPLE = 20


class AssignmentDetector:
    def __init__(self, course: Course, assignment: str) -> None:
        self._assignment = assignment
        # This assignment comes first, and so wins a tie.
        names = list(dict.fromkeys([assignment, *course.assignments()]))
        self._signatures = dict(signatures(course, names))

    def is_own(self, files: Mapping[str, bytes]) -> bool:
        return self._assignment in self._assignments_in(files)

    def refuse_another(self, submissions: Iterable[Mapping[str, bytes]]) -> None:
        """A few students hand in the wrong notebook. When nearly all do, the download is wrong."""
        found: Counter[str] = Counter()
        for names in map(self._assignments_in, islice(submissions, _SAMPLE)):
            found.update({self._assignment} & names or names)
        own = found.pop(self._assignment, 0)
        for other, number in found.most_common(1):
            if number > 3 * own:
                raise CourseError(
                    f"This download holds work on {other}, not on {self._assignment}, so nothing "
                    "was collected. If it is the right download, ask for the right notebooks."
                )

    def _assignments_in(self, files: Mapping[str, bytes]) -> set[str]:
        """For each notebook, the assignment with which it shares the most cells and functions."""
        found = set()
        for content in files.values():
            with suppress(reading.Unreadable):
                texts, names = reading.signature(cell[:2] for cell in reading.cells_of(content))
                shared = {
                    assignment: len(texts & known.texts) + len(names & known.names)
                    for assignment, known in self._signatures.items()
                }
                if any(shared.values()):
                    found.add(max(shared, key=shared.__getitem__))
        return found
