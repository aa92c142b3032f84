"""Start a warm server, and ask it for processes."""

import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from glmcourse.course.errors import CourseError
from glmcourse.sandbox import confine, second_user

_PROGRAM = """
import gc, json, sys
gc.disable()  # all that it makes stays, so a search for garbage would only cost time
sys.path[:], *arguments = json.loads(sys.argv.pop())
from glmcourse.sandbox.server import main
main(*arguments)
"""

# Nothing else of the grader's environment gets through. With the same BLAS kernel as the judge,
# the student's process rounds as it does.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE", "MPLCONFIGDIR", "OPENBLAS_", "MKL_")
# Each with the words that show that code needs it.
_SLOW_MODULES = {
    "matplotlib.pyplot": "matplotlib pyplot",
    "scipy.integrate": "scipy integrate",
    "scipy.linalg": "scipy linalg",
    "scipy.optimize": "scipy optimize",
    "scipy.stats": "scipy stats",
    "sklearn.linear_model": "sklearn linear_model",
    "statsmodels.api": "statsmodels api",
    "statsmodels.formula.api": "statsmodels formula api",
    "sympy.physics.units": "simplify",
}
_EXIT_SECONDS = 0.2
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PATH": os.defpath + ":/usr/sbin:/sbin",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}


def require_confinement() -> None:
    if reason := confine.unavailable():
        raise CourseError(
            f"Student code cannot be confined here: {reason}. Grade on another machine, or pass "
            "--no-sandbox to run it with all your own rights."
        )


class WarmServer:
    """Serves one judge, so no two submissions ever share its scratch folder."""

    def __init__(self, confined: bool) -> None:
        if confined:
            require_confinement()
        self.root = Path(tempfile.mkdtemp(prefix="glmcourse-")).resolve()
        self._control, theirs = socket.socketpair()
        self._replies = self._control.makefile("rb")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        how, private = confine.method() if confined else None, _private_folders()
        path = [entry for entry in sys.path if Path(entry).is_absolute()]
        arguments = [path, theirs.fileno(), str(self.root), how, private]
        environment = {
            name: value for name, value in os.environ.items() if name.startswith(_INHERITED)
        }
        environment |= {"HOME": str(Path.home()), "IPYTHONDIR": str(self.root), **_ENVIRONMENT}
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, json.dumps(arguments)],
                env=environment,
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.user = second_user.id_for(process.pid) if how == "second user" else None
        """Whom student code runs as, if not as the judge."""
        self.confined, self._importing = confined, False
        self._process, self._imported = psutil.Process(process.pid), set[str]()
        self.close = weakref.finalize(self, _close, os.getpid(), self._control, process, self.root)

    def hide(self, folders: Iterable[str]) -> None:
        """From a second user, along with our packages. Landlock hides all that it does not list."""
        if self.user:
            self.root.chmod(0o711)
            second_user.close(map(Path, [*folders, *_private_folders()]))

    def preload(self, provided: Iterable[str], own_code: str) -> None:
        """Have the server import, so that no fork has to. It does so while the judge goes on.

        It runs the `provided` import statements, and never a student's text: for `own_code` it
        imports the slow libraries that the code seems to use.
        """
        needs = _SLOW_MODULES.items()
        used = (name for name, words in needs if all(word in own_code for word in words.split()))
        new = {*provided, *(f"import {name}" for name in used)} - self._imported
        if new or not self._imported:  # the first reply also says that the server is ready
            self._imported |= new
            self._send(["import", sorted(new)], [])
            self._importing = True

    def start(
        self, channel: socket.socket, scratch: Path, folder: str, memory: int, file: int
    ) -> int:
        """Fork a process that talks on `channel`, with these limits in bytes; return its id."""
        if self.user:
            second_user.give(scratch, self.user)
        self._finish_importing()
        limits = {"memory": memory + self._process.memory_info().vms, "file": file}
        self._send(["start", str(scratch), folder, limits], [channel.fileno()])
        return self._reply()

    def stop(self, pid: int) -> None:
        self._send(["stop", pid], [])
        self._reply()

    def written_elsewhere(self) -> list[Path]:
        """By student code, outside its scratch folder."""
        return list(second_user.left_behind(self.user)) if self.user else []

    def _finish_importing(self) -> None:
        if self._importing:
            self._importing = False
            self._reply()

    def _send(self, message: list[Any], descriptors: list[int]) -> None:
        self._finish_importing()
        with self._while_alive():
            socket.send_fds(self._control, [json.dumps(message).encode()], descriptors)

    def _reply(self) -> int:
        with self._while_alive():
            return int(self._replies.readline())

    @contextmanager
    def _while_alive(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError):
            self.close()
            self._log.seek(0)
            cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CourseError(
                f"The process that runs student code stopped ({cause or 'it was killed'}). "
                "No student was charged for it; run the command again."
            ) from None


_early: list[WarmServer] = []


def start_early(confined: bool, count: int = 1) -> None:
    """Start the next servers now, so that they import while this process does."""
    _early[:] = [WarmServer(confined) for _ in range(count)]


def keep_early(number: int) -> None:
    """In a forked worker: use only this one of the servers that its parent started."""
    _early[:] = _early[number : number + 1]


def drop_early() -> None:
    while _early:
        _early.pop().close()


def server_for(confined: bool) -> WarmServer:
    return _early.pop() if _early else WarmServer(confined)


def _private_folders() -> list[str]:
    specs = filter(None, map(importlib.util.find_spec, confine.PRIVATE_PACKAGES))
    return [folder for spec in specs for folder in spec.submodule_search_locations or ()]


def _close(
    owner: int, control: socket.socket, process: subprocess.Popen[bytes], root: Path
) -> None:
    if os.getpid() == owner:  # a forked worker inherits this finalizer
        control.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
        process.kill()  # if it is still importing; it has then started nothing
        process.wait()
        shutil.rmtree(root, ignore_errors=True)
