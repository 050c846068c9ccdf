"""Reads labelled streams: writes in the order of their arrival, each with the earlier ones that it clashes with."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path

from conflicts.judges.evaluation import EARLIER, InvalidPairs, Row, read_rows, text_in
from memories.models import MemoryType

KEYS = {"text", "stated_at", "type", "conflicts_with", "partly_conflicts_with", "stream"}


@dataclass(frozen=True)
class Write:
    text: str
    stated_at: datetime = EARLIER
    type: str = MemoryType.FACT.value
    conflicts_with: frozenset[int] = frozenset()
    """Places in the stream, from 0."""
    partly_conflicts_with: frozenset[int] = frozenset()
    """Earlier writes of which a part stays true."""

    @property
    def rivals(self) -> frozenset[int]:
        return self.conflicts_with | self.partly_conflicts_with


def holds_streams(path: Path) -> bool:
    first, *_ = read_rows(path, lambda row: "text" in row and "old" not in row)
    return first


def read_streams(path: Path) -> list[list[Write]]:
    """Lines with the same `stream` are one store."""
    streams: dict[str, list[Write]] = defaultdict(list)

    def add(row: Row) -> None:
        stream = streams[text_in(row, "stream", "only")]
        stream.append(_parse(row, stream))

    read_rows(path, add)
    return list(streams.values())


def _parse(row: Row, earlier: list[Write]) -> Write:
    for key in row.keys() - KEYS:
        if meant := get_close_matches(key, KEYS, 1, cutoff=0.8):
            raise InvalidPairs(f"`{key}` is no key of a write. Did you mean `{meant[0]}`?")
    type = row.get("type", Write.type)
    if type not in MemoryType.values:
        raise InvalidPairs(f"`type` must be one of {', '.join(MemoryType.values)}.")
    latest = earlier[-1].stated_at if earlier else EARLIER
    stated_at = _moment(text_in(row, "stated_at")) if "stated_at" in row else latest
    places = (_places(row, key, len(earlier)) for key in ("conflicts_with", "partly_conflicts_with"))
    return Write(text_in(row, "text"), stated_at, type, *places)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidPairs("`stated_at` must be a day or a time, such as 2026-03-04 or 2026-03-04T09:30Z.") from None


def _places(row: Row, key: str, count: int) -> frozenset[int]:
    places = row.get(key, [])
    if not isinstance(places, list) or not all(type(place) is int and 0 <= place < count for place in places):
        raise InvalidPairs(f"`{key}` must list earlier writes of the stream by place, from 0. This one is at {count}.")
    return frozenset(places)
