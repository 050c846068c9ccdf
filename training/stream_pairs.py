"""Draws examples from streams and scenes: every labelled pair, and each entry with its nearest innocent ones."""

from collections.abc import Iterable, Iterator
from functools import cache
from random import Random

import numpy as np

from memories.embedder import Vectors, load_embedder
from training.examples import Example, Side
from training.streams import Entry, Stream
from training.variation import depends_on_days, with_less_context

NEAREST = 10
LIKENESS = 0.12
"""An innocent pair that is this much more similar is e times as likely to be drawn."""


class StreamSampler:
    def __init__(self, streams: Iterable[Stream], random: Random) -> None:
        self.random = random
        mined = [found for stream in streams for found in mine(stream)]
        self._labelled = [example for example, _ in mined if example.relation != "compatible"]
        self._innocent = [(example, similarity) for example, similarity in mined if example.relation == "compatible"]

    def labelled(self) -> list[Example]:
        drawn = self.random.sample(self._labelled, len(self._labelled))
        turned = (e.reversed() if self.random.random() < 0.2 and not depends_on_days(e) else e for e in drawn)
        return [with_less_context(example, self.random) for example in turned]

    def innocent(self) -> list[Example]:
        """The compatible pairs, in a random order that favours the most similar."""
        drawn = sorted(self._innocent, key=lambda item: self.random.expovariate(np.exp(item[1] / LIKENESS)))
        return [with_less_context(example, self.random) for example, _ in drawn]


def mine(stream: Stream) -> Iterator[tuple[Example, float]]:
    """Pairs with their similarity. An entry that is outdated whole is no longer met, as if it had been retired."""
    vectors = _embed(tuple(entry.text for entry in stream.entries))
    outdated: set[int] = set()
    for place, entry in enumerate(stream.entries):
        labels = {label.earlier - 1: label for label in entry.labels}
        similarities = vectors[:place] @ vectors[place]
        nearest = [other for other in np.argsort(-similarities).tolist() if other not in outdated][:NEAREST]
        for other in sorted({*nearest, *labels}):
            relation, span = (labels[other].relation, labels[other].disputed_span) if other in labels else ("", "")
            example = Example(
                _side(stream.entries[other], span),
                _side(entry, None),
                {"": "compatible", "same": "duplicate"}.get(relation, relation),
                stream.name,
                look_alike=len(stream.entries) <= NEAREST,
            )
            yield example, float(similarities[other])
            if example.clashes and not span:
                outdated.add(other)


@cache
def _embed(texts: tuple[str, ...]) -> Vectors:
    return load_embedder().embed(texts)


def _side(entry: Entry, span: str | None) -> Side:
    return Side(entry.text, entry.day, entry.type, span)
