"""Chooses which passages of two memories the model reads together."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from memories.embedder import Vectors
from memories.passages import split_sentences

WHOLE_CHARACTERS = 600
"""A memory up to this long is read whole, since its sentences explain each other."""
OPENING_CHARACTERS = 120
MIN_SENTENCE_SIMILARITY = 0.3
PAIRS_PER_CANDIDATE = 3
SPARE_PAIRS = 120
"""Beyond each candidate's own allowance, one check screens this many pairs, the most similar first."""


@dataclass(frozen=True)
class Passage:
    text: str
    opening: str = ""
    """How a long memory begins, which tends to name what its later sentences are about."""

    @property
    def in_context(self) -> str:
        return f"{self.opening} {self.text}".strip()


@dataclass(frozen=True)
class PassagePair:
    old: Passage
    new: Passage
    similarity: float = 1.0


def is_long(text: str) -> bool:
    return len(text) > WHOLE_CHARACTERS


def pair_passages(
    new: str, olds: dict[int, str], embed: Callable[[Sequence[str]], Vectors]
) -> dict[int, list[PassagePair]]:
    """The pairs to read for each of `olds`. One that differs from `new` in no passage is left out."""
    vectors: dict[str, Vectors] = {}

    def vectors_of(passages: Sequence[Passage]) -> Vectors:
        if missing := sorted({passage.text for passage in passages} - vectors.keys(), key=len):
            vectors.update(zip(missing, embed(missing), strict=True))
        return np.stack([vectors[passage.text] for passage in passages])

    found = {
        index: _closest(_passages(old, beside=new), _passages(new, beside=old), vectors_of)
        if is_long(old) or is_long(new)
        else [PassagePair(Passage(old), Passage(new))]
        for index, old in olds.items()
    }
    chosen = {index: pairs[:PAIRS_PER_CANDIDATE] for index, pairs in found.items() if pairs}
    spare = [(index, pair) for index, pairs in found.items() for pair in pairs[PAIRS_PER_CANDIDATE:]]
    for index, pair in sorted(spare, key=lambda item: -item[1].similarity)[:SPARE_PAIRS]:
        chosen[index].append(pair)
    return chosen


def has_other_passages(text: str, *, beside: str) -> bool:
    """Whether more than one part of `text` is missing from the other memory."""
    return len(_passages(text, beside=beside)) > 1


def _passages(text: str, *, beside: str) -> list[Passage]:
    """The parts of `text` that the other memory does not repeat word for word."""
    shared = set(split_sentences(beside))
    sentences = split_sentences(text)
    if not is_long(text):
        return [] if shared.issuperset(sentences) else [Passage(text)]
    opening = textwrap.shorten(text, OPENING_CHARACTERS, placeholder="")
    if sentences and len(sentences[0]) <= OPENING_CHARACTERS:
        opening = sentences[0]
    return [
        Passage(sentence, "" if sentence == sentences[0] else opening)
        for sentence in dict.fromkeys(sentences)
        if sentence not in shared
    ]


def _closest(
    olds: list[Passage], news: list[Passage], vectors_of: Callable[[Sequence[Passage]], Vectors]
) -> list[PassagePair]:
    """Each passage with the nearest one in the other memory, the most similar pair first."""
    if not olds or not news:
        return []
    similarity = vectors_of(olds) @ vectors_of(news).T
    places = {*enumerate(similarity.argmax(axis=1)), *zip(similarity.argmax(axis=0), range(len(news)), strict=True)}
    pairs = [PassagePair(olds[row], news[column], float(similarity[row, column])) for row, column in places]
    best, *rest = sorted(pairs, key=lambda pair: -pair.similarity)
    return [best, *(pair for pair in rest if pair.similarity >= MIN_SENTENCE_SIMILARITY)]
