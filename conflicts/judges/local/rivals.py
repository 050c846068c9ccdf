"""Finds the two values that compete for one place in two statements, such as "20 February" and "6 March"."""

import re
from dataclasses import dataclass

from conflicts.judges.local import grammar
from conflicts.judges.local.grammar import FUNCTION_WORDS, WORD
from conflicts.judges.local.values import MONTHS, NUMBER_WORDS, WEEKDAYS, Value, find_values

MAX_RIVAL_WORDS = 3
MAX_VALUES = 12
"""A text with more is a table, in which no two are plainly rivals."""

_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
_CALENDAR_WORD = re.compile(rf"\b(?:(?P<weekday>(?i:{_WEEKDAY}))s?|{'|'.join(MONTHS)})\b")
_WEEKDAY_BEFORE = re.compile(rf"{_WEEKDAY},? (?:the )?$", re.IGNORECASE)
_RATE = re.compile(r"(?: \w+)? (?:an?|per|each|every) (second|minute|hour|day|night|week|month|year)\b")
# A step, an end of a range or a value that was left behind is not the value that holds.
_NOT_ABSOLUTE_BEFORE = re.compile(
    r"(?:\b(?:another|extra|further|last|past|first|between|than|was|used to be) |\d of |[–+])$"
)
_NOT_ABSOLUTE_AFTER = re.compile(r"[–-]\d| (?:\w+ )?(?:more|less|fewer|extra|ago|later|earlier|late|early|off)\b")
_COMPOUND = re.compile(r"(?:\d+ ?(?:h|hours?|minutes?|years?) (?:and )?\d+ ?[dms]\w*|\w+ \w+ and a half)\b")
_NUMBERED = grammar.word_set("type version grade level stage phase tier room ward dock gate port floor number size")
_LEFT_BEHIND = re.compile(r"\b(?:from|not|instead of|rather than) $")


@dataclass(frozen=True)
class Mention:
    text: str
    start: int
    sort: object = None
    """Only values of one sort can be rivals: two dates, two sums in dollars, two counts of seats."""
    meaning: object = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_rivals(first: str, second: str) -> tuple[Mention, Mention] | None:
    """The competing values of two sentences or clauses. None unless just one thing plainly differs."""
    first, second = (grammar.ASIDE.split(text)[0] for text in (first, second))
    if any(grammar.is_negated(text) or _COMPOUND.search(text) for text in (first, second)):
        return None
    if any(len(list(find_values(text))) > MAX_VALUES for text in (first, second)):
        return None
    return _rival_values(first, second) or _rival_words(first, second)


def mentions(text: str) -> list[Mention]:
    """The dates, times and amounts in a text, each with the words that belong to it."""
    found = [
        _mention(text, value.start, value.end, value.meaning)
        for value in find_values(text)
        if not _is_rate(text, value)
    ]
    for match in _CALENDAR_WORD.finditer(text):
        if not any(other.start <= match.start() < other.end for other in found):
            sort = "weekday" if match["weekday"] else "month"
            found.append(Mention(match[0], match.start(), sort, match[0].lower().removesuffix("s")))
    return found


def _is_rate(text: str, value: Value) -> bool:
    """The "a week" of "three times a week" is not a length of time."""
    before = grammar.words(text[: value.start])
    return text.startswith(("a ", "an "), value.start) and bool(before) and _is_plain(before[-1])


def _mention(text: str, start: int, end: int, meaning: tuple[object, ...]) -> Mention:
    before, after, sort = text[:start], text[end:], meaning[0]
    if sort == "date" and (weekday := _WEEKDAY_BEFORE.search(before)):
        start = weekday.start()
    elif before.endswith(("$", "€", "£")):
        start, sort = start - 1, before[-1]
    elif sort == "number":
        start, end, sort = _number(text, start, end)
    if sort == "time" and re.search(r"\bfrom \d\d? to $", before):
        sort = None
    if _NOT_ABSOLUTE_BEFORE.search(text[:start]) or _NOT_ABSOLUTE_AFTER.match(after):
        sort = None
    if before.rstrip("$€£").endswith(" by ") and sort not in ("date", "time"):
        sort = None
    rate = _RATE.match(after)
    quoted = text[start:end]
    if quoted.split()[0].lower() in NUMBER_WORDS:
        quoted = quoted[0].lower() + quoted[1:]
    return Mention(quoted, start, sort and (sort, rate and rate[1]), meaning)


def _number(text: str, start: int, end: int) -> tuple[int, int, object]:
    """Widens a bare number to take in what it names ("React 18") or counts ("75 seats")."""
    before, after = re.search(r"(\b[A-Za-z]+)[: =]+$", text[:start]), re.match(r" ([A-Za-z](?:[/-]?\w)*)", text[end:])
    name = before[1] if before and _is_plain(before[1]) else ""
    noun = after[1] if after and after[1] not in FUNCTION_WORDS | grammar.ADVERBS else ""
    if noun and (not name or (noun.endswith("s") and _is_plain(noun) and name.lower() not in _NUMBERED)):
        return start, end + 1 + len(noun), ("count", *grammar.stems(noun))
    if name:
        is_part = text.endswith(f"{name} ", 0, start) and (name in _NUMBERED or not name.islower())
        return start - len(name) - 1 if is_part else start, end, ("name", name.lower())
    return start, end, "number" if text[start].isdigit() else None  # "The only one" is no value.


def _rival_values(first: str, second: str) -> tuple[Mention, Mention] | None:
    firsts = mentions(first)
    known = {value.meaning for value in firsts}
    seconds = [
        value
        for value in mentions(second)
        if not (value.meaning in known and _LEFT_BEHIND.search(second[: value.start]))
    ]
    shared = known & {value.meaning for value in seconds}
    firsts, seconds = ([value for value in side if value.meaning not in shared] for side in (firsts, seconds))
    pairs = [(one, other) for one in firsts for other in seconds if one.sort and one.sort == other.sort]
    # If both have further values of their own, the dispute may be about those.
    if len(pairs) != 1 or min(len(firsts), len(seconds)) > 1:
        return None
    return pairs[0]


def _rival_words(first: str, second: str) -> tuple[Mention, Mention] | None:
    """What was replaced, if one statement is the other with a name or a word changed."""
    sides = [[word for word in WORD.finditer(text) if word[0] not in {"now", "actually"}] for text in (first, second)]
    keys = [[word[0].lower() for word in side] for side in sides]
    opening = _shared_opening(*keys)
    ending = _shared_opening(*(side[opening:][::-1] for side in keys))
    if not opening:
        return None
    rivals = []
    for text, side in zip((first, second), sides, strict=True):
        start, stop = opening, len(side) - ending
        if not 0 < stop - start <= MAX_RIVAL_WORDS or not all(_is_plain(word[0]) for word in side[start:stop]):
            return None
        # A name is quoted whole: "Birch Road", not "Birch".
        while start > 1 and side[start][0].istitle() and side[start - 1][0].istitle():
            start -= 1
        while stop < len(side) and side[stop - 1][0].istitle() and side[stop][0].istitle():
            stop += 1
        rival = Mention(text[side[start].start() : side[stop - 1].end()], side[start].start())
        is_name = all(not word[0].islower() for word in side[start:stop])
        if mentions(rival.text) or WORD.sub("", rival.text).strip() or not (is_name or stop - start == 1):
            return None
        rivals.append(rival)
    return rivals[0], rivals[1]


def _shared_opening(first: list[str], second: list[str]) -> int:
    length = min(len(first), len(second))
    return next((place for place in range(length) if first[place] != second[place]), length)


def _is_plain(word: str) -> bool:
    return word.lower() not in FUNCTION_WORDS | grammar.ADVERBS | grammar.VERBS
