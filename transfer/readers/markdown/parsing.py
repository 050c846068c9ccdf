"""Markdown's blocks as a tree. Inline markup stays as written, since `__init__` and `**/*.ts` are not emphasis."""

import re
import textwrap
from collections import Counter
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from common.errors import Invalid, TooLarge
from transfer.readers.markdown.labels import EMPHASISED, INTRODUCES, is_label, is_subheading
from transfer.readers.remarks import Remark

MAX_NESTING = 60
# A list item takes five.
MAX_TOKENS = 500_000
HUGE_TABLE = re.compile(r"^[ \t>|]*+(?:[ \t:-]++\|){1001}", re.MULTILINE)
TYPED_BULLET = re.compile(r"^([ \t]*)[•◦▪–](?=[ \t])", re.MULTILINE)
HTML_HEADING = re.compile(
    r"^<h(?P<level>[1-6])\b[^<>\n]*>(?P<text>.+)</h(?P=level)>[ \t]*$", re.MULTILINE | re.IGNORECASE
)
LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
# Without a key, the dashes at the top are a rule.
FRONT_MATTER = re.compile(r"---[ \t]*\n(?:(?:#.*)?\n)*\w[\w-]*:")
TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w-]*)(?: [^<>]*)?(?<!/)>|<summary>(?P<summary>.+)</summary>")
RAW_HTML = {*block_names, "pre", "script", "style", "textarea", "br", "img", "a", "picture"} - {"details", "div"}


def parse(text: str, remarks: Counter[Remark], *, front_matter: bool) -> list[SyntaxTreeNode]:
    text = TYPED_BULLET.sub(r"\1-", textwrap.dedent(text.replace("\xa0", " "))).removesuffix("\n") + "\n"
    text = HTML_HEADING.sub(lambda tag: f"{'#' * int(tag['level'])} {without_tags(tag['text'])}", text)
    if HUGE_TABLE.search(text):
        raise TooLarge("A table in this Markdown has more than 1,000 columns.")
    env: dict[str, Any] = {}
    tokens = _tokens(text, env, front_matter)
    if fence := _wrapping_fence(tokens):
        text = "\n" * line_of(fence) + fence.content
        tokens = _tokens(text, env, front_matter)
    remarks[Remark.LINK] += len(env.get("references", ()))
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
    body = text.lstrip("\n")
    parser = _parser().use(front_matter_plugin) if front_matter and FRONT_MATTER.match(body) else _parser()
    tokens = parser.parse(body, env)
    for token in tokens:
        token.map = token.map and [line + len(text) - len(body) for line in token.map]
    return tokens


def _parser() -> MarkdownIt:
    options = {"tasklists": True, "maxNesting": MAX_NESTING}
    parser = MarkdownIt("commonmark", options).enable("table").disable("inline")
    parser.block.ruler.before("table", "size", _require_size)
    parser.block.ruler.before("html_block", "tag", _tag_line, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.before("paragraph", "label", _label_line, {"alt": ["paragraph"]})
    return parser


def _require_size(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The parser fills in the missing cells of tables, so a short text can take any amount of memory."""
    if len(state.tokens) > MAX_TOKENS:
        raise TooLarge("This Markdown has too many paragraphs, list items or table cells. Split it.")
    return False


def _tag_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Prompts put Markdown between tags such as `<never>`, which CommonMark would take for one block of HTML."""
    tag = TAG.fullmatch(_text_at(state, line))
    if not tag or (tag["name"] or "").lower() in RAW_HTML:
        return False
    if not silent:
        token = state.push("tag", "", 0)
        token.map, token.meta, state.line = [line, line + 1], tag.groupdict(), line + 1
    return True


def _label_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Ends a list at an unindented “Always:”, which CommonMark would join to the last item under “Never:”."""
    text = _text_at(state, line)
    if not silent or state.sCount[line] >= state.blkIndent or text[:1].islower():
        return False
    following = next(filter(None, (_text_at(state, later) for later in range(line + 1, min(line + 3, end)))), "")
    if not LIST_ITEM.match(following):
        return is_subheading(text)
    return is_label(text) or bool(EMPHASISED.fullmatch(text) or INTRODUCES.search(text))


def _text_at(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _wrapping_fence(tokens: list[Token]) -> Token | None:
    """The fence around a whole document that was copied from a chat."""
    blocks = [token for token in tokens if token.level == 0 and token.nesting >= 0]
    others = [token for token in blocks if token.type != "paragraph_open"]
    if len(others) != 1 or others[0].type != "fence":
        return None
    language = others[0].info.strip().lower()
    return others[0] if language in ("markdown", "md") or (language in ("", "text") and len(blocks) == 1) else None


def _is_unclosed(token: Token) -> bool:
    if token.type == "fence" and token.map:
        code_lines = token.content.count("\n")
        return token.map[1] - token.map[0] < code_lines + 2
    return token.type == "html_block" and token.content.lstrip().startswith("<!--") and "-->" not in token.content
