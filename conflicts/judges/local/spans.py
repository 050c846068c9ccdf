"""Finds the disputed words of a memory that also states other facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

import numpy as np

from conflicts.judges.local.encoding import Encoded
from conflicts.judges.local.graph import Array

STRONGEST_TOKENS = 4
"""An undisputed fact may be a few words among many, so a side is as partial as its most clearly marked tokens."""
CLAUSE_BONUS = 0.6
"""A span that starts or ends where a clause does is preferred, by this many words' worth of certainty."""

_JOINERS = frozenset({"and", "but", "while", "whereas"})


@dataclass(frozen=True)
class Marks:
    """What the reader makes of one side of a clash."""

    partial: float
    """The log-odds that it also states something that is not in dispute."""
    disputed: Sequence[float]
    """For each of its words, the probability that it belongs to what is in dispute."""


def marks_by_side(encoded: Encoded, odds: Array) -> list[Marks]:
    sides = []
    for side in (0, 1):
        tokens = [(origin[1], odds[n]) for n, origin in enumerate(encoded.origins) if origin and origin[0] == side]
        places, values = np.array(tokens or [(0, -10.0)]).T
        disputed = np.interp(np.arange(places.max() + 1), places, 1 / (1 + np.exp(values)))
        sides.append(Marks(float(np.sort(values)[-STRONGEST_TOKENS:].mean()), disputed.tolist()))
    return sides


def disputed_span(text: str, disputed: Sequence[float]) -> str:
    """The run of words, short of the whole text, that is likeliest to be what is in dispute."""
    words = list(re.finditer(r"\S+", text))[: len(disputed)]
    totals = [0.0, *accumulate(2 * chance - 1 for chance in disputed)]

    def is_boundary(place: int) -> bool:
        if place in (0, len(words)):
            return True
        before, after = words[place - 1][0], words[place][0]
        return before[-1] in ",;.!?" or before in _JOINERS or after in _JOINERS

    bonuses = [CLAUSE_BONUS * is_boundary(place) for place in range(len(words) + 1)]
    runs = [
        (start, stop)
        for start, stop in combinations(range(len(words) + 1), 2)
        if stop - start < len(words) and _JOINERS.isdisjoint((words[start][0], words[stop - 1][0]))
    ]
    if not runs:
        return ""
    start, stop = max(runs, key=lambda run: totals[run[1]] - totals[run[0]] + bonuses[run[0]] + bonuses[run[1]])
    return text[words[start].start() : words[stop - 1].end()].rstrip(",;.")
