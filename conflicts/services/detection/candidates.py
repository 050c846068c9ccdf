"""Chooses the memories that a judge gets to see."""

import math
import re
from collections import Counter

from django.db.models import QuerySet

from memories.embedder import Vectors
from memories.models import Memory
from memories.services import vectors
from memories.services.vectors import Neighbour

CANDIDATES = 10
FARTHER = 40
PLACES_FOR_WORD_MATCHES = 2

_WORD = re.compile(r"\w+")


def find_candidates(text: str, embedded: Vectors, among: QuerySet[Memory], count: int = CANDIDATES) -> list[Neighbour]:
    """The nearest, unless one a little farther shares rarer words with `text` than any of them.

    To an embedding, "crate 7 is blue" is closer to every other blue crate than to "crate 7 is red".
    """
    pool = vectors.nearest(embedded, among, count + FARTHER)
    nearest, farther = pool[:count], pool[count:]
    if not farther:
        return nearest
    wanted = _words(text)
    shared = {neighbour: wanted & _words(neighbour.memory.content) for neighbour in pool}
    frequency = Counter(word for words in shared.values() for word in words)
    weight = {
        neighbour: math.fsum(math.log(len(pool) / frequency[word]) for word in words)
        for neighbour, words in shared.items()
    }
    to_beat = max(weight[neighbour] for neighbour in nearest)
    matches = sorted((n for n in farther if weight[n] > to_beat), key=weight.__getitem__, reverse=True)
    promoted = matches[:PLACES_FOR_WORD_MATCHES]
    return nearest[: count - len(promoted)] + [neighbour for neighbour in farther if neighbour in promoted]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
