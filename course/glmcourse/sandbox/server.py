"""The warm server: imports once what students may import, then forks a process for each run.

It is started as a program of its own, never forked from the judge, whose memory holds the answers.
It ends, and ends its processes, when the judge's end of the control socket closes.
"""

import contextlib
import gc
import json
import os
import random
import resource
import shutil
import signal
import socket
import sys
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from glmcourse.sandbox import confine, shell
from glmcourse.sandbox.runner import Runner
from glmcourse.sandbox.warm_up import preload, warm_up

_OPEN_FILES = 64


def main(descriptor: int, root: str, how: confine.Method | None, private: list[str]) -> None:
    """Serve until the judge goes. `private` lists the folders to hide, if it is confined."""
    control = socket.socket(fileno=descriptor)
    ipython = shell.start()
    warm_up()
    del os.environ["HOME"]  # it was only there for matplotlib's font cache
    if how:
        confine.confine_server(how, Path(root), [*map(Path, private)])
    for name in [name for name in sys.modules if name.split(".")[0] in confine.PRIVATE_PACKAGES]:
        del sys.modules[name]

    running: set[int] = set()
    with contextlib.suppress(ConnectionError):
        while (received := socket.recv_fds(control, 1 << 16, 1))[0]:
            match json.loads(received[0]), received[1]:
                case ["start", scratch, folder, limits], [channel]:
                    if (pid := os.fork()) == 0:
                        control.close()
                        _be_student(ipython, channel, scratch, folder, limits, how)
                    os.close(channel)
                    running.add(pid)
                case ["import", statements], []:
                    preload(statements)
                    gc.freeze()  # or each fork's first collection would copy every page
                    pid = 0
                case ["stop", pid], []:
                    _stop(pid)
                    running.remove(pid)
            control.sendall(b"%d\n" % pid)
    for pid in running:
        _stop(pid)
    shutil.rmtree(root, ignore_errors=True)
    os._exit(0)


def _stop(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)  # without confinement, it may have started others
    os.waitpid(pid, 0)


def _be_student(
    ipython: Any,
    channel: int,
    scratch: str,
    folder: str,
    limits: dict[str, int],
    how: confine.Method | None,
) -> NoReturn:
    try:
        gc.enable()
        os.setsid()
        os.chdir(Path(scratch, folder))
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        # Where a kernel puts the working folder: after the standard library.
        packages = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(packages, 0), "")
        for kind, most in [
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_FSIZE, limits["file"]),
            (resource.RLIMIT_NOFILE, _OPEN_FILES),
            *([(resource.RLIMIT_AS, limits["memory"])] if sys.platform == "linux" else []),
        ]:
            resource.setrlimit(kind, (most, most))
        if how:
            confine.confine_student(how, Path(scratch))
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # both now lead nowhere
        sys.stdout = sys.stderr = shell.OUTPUTS
        random.seed(0)  # so that a regrade repeats
        np.random.seed(0)
        runner = Runner(socket.socket(fileno=channel), ipython)
        runner.serve()
    finally:
        os._exit(0)
