"""Clues for a result that is the right one, transformed."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from glmkit.checking.clues.evidence import Clue, Evidence, Example, convincing
from glmkit.checking.clues.sizes import scalars, sizes
from glmkit.checking.compare import difference, numbers

Array = np.ndarray
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]

_FEWEST_FOR_A_FREE_NUMBER = 3
_CONSTANTS = {
    1: "",
    2: "it is 2 times too large",
    0.5: "it is 2 times too small",
    100: "it is 100 times too large, as a percentage would be",
}
_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "it is 1 minus the expected value": lambda right: 1 - right,
    "it is 1 divided by the expected value": lambda right: 1 / right,
    "it is the square of the expected value": np.square,
    "it is the square root of the expected value": np.sqrt,
    "it is the logarithm of the expected value": np.log,
    "it is e to the power of the expected value": np.exp,
    "it is the absolute value of the expected one": np.abs,
}
# Each turns the student's result into the expected one. They get both, as arrays.
_OF_YOURS: dict[str, Callable[[Array, Array], Any]] = {
    "it has an extra or a missing axis of length 1, so its shape is wrong": (
        lambda got, right: got.reshape(right.shape) if _core(got) == _core(right) else None
    ),
    "its rows and columns are exchanged": lambda got, _: got.T,
    "its entries are in reverse order": lambda got, _: got[::-1],
    "it is flat, where a table is expected": (
        lambda got, right: got.reshape(right.shape) if got.ndim == 1 else None
    ),
    "it holds the separate terms, which are not yet added up": lambda got, _: got.sum(),
    "it holds the separate terms, which are not yet averaged": lambda got, _: got.mean(),
    "it holds the separate factors, which are not yet multiplied": lambda got, _: got.prod(),
    "its rows are not yet added together": lambda got, _: got.sum(axis=0),
    "its columns are not yet added together": lambda got, _: got.sum(axis=1),
    "it has one entry or row too many, at the start": lambda got, _: got[1:],
    "it has one entry or row too many, at the end": lambda got, _: got[:-1],
    "it has one column too many, at the start": lambda got, _: got[:, 1:],
    "it has one column too many, at the end": lambda got, _: got[:, :-1],
    "only its last entry or row is asked for": lambda got, _: got[-1],
    "only its diagonal is asked for": lambda got, _: np.diagonal(got),
}
# Each turns the expected result into the student's.
_OF_EXPECTED: dict[str, Callable[[Array], Any]] = {
    "it is the sum of all the expected entries, which should stay separate": np.sum,
    "it is the mean of all the expected entries, which should stay separate": np.mean,
    "the first entry or row is missing": lambda right: right[1:],
    "the last entry or row is missing": lambda right: right[:-1],
    "the first column is missing": lambda right: right[:, 1:],
    "the last column is missing": lambda right: right[:, :-1],
    "it is only the first entry or row of what is expected": lambda right: right[0],
    "it is only the last entry or row of what is expected": lambda right: right[-1],
    "it is only the diagonal of what is expected": np.diagonal,
}


class _Pair(NamedTuple):
    got: Array
    right: Array


def transformed(evidence: Evidence) -> Clue | None:
    """The result has the right numbers in another form, or numbers related to them, or both."""
    if evidence.spec.probe == "family" or any(e.error or e.broken for e in evidence.examples):
        return None
    faults = relation(evidence, evidence.examples)
    if not faults:
        return None
    # A gap says little about its cause, so the search goes on.
    return Clue(f"Your result {_differs(faults)}", complete="same amount" not in faults[-1])


def text_for_numbers(evidence: Evidence) -> Clue | None:
    for each in evidence.wrong[:1]:
        if isinstance(each.got, str) and numbers(each.expected) is not None:
            kind = re.fullmatch(r"<(\w+)>", each.got)  # as a probe describes any other object
            return Clue(
                f"You return {f'a `{kind[1]}`' if kind else 'text'}. The task asks for numbers."
            )
    return None


def transformed_unless_extreme(evidence: Evidence) -> Clue | None:
    """The same, but for the extreme examples, which often fail for a second reason."""
    if transformed(evidence):
        return None
    usable = [each for each in evidence.examples if not (each.error or each.broken)]
    subsets, total = [usable, [each for each in usable if not each.extreme]], len(evidence.examples)
    for some in subsets if evidence.spec.probe != "family" else ():
        enough = total > len(some) >= 2 and not all(each.right for each in some)
        if enough and (faults := relation(evidence, some)):
            return Clue(
                f"In {len(some)} of {total} examples, your result {_differs(faults)} "
                "The rest fail for a second reason."
            )
    return None


def _differs(faults: list[str]) -> str:
    ways = "one way only" if len(faults) == 1 else f"{len(faults)} ways"
    return f"differs from the expected one in {ways}. {listed(faults)}"


def listed(faults: Sequence[str]) -> str:
    return ". Also, ".join([faults[0][0].upper() + faults[0][1:], *faults[1:]]) + "."


def relation(evidence: Evidence, examples: Sequence[Example]) -> list[str] | None:
    """All that separates these results from the expected ones, if it is the same each time."""
    arranged = list(_arrangements(examples))
    for words, pairs in arranged:
        if (
            words
            and _equal(evidence, pairs)
            and (words[-1] in _CERTAIN or convincing(pair.right for pair in pairs))
        ):
            return words
    for words, pairs in arranged:
        if convincing((pair.right for pair in pairs), 1 + bool(words)) and (
            more := _in_value(evidence, examples, pairs)
        ):
            return words + more
    return None


_CERTAIN = list(_OF_YOURS)[:4]
"""These lose no number, so they cannot match by chance."""


def _arrangements(examples: Sequence[Example]) -> Iterator[tuple[list[str], list[_Pair]]]:
    """Ways to read the results so that each has the shape of the expected one."""
    for unpacked, results in _items(examples):
        raw = [(numbers(r), numbers(e.expected)) for r, e in zip(results, examples, strict=True)]
        pairs = [_Pair(a, b) for a, b in raw if a is not None and b is not None]
        if len(pairs) < len(raw):
            continue
        if _same_shapes(pairs):
            yield unpacked, pairs
        for words, change in _OF_YOURS.items():
            changed = [_Pair(_tried(change, *pair), pair.right) for pair in pairs]
            if _same_shapes(changed) and not _identical(changed, pairs):
                yield [*unpacked, words], changed
        for words, reduce in () if unpacked else _OF_EXPECTED.items():
            changed = [_Pair(pair.got, _tried(reduce, pair.right)) for pair in pairs]
            if _same_shapes(changed) and not _identical(changed, pairs):
                yield [*unpacked, words], changed


def _items(examples: Sequence[Example]) -> Iterator[tuple[list[str], list[Any]]]:
    results = [example.got for example in examples]
    yield [], results
    if all(isinstance(result, list) for result in results):
        counts = {len(result) for result in results}
        if len(counts) == 1 and 1 < (count := counts.pop()) <= len(ORDINALS):
            for k in range(count):
                words = f"it has {count} items, and only the {ORDINALS[k]} is asked for"
                yield [words], [result[k] for result in results]


def _tried(change: Callable[..., Any], *arrays: Array) -> Any:
    try:
        return change(*arrays)
    except (ValueError, IndexError):
        return None


def _core(array: Array) -> tuple[int, ...]:
    return array.squeeze().shape


def _same_shapes(pairs: list[_Pair]) -> bool:
    return all(a is not None and b is not None and a.shape == b.shape for a, b in pairs)


def _identical(new: list[_Pair], old: list[_Pair]) -> bool:
    return all(all(map(np.array_equal, a, b)) for a, b in zip(new, old, strict=True))


def _equal(evidence: Evidence, pairs: Sequence[tuple[Any, Any]]) -> bool:
    return all(evidence.equal(got, right) for got, right in pairs)


def _in_value(evidence: Evidence, examples: Sequence[Example], pairs: list[_Pair]) -> list[str]:
    got, right = (np.concatenate([*map(np.ravel, side)]) for side in zip(*pairs, strict=True))
    if not got.any():
        return []
    largest = np.argmax(np.where(np.isfinite(right), abs(right), 0))
    for words, factor in factors([example.case for example in examples], by_arguments=True):
        scale = np.repeat(factor, [pair.right.size for pair in pairs])
        near = abs(got[largest] - scale[largest] * right[largest]) <= 1e-3 * abs(got[largest])
        if near and evidence.equal(got / scale, right):
            return words
    for phrase, function in _FUNCTIONS.items():
        if evidence.equal(got, function(right)):
            return [phrase]
    gap = got[largest] - right[largest]
    if len(np.unique(right)) < _FEWEST_FOR_A_FREE_NUMBER:
        return []
    ratio = got[largest] / right[largest]
    if evidence.equal(got / ratio, right):
        return [f"it is {ratio:.6g} times the expected value"]
    if evidence.equal(got - gap, right):
        return [f"it is too {'large' if gap > 0 else 'small'} by the same amount, {abs(gap):.6g}"]
    for digits in range(7):
        if len(np.unique(got)) > 2 and np.allclose(
            got, np.round(right, digits), rtol=1e-12, atol=0
        ):
            return [f"it is rounded to {digits} decimals" if digits else "it is rounded"]
    return []


def factors(cases: Sequence[Any], by_arguments: bool) -> Iterator[tuple[list[str], Array]]:
    """The usual wrong factors, simplest first, each in words and with its value in each case."""
    variable = {"": np.ones(len(cases))}
    # Where a size never varies, the factor may be a plain number that happens to equal it.
    quantities: dict[str, Any] = {
        words if len(set(lengths)) > 1 else f"{lengths[0]}, which is {words} here": lengths
        for words, lengths in sizes(cases).items()
        if set(lengths) - {1, 2}
    }
    if by_arguments:
        varied = {k: np.array(v) for k, v in scalars(cases).items() if len(set(v)) > 1 and all(v)}
        quantities |= {f"`{name}`": values for name, values in varied.items()}
        quantities |= {f"the square of `{name}`": values**2 for name, values in varied.items()}
        quantities |= {f"the root of `{k}`": v**0.5 for k, v in varied.items() if v.min() > 0}
    for words, values in quantities.items():
        variable[f"it is divided by {words}"] = 1 / np.array(values)
        variable[f"it is multiplied by {words}"] = np.array(values, float)
    for words, lengths in sizes(cases).items():
        if min(lengths) > 1 and len(set(lengths)) > 1:
            ratio = np.array(lengths) / (np.array(lengths) - 1)
            phrase = f"it is too large by m/(m − 1), where m is {words}"
            variable |= {phrase: ratio, phrase.replace("by", "by the root of", 1): np.sqrt(ratio)}
    for by_size, values in variable.items():
        for constant, by_constant in _CONSTANTS.items():
            for sign, by_sign in ((1, ""), (-1, "its sign is reversed")):
                if words_of_all := [each for each in (by_sign, by_size, by_constant) if each]:
                    yield words_of_all, sign * constant * values


def wrong_form(evidence: Evidence) -> tuple[str, Callable[[Any, Any], Any]] | None:
    """Words for a form that is wrong whatever the values are, and a way to read past it."""

    def first_item(got: Any, _: Any) -> Any:
        return got[0] if isinstance(got, list) and got else got

    def without_axis(got: Any, expected: Any) -> Any:
        array, right = numbers(got), numbers(expected)
        fits = array is not None and right is not None and _core(array) == _core(right)
        return np.reshape(got, np.shape(expected)) if fits else got

    def misfit(got: Any, expected: Any) -> bool:
        return difference(got, expected, 0, 0) in ("type", "shape", "none")

    examples = [each for each in evidence.wrong if not each.error]
    if not examples or evidence.wrong[0].error:  # the example on screen has no result
        return None
    if not all(misfit(each.got, each.expected) for each in examples):
        return None
    forms: dict[str, Callable[[Any, Any], Any]] = {
        "Your result has an extra or a missing axis of length 1.": without_axis
    }
    if any(numbers(each.got) is None for each in examples):
        forms["You return several things, where the task asks for one."] = first_item
    for words, read in forms.items():
        if not any(misfit(read(each.got, each.expected), each.expected) for each in examples):
            return words, read
    return None


def wrong_shape(evidence: Evidence) -> Clue | None:
    """Say which lengths the result follows, and which it should."""
    if not evidence.wrong or evidence.wrong[0].error:  # the example on screen has no result
        return None
    examples = [each for each in evidence.wrong if not each.error]
    got, right = ([numbers(each[side]) for each in examples] for side in (1, 2))
    if any(array is None for array in [*got, *right]):
        return None
    named = sizes([example.case for example in examples])
    yours, wanted = (_shape_in_words(side, named) for side in (got, right))
    if yours and wanted and yours != wanted:
        return Clue(f"Your result is {yours}. It should be {wanted}.", complete=False)
    shapes = [(np.shape(each.got), np.shape(each.expected)) for each in examples]
    gaps = {tuple(np.subtract(a, b)) if len(a) == len(b) else () for a, b in shapes}
    if len(gaps) == 1 and np.count_nonzero(gap := gaps.pop()) == 1 and len(gap) <= 2:
        unit = "entries" if len(gap) == 1 else "rows" if gap[0] else "columns"
        amount = f"{abs(sum(gap))} too {'many' if sum(gap) > 0 else 'few'}"
        return Clue(f"Count the {unit} of your result: it has {amount}.", complete=False)
    return None


def _shape_in_words(arrays: list[Any], named: dict[str, tuple[int, ...]]) -> str:
    if len({array.ndim for array in arrays}) > 1:
        return ""
    words = {lengths: name for name, lengths in named.items()}
    axes = [
        words.get(lengths) or (str(lengths[0]) if len(set(lengths)) == 1 else "")
        for lengths in zip(*(array.shape for array in arrays), strict=True)
    ]
    if not all(axes):
        return ""
    if len(axes) == 1:
        return f"a vector whose length is {axes[0]}"
    return f"an array of shape ({', '.join(axes)})" if axes else "a single number"
