"""Moodle's grading worksheet. Its headers are translated, so its columns are found by shape."""

import datetime as dt
import re
from dataclasses import dataclass

from dateutil import parser

from glmcourse.lms import tables

_PARTICIPANT = re.compile(r"\D{2,}(\d+)")
# Moodle names the month. A spreadsheet's 01/02/27 could be either of two days.
_UNAMBIGUOUS = re.compile(r"(?=.*\d{4})(?=.*\d:\d\d)(\d{4}-\d\d-\d\d|.*[^\W\d]{3})")


def is_header(cells: list[str]) -> bool:
    return _is_english(cells) or bool(_times_modified(cells))


def is_worksheet(table: tables.Table) -> bool:
    """Other sheets may have two columns that differ only in brackets, but list no participants."""
    numbered = sum(bool(_PARTICIPANT.fullmatch(row[0])) for row in table.rows.values())
    translated = _times_modified(table.header) and 2 * numbered > len(table.rows)
    return _is_english(table.header) or bool(translated)


def _is_english(header: list[str]) -> bool:
    return {"identifier", "grade"} <= {cell.casefold() for cell in header}


@dataclass
class Worksheet:
    header: list[str]
    rows: list[list[str]]

    def participant(self, row: list[str]) -> str:
        """The number that names this student's folder in the download, or nothing."""
        match = _PARTICIPANT.fullmatch(row[self._named("identifier") or 0])
        return match[1] if match else ""

    def handed_in(self, row: list[str]) -> dt.datetime | None:
        """In the time zone of whoever downloaded the sheet."""
        column = self._named("last modified (submission)")
        if column is None and (pair := _times_modified(self.header)):
            column = pair[0]
        if column is None or not _UNAMBIGUOUS.match(row[column]):
            return None
        try:
            return parser.parse(row[column], ignoretz=True)
        except (ValueError, OverflowError):
            return None

    def grade_columns(self) -> tuple[int, int] | None:
        """Where the grade goes, and where its maximum stands."""
        grade, maximum = self._named("grade"), self._named("maximum grade")
        if grade is not None:
            return None if maximum is None else (grade, maximum)
        for column in reversed(range(2, min(_times_modified(self.header), default=0))):
            values = {tables.number(row[column]) for row in self.rows}
            if len(values) == 1 and all(values):
                return column - 1, column
        return None

    def _named(self, name: str) -> int | None:
        names = [cell.casefold() for cell in self.header]
        return names.index(name) if name in names else None


def _times_modified(header: list[str]) -> list[int]:
    """The columns "Last modified (submission)" and "Last modified (grade)", in any language."""
    # Canvas also ends its columns with brackets, but around a number.
    matches = [re.fullmatch(r"(.+)[(（]\D+[)）]", cell) for cell in header]
    columns: dict[str, list[int]] = {}
    for column, match in enumerate(matches):
        if match and column > 4:
            columns.setdefault(match[1], []).append(column)
    return next((pair for pair in columns.values() if len(pair) == 2), [])
