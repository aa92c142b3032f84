"""A roster file: a plain list of ids, a Canvas gradebook export or a Moodle grading worksheet."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glmcourse.course.errors import CourseError
from glmcourse.lms import tables, worksheet
from glmcourse.lms.worksheet import Worksheet

# Headers in lower case, without spaces or punctuation. The first id that is filled in is used.
_IDS = ["studentid", "id", "idnumber", "studentnumber", "studentno", "sid", "username", "userid"]
_IDS += ["login", "loginid", "netid", "sisuserid", "sisloginid", "email", "emailaddress"]
_CANVAS_IDS = ["canvasid", "canvasuserid", "lmsuserid"]
_NAMES = ["name", "fullname", "studentname", "student"]
_FIRST_NAMES = ["firstname", "givenname", "first"]
_LAST_NAMES = ["lastname", "surname", "familyname", "last"]

_FOLDER_NAME = re.compile(r"\w[\w.@'+ -]{0,99}(?<![. ])")
_ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+", re.I)
_EMAIL = re.compile(r"\S+@\S+\.\S+")
_CANVAS_COLUMN = re.compile(r".+ \(\d+\)")


@dataclass
class Person:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    aliases: list[str] = field(default_factory=list)
    """Their other ids: login, student number, address."""
    canvas_id: str = ""
    section: str = ""
    participant: str = ""
    """Their number in one Moodle assignment."""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


@dataclass
class Roster:
    people: list[Person] = field(default_factory=list)
    worksheet: Worksheet | None = None
    columns: dict[str, float | None] = field(default_factory=dict)
    """Canvas's assignments, each with the points that it is out of."""
    excused: dict[str, list[str]] = field(default_factory=dict)
    """For each of those, Canvas ids."""
    notes: list[str] = field(default_factory=list)


class StudentRow(NamedTuple):
    """Of a file that says something about each of some students."""

    where: str
    """The file and line, for messages."""
    person: Person
    cells: dict[str, str]
    """By header, in lower case and without spaces or punctuation."""


def is_usable_id(text: str) -> bool:
    return bool(_FOLDER_NAME.fullmatch(text)) and len(text.encode()) < 200


def loosely(key: str) -> str:
    """An id without what spreadsheets and file systems change: case and leading zeros."""
    return key.lstrip("0") if key.isdecimal() else key.casefold()


def read(path: Path) -> Roster:
    table = tables.read(path, _is_header)
    if table is None:
        raise CourseError(
            f"{path} has no header with a column of ids. Name that column `id`, or give a Canvas "
            "gradebook export or a Moodle grading worksheet."
        )
    roster, seen = Roster(), dict[str, tuple[int, Person]]()
    for line, person in _people(table, roster):
        where = f"{path}, line {line}"
        if not person.id:
            roster.notes.append(f"{where}, has no id and was left out.")
            continue
        if rounded := next(filter(_ROUNDED.fullmatch, (person.id, person.canvas_id)), None):
            raise CourseError(
                f"{where}: a spreadsheet has rounded the id to {rounded}. Download the file again."
            )
        if not is_usable_id(person.id):
            raise CourseError(f"{where}: the id {person.id!r} cannot name a folder. Correct it.")
        first_line, first = seen.setdefault(person.id.casefold(), (line, person))
        if (first.first_name, first.last_name) != (person.first_name, person.last_name):
            raise CourseError(
                f"{where}: the id {person.id} belongs to someone else on line {first_line}. "
                "Correct one of them."
            )
    roster.people = [person for _, person in seen.values()]
    if not roster.people:
        raise CourseError(f"{path} lists no students. Is it the right file?")
    return roster


def listing(path: Path, headers: list[str], wanted: str) -> list[StudentRow]:
    """A file with ids, as a roster has them, and one of these columns: in words, `wanted`."""
    table = tables.read(path, lambda row: _has_ids(row) and bool({*map(_key, row)} & {*headers}))
    if table is None:
        raise CourseError(f"{path} has no header with the columns `id` and {wanted}. Add one.")
    keys = [_key(cell) for cell in table.header]
    if repeated := [cell for cell in table.header if keys.count(_key(cell)) > 1 and cell]:
        raise CourseError(f"{path} has two columns named {repeated[0]!r}. Remove one.")
    rows = {line: dict(zip(keys, map(tidy, row), strict=True)) for line, row in table.rows.items()}
    return [
        StudentRow(f"{path}, line {line}", _person(cells), cells) for line, cells in rows.items()
    ]


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header).casefold()


def tidy(cell: str) -> str:
    """One line, with no control characters to upset a terminal."""
    return " ".join(re.sub(r"[\0-\x1f\x7f]", " ", unicodedata.normalize("NFC", cell)).split())


def _is_header(cells: list[str]) -> bool:
    return worksheet.is_header(cells) or _has_ids(cells)


def _has_ids(cells: list[str]) -> bool:
    return any(_key(cell) in _IDS + _CANVAS_IDS for cell in cells)


def _people(table: tables.Table, roster: Roster) -> Iterator[tuple[int, Person]]:
    """By line. Fills in what else the file tells about the LMS."""
    keys = [_key(cell) for cell in table.header]
    is_canvas = {"id", "section"} <= set(keys) and bool({"student", "sisloginid"} & set(keys))
    if is_canvas:
        roster.columns = dict.fromkeys(filter(_CANVAS_COLUMN.fullmatch, table.header))
    elif worksheet.is_worksheet(table):
        roster.worksheet = Worksheet(table.header, [])
    for line, row in table.rows.items():
        cells = dict(zip(keys, map(tidy, row), strict=True))
        columns = {h: c for h, c in zip(table.header, row, strict=True) if h in roster.columns}
        if "pointspossible" in map(_key, row):
            roster.columns |= {header: tables.number(cell) for header, cell in columns.items()}
        elif roster.worksheet:
            person = _participant(roster.worksheet, row, cells)
            roster.worksheet.rows += [row] * bool(person.id)
            yield line, person
        elif (person := _person(cells)).id or person.last_name or not is_canvas:
            if is_canvas:
                person.id = person.canvas_id = whole(cells["id"])
                person.aliases = [alias for alias in person.aliases if alias != person.id]
            for header in (header for header, cell in columns.items() if cell.upper() == "EX"):
                roster.excused.setdefault(header, []).append(person.id)
            yield line, person


def _person(cells: dict[str, str]) -> Person:
    def first(keys: list[str]) -> str:
        return next(filter(None, map(cells.get, keys)), "")

    given, family = first(_FIRST_NAMES), first(_LAST_NAMES)
    if not (given and family) and (name := first(_NAMES)):
        given, family = name.split(",", 1)[::-1] if "," in name else name.rpartition(" ")[::2]
    email = next(filter(_EMAIL.fullmatch, cells.values()), "")
    ids = [whole(cells[key]) for key in _IDS if cells.get(key)] + [email] * bool(email)
    canvas_id = whole(first(_CANVAS_IDS))
    given, family = given.strip(), family.strip()
    student, aliases = next(iter(ids), canvas_id), list(dict.fromkeys(ids))
    return Person(student, given, family, email, aliases, canvas_id, cells.get("section", ""))


def _participant(sheet: Worksheet, row: list[str], cells: dict[str, str]) -> Person:
    """Named by an id that lasts from one assignment to the next, where the sheet has one."""
    if not (number := sheet.participant(row)):
        return Person("")
    # In several languages, the participant's number is headed "ID".
    lasting = {key: cell for key, cell in cells.items() if key != "id"}
    if not cells.keys() & _NAMES and any(map(_EMAIL.fullmatch, row[2:])):
        lasting["name"] = row[1]
    person = _person(lasting)
    person.id, person.participant = person.id or participant_id(number), number
    return person


def participant_id(number: str) -> str:
    return f"participant-{number}"


def whole(text: str) -> str:
    """A number that passed through a data frame with gaps ends in .0."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)
