"""Clues for an applied exercise, from comparing its result with that of a sound model."""

import ast
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from glmkit.checking import applied
from glmkit.checking.applied import PREDICTIONS
from glmkit.checking.clues.evidence import Clue, Evidence

Array = np.ndarray

# What corrects the value, the words for that, and the usual cause.
_RESCALINGS: list[tuple[Callable[[Array], Array], str, str]] = [
    (np.exp, "e to the power of it", "Is it still on the scale of logarithms?"),
    (lambda v: -v, "its negative", "Check its sign, and which way round it compares."),
    (np.log, "its logarithm", "Check which scale the task asks for."),
    (lambda v: 1 / v, "1 divided by it", "Check which way round the ratio is."),
    *(
        (lambda v, k=k: v * 10.0**k, f"{10.0**k:g} times it", "Check its units.")
        for k in (2, -2, 3, -3)
    ),
]
_FOR_PREDICTIONS = [
    *_RESCALINGS,
    (lambda v: 1 / (1 + np.exp(-v)), "the sigmoid of it", "Is it η, where the mean is needed?"),
    (lambda v: 1 - v, "1 minus it", "Is it the probability of the other class?"),
]
_CLOSELY = 0.8
"""The share of a variation that must be accounted for."""


def against_a_sound_model(evidence: Evidence) -> Clue | None:
    if evidence.spec.probe != "applied":
        return None
    spec, [outcome] = applied.attempted(evidence.spec, evidence.outcomes)
    rules, got = spec.expected[0]["rules"], applied.parts(outcome.value)
    sound = applied.parts(spec.expected[0])

    def missed(result: dict[str, Array]) -> list[str]:
        return [each.key for each in applied.criteria(rules, result) if each.fault]

    keys = [k for k in dict.fromkeys(missed(got)) if k in got and got[k].shape == sound[k].shape]
    facts = []
    for key in keys:
        fitting = [
            f"{'Each prediction' if key == PREDICTIONS else f'`{key}`'} is off, but {words} "
            f"would meet the limit. {cause}"
            for change, words, cause in (_FOR_PREDICTIONS if key == PREDICTIONS else _RESCALINGS)
            if key not in missed(got | {key: change(got[key])})
            and _near(change(got[key]), sound[key])
        ]
        facts += fitting[:1]
        if key == PREDICTIONS and not fitting:
            new = applied.tables(spec.cases[0])[-1]
            facts += itertools.islice(_of_predictions(got[key], sound[key], rules["loss"], new), 1)
            break  # the quantities come from the same model
    facts = facts or list(_of_distances([key for key in keys if key != PREDICTIONS], got, sound))
    if not facts and PREDICTIONS not in missed(got):
        facts = list(_far_off(evidence, keys, got, rules))
    return Clue(" ".join(facts[:2])) if facts else None


def _near(value: Array, sound: Array) -> bool:
    """A limit is loose enough to be met by chance."""
    scale = sound.std() / 3 if sound.ndim else abs(sound) / 4
    return bool(np.sqrt(np.mean((value - sound) ** 2)) < scale)


def _far_off(
    evidence: Evidence, keys: list[str], got: dict[str, Array], rules: Any
) -> Iterator[str]:
    """A model that predicts well rarely puts a quantity far outside its range."""
    far = {
        k
        for k, low, high, _ in rules["ranges"]
        if k in keys and abs(2 * got[k] - low - high) > 3 * (high - low)
    }
    for found in evidence.definitions[:1]:
        for node in ast.walk(found.tree):
            named: Any = [(node.arg, node.value)] if isinstance(node, ast.keyword) else []
            if isinstance(node, ast.Dict):
                named = zip((getattr(k, "value", "") for k in node.keys), node.values, strict=True)
            for key, value in named:
                if key in far:
                    yield (
                        f"Your predictions meet their limits, but `{key}` is far outside its "
                        f"range. Look at how {found.quote(value)} reads it from the model: "
                        "which coefficient it takes, and in what units that column is."
                    )


def _of_distances(keys: list[str], got: dict[str, Array], sound: dict[str, Array]) -> Iterator[str]:
    """Two quantities, such as the ends of an interval, miss on opposite sides."""
    for a, b in itertools.combinations(keys, 2):
        if (got[a] - sound[a]) * (got[b] - sound[b]) < 0:
            ratio = (got[a] - got[b]) / (sound[a] - sound[b])
            if ratio > 0:
                how = "close together" if ratio < 1 else "far apart"
                yield (
                    f"`{a}` and `{b}` are {max(ratio, 1 / ratio):.2g} times too {how}. Look at "
                    "the spread that separates them."
                )


def _of_predictions(h: Array, sound: Array, loss: str, new: Any) -> Iterator[str]:
    if h.ndim > 1 or not np.isfinite(h).all():
        return
    if np.ptp(h) <= 1e-9 * abs(h).max():
        yield "Your prediction is the same for every row, so no feature reaches it."
        return
    yours, theirs = _as_eta(h, loss), _as_eta(sound, loss)
    if not np.isfinite(yours).all():
        return
    spread, gap = yours.std() / theirs.std(), yours - theirs
    if spread < 0.4:
        yield (
            "Your predictions vary much less than a sound model's. Are they means, and not η? If "
            "they are, the fit may not have converged: check the scales of the features, the "
            "learning rate and the number of steps."
        )
    if gap.var() < (1 - _CLOSELY) * np.mean(gap**2):
        side = "high" if gap.mean() > 0 else "low"
        yield (
            f"Your predictions rise and fall as a sound model's do, but all are too {side}. "
            "Look for a missing intercept or offset, or new rows scaled unlike the training rows."
        )
    shares = {name: _share_explained(gap, new[name].to_numpy()) for name in new}
    if shares[name := max(shares, key=shares.__getitem__)] > _CLOSELY:
        yield (
            f"How far your predictions are from a sound model's depends mostly on `{name}`. "
            "Check whether your model uses that column, and in what form."
        )


def _as_eta(h: Array, loss: str) -> Array:
    if loss == "binary":
        return np.log(h / (1 - h))
    return np.log(h) if loss in ("counts", "positive") else h


def _share_explained(gap: Array, column: Array) -> float:
    """By a cubic in the column's ranks, or by its groups if it has few values."""
    values, ranks = np.unique(
        column.astype(str) if column.dtype == object else column, return_inverse=True
    )
    few = len(values) <= 6 or column.dtype == object
    design = np.eye(len(values))[ranks] if few else np.vander(ranks / len(values), 4)
    if 2 * design.shape[1] > len(gap):
        return 0.0
    return float(1 - np.var(gap - design @ np.linalg.lstsq(design, gap)[0]) / gap.var())
