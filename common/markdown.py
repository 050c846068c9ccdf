"""Escapes text so that a Markdown viewer neither runs nor fetches anything for it."""

import re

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
