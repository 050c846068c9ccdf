"""How a line or paragraph of notes becomes a memory's text, in Markdown and in plain text alike."""

import re
from collections.abc import Iterable
from typing import Any

import regex

# As chat assistants list what they remember: `[2025-04-12] - Lives in Graz.`
DATED = re.compile(
    r"\[(?:(?P<date>\d{1,4}[-./]\d\d?[-./]\d{2,4}[^\]]{0,25}|\w{3,9} \d\d?, \d{4})|unknown(?: date)?)\](?![(\[])"
    r"\s*[-–—:.]?\s*(?P<text>.+)",
    re.IGNORECASE,
)
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}、。，]{2}")


def unwrapped(lines: Iterable[str]) -> str:
    """Hard-wrapped lines as one. Scripts that have no spaces get none."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        parts += [" ", line] if parts and not UNSPACED.match(parts[-1][-1] + line[0]) else [line]
    return "".join(parts).replace("\xa0", " ")


def cells_of(text: str, headings: Iterable[str]) -> dict[str, Any]:
    """“Push to main” under “Never” is “Never: Push to main”."""
    dated = DATED.fullmatch(text)
    cells = {"content": ": ".join([*filter(None, headings), dated["text"] if dated else text])}
    return cells | ({"date": dated["date"]} if dated and dated["date"] else {})
