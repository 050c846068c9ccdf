"""Draws examples from the families and the stores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from memories.embedder import load_embedder
from training.examples import Example, Side
from training.families import CLASHES, Family, load_families, load_stores
from training.variation import restyled, with_some_context

BYSTANDERS = 0.5
"""For each family, the pairs of memories that only happen to be near."""


class FamilySampler:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.families = load_families("train")
        self.neighbours = [example for store in load_stores() for example in _store_neighbours(store)]
        self.strangers = list(_strangers(self.families))
        self.registers: dict[str, list[Family]] = {}
        for family in self.families:
            self.registers.setdefault(family.register, []).append(family)

    def draw(self) -> list[Example]:
        """Every line of the corpus at least once, with partners, order and padding drawn anew."""
        examples = [self._vary(example, family) for family in self.families for example in self._pairs(family)]
        for pool, share in ((self.neighbours, 0.7), (self.strangers, 0.3)):
            drawn = self.random.sample(pool, min(len(pool), int(share * BYSTANDERS * len(self.families))))
            examples += [self._either_way(example, 0.5) for example in drawn]
        self.random.shuffle(examples)
        return [with_some_context(example, self.random) for example in examples]

    def _pairs(self, family: Family) -> Iterator[Example]:
        def pair(old: str, new: str, relation: str, reversal: float) -> Example:
            return self._either_way(Example(Side(old), Side(new), relation, family.register), reversal)

        choice, chance = self.random.choice, self.random.random
        anchors = [family.says, *family.texts("same")]
        for label, text in family.lines:
            if label in CLASHES:
                for anchor in self.random.sample(anchors, min(len(anchors), 1 + (chance() < 0.6))):
                    yield pair(anchor, text, label, 0.2 if label == "update" else 0.5)
            elif label == "same":
                yield pair(family.says, text, "duplicate", 0.5)
            elif label == "refines":
                yield pair(choice(anchors), text, "compatible", 0.3)
            else:
                others = family.texts(*CLASHES) if chance() < 0.25 else []
                yield pair(choice(others or [family.says, *anchors]), text, "compatible", 0.4)

    def _either_way(self, example: Example, chance: float) -> Example:
        return example.reversed() if self.random.random() < chance else example

    def _vary(self, example: Example, family: Family) -> Example:
        roll = self.random.random()
        other = self.random.choice(self.registers[family.register])
        if roll < 0.14 and other is not family and len(example.old.text + example.new.text) < 260:
            return self._with_another_fact(example, other.says)
        return replace(example, old=restyled(example.old, self.random), new=restyled(example.new, self.random))

    def _with_another_fact(self, example: Example, fact: str) -> Example:
        """An unrelated fact joins one memory or both. Where both state it, nothing is lost with either."""
        first = self.random.random() < 0.5

        def join(side: Side, span: str) -> Side:
            parts = (fact, side.text) if first else (side.text, fact)
            return Side(" ".join(part if part[-1] in ".!?" else f"{part}." for part in parts), span=span)

        old, new = example.old, example.new
        relation = "compatible" if example.relation == "duplicate" else example.relation
        return self.random.choice(
            [
                replace(example, old=join(old, old.text), relation=relation),
                replace(example, new=join(new, new.text), relation=relation),
                replace(example, old=join(old, ""), new=join(new, "")),
            ]
        )


def _store_neighbours(store: Sequence[str], count: int = 3) -> list[Example]:
    """Memories of one store are all true together, so the nearest ones are look-alikes that a judge really meets."""
    vectors = load_embedder().embed(store)
    nearest = np.argsort(-(vectors @ vectors.T), axis=1)[:, 1 : count + 1]
    places = sorted({(min(row, column), max(row, column)) for row, columns in enumerate(nearest) for column in columns})
    return [Example(Side(store[old]), Side(store[new]), "compatible", "stores", False) for old, new in places]


def _strangers(families: Sequence[Family]) -> Iterator[Example]:
    """Lines of two families on a similar topic, but not so similar that they could be about the same fact."""
    vectors = load_embedder().embed([family.says for family in families])
    for family, similarities in zip(families, vectors @ vectors.T, strict=True):
        other = families[int(np.where(similarities < 0.45, similarities, -1).argmax())]
        for text in other.texts("same", *CLASHES):
            yield Example(Side(family.says), Side(text), "compatible", "strangers", False)
