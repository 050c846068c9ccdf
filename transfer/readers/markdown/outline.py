"""Finds a document's statements, each with the labels that give it its meaning."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from markdown_it.tree import SyntaxTreeNode as Node

from transfer.readers.columns import columns_in, field_of, plain
from transfer.readers.markdown.labels import (
    EMPHASISED,
    FORBIDS,
    LABEL_WORDS,
    MAX_LABEL_LENGTH,
    ends_in_colon,
    introduces_list,
    is_label,
    is_subheading,
    label_text,
    names_the_file,
    pointing_ahead,
)
from transfer.readers.markdown.parsing import line_of, without_tags
from transfer.readers.prose import DATED, MAYBE_FORBIDDEN, has_own_verdict, is_prohibition, unwrapped
from transfer.readers.remarks import Remark
from transfer.readers.values import CURRENT, RETIRED, is_value_of

MAX_TAG_DEPTH = 10
LISTS = ("bullet_list", "ordered_list", "table", "blockquote")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z*])")
LETTERED = re.compile(r"\(?(?:[a-z]|[ivx]+|\d+)\) ")
KEY_AND_VALUE = re.compile(r"[*_]{0,2}[A-Z][\w ]{0,30}[*_]{0,2}:[*_]{0,2} ")
# Badges, a table of contents, and the includes of CLAUDE.md.
BARE_LINKS = re.compile(r"(?:\s*(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?|\[[^\]]*\]\(#[^)]*\)|@[\w~./-]+\.\w+))++")
STRUCK_OUT = re.compile(r"~~[^~]+~~\.?")
ALERT = re.compile(r"^\[!\w+\]\s*")


@dataclass(eq=False)
class Label:
    """A heading, or a line that introduces what follows it."""

    line: int
    written: str
    text: str
    under: tuple["Label", ...]
    level: int = 0
    """Of a heading."""
    is_used: bool = False


Labels = tuple[Label, ...]


@dataclass(frozen=True)
class Item:
    line: int
    labels: Labels
    text: str
    cells: dict[str, str] = field(default_factory=dict)
    problem: str = ""

    @property
    def headings(self) -> list[Label]:
        return [label for label in self.labels if label.level]


class Outline:
    def __init__(self, nodes: Sequence[Node], remarks: Counter[Remark], *, reads_fields: bool) -> None:
        self._reads_fields = reads_fields
        self.items: list[Item] = []
        self._remarks = remarks
        self._labels: list[Label] = []
        self._tags: list[tuple[str, Label]] = []
        self._read_sections(nodes)
        self._keep_unused_labels()
        self.items.sort(key=lambda item: item.line)

    def _read_sections(self, nodes: Sequence[Node]) -> None:
        headings: Labels = ()
        section: list[Node] = []
        for node in nodes:
            if node.type != "heading":
                section.append(node)
                continue
            self._read_blocks(section, headings)
            level, text = int(node.tag[1]), _text_of(node)
            above = tuple(heading for heading in headings if heading.level < level)
            headings, section = (*above, self._label(line_of(node), text, above, level)), []
            if level == 1 and names_the_file(headings[-1].text):
                headings[-1].text, headings[-1].is_used = "", True
        self._read_blocks(section, headings)

    def _read_blocks(self, nodes: Sequence[Node], above: Labels) -> None:
        self._remarks[Remark.HTML] += sum(node.type == "html_block" for node in nodes)
        nodes = [node for node in nodes if node.type != "html_block"]
        types = _types_of(nodes)
        subheading: Labels = ()
        lead_in: Labels = ()
        maybe_forbidden = False
        for place, (previous, node, following) in enumerate(zip(["", *types], nodes, [*types[1:], ""], strict=False)):
            maybe_forbidden = maybe_forbidden and _may_continue_lead_in(node, following)
            if maybe_forbidden:
                self.items.append(Item(line_of(node), (), "", problem=MAYBE_FORBIDDEN))
            elif node.type == "hr":
                subheading = lead_in = ()
            elif node.type not in ("paragraph", "heading"):
                self._read_block(node, (*above, *subheading, *lead_in))
            elif node.type == "heading" or is_subheading(_text_of(node)):
                # Over a list it heads only that list: “Never” must not reach the paragraph after it.
                label = (self._label(line_of(node), _text_of(node), above),)
                subheading, lead_in = (label, ()) if following == "paragraph" else ((), label)
            else:
                lead_in = lead_in[-1:] if previous == "paragraph" else ()
                introduction = self._read_paragraph(node, (*above, *subheading, *lead_in), following)
                if introduction or following in LISTS:
                    lead_in = (*lead_in, *introduction)
                elif lead_in and not (following == "paragraph" and self._reaches(lead_in[-1], nodes[place + 1])):
                    maybe_forbidden = is_prohibition(lead_in[-1].text) and not LETTERED.match(_text_of(node))
                    lead_in = ()

    def _reaches(self, lead_in: Label, paragraph: Node) -> bool:
        """A lead-in covers one paragraph, or a lettered run of them. Where it forbids, more may have been meant."""
        text = _text_of(paragraph)
        if LETTERED.match(text):
            return True
        self._remarks[Remark.UNSURE_REACH] += bool(FORBIDS.search(lead_in.text)) and not is_label(text)
        return False

    def _read_block(self, node: Node, above: Labels) -> None:
        if node.type == "table":
            self._read_table(node, above)
        elif node.type == "blockquote":
            self._read_blocks(node.children, above)
        elif node.type in LISTS:
            lead_in: Labels = ()
            for child in node.children:
                if text := _bare_label_in(child):
                    lead_in = (self._label(line_of(child), text, above),)
                else:
                    self._read_list_item(child, (*above, *lead_in))
        elif node.type == "tag":
            self._read_tag(node)
        else:
            self._remarks[Remark.CODE] += 1

    def _read_paragraph(self, node: Node, above: Labels, follows: str) -> Labels:
        """Returns its last sentence as a label, if that introduces the next block."""
        *statements, (line, text) = _statements_in(node)
        for statement in statements:
            self._add(*statement, above)
        *sentences, last = SENTENCE_BREAK.split(text)
        if follows in LISTS and not introduces_list(last) and (earlier := pointing_ahead(sentences)):
            self._add(line, text, above)
            return (self._label(line, earlier, above, is_used=True),)
        heads_list = introduces_list(last) or (EMPHASISED.fullmatch(text) and not sentences)
        if not ((follows in LISTS and heads_list) or (follows == "paragraph" and ends_in_colon(last))):
            self._add(line, text, above)
            return ()
        self._add(line, " ".join(sentences) if is_label(last) else text, above)
        return (self._label(line, last, above, is_used=not is_label(last)),)

    def _read_list_item(self, node: Node, above: Labels) -> None:
        paragraphs = list(takewhile(lambda child: child.type == "paragraph", node.children))
        nested = node.children[len(paragraphs) :]
        line, text = line_of(node), unwrapped(map(_text_of, paragraphs))
        cells: dict[str, str] = {}
        is_only_label = bool(nested) and is_label(text)
        if text and (is_done := node.meta.get("checked")) is not None and not STRUCK_OUT.fullmatch(text):
            text, cells = (f"Done: {text}", {}) if is_done else (f"To do: {text}", {"type": "goal"})
        if not is_only_label:
            self._add(line, text, above, cells)
        if text and nested:
            above = (*above, self._label(line, text, above, is_used=not is_only_label))
        self._read_blocks(nested, above)

    def _read_table(self, node: Node, above: Labels) -> None:
        head, *rows = (row for part in node.children for row in part.children)
        names = [label_text(_text_of(cell)) for cell in head.children]
        fields = set(map(field_of, names)) - {None}
        is_of_memories = self._reads_fields and "content" in fields and len(fields) > 1
        if _is_of_properties(names) and all(row.meta["width"] <= 2 for row in rows):
            for row in [head, *rows] if plain(names[0]) == "status" else rows:
                self._add(line_of(row), ": ".join(filter(None, map(_text_of, row.children))), above)
            return
        self._remarks[Remark.HEADING] += not rows
        for row in rows:
            line, pairs = line_of(row), list(zip(names, map(_text_of, row.children), strict=True))
            if row.meta["width"] > len(names):
                problem = f"There are {row.meta['width']} cells for {len(names)} columns. Write a bar in a cell as \\|."
                self.items.append(Item(line, (), "", problem=problem))
                continue
            text = "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
            cells = {name: value for name, value in pairs if is_of_memories and _is_filled(name, value)}
            if column := columns_in(cells).get("content"):
                text = cells.pop(column)
            self._add(line, text, above, cells)

    def _read_tag(self, node: Node) -> None:
        name, summary = node.meta["name"], node.meta["summary"]
        names = [open_name for open_name, _ in self._tags]
        if node.meta["closes"]:
            del self._tags[len(names) - 1 - names[::-1].index(name) if name in names else len(names) :]
        elif len(names) < MAX_TAG_DEPTH:
            text = without_tags(summary) if summary else re.sub("[_-]", " ", name)
            says_nothing = name in ("details", "div") or names_the_file(text)
            self._tags.append((name or "summary", self._label(line_of(node), "" if says_nothing else text, ())))

    def _label(self, line: int, written: str, above: Labels, level: int = 0, *, is_used: bool = False) -> Label:
        label = Label(line, written, label_text(written), above, level, is_used)
        if len(written) > MAX_LABEL_LENGTH and not is_used:  # As a label it is cut short.
            self._add(line, written, above)
            label.is_used = True
        self._labels.append(label)
        return label

    def _add(self, line: int, text: str, above: Labels, cells: dict[str, str] | None = None) -> None:
        if BARE_LINKS.fullmatch(text):
            self._remarks[Remark.LINK] += 1
        elif text:
            labels = tuple(sorted((*above, *(label for _, label in self._tags)), key=lambda label: label.line))
            for label in labels:
                label.is_used = True
            is_struck_out = any(STRUCK_OUT.fullmatch(each) for each in (text, *(label.text for label in labels)))
            self.items.append(
                Item(line, labels, text, (cells or {}) | ({"status": "deleted"} if is_struck_out else {}))
            )

    def _keep_unused_labels(self) -> None:
        """Make a statement of each label that heads none, since one with only code under it may be a rule itself."""
        self._tags = []
        for label in reversed(self._labels):
            if label.is_used or not label.text:
                continue
            if label.level and len(label.text.split()) <= LABEL_WORDS:
                self._remarks[Remark.HEADING] += 1
            else:
                self._add(label.line, label.written, label.under)


def _may_continue_lead_in(node: Node, following: str) -> bool:
    """A plain paragraph may, unless it introduces something itself or says for itself what is allowed."""
    if node.type != "paragraph":
        return False
    text = _text_of(node)
    introduces = ends_in_colon(text) or is_subheading(text) or (following in LISTS and introduces_list(text))
    return not (introduces or has_own_verdict(text))


def _is_filled(column: str, cell: str) -> bool:
    """People write a dash or “n/a” in an empty cell of any column."""
    return cell.lower() not in ("", "-", "n/a") and is_value_of(field_of(column), cell)


def _is_of_properties(names: list[str]) -> bool:
    """A decision record's table of status and date, whose first row may stand as its header."""
    if len(names) != 2:
        return False
    is_status = plain(names[0]) == "status" and bool(RETIRED.match(names[1]) or CURRENT.fullmatch(names[1]))
    return is_status or (plain(names[0]) in ("", "field", "key", "property") and plain(names[1]) in ("", "value"))


def _types_of(nodes: Sequence[Node]) -> list[str]:
    """Code between “Do not run these:” and a list counts as the start of that list."""
    types = [node.type for node in nodes]
    for place, (first, code, last) in enumerate(zip(nodes, nodes[1:], nodes[2:], strict=False), start=1):
        text = _text_of(first) if (first.type, code.type) == ("paragraph", "fence") else ""
        if last.type in LISTS and ends_in_colon(text) and FORBIDS.search(text):
            types[place] = last.type
    return types


def _bare_label_in(item: Node) -> str:
    """The text of “- Never:”, when its items are not indented under it."""
    text = _text_of(item.children[0]) if [child.type for child in item.children] == ["paragraph"] else ""
    return text if ends_in_colon(text) and (FORBIDS.search(text) or "always" in text.lower()) else ""


def _text_of(node: Node) -> str:
    return unwrapped(_lines_of(node))


def _lines_of(node: Node) -> list[str]:
    return ALERT.sub(lambda alert: "\n" * alert[0].count("\n"), node.children[0].content).split("\n")


def _statements_in(node: Node) -> Iterator[tuple[int, str]]:
    """A paragraph is one, unless each of its lines has a date or a key of its own."""
    lines = [line.strip() for line in _lines_of(node)]
    if all(DATED.match(line) or KEY_AND_VALUE.match(line) for line in lines):
        yield from enumerate(lines, start=line_of(node))
    else:
        yield line_of(node), unwrapped(lines)
