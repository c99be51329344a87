"""Ranks pairs of submissions by how much uncommon code they share. It is evidence for a person, and no verdict."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from .features import Features, features_of

_MOST_HOLDERS = 40
_CANDIDATES = 10


@dataclass(frozen=True)
class Work:
    student: str
    files: Mapping[str, bytes]
    group: str = ""
    earlier: bool = False


@dataclass(frozen=True)
class Pair:
    works: tuple[Work, Work]
    score: float
    """From 0 to 1: the overlap, lowered where what is shared is little or commonplace."""
    overlap: float
    lines: tuple[set[tuple[str, int]], set[tuple[str, int]]]
    """For each work, the files and lines that match uncommon code in the other."""


def similar_pairs(
    works: Sequence[Work], starter: Mapping[str, bytes], top: int
) -> tuple[list[Pair], int]:
    """The closest pairs, and how many pairs were compared in full to find them."""
    given = features_of(starter).keys()
    sets = [features_of(work.files).keys() - given for work in works]
    holders: dict[int, list[int]] = {}
    for number, features in enumerate(sets):
        for feature in features:
            holders.setdefault(feature, []).append(number)
    # How surprising it is that one other person has it too. What the whole class has weighs next to nothing.
    weight = {
        feature: math.log(len(works) / max(1, len(held) - 1)) ** 2
        for feature, held in holders.items()
    }
    totals = [math.fsum(weight[feature] for feature in features) for features in sets]
    # Two works that share less than a third of what is distinctive in a usual one are marked down, even if identical.
    enough = median([total for total in totals if total] or [1]) / 3
    scored = []
    for one, other in _candidates(works, sets, holders, weight, totals):
        shared = math.fsum(weight[feature] for feature in sets[one] & sets[other])
        overlap = 2 * shared / (totals[one] + totals[other])
        scored.append((overlap * min(1, shared / enough) ** 0.5, shared, overlap, -one, -other))
    pairs = []
    for score, _, overlap, one, other in heapq.nlargest(top, scored):
        both = sets[-one] & sets[-other]
        uncommon = [
            feature for feature in both if len(holders[feature]) <= max(4, len(works) // 4)
        ] or both
        first, second = works[-one], works[-other]
        lines = (
            _lines(features_of(first.files), uncommon),
            _lines(features_of(second.files), uncommon),
        )
        pairs.append(Pair((first, second), score, overlap, lines))
    return pairs, len(scored)


def _candidates(
    works: Sequence[Work],
    sets: list[set[int]],
    holders: dict[int, list[int]],
    weight: dict[int, float],
    totals: list[float],
) -> set[tuple[int, int]]:
    """For each work, the few others with which it shares the most that is rare."""
    found = set()
    for number, work in enumerate(works):
        near: Counter[int] = Counter()
        for feature in () if work.earlier else sorted(sets[number]):
            for other in holders[feature] if len(holders[feature]) <= _MOST_HOLDERS else ():
                near[other] += weight[feature]  # type: ignore[assignment]
        others = [
            n
            for n in near
            if n != number and near[n] and not (work.group and works[n].group == work.group)
        ]
        for other in heapq.nlargest(
            _CANDIDATES, others, key=lambda n: near[n] / (totals[number] + totals[n])
        ):
            found.add((min(number, other), max(number, other)))
    return found


def _lines(features: Features, wanted: Iterable[int]) -> set[tuple[str, int]]:
    return {
        (file, line)
        for f in wanted
        for file, first, last in features[f]
        for line in range(first, last + 1)
    }
