"""All that a decision can change about a memory."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import models
from django.utils import timezone

from memories.period import Period
from memories.reach import Reach

if TYPE_CHECKING:
    from memories.models.memory import Memory


class Status(models.TextChoices):
    ACTIVE = "active"
    HELD = "held"
    SUPERSEDED = "superseded"
    REMOVED = "removed"
    EXPIRED = "expired"
    ERASED = "erased"


LIVE = (Status.ACTIVE, Status.HELD)

# A memory has these columns, and a change has each twice, with `_before` and `_after`.
STANDING_COLUMNS = ("status", "superseded_by", "scope", "workflow", "valid_from", "valid_to")
TIME_COLUMNS = ("restated_at", "expires_at")
STATE_COLUMNS = (*STANDING_COLUMNS, *TIME_COLUMNS)


@dataclass(frozen=True)
class Times:
    """What a repeat moves. Repeats can be reverted in any order, so no decision depends on these."""

    restated_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def have_lapsed(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


@dataclass(frozen=True)
class State:
    status: str
    reach: Reach
    superseded_by: UUID | None
    period: Period
    times: Times

    @classmethod
    def of(cls, row: models.Model, suffix: str = "") -> "State":
        value = {column: row.serializable_value(column + suffix) for column in STATE_COLUMNS}
        reach, times = Reach(value["scope"], value["workflow"]), Times(value["restated_at"], value["expires_at"])
        return cls(
            value["status"], reach, value["superseded_by"], Period(value["valid_from"], value["valid_to"]), times
        )

    def as_fields(self, suffix: str = "") -> dict[str, Any]:
        columns = {"status": self.status, **vars(self.reach), **vars(self.period), **vars(self.times)}
        fields = {column + suffix: value for column, value in columns.items()}
        return fields | {f"superseded_by{suffix}_id": self.superseded_by}

    @property
    def standing(self) -> "State":
        """Without its times, for comparing."""
        return self.with_times(Times())

    def with_times(self, times: Times) -> "State":
        return replace(self, times=times)

    def moved_to(self, status: str) -> "State":
        return replace(self, status=status, superseded_by=None)

    def valid(self, **bounds: datetime | None) -> "State":
        return replace(self, period=replace(self.period, **bounds))

    def replaced_by(self, successor: "Memory") -> "State":
        """A memory in use whose successor has yet to begin stays in use until then."""
        begins = successor.valid_from
        if begins and begins > timezone.now() and self.status == Status.ACTIVE:
            until_then = self.valid(valid_to=min(begins, self.period.valid_to or begins))
            if not until_then.period.is_empty:
                return until_then
        return self.superseded_at_once_by(successor)

    def superseded_at_once_by(self, successor: "Memory") -> "State":
        return replace(self, status=Status.SUPERSEDED, superseded_by=successor.pk)
