"""The check that students run below each exercise."""

import os
import sys
from typing import Any

from glmkit import notes, trouble
from glmkit.checking import clues, sheet, tables
from glmkit.checking.clues import known
from glmkit.checking.clues.evidence import Clue, Evidence
from glmkit.checking.notebook import CheckResult, Notebook
from glmkit.checking.spec import Spec

Explanation = tuple[notes.Tone, str, list[str | notes.Table]]

NO_SHEET = (
    f"`{sheet.FILE}` is not in this notebook's folder. Keep the two files together, "
    "as you received them, and restart the kernel."
)


_BY_HAND = (
    "Work this example on paper. Then add a `print` after each step of your function, and run the "
    "check again: the first value that differs shows where to look."
)
_OTHER_TERMS = (
    "Your formula is right for another choice of η and T, but not for yours. Your choice is "
    "valid: work the formula out again from your own a(η)."
)


class CheckFailed(AssertionError):
    """Raised for nbgrader's Validate, which looks for errors."""


def check(name: str) -> None:
    """Try the notebook's function `name` on a few examples, and say what is wrong with it."""
    with trouble.supervised():
        tone, headline, parts = explanation(name, sys._getframe(1).f_globals)
    notes.show(tone, headline, *parts)
    if tone != "passed" and (trouble.strict() or os.getenv("NBGRADER_EXECUTION") == "validate"):
        raise CheckFailed(headline)


def explanation(name: str, names: dict[str, Any]) -> Explanation:
    """What `check` says, as plain data: the feedback page repeats it."""
    try:
        notebook = Notebook(names, sheet.load())
    except FileNotFoundError:
        return "failed", NO_SHEET, []
    if name not in notebook.specs:
        return "failed", f"The `{sheet.FILE}` in this folder has no check called `{name}`.", []
    result = notebook.result(name)
    if result.state == "passed":
        return "passed", f"`{name}` passes its visible check.", []
    if result.state == "undefined":
        advice = f"Run the cell that defines it. {trouble.AFTER_A_RESTART}"
        return "waiting", trouble.waiting_for(result.about), [advice]
    if result.error:
        return _syntax_error(result.about, result.error)
    if result.finding is None:
        loop = f"Clue: The loop {result.about} was still running. What should end it?"
        headline = f"`{name}`: It was stopped, because it had not finished these small examples."
        return "failed", headline, [loop if result.about else ""]
    if result.state == "waiting":
        return "waiting", result.finding.outcome.detail, []
    return _failure(notebook, name, result)


def _syntax_error(name: str, error: SyntaxError) -> Explanation:
    return (
        "failed",
        f"`{name}`: Its cell had a syntax error when you last ran it.",
        [
            f"{type(error).__name__}: {error.msg}\n"
            f"at line {error.lineno} of its cell: `{(error.text or '').strip()}`",
            "Python does not have that version of the function. Correct the cell and run it again.",
        ],
    )


def _failure(notebook: Notebook, name: str, result: CheckResult) -> Explanation:
    found = result.finding
    assert found
    causes = _causes(notebook, name, result)
    detail = found.outcome.detail
    parts: list[str | notes.Table] = [
        "" if any(cause.text == detail for cause in causes) else detail,
        tables.table(found),
        _in_own_terms(notebook, found.spec),
        *(f"{cause.label}: {cause.text}" for cause in causes),
    ]
    if not causes and found.spec.probe == "function" and not found.outcome.error:
        parts.append(_BY_HAND)
    if found.share:
        why = (
            "Some limits are met" if found.spec.probe == "applied" else "Only a side rule is broken"
        )
        parts.append(f"{why} here. That earns {found.share:.0%} of the points.")
    return "failed", f"`{name}`: {found.reason}", [part for part in parts if part]


def _in_own_terms(notebook: Notebook, spec: Spec) -> str:
    """Says so if the spec is a follow-up's, restated for the student's own parametrisation."""
    if not spec.follows or spec is notebook.specs[spec.name]:
        return ""
    return f"“Expected” is for the η and T that you chose in `{spec.follows.form.name}`."


def _causes(notebook: Notebook, name: str, result: CheckResult) -> list[Clue]:
    found = result.finding
    assert found
    spec, outcomes = result.examples
    evidence = Evidence(spec, outcomes, notebook.names, list(notebook.specs), notebook.provided)
    if earlier := notebook.held_back_by(name):
        first = Clue(
            f"`{name}` uses `{earlier}`, which does not pass its own check. "
            f"Correct `{earlier}` first, then run this check again."
        )
        return [first, *clues.clues(evidence, clues.WHATEVER_IT_CALLS)]
    if found.mistake and known.telling(found.mistake):
        return [Clue(found.mistake.hint, label=known.LABEL)]
    if _in_own_terms(notebook, spec) and notebook.passes_in_usual_terms(name):
        return [Clue(_OTHER_TERMS)]
    return clues.clues(evidence, clues.CLUES)
