"""Time what a student waits for: each notebook, its checks, and its widgets' redraws.

python benchmarks/notebooks.py [A ...]
"""

import contextlib
import io
import json
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glmcourse.course import notebooks
from glmcourse.course.folder import Course

COURSE = Course.around(Path(__file__).parent)


def settings(control: Any) -> list[Any]:
    """Every choice of a list; both ends of a slider. The last is where it began."""
    if hasattr(control, "options"):
        values = [each[1] if isinstance(each, tuple) else each for each in control.options]
    else:
        ends = (control.min, control.max)
        values = [control.base**end if hasattr(control, "base") else end for end in ends]
    return [*values, control.value]


def redraws(explorer: Any) -> Iterator[float]:
    for name, control in explorer.controls.items():
        for value in settings(control):
            start = time.perf_counter()
            explorer.set(**{name: value})
            yield time.perf_counter() - start
            if explorer.error:
                raise explorer.error


def row(assignment: str) -> str:
    """Runs in a new process, so that imports are paid for as a student pays for them."""
    from IPython.core.interactiveshell import InteractiveShell

    os.environ["GLMKIT_STRICT"] = "1"
    os.chdir(COURSE.root / "source" / assignment)
    shell, total = InteractiveShell.instance(), 0.0
    checks, frames = list[tuple[float, str]](), list[tuple[float, str]]()
    for cell in json.loads(COURSE.notebook(assignment).read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            code, start = notebooks.visible_part(cell), time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                outcome = shell.run_cell(code)
            seconds = time.perf_counter() - start
            outcome.raise_error()
            total += seconds
            if notebooks.is_test(cell):
                checks.append((seconds, "".join(re.findall(r"check\(.(\w+)", code))))
            elif hasattr(outcome.result, "controls"):
                widget = re.findall(r"figures\.(\w+)", code)[-1]
                frames += [(each, widget) for each in redraws(outcome.result)]
    slowest = " | ".join(
        f"{t * 1000:.0f} ms, `{name}`" for t, name in (max(checks), max(frames, default=(0, "")))
    )
    return f"| {assignment} | {total:.1f} s | {slowest} |"


def main() -> None:
    print("| Assignment | Run All | Slowest check | Slowest redraw |\n|---|--:|--:|--:|")
    names = [COURSE.assignment(prefix) for prefix in sys.argv[1:]] or COURSE.assignments()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for line in pool.imap(row, names):
            print(line, flush=True)


if __name__ == "__main__":
    main()
