"""Finds amounts, times and dates, so that "21 days" can be read as the "three weeks" that it equals.

A language model is poor at arithmetic, and takes any two spellings of a number for two numbers.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# The `calendar` module's names follow the locale.
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

NUMBER_WORDS = {word: n for n, word in enumerate(SMALL_NUMBERS.split())} | {
    word: 10 * n for n, word in enumerate(TENS.split(), start=2)
}
FRACTIONS = {
    "a quarter of an": Fraction(1, 4),
    "a quarter of a": Fraction(1, 4),
    "half an": Fraction(1, 2),
    "half a": Fraction(1, 2),
    "an": Fraction(1),
    "a": Fraction(1),
}
MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "grand": 10**3, "million": 10**6, "billion": 10**9}
SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "m": 10**6, "bn": 10**9, "B": 10**9}
MONTH_NUMBERS = {name.lower(): n for n, month in enumerate(MONTHS, start=1) for name in (month, month[:3])}

DAY = 86_400_000
UNITS_BY_DIMENSION = {
    "milliseconds": {
        "ms millisecond": 1,
        "s sec second": 1000,
        "min minute": 60_000,
        "h hr hour": 3_600_000,
        "d day": DAY,
        "wk week": 7 * DAY,
        "fortnight": 14 * DAY,
    },
    "months": {"month": 1, "yr year": 12, "decade": 120},
    "millimetres": {
        "mm millimetre millimeter": 1,
        "cm centimetre centimeter": 10,
        "m metre meter": 1000,
        "km kilometre kilometer": 10**6,
    },
    "milligrams": {"mg milligram": 1, "g gram": 1000, "kg kilo kilogram": 10**6, "tonne": 10**9},
    "millilitres": {"ml millilitre milliliter": 1, "l litre liter": 1000},
    "kilobytes": {"kb kilobyte": 1, "mb megabyte": 1000, "gb gigabyte": 10**6, "tb terabyte": 10**9},
    "kibibytes": {"ki kib": 1, "mi mib": 1024, "gi gib": 1024**2},
    "percent": {"% percent pct": 1},
}
UNITS = {
    spelling: (dimension, size)
    for dimension, units in UNITS_BY_DIMENSION.items()
    for names, size in units.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 2 or name == "hr" else (name,))
}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_WORD = _any_of(NUMBER_WORDS)
_MULTIPLIER = _any_of(MULTIPLIERS)
_MONTH = _any_of(MONTH_NUMBERS)
_VALUE = re.compile(
    rf"""(?<![\w.,:/-])(?:
        (?P<iso_year>\d{{4}})-(?P<iso_month>\d\d)-(?P<iso_day>\d\d)
      | (?:(?P<day_first>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?(?P<month_last>{_MONTH})
          | (?P<month_first>{_MONTH})\ (?P<day_last>\d\d?)(?:st|nd|rd|th)?)(?:,?\ (?P<year>\d{{4}}))?
      | (?P<hour>\d\d?|{_WORD})(?:[:.](?P<minute>\d\d))?\ ?(?P<half_day>[ap])(?:m|\.m\.)
      | (?P<clock_hour>\d\d?):(?P<clock_minute>\d\d)
      | (?P<named_hour>noon|midday|midnight)
      | (?: (?P<digits>\d{{1,3}}(?:,\d{{3}}){{1,5}}(?:\.\d{{1,9}})?|\d{{1,18}}(?:\.\d{{1,9}})?)
            (?P<suffix>(?-i:{_any_of(SUFFIXES)})\b)?
          | (?P<words>(?:{_WORD})(?:[ -](?:{_WORD}))?)\b
          | (?P<fraction>{_any_of(FRACTIONS).replace(" ", "[ ]")})\b )
        (?P<multipliers>(?:\ (?:{_MULTIPLIER})\b){{0,2}})
        (?:(?<=hundred)\ (?:and\ )?(?P<remainder>(?:{_WORD})(?:[ -](?:{_WORD}))?)\b)?
        (?:[ -]?(?P<unit>{_any_of(UNITS)}))?
    )(?!\w|[.,:/]\d)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    meaning: tuple[object, ...]


def find_values(text: str) -> Iterator[Value]:
    for match in _VALUE.finditer(text):
        if meaning := _date(match) or _time(match) or _amount(match):
            yield Value(match.start(), match.end(), meaning)


def align_spellings(model: str, text: str) -> str:
    """`text`, with every value that `model` also holds spelled as `model` spells it."""
    spellings = {value.meaning: model[value.start : value.end] for value in find_values(model)}
    for value in reversed(list(find_values(text))):
        if value.meaning in spellings and text[value.start : value.end] not in spellings.values():
            text = text[: value.start] + spellings[value.meaning] + text[value.end :]
    return text


def _date(match: re.Match[str]) -> tuple[object, ...] | None:
    if match["iso_year"]:
        return "date", match["iso_year"], int(match["iso_month"]), int(match["iso_day"])
    if month := match["month_first"] or match["month_last"]:
        return "date", match["year"], MONTH_NUMBERS[month.lower()], int(match["day_first"] or match["day_last"])
    return None


def _time(match: re.Match[str]) -> tuple[object, ...] | None:
    if match["hour"]:
        hour = NUMBER_WORDS.get(match["hour"].lower())
        hour = int(match["hour"]) if hour is None else hour
        return "time", hour % 12 + 12 * (match["half_day"].lower() == "p"), int(match["minute"] or 0)
    if match["clock_hour"]:
        return "time", int(match["clock_hour"]), int(match["clock_minute"])
    if match["named_hour"]:
        return "time", 0 if match["named_hour"].lower() == "midnight" else 12, 0
    return None


def _amount(match: re.Match[str]) -> tuple[object, ...] | None:
    if match["digits"]:
        if re.fullmatch(r"0\d+|\d+\.\d*0", match[0]):
            return None  # Probably an id or a version, where 3.10 is not 3.1.
        amount = Fraction(match["digits"].replace(",", "")) * SUFFIXES.get(match["suffix"], 1)
    elif match["words"]:
        amount = Fraction(_spelled(match["words"]))
    elif match["multipliers"] or (match["unit"] and len(match["unit"]) > 2):
        amount = FRACTIONS[match["fraction"].lower()]
    else:
        return None  # A bare "a" is an article.
    for word in match["multipliers"].lower().split():
        amount *= MULTIPLIERS[word]
    dimension, size = UNITS[match["unit"].lower()] if match["unit"] else ("number", 1)
    return dimension, (amount + _spelled(match["remainder"] or "zero")) * size


def _spelled(words: str) -> int:
    return sum(NUMBER_WORDS[word] for word in re.split("[ -]", words.lower()))
