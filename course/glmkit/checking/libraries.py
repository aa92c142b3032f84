"""Notice a call into a library that would do the exercise for the student."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, SimpleNamespace
from typing import Any

from glmkit.checking.spec import Fault

BANNED = ("statsmodels", "sklearn")
_PREFIXES = tuple(f"{package}." for package in BANNED)


@contextmanager
def banned() -> Iterator[None]:
    """Raise `Fault` if the block calls statsmodels or scikit-learn. Importing them is allowed."""
    calls: list[Fault] = []

    def on_call(frame: FrameType, event: Any, argument: Any) -> Any:
        module = frame.f_globals.get("__name__")
        if type(module) is str and module.startswith(_PREFIXES) and not _importing(frame):
            calls.append(Fault("library", f"The call goes to `{module.partition('._')[0]}`."))
            raise calls[0]
        return previous and previous(frame, event, argument)

    def find_spec(name: str, *_: Any) -> None:
        if name in BANNED:
            sys.settrace(on_call)

    # Tracing slows every call, so it starts only once one of the libraries is imported.
    previous, watcher = sys.gettrace(), SimpleNamespace(find_spec=find_spec)
    sys.meta_path.insert(0, watcher)
    if any(package in sys.modules for package in BANNED):
        sys.settrace(on_call)
    try:
        yield
    finally:
        sys.meta_path.remove(watcher)
        sys.settrace(previous)
        if calls:  # even if the student's code caught it
            raise calls[0]


def _importing(frame: FrameType) -> bool:
    return any(each.f_code.co_name == "_find_and_load" for each, _ in traceback.walk_stack(frame))
