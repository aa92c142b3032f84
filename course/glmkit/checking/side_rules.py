"""What is left of a test once its side rules are waived: the mathematics."""

from dataclasses import replace
from typing import Any

import numpy as np

from glmkit.checking.compare import difference
from glmkit.checking.spec import Case, Observe, Outcome, Spec


def waived(spec: Spec, outcomes: list[Outcome], observe: Observe) -> tuple[Spec, list[Outcome]]:
    """The spec without its side rules, and the function's outcomes on that."""
    kinds = {rule.kind for rule in spec.side_rules}
    edges = {index for rule in spec.side_rules for index in rule.cases}
    kept = [index for index in range(len(spec.cases)) if index not in edges]
    cases = in_floats(spec.cases) if "integers" in kinds else spec.cases
    core = replace(
        spec,
        cases=[cases[index] for index in kept],
        expected=[spec.expected[index] for index in kept],
        mistakes=(),
        side_rules=(),
    )
    converted = [index for index in kept if cases[index] is not spec.cases[index]]
    again = observe(replace(core, cases=[cases[index] for index in converted])) if converted else []
    latest = dict(enumerate(outcomes)) | dict(zip(converted, again, strict=True))
    outcomes = [latest[index] for index in kept]
    if "unchanged" in kinds:
        outcomes = [outcome._replace(changed=()) for outcome in outcomes]
    if "shape" in kinds:
        outcomes = [
            outcome
            if difference(outcome.value, expected, spec.rtol, spec.atol, squeeze=True)
            else outcome._replace(value=expected)
            for outcome, expected in zip(outcomes, core.expected, strict=True)
        ]
    return core, outcomes


def in_floats(cases: list[Case]) -> list[Case]:
    """Integers become floats, in each argument that some case gives as floats.

    So counts and indices stay as they are. A case with nothing to convert is returned itself.
    """
    real = {name for case in cases for name, value in case.items() if _kind(value) == "f"}

    def converted(case: Case) -> Case:
        whole = [name for name in real & case.keys() if _kind(case[name]) in ("i", "u", "b")]
        return case | {name: case[name] * 1.0 for name in whole} if whole else case

    return [converted(case) for case in cases]


def _kind(value: Any) -> str:
    return np.asarray(value).dtype.kind if isinstance(value, np.ndarray | int | float) else ""
