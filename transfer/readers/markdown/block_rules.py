"""Rules for the parser, where CommonMark would read a rules file otherwise than its author does."""

import re

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock, html_block

from transfer.readers.markdown.labels import (
    EMPHASISED,
    INTRODUCES,
    UNFINISHED,
    ends_in_colon,
    is_statement,
    is_subheading,
)

MAX_LEAD_IN_LINES = 5
LIST_OR_QUOTE = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s|>")
LIST_OR_HEADING = re.compile(r"(?:[-*+]|\d{1,9}[.)]|#{1,6})\s")
TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w-]*)(?: [^<>]*)?(?<!/)>|<summary>(?P<summary>.+)</summary>")
RAW_HTML = {*block_names, "pre", "script", "style", "textarea", "br", "img", "a", "picture"} - {"details", "div"}
HTML_UNTIL_EMPTY_LINE = re.compile(r"</?(?!pre|script|style|textarea)[a-z]", re.IGNORECASE)


def tag_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Prompts put Markdown between tags such as `<never>`, which CommonMark would take for one block of HTML."""
    tag = TAG.fullmatch(_text_at(state, line))
    if not tag or (tag["name"] or "").lower() in RAW_HTML:
        return False
    if not silent:
        token = state.push("tag", "", 0)
        token.map, token.meta, state.line = [line, line + 1], tag.groupdict(), line + 1
    return True


def html_before_list(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Ends HTML at a list or a heading, which it would otherwise swallow."""
    if not (HTML_UNTIL_EMPTY_LINE.match(_text_at(state, line)) and html_block(state, line, end, True)):
        return False
    stops = (later for later in range(line + 1, end) if _ends_run(state, later, LIST_OR_HEADING))
    return html_block(state, line, next(stops, end), silent)


def label_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Ends a list at an unindented “Always:”, which CommonMark would join to the last item under “Never:”."""
    if not silent or state.sCount[line] >= state.blkIndent:
        return False
    first, limit = _text_at(state, line), min(line + MAX_LEAD_IN_LINES, end)
    stop = next((later for later in range(line + 1, limit) if _ends_run(state, later, LIST_OR_QUOTE)), limit)
    following = state.skipEmptyLines(stop)
    if following >= end or not LIST_OR_QUOTE.match(_text_at(state, following)):
        return is_subheading(first)
    text = " ".join(_text_at(state, each) for each in range(line, stop))
    if text == first and (is_subheading(text) or (ends_in_colon(text) and " " not in text)):
        return True
    if first[:1].islower() or UNFINISHED.search(_text_at(state, line - 1)) or (text != first and is_statement(first)):
        return False
    if ends_in_colon(text) or EMPHASISED.fullmatch(text) or INTRODUCES.search(text):
        return True
    if is_statement(text) or not first[:1].isalpha():
        return False
    state.env["unsure_labels"].add(line)
    return True


def _ends_run(state: StateBlock, line: int, marker: re.Pattern[str]) -> bool:
    return state.isEmpty(line) or bool(marker.match(_text_at(state, line)))


def _text_at(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()
