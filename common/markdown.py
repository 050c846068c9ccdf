"""Escapes text so that a Markdown viewer neither runs nor fetches anything for it."""

import re
from collections.abc import Iterable

# The backslashes, if any, before the start of HTML or of a link's address. Emphasis is left alone, to keep snake_case
# readable.
_BEFORE_MARKUP = re.compile(r"(?<!\\)\\*(?=<[A-Za-z/!?])|(?<=\])\\*(?=[(:])")


def escape(text: str) -> str:
    return _BEFORE_MARKUP.sub(lambda backslashes: backslashes[0] * 2 + "\\", text)


def unescape(text: str) -> str:
    return _BEFORE_MARKUP.sub(lambda backslashes: "\\" * (len(backslashes[0]) // 2), text)


def inline(text: str) -> str:
    """Escaped, and on one line."""
    return escape(" ".join(text.split()))


def join_details(details: Iterable[str]) -> str:
    """On one line, between bars. A bar of a detail's own is escaped, or it would be read back as two."""
    return " | ".join(re.sub(r"(?<= )(?=\\*\|)", r"\\", inline(detail)) for detail in details)


def split_details(line: str) -> list[str]:
    return [re.sub(r"(?<= )\\(?=\\*\|)", "", detail) for detail in line.split(" | ")]
