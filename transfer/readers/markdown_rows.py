"""Markdown: any list of bullets, and the MEMORY.md that Memanto and Tiebreak write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from common.markdown import split_details, unescape
from transfer.readers.columns import plain
from transfer.readers.source import Row, Source, require_row_size

BULLET = re.compile(r"(?P<indent>\s*)(?:[-*+•–]|\d{1,9}[.)])(?:\s+(?:\[[ xX]\]\s+)?(?P<text>.*))?")
HEADING = re.compile(r"\s{0,3}(?P<level>#{1,6})\s+(?P<text>.*)")
RULE = re.compile(r"\s*([-*_])(\s*\1){2,}")
FENCE = re.compile(r"\s*(```|~~~)(?!markdown|md)")
FRONT_MATTER = re.compile(r"---[ \t]*\n\w[\w-]*:.*?\n---[ \t]*\n", re.DOTALL)
LEAD_IN = re.compile(r".{1,200}:[*_]*")
TITLE = re.compile(r"#\s+Memory\s+[—–-]+\s+(?P<agent>.{1,200})", re.IGNORECASE)
DETAILS = re.compile(r"[*_](?P<details>(?:Confidence|Status|Created):.*)[*_]", re.IGNORECASE)
SECTION_TYPES = {
    "instructions": "instruction",
    "facts": "fact",
    "decisions": "decision",
    "goals": "goal",
    "commitments": "commitment",
    "preferences": "preference",
    "relationships": "relationship",
    "context": "context",
    "events": "event",
    "learnings": "learning",
    "observations": "observation",
    "artifacts": "artifact",
    "errors": "error",
}


@dataclass
class Entry:
    """A memory whose lines are still being gathered."""

    line: int
    cells: dict[str, str]
    lines: list[str] = field(default_factory=list)
    title: str = ""
    indent: int = 0
    size: int = 0

    def add(self, text: str) -> None:
        self.size += len(text) + 1
        require_row_size(self.size, self.line)
        self.lines.append(text)


def has_bullets(head: str) -> bool:
    return any(BULLET.fullmatch(line) for line in head.split("\n"))


def is_memory_md(head: str) -> bool:
    return bool(TITLE.match(head.lstrip()) and re.search(r"^>\s*Total memories:", head, re.MULTILINE | re.IGNORECASE))


def read_bullets(source: Source) -> Iterator[Row]:
    """One memory for each bullet. One that ends in a colon is instead put before each bullet nested under it."""
    lead_ins: list[tuple[int, str]] = []
    for entry, following in _with_next(_bullets(source)):
        lead_ins = [(indent, text) for indent, text in lead_ins if indent < entry.indent]
        text = " ".join(entry.lines).strip()
        if following and following.indent > entry.indent and LEAD_IN.fullmatch(text):
            lead_ins.append((entry.indent, text))
        elif text:
            yield Row(entry.line, entry.cells | {"content": " ".join([*(lead for _, lead in lead_ins), text])})


def _bullets(source: Source) -> Iterator[Entry]:
    entry, section, after_gap = None, "", False
    for line in _outside_code(source):
        bullet = None if RULE.fullmatch(line) else BULLET.fullmatch(line)
        heading = HEADING.fullmatch(line)
        is_new_block = bullet or heading or RULE.fullmatch(line) or (after_gap and line[:1].strip())
        if entry and is_new_block:
            yield entry
            entry = None
        if heading:
            section = SECTION_TYPES.get(plain(heading["text"]), "")
        elif bullet:
            entry = Entry(source.line, {"type": section}, indent=len(bullet["indent"].expandtabs(4)))
            entry.add(bullet["text"] or "")
        elif entry and line:
            entry.add(line.strip())
        after_gap = not line
    if entry:
        yield entry


def _outside_code(source: Source) -> Iterator[str]:
    """The lines, with front matter, comments and code blocks made empty."""
    front_matter = FRONT_MATTER.match(source.head)
    first_line = front_matter[0].count("\n") + 1 if front_matter else 1
    closer = ""
    for line in map(str.rstrip, source.lines()):
        if closer:
            closer = "" if closer in line else closer
        elif (fence := FENCE.match(line)) and line.count(fence[1]) == 1:
            closer = fence[1]
        elif line.lstrip().startswith("<!--"):
            closer = "" if "-->" in line else "-->"
        elif source.line >= first_line:
            yield line
            continue
        yield ""


def _with_next(entries: Iterator[Entry]) -> Iterator[tuple[Entry, Entry | None]]:
    entry = next(entries, None)
    while entry:
        following = next(entries, None)
        yield entry, following
        entry = following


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
