"""Crosses plain subjects with kinds of value, to make any number of one-line clashes and look-alikes."""

import calendar
import tomllib
from pathlib import Path
from random import Random
from typing import Any

from training.examples import Example, Side

MATERIAL_FILE = Path(__file__).with_name("grid.toml")
MATERIAL = tomllib.loads(MATERIAL_FILE.read_text(encoding="utf-8"))
POOLS = {name: values.split(", ") for name, values in MATERIAL["values"].items()}
POOLS |= {"weekday": list(calendar.day_name), "month": list(calendar.month_name)[1:]}

SPLITS = ("train", "train", "validation", "train", "test")

Attribute = list[str]
"""The kind of value, and then the ways to state it."""


class Grid:
    """No subject, and no word from which subjects' names are made, is in two splits."""

    def __init__(self, split: str, seed: int) -> None:
        self.random = Random(seed)
        self._words = {name: self._in_split(POOLS[name], split) for name in ("word", "surname", "place")}
        self._kinds = [kind | {"subjects": self._in_split(kind["subjects"], split)} for kind in MATERIAL["kinds"]]

    @property
    def names(self) -> set[str]:
        """The split's subjects, and the words that it makes others from."""
        return {name for names in (*self._words.values(), *(k["subjects"] for k in self._kinds)) for name in names}

    def clash(self) -> Example:
        kind, subject, _ = self._subjects()
        attribute = self.random.choice(kind["single"])
        return self._pair(attribute, (subject, subject), self._two(attribute[0]), "contradiction", attribute[0])

    def look_alike(self) -> Example:
        kind, subject, sibling = self._subjects()
        attribute, another = self.random.sample(kind["single"], 2)
        first, second = self._two(attribute[0])
        roll = self.random.random()
        if roll < 0.28:
            return self._pair(attribute, (subject, sibling), (first, first), "compatible", "same value")
        if roll < 0.58:
            return self._pair(attribute, (subject, sibling), (first, second), "compatible", "another subject")
        if roll < 0.76:
            old = _sentence(self.random.choice(attribute[1:]), subject, first)
            new = _sentence(self.random.choice(another[1:]), subject, self._two(another[0])[0])
            return Example(Side(old), Side(new), "compatible", "another attribute")
        if roll < 0.94:
            several = self.random.choice(kind["several"])
            return self._pair(several, (subject, subject), self._two(several[0]), "compatible", "many values")
        old, new = (_sentence(phrasing, subject, first) for phrasing in self.random.sample(attribute[1:], 2))
        return Example(Side(old), Side(new), "duplicate", "reworded")

    @staticmethod
    def _in_split(names: list[str], split: str) -> list[str]:
        return [name for place, name in enumerate(names) if SPLITS[place % len(SPLITS)] == split]

    def _subjects(self) -> tuple[dict[str, Any], str, str]:
        """A kind of thing, and two things of that kind."""
        kind = self.random.choice(self._kinds)
        if self.random.random() < 0.55:
            first, second = self.random.sample(kind["subjects"], 2)
            return kind, first, second
        pattern = self.random.choice(kind["patterns"])
        parts = pattern.replace("}", "{").split("{")
        slots = range(1, len(parts), 2)
        names = {slot: self._two_names(parts[slot]) for slot in slots}
        differing = self.random.choice(slots)
        first, second = (
            "".join(names[n][side * (n == differing)] if n in names else part for n, part in enumerate(parts))
            for side in (0, 1)
        )
        return kind, first, second

    def _two_names(self, slot: str) -> list[str]:
        if slot != "id":
            return self.random.sample(self._words[slot], 2)
        digits = self.random.sample("123456789", self.random.randint(2, 5))
        near = self.random.choice([[*digits[:-2], digits[-1], digits[-2]], [*digits[:-1], "0"], digits[::-1]])
        prefix = self.random.choice(["", "", "", "A", "K-", "c", "ZX-"])
        return [prefix + "".join(digits), prefix + "".join(near)]

    def _pair(
        self, attribute: Attribute, subjects: tuple[str, str], values: tuple[str, str], relation: str, kind: str
    ) -> Example:
        phrasings = self.random.sample(attribute[1:], 2)
        if self.random.random() < 0.55:
            phrasings[1] = phrasings[0]
        old, new = map(_sentence, phrasings, subjects, values)
        return Example(Side(old), Side(new), relation, kind)

    def _two(self, kind: str) -> tuple[str, str]:
        """Two different values, written in one style."""
        style = self.random.randrange(12)
        while len(values := {self._value(kind, style): None for _ in range(2)}) < 2:
            pass
        first, second = values
        return first, second

    def _value(self, kind: str, style: int) -> str:
        number, choice = self.random.randint, self.random.choice
        match kind:
            case "date":
                day, month = number(1, 28), number(1, 12)
                name = calendar.month_name[month]
                styles = [f"{day} {name}", f"{name} {day}", f"{name} {day}, 2027", f"2026-{month:02}-{day:02}"]
                return [*styles, f"{day} {name}", f"{day} {name[:3]}"][style % 6]
            case "time":
                hour, minute = number(7, 18), choice(["00", "15", "30", "45"])
                twelve, half = (hour - 1) % 12 + 1, "am" if hour < 12 else "pm"
                return [f"{hour}:{minute}", f"{twelve} {half}", f"{twelve}:{minute} {half.upper()}"][style % 3]
            case "money":
                return f"{'$€£'[style % 3]}{number(2, 99) * [1, 10, 50, 1000][style % 4]:,}"
            case "count":
                return str(number(2, [12, 40, 300][style % 3]))
            case "percent":
                return f"{number(2, 60)}%"
            case "duration":
                return f"{number(2, 20)} {['days', 'weeks', 'months'][style % 3]}"
            case "version":
                return ".".join(str(number(1, limit)) for limit in (3, 12, 9)[: 2 + style % 2])
            case "code":
                return str(number(1000, 9999))
        return choice(POOLS[kind])


def _sentence(phrasing: str, subject: str, value: str) -> str:
    text = phrasing.format(it=subject, value=value)
    return f"{text[0].upper()}{text[1:]}."
