"""Markdown notes: rules files, memory folders and decision records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from common.errors import TooLarge
from transfer.limits import MEGABYTE
from transfer.readers.columns import SECTION_TYPES, plain
from transfer.readers.markdown import front_matter
from transfer.readers.markdown.outline import Item, Label, Outline
from transfer.readers.markdown.parsing import parse
from transfer.readers.prose import cells_of
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source

# The parser holds the whole document.
MAX_CHARACTERS, MAX_LINES = 4 * MEGABYTE, 100_000
MARKUP = re.compile(r"^[ \t]*(?:[-*+•–]|\d{1,9}[.)]|#{1,6})[ \t\xa0]+\S", re.MULTILINE)
OPENING_FENCE = re.compile(r"\A(?:.*\n)??\s*+```(?:markdown|md)\n")
STATUS = re.compile(r"[*_]*status[*_]*:[*_]*\s*(?P<status>.+)", re.IGNORECASE)


def opens_with_keys(text: str) -> bool:
    return front_matter.start_of_front_matter(OPENING_FENCE.sub("", text)) is not None


def has_markup(text: str) -> bool:
    return bool(MARKUP.search(text))


def read_markdown(source: Source) -> Iterator[Row]:
    return rows_in_markdown(source.lines(), source.remarks, reads_fields=True)


def rows_in_markdown(lines: Iterable[str], remarks: Counter[Remark], *, reads_fields: bool = False) -> Iterator[Row]:
    """A row for each paragraph, list item and table row, with the headings that it stands under.

    Only a file's own front matter and tables give fields. A user's text in an export must not name another user.
    """
    nodes = parse(_whole(lines), remarks, front_matter=reads_fields)
    has_front_matter = bool(nodes) and nodes[0].type == "front_matter"
    shared = front_matter.read(nodes.pop(0).content if has_front_matter else "")
    items = Outline(nodes, remarks, reads_fields=reads_fields).items
    prohibition = shared.prohibition if items else ""
    if not items and shared.description:
        items = [Item(1, (), shared.description)]
    statuses = _statuses_of_decisions(items)
    has_title = any(node.type == "heading" and node.tag == "h1" for node in nodes)
    outermost = [shared.applies_to, "" if has_title else shared.title, prohibition]
    for item in items:
        cells = dict(shared.cells)
        for label in item.labels:
            if label.level and (kind := SECTION_TYPES.get(plain(label.text))):
                cells["type"] = kind
            if label in statuses:
                cells["status"] = statuses[label]
        headings = [*outermost, *(label.text for label in item.labels)]
        yield Row(item.line, cells | item.cells | cells_of(item.text, headings), item.problem)


def _whole(lines: Iterable[str]) -> str:
    kept, size, breaks = [], 0, 0
    for line in lines:
        kept.append(line)
        size, breaks = size + len(line), breaks + line.count("\n")
        if size > MAX_CHARACTERS or breaks > MAX_LINES:
            limit = f"{MAX_CHARACTERS // MEGABYTE} MB or {MAX_LINES:,} lines"
            raise TooLarge(f"This Markdown is longer than {limit}. Split it.")
    return "".join(kept)


def _statuses_of_decisions(items: list[Item]) -> dict[Label, str]:
    """A decision record's status holds for all of it. A record is a section with a “Decision” heading in it."""
    records = {
        item.headings[place - 1]
        for item in items
        for place, heading in enumerate(item.headings)
        if place and plain(heading.text) in ("decision", "decisionoutcome")
    }
    statuses: dict[Label, str] = {}
    for item in items:
        headings, status = item.headings, STATUS.fullmatch(item.text)
        if len(headings) > 1 and plain(headings[-1].text) == "status" and headings[-2] in records:
            statuses.setdefault(headings[-2], item.text[:200])
        elif status and headings and headings[-1] in records:
            statuses.setdefault(headings[-1], status["status"][:200])
    return statuses
