"""Times as people and programs spell them. One without a zone is UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dateutil import parser
from django.db.models import TextChoices

from common.errors import Invalid

DATE_FIELDS = ("stated_at", "expires_at", "valid_from", "valid_to")
# Dots are missing on purpose: those who write them put the day first.
DAY_AND_MONTH = re.compile(r"(?<![\d:/-])(\d\d?)([/-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
DOTTED = re.compile(r"(?<![\d.])\d\d?\. ?\d\d?\. ?\d\d")
YEAR_FIRST = re.compile(r"\d{4}")
NUMBER = re.compile(r"-?\d+(\.\d+)?")
# dateutil reads "UTC+2" as POSIX does, two hours behind, which is not what anyone means.
NAMED_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)")
MAX_LENGTH = 100


class DateOrder(TextChoices):
    DAY_FIRST = "day-first", "Day first"
    MONTH_FIRST = "month-first", "Month first"


class DateSurvey:
    """Works out what 03/04/2025 means from the dates in the same file that can be read only one way."""

    def __init__(self) -> None:
        self._orders: set[DateOrder] = set()
        self._doubt = ""

    def note(self, line: int, values: Iterable[Any]) -> None:
        for value in values:
            if isinstance(value, str) and (match := DAY_AND_MONTH.search(value)):
                first, second = int(match[1]), int(match[3])
                if first <= 12 < second <= 31:
                    self._orders.add(DateOrder.MONTH_FIRST)
                elif second <= 12 < first <= 31:
                    self._orders.add(DateOrder.DAY_FIRST)
                elif first != second and max(first, second) <= 12:
                    self._doubt = self._doubt or f"Line {line}: {match[0]} could have the day or the month first."

    def order(self) -> str:
        if len(self._orders) == 1:
            return next(iter(self._orders))
        if self._doubt:
            raise Invalid(f"{self._doubt} Set the date order to day-first or month-first, and import the file again.")
        return ""


def read_moment(value: Any, order: str) -> datetime:
    """Raises ValueError with a message for the user."""
    text = str(value).strip()
    if NUMBER.fullmatch(text) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
        return _from_epoch(float(text))
    moment = _parse(text, order) if len(text) <= MAX_LENGTH else None
    if not moment:
        raise ValueError("This is not a whole, real date. Write it as 2025-03-31 or 2025-03-31T14:30:00Z.")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _from_epoch(number: float) -> datetime:
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e11:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError("This number is not a Unix time. If a spreadsheet made it, format the column as dates.")


def _parse(text: str, order: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day_first = not YEAR_FIRST.match(text) and (order == DateOrder.DAY_FIRST if order else bool(DOTTED.search(text)))
    text = NAMED_OFFSET.sub("", text)
    try:
        # dateutil fills in what is missing from the default, so two defaults show whether anything was.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset_of)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
        one.utcoffset()  # Raises for an impossible offset.
        return one if one == other else None
    except _UnknownZone:
        raise ValueError("A time zone's abbreviation can mean several zones. Use an offset, such as -05:00.") from None
    except (ValueError, ArithmeticError):
        return None


class _UnknownZone(Exception):
    pass


def _offset_of(name: str | None, offset: int | None) -> Any:
    if name and offset is None:
        raise _UnknownZone
    return offset
