"""Reads the streams: dated entries in the order of their writing, each labelled against the earlier ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import get_args

from memory_project.vocabulary import MemoryType
from training.families import CLASHES, CorpusError, split_of

FOLDER = Path(__file__).parent
SCENES = FOLDER.with_name("scenes")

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


@dataclass(frozen=True)
class Stream:
    name: str
    entries: list[Entry]


def load_streams(split: str) -> list[Stream]:
    return _read_folder(FOLDER / split)


def load_scenes(folder: str, split: str) -> list[Stream]:
    """Scenes are short streams. Nine in ten are for training, and the rest for validation."""
    scenes = _read_folder(SCENES / folder)
    return [scene for scene in scenes if (split_of(scene.entries[0].text) == "validation") == (split == "validation")]


def stream_rows(split: str) -> Iterator[dict[str, object]]:
    for stream in load_streams(split):
        for entry in stream.entries:
            clashes = [label for label in entry.labels if label.relation in CLASHES]
            yield {
                "stream": stream.name,
                "text": entry.text,
                "stated_at": entry.day.isoformat(),
                "type": entry.type,
                "conflicts_with": [label.earlier - 1 for label in clashes if not label.disputed_span],
                "partly_conflicts_with": [label.earlier - 1 for label in clashes if label.disputed_span],
            }


def read_streams(path: Path) -> list[Stream]:
    """Each `#` line opens a stream."""
    streams = [Stream(path.stem, [])]
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if line.startswith("#"):
            streams.append(Stream(path.stem, []))
        elif line.strip():
            try:
                streams[-1].entries.append(_read_entry(line.strip(), streams[-1].entries))
            except ValueError as error:
                raise CorpusError(f"{path}, line {number}: {error}") from None
    return [stream for stream in streams if stream.entries]


def _read_folder(folder: Path) -> list[Stream]:
    if streams := [stream for path in sorted(folder.glob("*.txt")) for stream in read_streams(path)]:
        return streams
    raise CorpusError(f"There are no streams in {folder}.")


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
