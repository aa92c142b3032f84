"""What `collect` was given, kept for later collections, for export and for handing back."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from glmcourse.course import files
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.lms.roster import Person, Roster
from glmcourse.lms.worksheet import Worksheet

DueDates = dict[str, dict[str, bool]]
"""By participant's number and then by date: whether staff have overruled it."""


@dataclass
class Receipt:
    """Of the attempt that a student's folder holds."""

    system: str = ""
    key: str = ""
    """The student's id in the download."""
    order: str = ""
    """Sorts attempts from the same system; empty if it tells nothing."""
    label: str = ""
    """The name of the file or folder in the download."""
    late: bool = False
    """As Canvas says, without a time."""
    digests: list[str] = field(default_factory=list)
    """Of every attempt so far; the last is this one."""
    group: str = ""
    """Whose work it is, if not this student's alone."""
    copies: list[str] = field(default_factory=list)
    """The labels under which the download had the same work for other members."""


class CollectState:
    def __init__(self, course: Course, assignment: str) -> None:
        self._roster = course.private / "roster.json"
        self._folder = course.private / "collected" / assignment

    def roster(self) -> Roster:
        """Every roster given so far as one, with this assignment's worksheet."""
        stored = _load(self._roster) or {"people": [], "columns": {}, "excused": {}}
        sheet = _load(self._folder / "worksheet.json")
        people = [Person(**person) for person in stored["people"]]
        numbers = sheet.pop("participants") if sheet else {}
        for person in people:
            person.participant = numbers.get(person.id, "")
        return Roster(people, sheet and Worksheet(**sheet), stored["columns"], stored["excused"])

    def keep_roster(self, roster: Roster) -> None:
        people = [asdict(person) | {"participant": ""} for person in roster.people]
        _save(
            self._roster, {"people": people, "columns": roster.columns, "excused": roster.excused}
        )
        if roster.worksheet:
            numbers = {p.id: p.participant for p in roster.people if p.participant}
            sheet = asdict(roster.worksheet) | {"participants": numbers}
            _save(self._folder / "worksheet.json", sheet)

    def receipts(self) -> dict[str, Receipt]:
        paths = (self._folder / "receipts").glob("*.json")
        return {path.stem: Receipt(**_load(path)) for path in paths}

    def receipt_path(self, student: str) -> Path:
        return self._folder / "receipts" / f"{student}.json"

    def keep_receipt(self, student: str, receipt: Receipt) -> None:
        _save(self.receipt_path(student), asdict(receipt))

    def attempts(self, student: str) -> Path:
        """The folder of the attempts that are not being graded."""
        return self._folder / "attempts" / student

    def unmatched(self) -> list[str]:
        """Names in a download that no collection so far has matched to a student."""
        return _load(self._folder / "unmatched.json") or []

    def keep_unmatched(self, names: list[str]) -> None:
        _save(self._folder / "unmatched.json", names)

    def due_dates(self) -> DueDates:
        return _load(self._folder / "due_dates.json") or {}

    def keep_due_dates(self, dates: DueDates) -> None:
        _save(self._folder / "due_dates.json", dates)

    def column(self) -> str:
        """The Canvas column that the TA chose."""
        return _load(self._folder / "column.json") or ""

    def keep_column(self, header: str) -> None:
        _save(self._folder / "column.json", header)


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise CourseError(f"{path} is damaged. Delete it, then collect again.") from None


def _save(path: Path, value: Any) -> None:
    files.write(path, json.dumps(value).encode())
