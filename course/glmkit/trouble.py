"""Say what went wrong in a student's code, in place of a traceback."""

import linecache
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from glmkit import notes
from glmkit.checking import sheet


def strict() -> bool:
    """Whether trouble must raise: in solution notebooks under test, nothing may be swallowed."""
    return "GLMKIT_STRICT" in os.environ


def own_frame(error: BaseException) -> tuple[FrameType, int] | None:
    """The innermost frame that is notebook code, with its line number."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    return own[-1] if own else None


def explain(error: Exception) -> str:
    """Which exercise is awaited, or the exception with the student's own line."""
    summary = f"{type(error).__name__}: {error}"
    place = own_frame(error)
    if place is None:
        return summary
    code, number = place[0].f_code, place[1]
    if isinstance(error, NotImplementedError):
        return waiting_for(code.co_name)
    line = linecache.getline(code.co_filename, number).strip()
    where = "" if code.co_name.startswith("<") else f" (in `{code.co_name}`)"
    return f"{summary}\nat line {number} of its cell{where}: `{line}`"


def waiting_for(name: str) -> str:
    """The sentence shown while the function `name` is unwritten."""
    with suppress(FileNotFoundError):
        for row in sheet.load().rows:
            if row.name == name:
                return f"Waiting for {row.title} (`{name}`)."
    return f"Waiting for `{name}`."


@contextmanager
def using_your_code() -> Iterator[None]:
    """Run code that calls a student's functions; if it fails, say why and let Run All go on."""
    try:
        yield
    except Exception as error:
        if strict():
            raise
        if isinstance(error, NotImplementedError):
            notes.show("waiting", explain(error))
        else:
            notes.show("failed", "This cell needs the checks above it to pass.", explain(error))
