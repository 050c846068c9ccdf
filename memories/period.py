"""When a memory is true in the world."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q


@dataclass(frozen=True)
class Period:
    """Without a bound, it goes on for ever that way. The end is not part of it."""

    valid_from: datetime | None = None
    valid_to: datetime | None = None

    @classmethod
    def spanning(cls, periods: Iterable["Period"]) -> "Period":
        """The shortest period that holds them all."""
        starts, ends = zip(*((period.valid_from, period.valid_to) for period in periods), strict=True)
        return cls(None if None in starts else min(starts), None if None in ends else max(ends))

    def __bool__(self) -> bool:
        return bool(self.valid_from or self.valid_to)

    @property
    def is_empty(self) -> bool:
        return bool(self.valid_from and self.valid_to and self.valid_to <= self.valid_from)

    def begins_after(self, moment: datetime) -> bool:
        return self.valid_from is not None and self.valid_from > moment

    def has_ended_by(self, moment: datetime | None) -> bool:
        return self.valid_to is not None and moment is not None and self.valid_to <= moment

    def contains(self, moment: datetime) -> bool:
        return not (self.begins_after(moment) or self.has_ended_by(moment))

    def overlaps(self, other: "Period") -> bool:
        return not (self.has_ended_by(other.valid_from) or other.has_ended_by(self.valid_from))

    def lasts_as_long_as(self, other: "Period") -> bool:
        return self.valid_to is None or other.has_ended_by(self.valid_to)

    def overlapping(self) -> Q:
        """As `overlaps`, for memories in a query."""
        ends_in_time = Q(valid_to=None) | Q(valid_to__gt=self.valid_from) if self.valid_from else Q()
        begins_in_time = Q(valid_from=None) | Q(valid_from__lt=self.valid_to) if self.valid_to else Q()
        return ends_in_time & begins_in_time


def valid_at(moment: datetime, suffix: str = "") -> Q:
    """As `Period.contains`, for memories or, with a `suffix`, for changes."""
    return ~Q((f"valid_from{suffix}__gt", moment)) & ~Q((f"valid_to{suffix}__lte", moment))
