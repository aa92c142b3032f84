"""Find pairs of students who share many features that few others have."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import Any

import numpy as np
from scipy import sparse

_MOST_PARTNERS = 20
"""For each student, so that a text which hundreds share gives a list that can be read."""
_CHANCE = 0.01
"""Of match any such pair in a class where nobody copied."""


def pairs(
    features: Sequence[Set[int]], least: int, share: float, *, whole: bool, merge_copies: bool
) -> Iterator[tuple[int, int]]:
    """Those with `least` rare features in common, which are `share` of the rare ones they have.

    The share must hold for both if `whole`, and otherwise for either. With `merge_copies`, near
    copies count as one holder of a feature, so copying widely does not make it common.
    """
    if sum(len(own) >= least for own in features) < 2:
        return
    matrix = _matrix(features)
    holders = _near_copies(matrix, share, whole) @ matrix if merge_copies else matrix
    few = (holders > 0).sum(axis=0) <= 3 + len(features) // 200
    # What much of the class has was given out, as in an earlier release of the notebook.
    rare = matrix[:, few & (matrix.sum(axis=0) <= max(10, len(features) // 3))]
    sizes, by_feature = rare.sum(axis=1), rare.T.tocsr()
    for one in np.flatnonzero(sizes >= least).tolist():
        shared = _shared(rare, by_feature, one)[:one]
        needed = share * (np.maximum if whole else np.minimum)(sizes[:one], sizes[one])
        for other in np.flatnonzero(shared >= np.maximum(needed, least))[:_MOST_PARTNERS]:
            yield int(other), one


def unlikely_pairs(events: Sequence[Set[Any]], least: int, share: float) -> list[tuple[int, int]]:
    """Those with more rare events in common than chance explains, and few that differ."""
    most = max(2, len(events) // 50)
    holders: dict[Any, list[int]] = {}
    for index, own in enumerate(events):
        for event in own:
            holders.setdefault(event, []).append(index)
    rare = (found for found in holders.values() if len(found) <= most)
    counts = Counter(pair for found in rare for pair in itertools.combinations(found, 2))
    possible = math.comb(len(events), 2)
    return [
        (one, other)
        for (one, other), count in counts.items()
        if count >= least
        and len(events[one] & events[other]) >= share * len(events[one] | events[other])
        # A pair's count is about Poisson. This bounds the chance that any pair's is so high.
        and possible * (counts.total() / possible) ** count / math.factorial(count) < _CHANCE
    ]


def _matrix(features: Sequence[Set[int]]) -> Any:
    """A row for each student, and a column for each feature."""
    hashes = np.fromiter(itertools.chain.from_iterable(features), np.int64)
    columns = np.unique(hashes, return_inverse=True)[1]
    starts = np.cumsum([0, *map(len, features)])
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, starts))


def _near_copies(matrix: Any, share: float, whole: bool) -> Any:
    """A row for each text that is no near copy of a longer one, marking it and its copies."""
    sizes, by_feature = matrix.sum(axis=1), matrix.T.tocsr()
    original = np.full(len(sizes), -1)
    for one in np.argsort(-sizes, kind="stable"):
        if original[one] < 0:
            near = _shared(matrix, by_feature, one) >= share * (sizes[one] if whole else sizes)
            original[near & (original < 0)] = one
    return sparse.csr_array((np.ones(len(sizes), np.int32), (original, np.arange(len(sizes)))))


def _shared(matrix: Any, by_feature: Any, one: int) -> Any:
    """How many features each student has in common with this one."""
    own = matrix.indices[matrix.indptr[one] : matrix.indptr[one + 1]]
    return np.bincount(by_feature[own].indices, minlength=matrix.shape[0])
