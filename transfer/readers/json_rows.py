"""JSON Lines and JSON, read a row at a time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ijson

from common.errors import Invalid
from transfer.readers.adapters.letta import BLOCK_KEYS
from transfer.readers.columns import field_of, plain
from transfer.readers.json_records import (
    LIST_KEYS,
    MAX_DEPTH,
    PAGING_KEYS,
    Records,
    for_user_of,
    has_content,
    is_mem0,
    is_record,
    said_of_list,
    user_in,
)
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source, require_row_size

PIECE_CHARACTERS = 64 * 1024
DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# The lists that an adapter needs whole. Any other may be too long to hold.
HELD_LISTS = ("observations", "agents", *BLOCK_KEYS)


def is_comment_or_fence(line: str) -> bool:
    """JSON that was copied from a chat has a fence around it."""
    return line.lstrip().startswith(("//", "#", "```"))


def is_whole_row(line: str) -> bool:
    try:
        return is_record(json.loads(line.removesuffix(",")))
    except (ValueError, RecursionError):
        return False


def read_lines(source: Source) -> Iterator[Row]:
    records = Records(source.remarks)
    for line in source.lines():
        if not line.strip() or is_comment_or_fence(line):
            continue
        try:
            value = json.loads(line.strip().removesuffix(","), strict=False)
        except json.JSONDecodeError as error:
            yield Row(source.line, problem=f"This is not valid JSON, at column {error.colno}.")
        except (ValueError, RecursionError):
            yield Row(source.line, problem="This JSON is nested too deeply, or has too long a number.")
        else:
            yield from records.rows(value, source.line)
    records.paging.finish()


def read_document(source: Source) -> Iterator[Row]:
    """A list of memories, an object with such a list in it, or one memory; or several of these in a row."""
    parser = _Parser(source)
    try:
        for event, _ in parser.events:
            reply = _Reply({})
            is_empty = True
            for row in parser.rows_in(event, reply, depth=1):
                is_empty = False
                yield row
            if reply.rows is not None:
                parser.records.paging.note(reply.cells, reply.rows, is_mem0=reply.is_mem0)
            elif is_empty:
                source.remarks[Remark.JSON_VALUE] = source.remarks[Remark.JSON_VALUE] or 1
    except (ijson.JSONError, UnicodeError):
        raise Invalid(
            f"Line {source.line} is not valid JSON. Look there for NaN, or a stray or missing comma, quote or bracket."
        ) from None
    parser.records.paging.finish()


class _Object(dict[str, Any]):
    def __init__(self, line: int) -> None:
        self.line = line


@dataclass
class _Reply:
    """What stands around a list of memories, at any depth."""

    cells: dict[str, Any]
    rows: int | None = None
    is_mem0: bool = False
    lacks_users: bool = False


class _Parser:
    """Feeds ijson no more than a line at a time, so that the source's line is that of the latest event."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.records = Records(source.remarks)
        self.row_size = 0
        self.events = ijson.basic_parse(self, multiple_values=True, allow_comments=True, use_float=True)

    def read(self, size: int) -> bytes:
        text = self.source.piece(PIECE_CHARACTERS) if size else ""
        self.row_size += len(text)
        require_row_size(self.row_size, self.source.line)
        return b"\n" if text.rstrip() in ("```", "```json") else text.encode()

    def rows_in(self, event: str, reply: _Reply, *, depth: int) -> Iterator[Row]:
        if event == "start_array":
            for row in for_user_of(reply.cells, self.records.rows_in_list(self._counted_entries(reply))):
                reply.lacks_users = reply.lacks_users or not user_in(row.cells)
                yield row
        elif event == "start_map" and depth < MAX_DEPTH:
            yield from self._rows_in_object(reply, depth)
        else:
            raise Invalid(f"Line {self.source.line}: expected a list of memories.")

    def _counted_entries(self, reply: _Reply) -> Iterator[tuple[int, Any]]:
        reply.rows = reply.rows or 0
        for line, value in self._entries():
            reply.rows, reply.is_mem0 = reply.rows + 1, reply.is_mem0 or is_mem0(value)
            yield line, value

    def _rows_in_object(self, reply: _Reply, depth: int) -> Iterator[Row]:
        line = self.source.line
        cells: dict[str, Any] = {}
        for event, key in self.events:
            if event == "end_map":
                break
            event, value = next(self.events)
            if plain(key) in LIST_KEYS and event in DEPTH_CHANGES and not has_content(cells):
                yield from self.rows_in(event, reply, depth=depth + 1)
            elif event == "start_array" and not field_of(key) and key not in HELD_LISTS:
                for entry_line, entry in self._entries():
                    yield from self.records.rows_beside(entry, entry_line)
            else:
                cells[key] = value = self._value(event, value)
                self._note_beside_list(reply, key, value)
        if is_record(cells):
            self.row_size = 0
            yield from self.records.rows(cells, line)
        else:
            others = (value for key, value in cells.items() if plain(key) not in PAGING_KEYS)
            self.source.remarks[Remark.JSON_VALUE] += sum(isinstance(value, dict | list) for value in others)

    def _note_beside_list(self, reply: _Reply, key: str, value: Any) -> None:
        cells = said_of_list({key: value})
        if reply.lacks_users and user_in(cells):
            raise Invalid(f"Line {self.source.line}: the user comes after their memories. Put it before the list.")
        reply.cells |= cells

    def _entries(self) -> Iterator[tuple[int, Any]]:
        for event, value in self.events:
            if event == "end_array":
                return
            self.row_size = 0
            yield self.source.line, self._value(event, value)

    def _value(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(map_type=lambda: _Object(self.source.line)), 0
        while True:
            builder.event(event, value)
            depth += DEPTH_CHANGES.get(event, 0)
            if not depth:
                return builder.value
            if depth > MAX_DEPTH:
                raise Invalid(f"Line {self.source.line}: the JSON is nested more than {MAX_DEPTH} levels deep.")
            event, value = next(self.events)
