"""CSV files, read as people save them and written so that text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit

from glmcourse.course import files
from glmcourse.course.errors import CourseError

MOST_BYTES = 50 * 2**20

Value = str | float | None

_FORMULA = re.compile(r"\s*[=+@-](?!\d*[.,]?\d*$)")


class Table(NamedTuple):
    header: list[str]
    rows: dict[int, list[str]]
    """By line number, each as wide as the header. Empty rows are left out."""


def read(path: Path, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first header found, whatever the separator and whatever is above it."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise CourseError(f"{path} is over {MOST_BYTES >> 20} MB. Is it the right file?")
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{path} is a workbook or an archive. Save it as CSV.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    try:
        found = [table for mark in ",;\t|" if (table := _split(text, mark, is_header))]
    except csv.Error as error:
        raise CourseError(f"{path} cannot be read as CSV ({error}). Save it again.") from None
    if not found:
        return None
    header, rows = max(found, key=lambda table: len(table.header))
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise CourseError(
                f"{path}, line {line}, has more cells than the header. Put quotes around a name "
                "that holds the separator."
            )
    padded = {line: (row + [""] * len(header))[: len(header)] for line, row in rows.items()}
    return Table(header, {line: row for line, row in padded.items() if row != header})


def _split(text: str, separator: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    header = next((row for _, row in rows if is_header(row)), None)
    return Table(header, {line: row for line, row in rows if any(row)}) if header else None


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Value]]) -> None:
    if path.is_dir():
        raise CourseError(f"{path} is a folder. Name the file to write.")
    text = io.StringIO()
    csv.writer(text).writerow(map(_safe, header))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_safe, row) for row in rows)
    content = text.getvalue()
    # Without the byte-order mark, Excel garbles accents.
    encoded = content.encode("utf-8" if content.isascii() else "utf-8-sig")
    if path.exists() and not path.is_file():  # a pipe or a terminal, which must not be replaced
        path.write_bytes(encoded)
    else:
        files.write(path.resolve(), encoded)


def number(text: str) -> float | None:
    """Points, with a decimal point or comma."""
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _safe(value: Value) -> Value:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if value is None:
        return None
    rounded = round(float(value), 2)
    return int(rounded) if rounded.is_integer() else rounded
