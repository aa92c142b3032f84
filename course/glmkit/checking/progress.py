"""The table at the end of a notebook: how every exercise stands."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from glmkit import notes, output, trouble
from glmkit.checking import sheet
from glmkit.checking.notebook import Notebook
from glmkit.checking.visible import NO_SHEET

_PLACEHOLDER = "YOUR ANSWER HERE"
_HAND_IN = (
    "To hand in: choose Kernel → Restart Kernel and Run All Cells, save, and upload this `.ipynb` "
    "file, or press Submit under Nbgrader → Assignment List if your course uses it."
)


def progress() -> None:
    """Run every check, and show what passes so far."""
    names = sys._getframe(1).f_globals
    try:
        rows, specs, _ = sheet.load()
    except FileNotFoundError:
        notes.show("failed", NO_SHEET)
        return
    notebook, blank = Notebook(names, sheet.load()), _blank_answers(rows, names)
    table, points = [["Exercise", "Points", "So far"]], defaultdict[str, float](float)
    earned = 0.0
    for row in rows:
        if row.name in specs:
            with trouble.supervised(), output.capped(0):
                state, share, depends_on = _state(notebook, row.name)
            earned += share * row.points
            points[depends_on] += (1 - share) * row.points
        elif row.name in blank:
            state = f"{notes.MARKS['waiting']} blank in the saved file"
        else:
            state = "  marked by a TA" if row.written else "  see its test cell"
        table.append([row.title, f"{row.points:g}", state])
    passed = sum(notebook.result(name).state == "passed" for name in specs)
    checked = sum(row.points for row in rows if row.name in specs)
    undefined = any(notebook.result(name).state == "undefined" for name in specs)
    notes.show(
        "passed" if passed == len(specs) and not blank else "waiting",
        f"{passed} of {len(specs)} exercises pass their visible checks.",
        table,
        f"The visible checks give {earned:g} of their {checked:g} points.",
        *(
            f"Up to {more:g} more points are in exercises that use `{name}`. The grader gives "
            f"those a right `{name}`, so they may earn their points already."
            for name, more in points.items()
            if name
        ),
        trouble.AFTER_A_RESTART if undefined else "",
        "Points come from hidden tests, which go further: they try other sizes and values, "
        "though nothing that the task does not state.",
        _HAND_IN,
    )


def _state(notebook: Notebook, name: str) -> tuple[str, float, str]:
    """The words for an exercise, the share that it earns, and any exercise that holds it back."""
    result, marks = notebook.result(name), notes.MARKS
    if result.state == "passed":
        return f"{marks['passed']} passes", 1, ""
    share = result.finding.share if result.finding else 0
    if earlier := notebook.held_back_by(name):
        return f"{marks['waiting']} cannot be checked until {earlier} passes", share, earlier
    words = {
        "undefined": f"{marks['waiting']} its cell has not been run",
        "waiting": f"{marks['waiting']} not written yet",
        "syntax error": f"{marks['failed']} its cell has a syntax error",
        "endless": f"{marks['failed']} does not finish",
        "failed": f"{marks['failed']} " + (f"earns {share:.0%}" if share else "fails its check"),
    }
    return words[result.state], share, ""


def _blank_answers(rows: list[sheet.Row], names: dict[str, Any]) -> set[str]:
    """The written answers that the saved notebook leaves as released. A kernel sees no Markdown."""
    written = {row.name for row in rows if row.written}
    running = Path(names.get("__vsc_ipynb_file__") or os.getenv("JPY_SESSION_NAME", "")).name
    files = [path for path in Path().glob("*.ipynb") if written]
    files = [path for path in files if path.name == running] or files
    try:
        [file] = files
        cells = json.loads(file.read_bytes())["cells"]
    except (OSError, ValueError, KeyError):  # no file, as on Colab, or no telling which it is
        return set()
    return written & {
        cell["metadata"].get("nbgrader", {}).get("grade_id")
        for cell in cells
        if "".join(cell["source"]).strip() in ("", _PLACEHOLDER)
    }
