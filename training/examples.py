"""A labelled pair, as the models are trained on it."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Self

from conflicts.judges.base import Claim
from training.families import CLASHES


@dataclass(frozen=True)
class Side:
    text: str
    day: date = date(2026, 1, 1)
    type: str = "fact"
    span: str | None = ""
    """In a partial clash, the words in dispute. Empty if all of it is, and None if that was not labelled."""

    @property
    def claim(self) -> Claim:
        return Claim(self.text, datetime.combine(self.day, time(), UTC), type=self.type)


@dataclass(frozen=True)
class Example:
    old: Side
    new: Side
    relation: str
    source: str
    look_alike: bool = True
    """Written to be confused with the other, unlike two memories that only happen to be near."""
    taught: tuple[float, ...] = ()
    """The reader's probability for each relation, where the screener is to learn from it."""

    @property
    def clashes(self) -> bool:
        return self.relation in CLASHES

    def reversed(self) -> Self:
        """The pair in the other order. A stale fact after its update mentions no change, so it is a contradiction."""
        return replace(
            self,
            old=replace(self.new, day=self.old.day),
            new=replace(self.old, day=self.new.day),
            relation="contradiction" if self.relation == "update" else self.relation,
        )
