"""The files of a zip or a folder, read within limits. No name in it is trusted."""

import functools
import io
import lzma
import re
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from glmcourse.course.errors import CourseError
from glmcourse.submission import reading

MOST_STUDENT_BYTES = 2 * reading.MOST_BYTES
"""Of one attempt, unpacked."""
MOST_BYTES = 20 * 2**30
"""Of a whole download, unpacked."""
MOST_DEPTH = 3
"""Of zips within zips."""

_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
_UNSUPPORTED = (NotImplementedError, RuntimeError)  # a method of compression, or a password
_CLUTTER = reading.CLUTTER | {".DS_Store", "Thumbs.db", "desktop.ini"}
_MOST_NAME_BYTES = 200
_MOST_PARTS = 15


@dataclass(frozen=True)
class ArchiveEntry:
    name: str
    """As the download has it."""
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    refusal: str = ""

    def at(self, *parts: str) -> "ArchiveEntry":
        return replace(self, parts=parts)


def entries(source: Path, closing: ExitStack) -> list[ArchiveEntry]:
    if source.is_dir():
        found = list(_in_folder(source, source))
    else:
        file = closing.enter_context(source.open("rb"))
        try:
            found = _in_zip(file, "")
        except _DAMAGED + _UNSUPPORTED:
            raise CourseError(
                f"{source} is not a zip file, or was cut off. Download it again."
            ) from None
    return _within_limit(found)


def unwrap(entry: ArchiveEntry, closing: ExitStack) -> list[ArchiveEntry]:
    """The content of a zip that may be a whole download; nothing if it is no zip."""
    file = closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        with entry.open() as content:
            shutil.copyfileobj(content, file)
        return _within_limit(_in_zip(file, f"{entry.name}/"))
    except _DAMAGED + _UNSUPPORTED:
        return []


class Unpacked:
    """One attempt in memory, with its zips opened, under names that are safe to write."""

    def __init__(self, found: Iterable[ArchiveEntry], reserved: Iterable[str]) -> None:
        self.files: dict[str, bytes] = {}
        self.refused: list[str] = []
        self._is_folder = {name.casefold(): False for name in reserved}
        self._room, self._count = MOST_STUDENT_BYTES, 0
        self._add(found, 0)

    def _add(self, found: Iterable[ArchiveEntry], depth: int) -> None:
        # Notebooks first, so that nothing else uses up their room.
        for entry in sorted(found, key=lambda e: (".ipynb" not in e.parts[-1], e.size, e.parts)):
            self._count += 1
            if self._count >= reading.MOST_FILES:
                if self._count == reading.MOST_FILES:
                    self.refused.append(f"{entry.name} and the rest: too many files")
                return
            content = self._read(entry)
            if isinstance(content, str):
                self.refused.append(f"{entry.name}: {content}")
                # In its place, so that the student is not absent and the grader can say why.
                name = f"{entry.parts[-1][-40:]} (left out, as {content})"
                self.files[self._free((name,))] = b"Left out by `glmcourse collect`.\n"
                continue
            self.files[self._free(entry.parts)] = content
            if inner := _zipped_work(entry, content):
                if depth == MOST_DEPTH:
                    self.refused.append(f"{entry.name}: it lies under {MOST_DEPTH} other zips")
                    continue
                folder = *entry.parts[:-1], PurePosixPath(entry.parts[-1]).stem
                self._add((each.at(*folder, *each.parts) for each in inner), depth + 1)

    def _read(self, entry: ArchiveEntry) -> bytes | str:
        """Its content, or why that is refused."""
        if entry.refusal:
            return entry.refusal
        if entry.size > reading.MOST_BYTES:
            return f"it is over {reading.MOST_BYTES >> 20} MB"
        if entry.size > self._room:
            return f"the submission is over {MOST_STUDENT_BYTES >> 20} MB"
        self._room -= entry.size
        try:
            with entry.open() as file:
                return file.read(entry.size)
        except _UNSUPPORTED:
            return "it has a password or an unknown compression"
        except _DAMAGED:
            return "it is damaged or cannot be opened"

    def _free(self, parts: tuple[str, ...]) -> str:
        """A path that collides with no other, even where case is ignored."""
        path, parts = "", parts[-_MOST_PARTS:]
        for position, part in enumerate(map(_portable, parts), 1):
            is_folder, name, copy = position < len(parts), PurePosixPath(part), 1
            while (taken := self._is_folder.get((path + part).casefold())) is not None:
                if taken and is_folder:
                    break
                copy += 1
                part = f"{name.stem} ({copy}){name.suffix}"
            self._is_folder[(path + part).casefold()] = is_folder
            path += part + "/" * is_folder
        return path


def _zipped_work(entry: ArchiveEntry, content: bytes) -> list[ArchiveEntry]:
    """Office files and saved arrays are zips too, but hold no work."""
    try:
        inner = _in_zip(io.BytesIO(content), f"{entry.name}/") if content[:2] == b"PK" else []
    except _DAMAGED + _UNSUPPORTED:
        return []
    named = entry.parts[-1].lower().endswith(".zip")
    return inner if named or any(".ipynb" in each.parts[-1] for each in inner) else []


def _in_zip(file: IO[bytes], prefix: str) -> list[ArchiveEntry]:
    try:
        # macOS writes names in UTF-8 without setting the flag that says so.
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(file)
    found = []
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        parts = tuple(_printable(part) for part in name.split("/") if part.strip(". "))
        if name.endswith("/") or not parts or any(map(_is_clutter, parts)):
            continue
        refusal = "it is a link" * stat.S_ISLNK(info.external_attr >> 16)
        if re.search(r"^/|^\w:/|(^|/)\.\./", name):
            refusal = "its path leads out of the folder"
        opener = functools.partial(archive.open, info)
        found.append(
            ArchiveEntry(prefix + _printable(name), parts, info.file_size, opener, refusal)
        )
    return found


def _in_folder(folder: Path, root: Path) -> Iterator[ArchiveEntry]:
    for path in sorted(folder.iterdir()):
        status = path.lstat()
        if _is_clutter(path.name):
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _in_folder(path, root)
        else:
            parts = tuple(map(_printable, path.relative_to(root).parts))
            refusal = "" if stat.S_ISREG(status.st_mode) else "it is a link or a device"
            opener = functools.partial(_opened, path)
            yield ArchiveEntry("/".join(parts), parts, status.st_size, opener, refusal)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _within_limit(found: list[ArchiveEntry]) -> list[ArchiveEntry]:
    # Larger files are refused one by one, unless one is the download itself in another zip.
    counted = (e.size for e in found if e.size <= reading.MOST_BYTES)
    if sum(counted) > MOST_BYTES:
        raise CourseError(
            f"The download unpacks to over {MOST_BYTES >> 30} GB. Collect it in parts."
        )
    return [
        replace(e, refusal=f"it is over {MOST_BYTES >> 30} GB") if e.size > MOST_BYTES else e
        for e in found
    ]


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def _printable(name: str) -> str:
    composed = unicodedata.normalize("NFC", name)
    return "".join("_" if unicodedata.category(c) in ("Cc", "Cs") else c for c in composed)


def _portable(name: str) -> str:
    """A name that Windows allows too. A long one keeps its end, where the extension is."""
    allowed = re.sub(r'[<>:"|?*\\]', "_", name)
    return allowed.encode()[-_MOST_NAME_BYTES:].decode(errors="ignore")
