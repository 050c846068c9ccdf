"""Past conflicts as they were when they arose, for replaying."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from accounts.actors import AUTOMATIC, Actor
from common.db import in_chunks
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services.detection.drafts import MAX_CLOCK_SKEW
from insights.services.reviews import reviewed_conflicts
from memories import access
from memories.models import Action, Change, Memory
from policies.behaviours import Clash

CHUNK = 2000
# Besides its state, which comes from the log.
READ_BY_POLICIES = (
    "id", "agent", "user_id", "role", "type", "provenance", "source", "confidence", "stated_at", "created_at",
    "supersedes_id",
)  # fmt: skip


@dataclass(frozen=True)
class Encounter:
    conflict: Conflict
    write: Memory
    rival: Memory | None
    """None if no policy saw the two meet, as with an import, or a pair that only a scan makes."""
    is_reviewed: bool
    was_automatic: bool
    """A policy or a rule settled it, whatever a reviewer did afterwards."""
    decided_at: datetime | None
    decided_in: UUID | None
    """The decision, or the bulk action that it is part of."""

    @property
    def clash(self) -> Clash:
        clash = self.conflict.clash_for(self.write)
        return replace(clash, rival=self.rival or clash.rival)

    @property
    def choice(self) -> Choice | None:
        return Choice(self.conflict.ruling.choice) if self.conflict.ruling else None


def past_conflicts(actor: Actor) -> QuerySet[Any]:
    """The `high` ones, by their new memory, newest first. `new_workflow` is where that memory was written."""
    conflicts = (
        Conflict.objects.visible_to(actor)
        .high()
        .filter(new__changes__status_before="")
        .annotate(
            arrival=F("new__changes__decision__number"),
            arrived_by=F("new__changes__decision__action"),
            arrived_under=F("new__changes__decision__policy"),
            new_workflow=F("new__changes__workflow_after"),
        )
    )
    earlier = Change.objects.filter(memory=OuterRef("old"), decision__number__lt=OuterRef("arrival"))
    return (
        conflicts.annotate(
            creation=F("new__changes"),
            old_change=Subquery(earlier.order_by("-decision__number").values("pk")[:1]),
            is_reviewed=Exists(reviewed_conflicts(actor).filter(pk=OuterRef("pk"))),
            was_automatic=Exists(Ruling.objects.filter(conflict=OuterRef("pk"), decision__actor_kind__in=AUTOMATIC)),
            decided_at=F("ruling__decision__created_at"),
            decided_in=Coalesce("ruling__decision__cause", "ruling__decision"),
        )
        .select_related("old", "new", "ruling")
        .defer("old__content", "new__content", "description", "reason", "merge_text", "old_span", "new_span")
        .order_by("-arrival", "new", "number")
    )


def encounters_in(history: QuerySet[Any]) -> Iterator[Encounter]:
    """Each conflict with its sides as the log shows them when the new one arrived."""
    for chunk in in_chunks(history, CHUNK):
        changes = Change.objects.in_bulk([pk for row in chunk for pk in (row.creation, row.old_change) if pk])
        for row in chunk:
            write = _as_left_by(changes[row.creation], row.new)
            rival = _as_left_by(changes[row.old_change], row.old) if row.old_change else None
            if rival and rival.restated_at and rival.restated_at > write.created_at + MAX_CLOCK_SKEW:
                rival.restated_at = None  # A repeat from before they were logged shows in all of a memory's changes.
            was_met = (
                row.arrived_by == Action.WRITE
                and row.arrived_under
                and rival
                and _was_active_for(write, rival)
                and access.meets(write, rival)
            )
            write.expires_at = None  # It had not expired then.
            yield Encounter(
                row,
                write,
                rival if was_met else None,
                row.is_reviewed,
                row.was_automatic,
                row.decided_at,
                row.decided_in,
            )


def _as_left_by(change: Change, memory: Memory) -> Memory:
    """An unsaved copy of the memory as this change left it, before any later review or repeat."""
    kept = {field: getattr(memory, field) for field in READ_BY_POLICIES}
    return Memory(**kept, **change.after.as_fields())


def _was_active_for(write: Memory, rival: Memory) -> bool:
    ends = [side.expires_at for side in (write, rival) if side.expires_at]
    return rival.is_active and all(end > write.created_at for end in ends)
