"""Count the work that a student's code does, and stop it at a limit."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Any

import numpy as np

from glmkit import trouble

# An answer is called endless only past a number of lines and of seconds, so that neither a slow
# import nor a quick loop is. The public examples take a right answer a few milliseconds.
_ENDLESS_LINES = 10_000
_ENDLESS_SECONDS = 1.5
_PATIENT_SECONDS = 10
_MOST_ITEMS = 200_000
_MOST_BITS = 4096


class Stopped(BaseException):
    """The limit is reached. No `except Exception` in the student's code catches this."""


class Meter:
    """Counts the lines of notebook code in its block, and the calls of any Python function."""

    def __init__(
        self, most_lines: int, most_calls: float = math.inf, least_seconds: float = 0
    ) -> None:
        self.lines = self.calls = 0
        self._most_lines, self._most_calls = most_lines, most_calls
        self._not_before = least_seconds and time.process_time() + least_seconds

    def __enter__(self) -> None:
        self._previous = sys.gettrace()
        sys.settrace(self._on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._previous)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.calls += 1
        if self.calls > self._most_calls:
            raise Stopped
        return self._on_line if trouble.in_notebook(frame.f_globals) else None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.lines += 1
        if self._runs_away(frame) or (
            self.lines > self._most_lines and time.process_time() >= self._not_before
        ):
            raise Stopped
        return self._on_line

    def _runs_away(self, frame: FrameType) -> bool:
        return False


class TrialMeter(Meter):
    """For edited code, which may double a value in each round and so run away in a few lines."""

    def _runs_away(self, frame: FrameType) -> bool:
        for value in frame.f_locals.values():
            if (kind := type(value)) is np.ndarray:
                too_large = value.size > _MOST_ITEMS
            elif kind is list:  # numpy never finishes reading a list that holds itself
                too_large = len(value) > _MOST_ITEMS or (value and value[-1] is value)
            else:
                too_large = kind is int and value.bit_length() > _MOST_BITS
            if too_large:
                return True
        return False


class OutOfTime(BaseException):
    """See `last_resort`."""


@contextmanager
def last_resort(cpu_seconds: float) -> Iterator[None]:
    """Leave the block after this long, for what no count sees, such as one enormous power.

    Windows has no such timer, and neither has a thread. There, Interrupt does the same.
    """
    usable = hasattr(signal, "SIGPROF") and threading.current_thread() is threading.main_thread()
    if not usable or signal.getitimer(signal.ITIMER_PROF)[0]:
        yield
        return

    def leave(*_: Any) -> None:
        raise OutOfTime

    previous = signal.signal(signal.SIGPROF, leave)
    try:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        yield
    except OutOfTime:
        pass
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def against_endless_loops(has_while: bool, on_tables: bool) -> AbstractContextManager[None]:
    """For a visible check's own run.

    Without a `while`, or on real tables, a long run is more likely slow than endless. Counting
    slows libraries down, and would take the breakpoints from JupyterLab's debugger.
    """
    if (on_tables and not has_while) or "pydevd" in repr(sys.gettrace()):
        return nullcontext()
    seconds = _ENDLESS_SECONDS if has_while and not on_tables else _PATIENT_SECONDS
    return Meter(_ENDLESS_LINES, least_seconds=seconds)
