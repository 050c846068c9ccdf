"""JSON Lines and JSON, which covers mem0's exports."""

import json
from collections.abc import Iterator
from typing import Any

import ijson

from common.errors import Invalid
from transfer.readers.columns import field_of, plain
from transfer.readers.source import Row, Source, require_row_size

LIST_KEYS = ("memories", "results", "data", "items")
PIECE_CHARACTERS = 64 * 1024
MAX_DEPTH = 32
DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def is_remark(line: str) -> bool:
    """A comment, or the fence around JSON that was copied from a chat."""
    return line.lstrip().startswith(("//", "#", "```"))


def is_whole_row(line: str) -> bool:
    try:
        value = json.loads(line.removesuffix(","))
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and _has_content(value)


def read_lines(source: Source) -> Iterator[Row]:
    for line in source.lines():
        if not line.strip() or is_remark(line):
            continue
        try:
            yield _row(source.line, json.loads(line.strip().removesuffix(","), strict=False))
        except json.JSONDecodeError as error:
            yield Row(source.line, problem=f"This is not valid JSON, at column {error.colno}.")
        except (ValueError, RecursionError):
            yield Row(source.line, problem="This JSON is nested too deeply, or has too long a number.")


def read_document(source: Source) -> Iterator[Row]:
    """A list of memories, an object with such a list in it, or one memory; or several of these in a row."""
    parser = _Parser(source)
    try:
        for event, value in parser.events:
            yield from parser.rows_in(event, value, depth=1)
    except (ijson.JSONError, UnicodeError):
        raise Invalid(
            f"Line {source.line} is not valid JSON. Look there for NaN, or a stray or missing comma, quote or bracket."
        ) from None


def _has_content(cells: dict[str, Any]) -> bool:
    return any(field_of(name) == "content" for name in cells)


def _row(line: int, value: Any) -> Row:
    if isinstance(value, str):
        return Row(line, {"content": value})
    if isinstance(value, dict):
        return Row(line, value)
    return Row(line, problem="A memory must be a JSON object or a string.")


class _Parser:
    """Feeds ijson no more than a line at a time, so that the source's line is that of the latest event."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.row_size = 0
        self.events = ijson.basic_parse(self, multiple_values=True, allow_comments=True, use_float=True)

    def read(self, size: int) -> bytes:
        text = self.source.piece(PIECE_CHARACTERS) if size else ""
        self.row_size += len(text)
        require_row_size(self.row_size, self.source.line)
        return b"\n" if text.rstrip() in ("```", "```json") else text.encode()

    def rows_in(self, event: str, value: Any, *, depth: int) -> Iterator[Row]:
        if event == "start_array":
            yield from self._items()
        elif event == "start_map" and depth < MAX_DEPTH:
            yield from self._rows_in_object(depth)
        else:
            raise Invalid(f"Line {self.source.line}: expected a list of memories.")

    def _rows_in_object(self, depth: int) -> Iterator[Row]:
        line = self.source.line
        cells: dict[str, Any] = {}
        for event, key in self.events:
            if event == "end_map":
                break
            event, value = next(self.events)
            if plain(key) in LIST_KEYS and event in DEPTH_CHANGES and not _has_content(cells):
                yield from self.rows_in(event, value, depth=depth + 1)
            elif event == "start_array" and not field_of(key):
                for _ in self._items():  # Such as mem0's `relations`, which may be too long to hold.
                    pass
            else:
                cells[key] = self._value(event, value)
        if _has_content(cells):
            self.row_size = 0
            yield Row(line, cells)

    def _items(self) -> Iterator[Row]:
        for event, value in self.events:
            if event == "end_array":
                return
            self.row_size = 0
            yield _row(self.source.line, self._value(event, value))

    def _value(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(event, value)
            depth += DEPTH_CHANGES.get(event, 0)
            if not depth:
                return builder.value
            if depth > MAX_DEPTH:
                raise Invalid(f"Line {self.source.line}: the JSON is nested more than {MAX_DEPTH} levels deep.")
            event, value = next(self.events)
