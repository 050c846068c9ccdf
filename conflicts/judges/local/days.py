"""Turns "tomorrow" and its like into dates, since each means another day in a memory that was stated on another day."""

import re
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from fractions import Fraction
from typing import cast

from conflicts.judges.base import Claim
from conflicts.judges.local.values import DAY, MONTHS, WEEKDAYS, find_values

OFFSETS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
}
ZONES = range(-10, 14)
"""Hours ahead of UTC. A memory does not record where it was stated."""
NEARLY_A_YEAR = timedelta(days=300)

_RELATIVE_DAY = re.compile(
    rf"""(?P<lead>\b(?:by|for|from|of|since|till|to|until|before|after|than)\ )?
    (?<![\w/.'"‘“`-])(?!(?<=\w\ )(?-i:[A-Z][a-z]))  # Not a quoted word, or a name such as USA Today.
    (?P<name>{"|".join(OFFSETS).replace(" ", "[ ]")})
    (?:\ (?P<part>morning|afternoon|evening|night))?(?P<possessive>['’]s)?(?![\w/(-])""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_RELATIVE_PERIOD = re.compile(
    r"\b(?<!the )(?P<which>this|last|next) (?P<unit>week|month)\b(?! of\b)(?P<possessive>['’]s)?", re.I | re.A
)
_PART_OF_DAY = re.compile("morning|afternoon|evening|night")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)})\b", re.IGNORECASE)


def with_dates(claim: Claim, other: Claim) -> str:
    """The claim's text with a date for each relative day, spelled so that it can be compared with the other's."""
    spelled = _speller(other)

    def spell(match: re.Match[str]) -> str:
        day = spelled(_day_meant(match, claim))
        part = _PART_OF_DAY.search(match[0].lower())
        if match["possessive"]:
            return f"{match['lead'] or ''}the {day} {part[0] if part else ''}".strip()
        return f"{match['lead'] or 'on '}{f'the {part[0]} of ' if part else ''}{day}"

    return _RELATIVE_DAY.sub(spell, _with_periods(_with_counted_days(claim, other, spelled), claim, other))


def names_relative_day(text: str) -> bool:
    return _RELATIVE_DAY.search(text) is not None


def may_differ_by_time_zone(first: Claim, second: Claim) -> bool:
    """Whether the two name different days by UTC, but the same day in a zone where their authors may have been."""
    if not (names_relative_day(first.content) or names_relative_day(second.content)):
        return False
    agreeing = [zone for zone in ZONES if _days_named(first, zone) & _days_named(second, zone)]
    return bool(agreeing) and 0 not in agreeing


def _with_counted_days(claim: Claim, other: Claim, spelled: Callable[[date], str]) -> str:
    """A phrase such as "in three days" may be a duration, so it becomes a date only if the other names that date."""
    text, counted = claim.content, list(_counted_days(claim))
    named = _days_named(other, 0) if counted else set()
    if counted and claim.stated_at.date() != other.stated_at.date():
        named |= {(day.month, day.day) for *_, day in _counted_days(other)}
    for start, end, day in reversed(counted):
        if (day.month, day.day) in named:
            text = f"{text[:start]}on {spelled(day)}{text[end:]}"
    return text


def _counted_days(claim: Claim) -> Iterator[tuple[int, int, date]]:
    """Where each "in three days" or "a week ago" starts and ends, and the day that it would mean."""
    text, today = claim.content, claim.stated_at.date()
    for value in find_values(text):
        if value.meaning[0] != "milliseconds":
            continue
        days, rest = divmod(cast(Fraction, value.meaning[1]), DAY)
        if not rest and text[: value.start].lower().endswith(" in "):
            yield value.start - len("in "), value.end, _later(today, days)
        elif not rest and text.startswith(" ago", value.end):
            yield value.start, value.end + len(" ago"), _later(today, -days)


def _with_periods(text: str, claim: Claim, other: Claim) -> str:
    """Where both sides say "this week" or the like, each is told which."""

    def spell(match: re.Match[str]) -> str:
        steps, day = ("last", "this", "next").index(match["which"].lower()) - 1, claim.stated_at.date()
        if match["unit"].lower() == "week":
            year, week, _ = _later(day, 7 * steps).isocalendar()
            period = f"week {week}"
        else:
            year, month = divmod(12 * day.year + day.month - 1 + steps, 12)
            period = MONTHS[month]
        if abs(day - other.stated_at.date()) > NEARLY_A_YEAR:
            period += f" {year}"
        return f"{period}'s" if match["possessive"] else f"in {period}"

    return _RELATIVE_PERIOD.sub(spell, text) if _RELATIVE_PERIOD.search(other.content) else text


def _later(day: date, days: int) -> date:
    return date.fromordinal(min(max(day.toordinal() + days, 1), date.max.toordinal()))


def _days_named(claim: Claim, zone: int) -> set[object]:
    """The days that the claim names, each as a month and day, or a weekday. A relative day is both."""
    days = [_day_meant(match, claim, zone) for match in _RELATIVE_DAY.finditer(claim.content)]
    dates = [value.meaning[2:] for value in find_values(claim.content) if value.meaning[0] == "date"]
    weekdays = [name.capitalize() for name in _WEEKDAY.findall(claim.content)]
    return {*dates, *weekdays, *((day.month, day.day) for day in days), *(WEEKDAYS[day.weekday()] for day in days)}


def _day_meant(match: re.Match[str], claim: Claim, zone: int = 0) -> date:
    is_only_a_day = claim.stated_at.time() == time()
    shift = 0 if is_only_a_day else (claim.stated_at.hour + zone) // 24
    return _later(claim.stated_at.date(), shift + OFFSETS[match["name"].lower()])


def _speller(other: Claim) -> Callable[[date], str]:
    """Spells a day as the other claim does, and with its weekday or year if the comparison needs that."""
    spellings = {value.meaning: other.content[value.start : value.end] for value in find_values(other.content)}
    names_weekday = _WEEKDAY.search(other.content)

    def spelled(day: date) -> str:
        weekday = f"{WEEKDAYS[day.weekday()]} " if names_weekday else ""
        year = f" {day.year}" if abs(day - other.stated_at.date()) > NEARLY_A_YEAR else ""
        plain = f"{day.day} {MONTHS[day.month - 1]}"
        without_year = spellings.get(("date", None, day.month, day.day), plain)
        return weekday + spellings.get(("date", str(day.year), day.month, day.day), without_year + year)

    return spelled
