"""Look inside everything that a release would send out, whatever its name or format."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.handout import Handout, markers
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import STAFF_ONLY, Course

_NOT_ALPHANUMERIC = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
_TAG = re.compile(rb"</?[A-Za-z][\w:]*(?: [^<>]{0,300})?>")
_LEAST_CHARACTERS = 25
"""A shorter solution, such as `return X @ theta`, could stand in any file by chance."""


def refuse_leaks(course: Course, source: Assignment) -> None:
    phrases = {
        _alphanumeric(text): f"`{text}`" for text in (*markers(course), "glmcourse.exercise")
    }
    answers = {h.name: dict(_secrets(h, notebooks.is_solution)) for h in source.handouts}
    every = dict(secret for h in source.handouts for secret in _secrets(h, notebooks.grade_id))
    private = {content: name for name, content in source.staff_files.items() if content}

    def refuse(name: str, what: str) -> CourseError:
        return CourseError(
            f"{course.shown(course.source / source.name / name)} would show students {what}. "
            f"Nothing was released. Delete the file, or move it into {STAFF_ONLY}/ beside it."
        )

    for name, content in source.files.items():
        for part in _unpacked(content):
            text = _alphanumeric(part)
            found = [shown for phrase, shown in phrases.items() if phrase in text]
            found += (f"the hidden part of `{cell}`" for cell in _revealed(every, text))
            found += [f"a copy of {private[part]}"] if part in private else []
            if found:
                raise refuse(name, found[0])
    for handout in source.handouts:
        text = _alphanumeric(notebooks.to_bytes(handout.release))
        for other, cells in answers.items():
            # One notebook may fairly provide a few answers of another.
            if other != handout.name and len(_revealed(cells, text)) > max(len(cells) / 2, 1):
                raise refuse(f"{handout.name}.ipynb", f"most solutions of {other}.ipynb")


def _secrets(
    handout: Handout, wanted: Callable[[notebooks.Cell], object]
) -> Iterator[tuple[str, list[bytes]]]:
    """For each wanted cell, its name and the lines that the released cell lacks."""
    for cell, released in zip(handout.solution["cells"], handout.release["cells"], strict=True):
        if wanted(cell):
            public = _alphanumeric(notebooks.text(released))
            text = notebooks.hidden_part(cell) or notebooks.solution_text(cell)
            lines = map(_alphanumeric, text.splitlines())
            hidden = [line for line in lines if line not in public]
            if sum(map(len, hidden)) >= _LEAST_CHARACTERS:
                yield handout.prefix + notebooks.grade_id(cell), hidden


def _revealed(secrets: Mapping[str, list[bytes]], text: bytes) -> list[str]:
    return [cell for cell, lines in secrets.items() if all(line in text for line in lines)]


def _alphanumeric(content: str | bytes) -> bytes:
    """ASCII letters and digits: what a copy keeps through JSON, HTML and any common encoding."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    data = re.sub(rb"\\u[0-9a-f]{4}|\\+n|&#?\w+;", b"", _TAG.sub(b"", data))
    return data.translate(None, _NOT_ALPHANUMERIC)


def _unpacked(content: bytes) -> Iterator[bytes]:
    yield content
    with suppress(zipfile.BadZipFile, RuntimeError, OSError, EOFError):  # damaged, or encrypted
        if content.startswith(b"\x1f\x8b"):
            yield gzip.decompress(content)
        elif content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            yield from map(archive.read, archive.infolist())
