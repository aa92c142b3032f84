"""General clues to why an answer fails. They need no solution, so `glmkit` holds none.

A clue states a fact about the student's code or results that was observed, and points at a place.
It never gives the code. To add one, write a function of the `Evidence` and put it in `CLUES`.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from glmkit import output, trouble
from glmkit.checking import work
from glmkit.checking.clues import (
    arguments,
    errors,
    known,
    models,
    parts,
    reading,
    results,
    running,
    search,
)
from glmkit.checking.clues.evidence import Clue, Evidence

Look = Callable[[Evidence], Clue | None]

_MOST = 3
_MOST_SECONDS = 1.8


def form_and_more(evidence: Evidence) -> Clue | None:
    """The result has the wrong form, and with that put aside, another clue accounts for it."""
    if found := results.wrong_form(evidence):
        words, read = found
        rest = replace(evidence, read=read)
        more = arguments.misused_argument(rest) or search.small_edits(rest)
        evidence.budget = rest.budget
        return Clue(f"{words} Also: {more.text}") if more else Clue(words, complete=False)
    return None


CLUES: list[Look] = [
    reading.changed_argument,
    reading.fails_on_integers,
    reading.parameters_differ,
    errors.caret_for_power,
    errors.symbol_compared,
    known.with_a_side_rule_broken,
    reading.outside_data,
    errors.usual_cause,
    reading.return_in_loop,
    reading.no_return,
    errors.broken_condition,
    results.text_for_numbers,
    models.against_a_sound_model,
    results.transformed,
    results.transformed_unless_extreme,
    known.in_ordinary_examples,
    running.column_meets_vector,
    reading.unused_argument,
    running.only_not_finite,
    reading.shared_array,
    parts.one_item_transformed,
    parts.wrong_part_of_form,
    form_and_more,
    arguments.misused_argument,
    reading.unused_loop_variable,
    search.small_edits,
    running.wrong_divisor,
    reading.rounds_unconnected,
    running.not_finite,
    parts.nearly_right,
    errors.operands_at_error,
    reading.stale_value,
    reading.unused_result,
    running.unequal_zip,
    results.wrong_shape,
    parts.wrong_without_a_step,
    parts.wrong_items,
    parts.wrong_examples,
]
"""Cheap and certain ones first. The search for an edit is by far the slowest."""


WHATEVER_IT_CALLS: list[Look] = [
    reading.parameters_differ,
    errors.caret_for_power,
    reading.return_in_loop,
    reading.unused_argument,
]
"""Those that stay true when the answer calls another one that is wrong."""


def clues(evidence: Evidence, looks: list[Look]) -> list[Clue]:
    """The clues that apply, up to the first that accounts for the failure."""
    found: list[Clue] = []
    with _without_side_effects(), work.last_resort(_MOST_SECONDS):
        for look in looks:
            try:
                clue = look(evidence)
            except Exception:
                # A result can be any object. One that a clue cannot read still gets its check.
                if trouble.strict():
                    raise
                continue
            found += [clue] if clue else []
            if (clue and clue.complete) or len(found) == _MOST:
                break
    return found


@contextmanager
def _without_side_effects() -> Iterator[None]:
    state = np.random.get_state()
    try:
        with output.capped(0), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    finally:
        np.random.set_state(state)
