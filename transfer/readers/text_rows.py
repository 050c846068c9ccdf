"""Plain text: a memory on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from transfer.readers.prose import cells_of, unwrapped
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source, require_row_size

HEADING = re.compile(r"(?P<text>.{1,200})[:：]")
RULE_OR_FENCE = re.compile(r"[-=*_]{3,}|```\w*")
# No editor wraps at fewer characters.
MIN_WRAPPED_LENGTH = 40


def read_text(source: Source) -> Iterator[Row]:
    return rows_in_text(source.lines(), source.remarks)


def rows_in_text(lines: Iterable[str], remarks: Counter[Remark]) -> Iterator[Row]:
    """A line that ends in a colon heads those under it, up to the empty line after them."""
    headings: list[str] = []
    is_used = False
    for line, text in _statements(lines):
        heading = HEADING.fullmatch(text)
        if is_used and (heading or not text):
            headings, is_used = [], False
        if heading:
            remarks[Remark.HEADING] += len(headings[:-3])
            headings = [*headings[-3:], heading["text"]]
        elif text:
            is_used = True
            yield Row(line, cells_of(text, headings))
    remarks[Remark.HEADING] += 0 if is_used else len(headings)


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    start, size, parts = 1, 0, [""]
    for number, text in enumerate(map(str.strip, lines), start=1):
        if not _continues(parts[-1], text):
            yield start, unwrapped(parts)
            start, size, parts = number, 0, []
        size += len(text)
        require_row_size(size, start)
        parts.append("" if RULE_OR_FENCE.fullmatch(text) else text)
    yield start, unwrapped(parts)


def _continues(previous: str, text: str) -> bool:
    """A long line that stops in mid-sentence was wrapped."""
    return len(previous) >= MIN_WRAPPED_LENGTH and previous[-1] not in ".!?:" and text[:1].islower()
