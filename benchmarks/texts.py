"""Texts that do not conflict: lines of free prose, and any number of facts about an invented company."""

import itertools
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).with_name("data")
PROSE = (DATA / "compatible_store.txt").read_text(encoding="utf-8").splitlines()
WORDS = tomllib.loads((DATA / "facts.toml").read_text(encoding="utf-8"))
POOLS: dict[str, list[str]] = {name: text.split(", ") for name, text in WORDS["pools"].items()}


@dataclass(frozen=True)
class Fact:
    subject: str
    phrasings: tuple[str, ...]
    pool: str
    value: str
    text: str

    def contradicted(self, chance: random.Random) -> str:
        other = chance.choice([value for value in POOLS[self.pool] if value != self.value])
        return _sentence(chance.choice(self.phrasings), self.subject, other)


def facts(count: int) -> list[Fact]:
    """The first `count` facts. They are the same on every run, so a smaller store is the start of a larger one."""
    return list(itertools.islice(_endless_facts(), count))


def _endless_facts() -> Iterator[Fact]:
    chance = random.Random(2026)
    subjects = [
        (pattern.format(first, second), kind["attributes"])
        for kind in WORDS["kinds"]
        for pattern in [kind["name"]]
        for first, second in itertools.product(*(POOLS[pool] for pool in kind["name_pools"]))
    ]
    chance.shuffle(subjects)
    # A few dozen subjects are talked about at a time, as in a real store.
    for start in range(0, len(subjects), 40):
        batch = []
        for subject, attributes in subjects[start : start + 40]:
            for pool, *phrasings in attributes:
                value = chance.choice(POOLS[pool])
                text = _sentence(chance.choice(phrasings), subject, value)
                batch.append(Fact(subject, tuple(phrasings), pool, value, text))
        chance.shuffle(batch)
        yield from batch


def _sentence(phrasing: str, subject: str, value: str) -> str:
    text = phrasing.format(it=subject, value=value)
    return text[0].upper() + text[1:]
