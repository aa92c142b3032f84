"""Writes that leave the old content or the new, never a part."""

import datetime as dt
import io
import os
import uuid
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

Tree = dict[str, bytes]
"""File contents by relative path."""


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    with _draft(path, content) as draft:
        draft.replace(path)


def create(path: Path, content: bytes) -> None:
    """Write the file unless it exists; of two processes that try, the first wins."""
    if not path.exists():
        with _draft(path, content) as draft, suppress(FileExistsError):
            os.link(draft, path)


def time_tag() -> str:
    """For the name of a copy that is kept: it sorts by age."""
    return f"{dt.datetime.now(dt.UTC):%Y%m%d-%H%M%S-%f}"


def read_tree(folder: Path, prefix: str = "") -> Tree:
    """Without hidden files and bytecode."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        prefix + path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def write_tree(folder: Path, tree: Mapping[str, bytes]) -> None:
    """Fill a folder that nothing reads yet."""
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def zipped(tree: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """The same bytes for the same files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(tree.items()):
            entry = zipfile.ZipInfo(name)  # has a fixed date
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
