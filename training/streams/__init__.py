"""Reads the streams: dated entries in the order of their writing, each labelled against the earlier ones."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import get_args

from memory_project.vocabulary import MemoryType
from training.families import CorpusError

FOLDER = Path(__file__).parent

_ENTRY = re.compile(r"(\d+) \| (\d{4}-\d\d-\d\d) \| (\w+) \| ([^|]+?)(?: \| (.+))?")
_LABEL = re.compile(r'(update|contradiction|conflict|same) (\d+)(?: "(.+?)")?(?:; |$)')


@dataclass(frozen=True)
class Label:
    relation: str
    earlier: int
    disputed_span: str
    """Empty unless the clash is partial."""


@dataclass(frozen=True)
class Entry:
    number: int
    day: date
    type: str
    text: str
    labels: tuple[Label, ...]


def load_streams(split: str) -> dict[str, list[Entry]]:
    return {path.stem: read_stream(path) for path in sorted((FOLDER / split).glob("*.txt"))}


def read_stream(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if line.strip() and not line.startswith("#"):
            try:
                entries.append(_read_entry(line.strip(), entries))
            except ValueError as error:
                raise CorpusError(f"{path}, line {number}: {error}") from None
    return entries


def _read_entry(line: str, earlier: list[Entry]) -> Entry:
    if not (match := _ENTRY.fullmatch(line)):
        raise ValueError("expected `number | day | type | text`, and then perhaps ` | labels`.")
    number, day, type, text, labels = match.groups(default="")
    entry = Entry(int(number), date.fromisoformat(day), type, text, _read_labels(labels, earlier))
    if entry.number != len(earlier) + 1:
        raise ValueError(f"expected the number {len(earlier) + 1}.")
    if earlier and entry.day < earlier[-1].day:
        raise ValueError("its day is before the last entry's.")
    if type not in get_args(MemoryType):
        raise ValueError(f"{type} is not a memory type.")
    return entry


def _read_labels(text: str, earlier: list[Entry]) -> tuple[Label, ...]:
    if _LABEL.sub("", text):
        raise ValueError('expected labels such as `update 3; contradiction 7 "a span"`.')
    labels = tuple(Label(relation, int(number), span) for relation, number, span in _LABEL.findall(text))
    for label in labels:
        if not 1 <= label.earlier <= len(earlier):
            raise ValueError(f"there is no earlier entry {label.earlier}.")
        if label.disputed_span not in earlier[label.earlier - 1].text:
            raise ValueError(f"the quoted span is not in entry {label.earlier}.")
    return labels
