"""Markdown's blocks as a tree. Inline markup stays as written, since `__init__` and `**/*.ts` are not emphasis."""

import re
import textwrap
from collections import Counter
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from common.errors import Invalid, TooLarge
from transfer.readers.markdown.block_rules import html_before_list, label_line, tag_line
from transfer.readers.markdown.front_matter import start_of_front_matter
from transfer.readers.remarks import Remark

MAX_NESTING = 60
# A list item takes five.
MAX_TOKENS = 500_000
HUGE_TABLE = re.compile(r"^[ \t>|]*+(?:[ \t:-]++\|){1001}", re.MULTILINE)
TYPED_BULLET = re.compile(r"^([ \t]*)[•◦▪–](?=[ \t])", re.MULTILINE)
HTML_HEADING = re.compile(
    r"^<h(?P<level>[1-6])\b[^<>\n]*>(?P<text>.+)</h(?P=level)>[ \t]*$", re.MULTILINE | re.IGNORECASE
)
CHAT_OPENING = re.compile(r"(?:here|sure|certainly|of course|okay|below is)\b", re.IGNORECASE)


def parse(text: str, remarks: Counter[Remark], *, front_matter: bool) -> list[SyntaxTreeNode]:
    text = TYPED_BULLET.sub(r"\1-", textwrap.dedent(text.replace("\xa0", " "))).removesuffix("\n") + "\n"
    text = HTML_HEADING.sub(lambda tag: f"{'#' * int(tag['level'])} {without_tags(tag['text'])}", text)
    if HUGE_TABLE.search(text):
        raise TooLarge("A table in this Markdown has more than 1,000 columns.")
    env: dict[str, Any] = {}
    tokens = _tokens(text, env, front_matter)
    if fence := _wrapping_fence(tokens):
        remarks[Remark.OUTSIDE_ROWS] += sum(len(t.content.splitlines()) for t in tokens if t.type == "inline")
        text = "\n" * line_of(fence) + fence.content
        tokens = _tokens(text, env, front_matter)
    remarks[Remark.LINK] += len(env.get("references", ()))
    remarks[Remark.HTML] += env["skipped_comments"]
    remarks[Remark.UNSURE_LABEL] += len(env["unsure_labels"])
    lines = text.split("\n")
    for token in tokens:
        if token.level >= MAX_NESTING - 1:  # The parser would pass over what is deeper.
            raise Invalid(f"Line {line_of(token)}: the lists or quotes here are nested too deeply.")
        if token.type == "tr_open":
            token.meta["width"] = len(escapedSplit(lines[line_of(token) - 1].strip(" \t>").strip("|")))
        remarks[Remark.UNCLOSED] += _is_unclosed(token)
    return SyntaxTreeNode(tokens).children


def line_of(block: Token | SyntaxTreeNode) -> int:
    return block.map[0] + 1 if block.map else 1


def without_tags(text: str) -> str:
    return re.sub(r"</?\w[^<>]*>", "", text)


def _tokens(text: str, env: dict[str, Any], front_matter: bool) -> list[Token]:
    """The parser sees front matter only on the first line, and one that is missed may have said `private`."""
    start = start_of_front_matter(text) if front_matter else None
    parser = _parser() if start is None else _parser().use(front_matter_plugin)
    skipped = text[: start or 0]
    env |= {"unsure_labels": set(), "skipped_comments": skipped.count("<!--")}
    tokens, skipped_lines = parser.parse(text.removeprefix(skipped), env), skipped.count("\n")
    for token in tokens:
        token.map = token.map and [line + skipped_lines for line in token.map]
    return tokens


def _parser() -> MarkdownIt:
    options = {"tasklists": True, "maxNesting": MAX_NESTING}
    parser = MarkdownIt("commonmark", options).enable("table").disable("inline")
    parser.block.ruler.before("table", "size", _require_size)
    parser.block.ruler.before("html_block", "tag", tag_line, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.before("html_block", "html_before_list", html_before_list)
    parser.block.ruler.before("paragraph", "label", label_line, {"alt": ["paragraph"]})
    return parser


def _require_size(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The parser fills in the missing cells of tables, so a short text can take any amount of memory."""
    if len(state.tokens) > MAX_TOKENS:
        raise TooLarge("This Markdown has too many paragraphs, list items or table cells. Split it.")
    return False


def _wrapping_fence(tokens: list[Token]) -> Token | None:
    """The fence around a whole document that was copied from a chat. After other words, a fence is an example."""
    blocks = [token for token in tokens if token.level == 0 and token.nesting >= 0]
    others = [token for token in blocks if token.type != "paragraph_open"]
    if len(others) != 1 or (fence := others[0]).type != "fence":
        return None
    if blocks[0] is not fence and not (blocks[1] is fence and CHAT_OPENING.match(tokens[1].content)):
        return None
    language = fence.info.strip().lower()
    return fence if language in ("markdown", "md") or (language in ("", "text") and len(blocks) == 1) else None


def _is_unclosed(token: Token) -> bool:
    if token.type == "fence" and token.map:
        code_lines = token.content.count("\n")
        return token.map[1] - token.map[0] < code_lines + 2
    return token.type == "html_block" and token.content.lstrip().startswith("<!--") and "-->" not in token.content
