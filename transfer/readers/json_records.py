"""Turns a parsed JSON value into rows: a memory, another store's record, or a reply with a list of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from transfer.readers.adapters import adapter_for, knowledge_graph, mem0
from transfer.readers.columns import columns_in, field_of, plain
from transfer.readers.paging import Paging
from transfer.readers.remarks import Remark
from transfer.readers.source import Row

LIST_KEYS = ("memories", "results", "data", "items")
GRAPH_KEYS = ("entities", "relations")
PAGING_KEYS = ("meta", "pagination", "links")
USER_FIELDS = ("user", "user_id")
MAX_DEPTH = 32


def has_content(cells: Mapping[str, Any]) -> bool:
    return any(field_of(name) == "content" for name in cells)


def is_record(value: Any) -> bool:
    return isinstance(value, dict) and (has_content(value) or adapter_for(value) is not None)


def is_mem0(value: Any) -> bool:
    return adapter_for(value) is mem0


def user_in(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {name: cells[name] for field, name in columns_in(cells).items() if field in USER_FIELDS}


def said_of_list(reply: Mapping[str, Any]) -> dict[str, Any]:
    """What a reply says about its list, such as its user and its next page, directly or under a key like `meta`."""
    cells: dict[str, Any] = {}
    for key, value in reply.items():
        cells |= value if plain(key) in PAGING_KEYS and isinstance(value, dict) else {key: value}
    return cells


def for_user_of(reply: Mapping[str, Any], rows: Iterator[Row]) -> Iterator[Row]:
    """The rows of a list that is one user's are that user's, unless they name their own."""
    user = user_in(reply)
    return (replace(row, cells=row.cells | user) if user and not user_in(row.cells) else row for row in rows)


class Records:
    def __init__(self, remarks: Counter[Remark]) -> None:
        self.paging = Paging(remarks)
        self._remarks = remarks

    def rows(self, value: Any, line: int, depth: int = 0) -> Iterator[Row]:
        line = getattr(value, "line", line)
        if isinstance(value, str):
            yield Row(line, {"content": value})
        elif not isinstance(value, dict):
            yield Row(line, problem="A memory must be a JSON object or a string.")
        elif adapter := adapter_for(value):
            yield from adapter.rows(value, line, self._remarks)
        elif depth < MAX_DEPTH and _is_reply(value):
            yield from for_user_of(said_of_list(value), self._rows_of_reply(value, line, depth))
        else:
            yield Row(line, value)

    def rows_in_list(self, entries: Iterable[tuple[int, Any]], depth: int = 0) -> Iterator[Row]:
        """Takes each entry with its line."""
        holds_replies = False
        for line, entry in entries:
            holds_replies = holds_replies or _is_reply(entry)
            yield from self.rows(entry, line, depth)
        if holds_replies:  # Or the list around them would pass for their last page.
            self.paging.finish()

    def rows_beside(self, value: Any, line: int) -> Iterator[Row]:
        """For an entry of a list that is not the list of memories."""
        if adapter_for(value) is knowledge_graph:
            yield from self.rows(value, line)
        else:
            self._remarks[Remark.JSON_VALUE] += 1

    def _rows_of_reply(self, reply: dict[str, Any], line: int, depth: int) -> Iterator[Row]:
        for key, entries in reply.items():
            if isinstance(entries, list) and plain(key) in LIST_KEYS:
                yield from self.rows_in_list(((line, entry) for entry in entries), depth + 1)
                self.paging.note(said_of_list(reply), len(entries), is_mem0=bool(entries) and is_mem0(entries[-1]))
            elif isinstance(entries, list):
                for entry in entries:
                    yield from self.rows_beside(entry, line)


def _is_reply(value: Any) -> bool:
    return isinstance(value, dict) and not is_record(value) and any(map(_holds_rows, value, value.values()))


def _holds_rows(key: str, value: Any) -> bool:
    return isinstance(value, list) and plain(key) in (*LIST_KEYS, *GRAPH_KEYS)
