"""Who works with whom on one assignment, from a groups file or from Moodle's worksheet."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from glmcourse.course.errors import CourseError
from glmcourse.course.words import some
from glmcourse.gradebook import participants
from glmcourse.gradebook.participants import Participant
from glmcourse.lms import roster, worksheet
from glmcourse.lms.enrolment import Enrolment
from glmcourse.lms.layouts import PLAIN, Owner
from glmcourse.lms.worksheet import Worksheet

_HEADERS = ["groupname", "group", "teamname", "team", "groupid", "groupnumber"]


def read(path: Path) -> list[roster.StudentRow]:
    return roster.listing(path, _HEADERS, "`group`")


class Groups:
    """Reads and changes the `group_name` of these participants; the caller stores them."""

    def __init__(self, known: dict[str, Participant], enrolment: Enrolment) -> None:
        self._known, self._enrolment = known, enrolment
        self._index()

    def take_file(self, rows: list[roster.StudentRow]) -> None:
        """It replaces what was known."""
        found: dict[str, set[str]] = defaultdict(set)
        spellings: dict[str, str] = {}
        for where, person, cells in rows:
            if name := roster.whole(next(cells[h] for h in _HEADERS if h in cells)):
                name = spellings.setdefault(name.casefold(), name)
                found[self._enrolment.listed(person, where)].add(name)
        if not found:
            raise CourseError("The groups file puts nobody in a group. Is it the right file?")
        if twice := [
            f"{s} ({' and '.join(sorted(names))})" for s, names in found.items() if len(names) > 1
        ]:
            raise CourseError(f"In more than one group: {some(twice)}. Correct the groups file.")
        self._assign(dict.fromkeys(self._known, "") | {s: min(names) for s, names in found.items()})

    def take_worksheet(self, sheet: Worksheet, folders: Iterable[Owner]) -> None:
        """Only the groups that have a folder: the column also holds remarks, in any language."""
        owners = list(folders)
        names = {_as_folder(owner.name) for owner in owners} | self._by_folder.keys()
        column = sheet.group_column(lambda cell: _as_folder(cell) in names)
        if column is None:
            return
        by_number = {owner.key: owner.name for owner in owners}
        cells = {}
        for row in sheet.rows:
            number = sheet.participant(row)
            if student := self._enrolment.participant(number):
                cells[student] = row[column]
                if _is_members(by_number.get(number, ""), row[column]):
                    names.add(_as_folder(row[column]))
        if twice := [s for s, cell in cells.items() if cell.startswith(worksheet.SEVERAL_GROUPS)]:
            raise CourseError(
                f"In more than one group, says Moodle: {some(twice)}. Correct that in Moodle and "
                "download again, or give the groups as --groups."
            )
        for name in {_as_folder(owner.name) for owner in owners if not owner.key}:
            if len(loose := [s for s, cell in cells.items() if _as_folder(cell) == name]) > 1:
                raise CourseError(
                    "Moodle has one submission for all who are in no group, or in several: "
                    f"{some(loose)}. Say whose it is with --groups, as the group "
                    f"{cells[loose[0]]!r}, and list the other groups too."
                )
        self._assign({s: cell * (_as_folder(cell) in names) for s, cell in cells.items()})

    @property
    def exist(self) -> bool:
        return bool(self._members)

    def named(self, name: str) -> str | None:
        """The group that a folder or file has its name from."""
        found = self._by_folder.get(_as_folder(name), [])
        if len(found) > 1:
            raise CourseError(
                f"{name} could be the work of {' or '.join(found)}. Rename one group."
            )
        return next(iter(found), None)

    def is_canvas_name(self, name: str) -> bool:
        return _as_canvas(name) in self._canvas_names

    def of(self, student: str) -> str:
        return self._known.get(student, Participant()).group_name

    def members(self, group: str) -> list[str]:
        return self._members.get(group, [])

    def whose(self, owner: Owner) -> list[str]:
        """The student that a download means, or all of their group; empty if it is nobody."""
        name = {"Moodle": owner.name, PLAIN: owner.key}.get(owner.system, "")
        if group := self.named(name):
            student = self._enrolment.find(name) if owner.system == PLAIN else None
            if student and self.of(student) != group:
                raise CourseError(f"{name} is both a group and a student's id. Rename the group.")
            return self.members(group)
        if owner.system == "Moodle" and not self.is_participants(owner):
            raise CourseError(
                f"The members of the group {name} are not known. Download the worksheet again, "
                "and give it as --roster."
            )
        student = self._enrolment.match(owner) if owner.key else None
        return (self.members(self.of(student)) or [student]) if student else []

    def is_participants(self, folder: Owner) -> bool:
        """A Moodle folder's number may be a group's, and some participant's only by chance."""
        if not self._moodle_has_groups:
            return True
        group = self.of(self._enrolment.participant(folder.key) or "")
        return bool(group) and _is_members(folder.name, group)

    @functools.cached_property
    def _moodle_has_groups(self) -> bool:
        sheet = self._enrolment.roster.worksheet
        return bool(sheet and sheet.group_column(self._members.__contains__))

    def _assign(self, names: dict[str, str]) -> None:
        for student, name in names.items():
            self._known.setdefault(student, Participant()).group_name = name
        self._index()

    def _index(self) -> None:
        vars(self).pop("_moodle_has_groups", None)
        self._members = participants.members(self._known)
        self._canvas_names = set(map(_as_canvas, self._members))
        self._by_folder: dict[str, list[str]] = {}
        for name in self._members:
            self._by_folder.setdefault(_as_folder(name), []).append(name)


def _as_folder(name: str) -> str:
    """Without what Moodle drops from the name of a folder."""
    kept = re.sub(r"""amp;|[&<>"`|':\\/]""", "", roster.tidy(name.replace("_", " ")))
    return " ".join(kept.casefold().split())


def _is_members(folder: str, group: str) -> bool:
    """Before Moodle 4.1, each member had a folder: "<group>-<member>"."""
    return _as_folder(folder).startswith(f"{_as_folder(group)}-")


def _as_canvas(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
