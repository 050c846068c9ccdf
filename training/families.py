"""Reads the corpus, and gives each family and each stored memory a split that never changes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).with_name("corpus")
STORES = Path(__file__).with_name("stores")

CLASHES = ("contradiction", "update", "conflict")
LABELS = ("same", *CLASHES, "refines", "compatible")


class CorpusError(Exception):
    pass


@dataclass(frozen=True)
class Family:
    register: str
    says: str
    lines: tuple[tuple[str, str], ...]
    """The label and text of every line after `says`."""

    def texts(self, *labels: str) -> list[str]:
        return [text for label, text in self.lines if label in labels]

    def against_says(self) -> Iterator[tuple[str, str]]:
        """Each line's text, and its relation to `says` by the models' name for it."""
        relations = {"same": "duplicate", "refines": "compatible"}
        return ((text, relations.get(label, label)) for label, text in self.lines)


def split_of(text: str) -> str:
    share = int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) % 100
    return "test" if share < 10 else "validation" if share < 20 else "train"


def load_families(split: str) -> list[Family]:
    if split not in ("train", "validation", "test"):
        raise CorpusError(f"The splits are train, validation and test, not {split}.")
    families = [family for path in sorted(CORPUS.glob("*.txt")) for family in read_families(path)]
    return [family for family in families if split_of(family.says) == split]


def load_stores() -> list[list[str]]:
    return [
        [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
        for path in sorted(STORES.glob("*.txt"))
    ]


def read_families(path: Path) -> list[Family]:
    blocks: list[list[tuple[str, str]]] = []
    is_open = False
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if not line.strip():
            is_open = False
            continue
        label, _, text = line.partition(": ")
        expected = LABELS if is_open else ("says",)
        if label not in expected or not text.strip():
            raise CorpusError(f"{path}, line {number}: expected `label: text` with a label of {', '.join(expected)}.")
        if not is_open:
            blocks.append([])
            is_open = True
        if any(text.strip() == earlier for _, earlier in blocks[-1]):
            raise CorpusError(f"{path}, line {number}: the family already has this text.")
        blocks[-1].append((label, text.strip()))
    return [Family(path.stem, says, tuple(lines)) for (_, says), *lines in blocks]
