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
PROHIBITION = re.compile(
    r"\b(?:never|(?:do|must|should|may) not|don['’]ts?|avoid|forbidden|prohibited|banned|not allowed)"
    r"(?: do)?(?: any of)?(?: the following| these)?$",
    re.IGNORECASE,
)
OWN_VERDICT = re.compile(r"[*_]*(?:always|never|do not|don['’]t|avoid)\b", re.IGNORECASE)
# Either guess could store the opposite of what the file says.
MAYBE_FORBIDDEN = (
    "It is unclear whether the line above that forbids, such as “Never:”, covers this too. "
    "Make what it covers a list, or put a heading where it ends."
)


def is_prohibition(lead_in: str) -> bool:
    """Whether it forbids what follows it, as “You must not” does and “If it does not build” does not."""
    return bool(PROHIBITION.search(lead_in))


def has_own_verdict(text: str) -> bool:
    """“Always lint” cannot be the rest of a sentence that begins with “Never:”."""
    return bool(OWN_VERDICT.match(text))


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
