"""The MEMORY.md that Memanto and Tiebreak write, whose texts come back exactly as they were."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from common.markdown import split_details, unescape
from transfer.readers.columns import SECTION_TYPES, plain
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source, require_row_size

HEADING = re.compile(r"\s{0,3}(?P<level>#{1,6})\s+(?P<text>.*)")
# The summary at the top, the rules between sections, and their captions.
BOILERPLATE = re.compile(r"|>.*|-{3,}|[*_][^ ].*[*_]")
TITLE = re.compile(r"#\s+Memory\s+[—–-]+\s+(?P<agent>.{1,200})", re.IGNORECASE)
DETAILS = re.compile(r"[*_](?P<details>(?:Confidence|Status|Created):.*)[*_]", re.IGNORECASE)


@dataclass
class Entry:
    """A memory whose lines are still being gathered."""

    line: int
    cells: dict[str, str]
    lines: list[str] = field(default_factory=list)
    title: str = ""
    size: int = 0

    def add(self, text: str) -> None:
        self.size += len(text) + 1
        require_row_size(self.size, self.line)
        self.lines.append(text)


def is_memory_md(head: str) -> bool:
    return bool(TITLE.match(head.lstrip()) and re.search(r"^>\s*Total memories:", head, re.MULTILINE | re.IGNORECASE))


def read_memory_md(source: Source) -> Iterator[Row]:
    """Each memory is its text, then a line of details. Memanto's have a title, and its older ones are not quoted."""
    entry, cells = None, {"agent": "", "type": ""}
    for line in map(str.rstrip, source.lines()):
        heading = HEADING.fullmatch(line)
        section = heading and heading["level"] == "##" and SECTION_TYPES.get(plain(heading["text"]))
        is_title = heading and heading["level"] == "###" and (not entry or _is_quoted(entry.lines))
        details = DETAILS.fullmatch(line.strip())
        if entry and (section or is_title or details):
            yield _memory_md_row(entry, details["details"] if details else "")
            entry = None
        if section:
            cells["type"] = section
        elif heading and is_title:
            entry = Entry(source.line, dict(cells), title=heading["text"])
        elif entry or (cells["type"] and line.startswith(">")):
            entry = entry or Entry(source.line, dict(cells))
            entry.add(line)
        elif title := TITLE.fullmatch(line.strip()):
            cells["agent"] = title["agent"]
        elif not BOILERPLATE.fullmatch(line.strip()):
            source.remarks[Remark.OUTSIDE_ROWS] += 1
    if entry:
        yield _memory_md_row(entry, "")


def _is_quoted(lines: list[str]) -> bool:
    return next((line.startswith(">") for line in lines if line.strip()), False)


def _memory_md_row(entry: Entry, details: str) -> Row:
    lines = entry.lines
    if _is_quoted(lines):
        lines = [line[1:].removeprefix(" ") for line in lines if line.startswith(">")]
    content = "\n".join(lines).strip() or entry.title
    if entry.title:
        details = details.replace("`", "")
    else:
        content, details = unescape(content), unescape(details)
    named = (detail.partition(":") for detail in split_details(details))
    cells = {name.strip(): value.strip() for name, _, value in named if value}
    return Row(entry.line, entry.cells | cells | {"content": content})
