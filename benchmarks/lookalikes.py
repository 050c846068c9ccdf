"""Makes 100,000 memories in three languages that differ in little but an id, a hash, a version or a name."""

import itertools
import random
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LANGUAGES = tomllib.loads((Path(__file__).parent / "data" / "lookalikes.toml").read_text(encoding="utf-8"))
KINDS = ("id", "hash", "version", "name")
TOTAL = sum(language["count"] for language in LANGUAGES.values())


@dataclass(frozen=True)
class Lookalike:
    language: str
    kind: str
    mark: str
    """What only this memory has."""
    text: str

    def typed(self, chance: random.Random) -> str:
        """The mark as someone might ask for it: abbreviated, in small letters, or with or without a version's v."""
        if self.kind == "hash":
            return self.mark[: chance.choice([7, 8, 10, 12, 40])]
        if self.kind == "version":
            return chance.choice(["", "v"]) + self.mark.removeprefix("v")
        return chance.choice([self.mark, self.mark, self.mark.lower()])

    def question(self, chance: random.Random) -> str:
        """A question that names the mark, often worded more like other memories than like this one."""
        return str(chance.choice(LANGUAGES[self.language][self.kind]["asks"])).format(it=self.typed(chance))


@cache
def lookalikes() -> list[Lookalike]:
    """All of them, shuffled, and the same on every run."""
    chance = random.Random(2026)
    shared = {kind: iter(chance.sample(marks, len(marks))) for kind, marks in _marks(chance).items()}
    made = []
    for language, material in LANGUAGES.items():
        count = material["count"] // len(KINDS)
        names = sorted({"".join(parts) for parts in itertools.product(*map(str.split, material["name_parts"]))})
        for kind, marks in {**shared, "name": iter(chance.sample(names, count))}.items():
            for mark in itertools.islice(marks, count):
                text = chance.choice(material[kind]["says"]).format(it=mark, n=chance.randrange(2, 30_000))
                made.append(Lookalike(language, kind, mark, text))
    return chance.sample(made, len(made))


def _marks(chance: random.Random) -> dict[str, list[str]]:
    """Each has near misses: the same number after another prefix, the next number, or a release's candidate."""
    count = TOTAL // len(KINDS)
    versions = itertools.product(range(1, 21), range(25), range(25), ["", "-rc1"])
    return {
        "id": [f"{prefix}-{15_000 + n}" for prefix in ("INV", "CRN") for n in range(count // 2)],
        "hash": [f"{chance.getrandbits(160):040x}" for _ in range(count)],
        "version": [chance.choice(["", "v"]) + "{}.{}.{}{}".format(*parts) for parts in versions],
    }
