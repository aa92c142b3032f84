"""Clues for an answer that is right in part: in some items, or on some examples."""

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from glmkit.checking import probes
from glmkit.checking.clues.evidence import Clue, Evidence, Example, convincing
from glmkit.checking.clues.results import ORDINALS, listed, relation
from glmkit.checking.clues.sizes import scalars
from glmkit.checking.compare import difference, numbers
from glmkit.checking.spec import Case

_TRAITS: dict[str, Callable[[np.ndarray], Any]] = {
    "is one-dimensional": lambda array: array.ndim == 1,
    "is a table": lambda array: array.ndim == 2,
    "has more than two columns": lambda array: array.ndim == 2 and array.shape[1] > 2,
    "has a constant column": lambda array: (
        array.ndim == 2
        and len(array) > 1
        and ((np.ptp(array, axis=0) == 0) & (array[0] != 1)).any()
    ),
    "holds only very small numbers": lambda array: 0 < abs(array).max(initial=0) < 1e-6,
    "holds a very large number": lambda array: abs(array).max(initial=0) >= 100,
}


def one_item_transformed(evidence: Evidence) -> Clue | None:
    _, wrong = _wrong_items(evidence)
    faults = relation(evidence, *wrong.values()) if len(wrong) == 1 else None
    return Clue(f"Only {next(iter(wrong))} is wrong. {listed(faults)}") if faults else None


def wrong_items(evidence: Evidence) -> Clue | None:
    items, wrong = _wrong_items(evidence)
    if not wrong:
        return None
    text = f"Only {' and '.join(wrong)} {'is' if len(wrong) == 1 else 'are'} wrong."
    for found in evidence.definitions[:1]:
        match found.tree.body[-1]:
            case ast.Return(ast.Tuple(parts) | ast.List(parts)) if len(parts) == len(items):
                pairs = zip(parts, items, strict=True)
                text += f" Look at {' and '.join(found.quote(p) for p, k in pairs if k in wrong)}."
    return Clue(text, complete=False)


def _wrong_items(evidence: Evidence) -> tuple[list[str], dict[str, list[Example]]]:
    """The names of a result's items, and those that are wrong, unless all are."""
    examples, probe = [each for each in evidence.examples if not each.error], evidence.spec.probe
    usable = examples and probe in ("function", "formula")
    items = dict(_items(examples, probe == "formula")) if usable else {}
    wrong = {
        name: parts
        for name, parts in items.items()
        if not all(evidence.equal(part.got, part.expected) for part in parts)
    }
    return list(items), wrong if len(wrong) < len(items) else {}


def _items(examples: list[Example], of_vectors: bool) -> Iterator[tuple[str, list[Example]]]:
    """Each item that all the results have, as examples of its own."""
    results = [value for example in examples for value in (example.got, example.expected)]
    keys: dict[str, Any] = {}
    if all(isinstance(value, dict) for value in results):
        keys = {f"`{key}`": key for key in results[1] if all(key in value for value in results)}
    elif (of_vectors or list in map(type, results)) and all(
        isinstance(value, list) or np.ndim(value) == 1 for value in results
    ):
        counts = {len(value) for value in results}
        if len(counts) == 1 and (count := counts.pop()) <= len(ORDINALS):
            keys = {f"the {ORDINALS[k]} item": k for k in range(count)}
    for name, key in keys.items():
        yield name, [e._replace(got=e.got[key], expected=e.expected[key]) for e in examples]


def wrong_part_of_form(evidence: Evidence) -> Clue | None:
    """The gap from log p varies with y (rows), with the parameters (columns), or with both."""
    if evidence.spec.probe != "family" or any(each.error for each in evidence.examples):
        return None
    if broken := next((each for each in evidence.examples if each.broken), None):
        return _unreal_part(evidence, broken.case)
    gaps = [each.got - each.expected for each in evidence.examples]

    def flat(change: Callable[[np.ndarray], np.ndarray]) -> bool:
        scale = max(abs(each.expected).max() for each in evidence.examples)
        return all(abs(change(gap)).max() <= 1e-6 * scale for gap in gaps)

    if not flat(lambda gap: gap - gap[:1] - gap[:, :1] + gap[0, 0]):
        return Clue(
            "Your η·T does not match the terms of log p that hold both y and a parameter. "
            "Correct η or T first; a and b follow from them.",
            complete=False,
        )
    by_y, by_parameter = not flat(lambda g: g - g[:1]), not flat(lambda g: g - g[:, :1])
    if by_y and by_parameter:
        return Clue("η and T are valid. With them, both a and b are wrong.")
    if by_y or by_parameter:
        part, what = ("b", "y") if by_y else ("a", "the parameters")
        return Clue(f"η and T are valid. The gap changes only with {what}, so look at {part}.")
    return Clue("η and T are valid. The gap is a constant: look at a factor in b, or a term in a.")


def _unreal_part(evidence: Evidence, case: Case) -> Clue | None:
    if not evidence.scratch:
        return None
    function, options = evidence.scratch.function, evidence.spec.options
    [outcome] = evidence.metered(lambda: probes.run("family", function, [case], options))
    part = next(name for name, values in outcome.value.items() if not np.isfinite(values).all())
    if part == "log_b":
        return Clue("Your b is not a positive number for every y. The task asks for b, not log b.")
    return Clue(
        f"Your `{part}` is not a finite real number at some of these values. Look for the "
        "logarithm or root of a negative number, or a division by 0.",
        complete=False,
    )


def nearly_right(evidence: Evidence) -> Clue | None:
    """Every miss is tiny, as when a small number is added for safety."""
    pairs = [(each.got, each.expected) for each in evidence.wrong]
    if (
        not pairs
        or not convincing(right for _, right in pairs)
        or any(difference(*pair, 1e-3, 0) for pair in pairs)
    ):
        return None
    return Clue(
        "Your numbers agree with the expected ones in the first three digits, but not in all. "
        "Look for a rounded constant, a small added number, or a loop that stops too soon."
    )


def wrong_without_a_step(evidence: Evidence) -> Clue | None:
    """A count is 0, so no loop over it runs, and the result is wrong all the same."""
    counts = scalars([example.case for example in evidence.examples])
    for found in evidence.definitions[:1]:
        loops = (node for node in found.tree.body if isinstance(node, ast.For))
        for loop, name in itertools.product(loops, counts):
            idle = [each for each in evidence.wrong if each.case[name] == 0 and not each.error]
            if idle and ast.unparse(loop.iter) == f"range({name})":
                return Clue(
                    f"It is wrong even where `{name}` is 0, and the loop in line {loop.lineno} "
                    "does not run. So look at the lines outside the loop, such as the start.",
                    complete=False,
                )
    return None


def wrong_examples(evidence: Evidence) -> Clue | None:
    """One property of the input tells the examples that fail from those that pass."""
    examples = [each for each in evidence.examples if not (each.right and each.trivial)]
    fails = [not each.right for each in examples]
    if all(fails) or not any(fails) or evidence.spec.probe != "function":
        return None
    wrong = {index for index, each in enumerate(evidence.examples) if not each.right}
    edges = [rule.when for rule in evidence.spec.side_rules if wrong <= set(rule.cases)]
    cases = [example.case for example in examples]
    matches = edges[:1] or [words for words, holds in _traits(cases) if holds == fails]
    if len(matches) != 1:
        return None
    return Clue(
        f"It is wrong in the examples where {matches[0]}, and right in the others.",
        False,
    )


def _traits(cases: Sequence[Case]) -> Iterator[tuple[str, list[bool]]]:
    numeric = scalars(cases)
    for name, values in numeric.items():
        yield f"`{name}` is 0", [value == 0 for value in values]
        yield f"`{name}` is negative", [value < 0 for value in values]
        if all(isinstance(value, int) for value in values):
            yield f"`{name}` is more than 1", [value > 1 for value in values]
        else:
            yield f"`{name}` is not 1", [value != 1 for value in values]
    for name in (name for name in cases[0] if name not in numeric):
        arguments = [case[name] for case in cases]
        arrays = [array for array in map(numbers, arguments) if array is not None]
        for words, trait in _TRAITS.items() if len(arrays) == len(cases) else ():
            yield f"`{name}` {words}", [bool(trait(array)) for array in arrays]
