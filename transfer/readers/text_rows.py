"""Plain text: a memory on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from transfer.readers.prose import MAYBE_FORBIDDEN, cells_of, has_own_verdict, is_prohibition, unwrapped
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source, require_row_size

HEADING = re.compile(r"(?P<text>.{1,200})[:：]")
RULE_OR_FENCE = re.compile(r"[-=*_]{3,}|```\w*")
RULE = "---"  # Stands for any of them.
# No editor wraps at fewer characters.
MIN_WRAPPED_LENGTH = 40


def read_text(source: Source) -> Iterator[Row]:
    return rows_in_text(source.lines(), source.remarks)


def rows_in_text(lines: Iterable[str], remarks: Counter[Remark]) -> Iterator[Row]:
    """A line that ends in a colon heads those under it, up to the empty line after them."""
    headings: list[str] = []
    covered, is_spaced, maybe_forbidden = 0, False, False
    for line, text in _statements(lines):
        heading, is_gap = HEADING.fullmatch(text), text in ("", RULE)
        if covered and (heading or is_gap):
            # Where every line has an empty one after it, that does not show where a heading ends.
            maybe_forbidden = is_spaced and covered == 1 and is_prohibition(headings[-1])
            headings, covered, is_spaced = [], 0, False
        if heading or text == RULE or has_own_verdict(text):
            maybe_forbidden = False
        if heading:
            remarks[Remark.HEADING] += len(headings[:-3])
            headings, is_spaced = [*headings[-3:], heading["text"]], False
        elif is_gap:
            is_spaced = bool(headings)
        elif maybe_forbidden:
            yield Row(line, problem=MAYBE_FORBIDDEN)
        else:
            covered += 1
            yield Row(line, cells_of(text, headings))
    remarks[Remark.HEADING] += 0 if covered else len(headings)


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    start, size, parts = 1, 0, [""]
    for number, text in enumerate(map(str.strip, lines), start=1):
        if not _continues(parts[-1], text):
            yield start, unwrapped(parts)
            start, size, parts = number, 0, []
        size += len(text)
        require_row_size(size, start)
        parts.append(RULE if RULE_OR_FENCE.fullmatch(text) else text)
    yield start, unwrapped(parts)


def _continues(previous: str, text: str) -> bool:
    """A long line that stops in mid-sentence was wrapped."""
    return len(previous) >= MIN_WRAPPED_LENGTH and previous[-1] not in ".!?:" and text[:1].islower()
