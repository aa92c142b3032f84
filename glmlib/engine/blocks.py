"""Large X, a block of rows at a time: a block needs little memory, and the blocks share threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, reduce
from math import ceil
from operator import add
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from glmlib.arrays import Array

Plus = Callable[[Any, Any], Any]

BLOCK_ENTRIES = 2**18
BLOCK_ROWS = 2**15
TILE_ENTRIES = 2**15
_MAX_THREADS = 8


def row_slices(rows: int, longest: int, multiple: int = 1) -> list[slice]:
    """Blocks of nearly equal size that cover the rows. Several come in this multiple."""
    if rows <= longest:
        return [slice(None)]
    length = ceil(rows / (multiple * ceil(rows / max(longest, 1) / multiple)))
    return [slice(start, start + length) for start in range(0, rows, length)]


class Blocks(NamedTuple):
    """The blocks of a job, and how many may be worked on at once."""

    slices: list[slice]
    at_once: int

    def add_up(self, function: Callable[[slice], Any], plus: Plus = add) -> Any:
        """Σ function(block), on no more threads than BLAS is allowed."""
        slices = self.slices
        if len(slices) < 2 or self.at_once < 2:
            return reduce(plus, map(function, slices))

        def subtotal(share: list[slice]) -> Any:
            with np.errstate(all="ignore"):
                return reduce(plus, map(function, share))

        with _SERIAL_BLAS as allowed:
            threads = min(allowed, len(slices), self.at_once, _MAX_THREADS)
            own, *shares = (slices[k::threads] for k in range(threads))
            jobs = [_THREADS.submit(subtotal, share) for share in shares]
            total = subtotal(own)
            for job, share in zip(jobs, shares, strict=True):
                # A job that no thread has begun is done here, so a full pool cannot deadlock.
                total = plus(total, subtotal(share) if job.cancel() else job.result())
            return total

    def fill(self, out: Array, function: Callable[[slice], Array]) -> Array:
        """Set out[block] = function(block), for each block."""

        def write(rows: slice) -> int:
            out[rows] = function(rows)
            return 0

        self.add_up(write)
        return out


def prefetch(function: Callable[[int], Any], items: range) -> Iterator[Any]:
    """map(function, items), with the next two values worked out in advance on other threads."""
    with _SERIAL_BLAS as allowed, ThreadPoolExecutor(2) as pool:
        if allowed == 1:
            yield from map(function, items)
            return
        coming = deque(pool.submit(function, item) for item in items[:2])
        for item in items[2:]:
            coming.append(pool.submit(function, item))
            yield coming.popleft().result()
        yield from (value.result() for value in coming)


def check_by_block(test: Callable[..., Array], *arrays: Array) -> Array:
    """Whether each row passes the test, whose working space is then that of one block."""
    if (rows := len(arrays[0])) <= BLOCK_ROWS:
        return test(*arrays)
    blocks = row_slices(rows, BLOCK_ROWS // 2)
    return np.concatenate([test(*(array[block] for array in arrays)) for block in blocks])


def serial_blas(rows: int, columns: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread, unless the matrix is too small for it to use more.

    On products this narrow its threads gain nothing, and on a busy machine they wait on each
    other for fifty times as long as the work takes.
    """
    return _SERIAL_BLAS if rows * columns * max(columns, 28) > 2**18 else nullcontext()


class _SerialBlas:
    """The limit is process-wide: the first caller in sets it, and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.before: list[int] = []

    @cached_property
    def libraries(self) -> list[Any]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    def __enter__(self) -> int:
        """The number of threads that BLAS was allowed."""
        with self.lock:
            if not self.callers:
                self.before = [library.num_threads for library in self.libraries]
                self._set([1] * len(self.before))
            self.callers += 1
            return min(self.before, default=1)

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                self._set(self.before)

    def _set(self, threads: list[int]) -> None:
        for library, count in zip(self.libraries, threads, strict=True):
            library.set_num_threads(count)
            # Newer threadpoolctl ignores all threads but the first to set a limit, until that one
            # lets go. Here another thread may be the one to lift it.
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()


class _Threads:
    """They sleep between fits, since starting one takes as long as a pass over 10,000 rows."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.size = max(min(os.cpu_count() or 1, _MAX_THREADS) - 1, 1)  # The caller works too.
        self.pool: ThreadPoolExecutor | None = None

    def submit(self, function: Callable[[Any], Any], argument: Any) -> "Future[Any]":
        with self.lock:
            self.pool = self.pool or ThreadPoolExecutor(self.size)
            return self.pool.submit(function, argument)

    def end(self) -> None:
        with self.lock:
            pool, self.pool = self.pool, None
        if pool:
            pool.shutdown()


_SERIAL_BLAS, _THREADS = _SerialBlas(), _Threads()
if hasattr(os, "register_at_fork"):  # A forked child would have the pool, but not its threads.
    os.register_at_fork(before=_THREADS.end)
