"""Turns families into labelled pairs: a fresh draw for each pass of training, and a fixed list for measuring."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from memories.embedder import load_embedder
from training.families import CLASHES, Family, load_families, split_of

OPENERS = (
    "Quick note:", "FYI,", "Oh, and one more thing.", "Thanks, that helps!", "For the record:", "By the way,",
    "Okay, so", "Note to self:", "From today's call:", "Actually,", "Hmm, let me think.", "Update:", "Decision:",
    "That's interesting, I hadn't thought of it that way.", "Sure.", "Heads up:", "Right, that makes sense.",
    "Before I forget,", "You know,", "Honestly,", "Sorry, got sidetracked there.", "No, that's all fine.",
)  # fmt: skip
CLOSERS = (
    "Can you keep that in mind?", "Thanks!", "Just so you know.", "Let me know if that's a problem.", "Any thoughts?",
    "Anyway, where were we?", "Confirmed this morning.", "Please make a note of it.", "See the thread for details.",
    "Funny how these things go.", "No action needed.", "Hope that's clear.", "That's how it stands right now.",
)  # fmt: skip


@dataclass(frozen=True)
class Pair:
    old: str
    new: str
    relation: str
    look_alike: bool = True
    """Written to be confused with the other, unlike two memories that only happen to be near."""

    def reversed(self) -> "Pair":
        """A stale fact that is stated after its update mentions no change, and so is a plain contradiction."""
        relation = "contradiction" if self.relation == "update" else self.relation
        return replace(self, old=self.new, new=self.old, relation=relation)


class Sampler:
    def __init__(self, families: Sequence[Family], stores: Sequence[Sequence[str]], seed: int) -> None:
        self.families = families
        self.random = Random(seed)
        self.neighbours = [pair for store in stores for pair in store_neighbours(store, "train")]
        self.strangers = list(_strangers(families))
        self.registers: dict[str, list[Family]] = {}
        for family in families:
            self.registers.setdefault(family.register, []).append(family)

    def draw(self, bystanders: float) -> list[Pair]:
        """Every line of the corpus at least once, with partners, order and padding drawn anew."""
        pairs = [self._vary(pair, family) for family in self.families for pair in self._family_pairs(family)]
        for pool, share in ((self.neighbours, 0.7 * bystanders), (self.strangers, 0.3 * bystanders)):
            drawn = self.random.sample(pool, min(len(pool), int(share * len(self.families))))
            pairs += [self._either_way(pair, 0.5) for pair in drawn]
        return pairs

    def _family_pairs(self, family: Family) -> Iterator[Pair]:
        choice, chance = self.random.choice, self.random.random
        anchors = [family.says, *family.texts("same")]
        for label, text in family.lines:
            if label in CLASHES:
                for anchor in self.random.sample(anchors, min(len(anchors), 1 + (chance() < 0.6))):
                    yield self._either_way(Pair(anchor, text, label), 0.2 if label == "update" else 0.5)
            elif label == "same":
                yield self._either_way(Pair(family.says, text, "duplicate"), 0.5)
            elif label == "refines":
                yield self._either_way(Pair(choice(anchors), text, "compatible"), 0.3)
            else:
                others = family.texts(*CLASHES) if chance() < 0.25 else []
                yield self._either_way(Pair(choice(others or [family.says, *anchors]), text, "compatible"), 0.4)

    def _either_way(self, pair: Pair, chance: float) -> Pair:
        return pair.reversed() if self.random.random() < chance else pair

    def _vary(self, pair: Pair, family: Family) -> Pair:
        roll = self.random.random()
        other = self.random.choice(self.registers[family.register])
        if roll < 0.14 and other is not family and len(pair.old + pair.new) < 260:
            return self._with_another_fact(pair, other)
        return replace(pair, old=self._restyle(pair.old), new=self._restyle(pair.new))

    def _with_another_fact(self, pair: Pair, other: Family) -> Pair:
        """An unrelated fact joins one memory or both, as in a memory that holds several."""
        first = self.random.random() < 0.6

        def join(text: str, fact: str) -> str:
            parts = (fact, text) if first else (text, fact)
            return " ".join(part if part[-1] in ".!?" else f"{part}." for part in parts)

        relation = "compatible" if pair.relation == "duplicate" else pair.relation
        return self.random.choice(
            [
                Pair(join(pair.old, other.says), pair.new, relation),
                Pair(pair.old, join(pair.new, other.says), relation),
                Pair(join(pair.old, other.says), join(pair.new, other.says), pair.relation),
            ]
        )

    def _restyle(self, text: str) -> str:
        roll = self.random.random()
        if roll < 0.05:
            return f"{self.random.choice(OPENERS)} {text}"
        if roll < 0.08 and text[-1] in ".!?":
            return f"{text} {self.random.choice(CLOSERS)}"
        if roll < 0.11:
            return text.lower().rstrip(".")
        return text.rstrip(".") if roll < 0.2 else text


def store_neighbours(store: Sequence[str], split: str, count: int = 3) -> list[Pair]:
    """Memories of one store are all true together, so the nearest ones are look-alikes that a judge really meets."""
    vectors = load_embedder().embed(store)
    nearest = np.argsort(-(vectors @ vectors.T), axis=1)[:, 1 : count + 1]
    places = sorted({(min(row, column), max(row, column)) for row, columns in enumerate(nearest) for column in columns})
    pairs = [Pair(store[old], store[new], "compatible", look_alike=False) for old, new in places]
    return [pair for pair in pairs if split_of(pair.new) == split]


def _strangers(families: Sequence[Family]) -> Iterator[Pair]:
    """Lines of two families on a similar topic, but not so similar that they could be about the same fact."""
    vectors = load_embedder().embed([family.says for family in families])
    for family, similarities in zip(families, vectors @ vectors.T, strict=True):
        other = families[int(np.where(similarities < 0.45, similarities, -1).argmax())]
        for text in other.texts("same", *CLASHES):
            yield Pair(family.says, text, "compatible", look_alike=False)


def measuring_pairs(split: str) -> list[dict[str, str]]:
    """Each family's `says` against each of its other lines, in the format that `tiebreak evaluate` reads."""
    labels = dict.fromkeys(CLASHES, "conflict") | {"same": "duplicate"}
    return [
        {"old": family.says, "new": text, "label": labels.get(label, "compatible"), "kind": family.register}
        for family in load_families(split)
        for label, text in family.lines
    ]


if __name__ == "__main__":
    for row in measuring_pairs(sys.argv[1]):
        print(json.dumps(row))
