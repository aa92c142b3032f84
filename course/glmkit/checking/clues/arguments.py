"""Clues from calling the student's function with other arguments."""

import itertools
from collections.abc import Iterator
from typing import Any

from glmkit.checking.clues.evidence import Clue, Evidence, convincing
from glmkit.checking.clues.results import factors, listed
from glmkit.checking.clues.sizes import scalars
from glmkit.checking.clues.trial import mends_enough
from glmkit.checking.spec import Case

_Variant = tuple[str, dict[str, list[Any]]]
"""The clue, and for each argument that changes, its value in each case."""


def misused_argument(evidence: Evidence) -> Clue | None:
    """It is right once a count is shifted, a number is scaled, or two arguments are exchanged."""
    examples = evidence.examples
    if evidence.spec.probe != "function" or not evidence.scratch:
        return None
    if not convincing(each.expected for each in evidence.wrong):
        return None
    left_for_edits = evidence.budget * 0.8
    first = [each.right for each in examples].index(False)

    def passes(cases: list[Case]) -> list[bool]:
        """For each example, or none if the first that is wrong now still is."""
        assert evidence.scratch
        function = evidence.scratch.function

        def agrees(k: int) -> bool:
            return evidence.agrees(evidence.run(function, cases[k]), examples[k].expected)

        return [agrees(k) for k in range(len(cases))] if agrees(first) else []

    given = [example.case for example in examples]
    for words, values in _variants(given):
        if evidence.budget < left_for_edits:
            break
        if (passed := passes(_with(given, values))) and mends_enough(evidence, passed):
            # A threshold can take a whole range of values, so one that fits means little.
            moved = {
                k: [x * 1.01 if isinstance(x, float) else x for x in v] for k, v in values.items()
            }
            scaled = any(isinstance(v[0], float) for v in values.values())
            if not (scaled and passes(_with(given, moved))):
                return Clue(
                    words + " Some examples also fail for a second reason." * (not all(passed))
                )
    return None


def _with(cases: list[Case], values: dict[str, list[Any]]) -> list[Case]:
    return [case | {k: v[i] for k, v in values.items()} for i, case in enumerate(cases)]


def _variants(cases: list[Case]) -> Iterator[_Variant]:
    shifted, scaled = list(_shifted(cases)), list(_scaled(cases))
    both = (
        (f"{a} {b}", one | other) for (a, one), (b, other) in itertools.product(shifted, scaled)
    )
    return itertools.chain(shifted, scaled, _exchanged(cases), both)


def _shifted(cases: list[Case]) -> Iterator[_Variant]:
    for name, values in scalars(cases).items():
        if all(isinstance(value, int) for value in values):
            for shift, word in ((1, "smaller"), (-1, "larger")):
                words = f"Your function acts as if `{name}` were {word} by 1."
                yield words, {name: [value + shift for value in values]}


def _scaled(cases: list[Case]) -> Iterator[_Variant]:
    for name, values in scalars(cases).items():
        if not all(isinstance(value, int) for value in values):
            start = f"Look at how your function uses `{name}`."
            for faults, factor in factors(cases, by_arguments=False):
                yield f"{start} {listed(faults)}", {name: list(values / factor)}
            if min(values) > 0:
                yield f"{start} It is squared once too often.", {name: [v**0.5 for v in values]}
                yield f"{start} A square is missing.", {name: [v**2 for v in values]}


def _exchanged(cases: list[Case]) -> Iterator[_Variant]:
    for a, b in itertools.combinations(cases[0], 2):
        words = f"Your function uses `{a}` where `{b}` belongs, and `{b}` where `{a}` belongs."
        yield words, {a: [case[b] for case in cases], b: [case[a] for case in cases]}
