"""One action on many conflicts: previewed exactly, reported item by item, and undone as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from accounts.actors import Actor
from common.errors import Invalid, Refusal, WrongState
from conflicts.models import Choice, Conflict
from conflicts.services.review import plans
from conflicts.services.review.resolution import get_conflict, resolve_conflict
from memories.models import Action, Change, Decision
from memories.services import decision_log

# The organisation's writes wait while a bulk action runs.
MAX_ITEMS = 100
RECOMMENDED = "recommended"
BULK_ACTIONS = [(RECOMMENDED, "Follow the recommendation"), *(c for c in Choice.choices if c[0] != Choice.MANUAL)]


@dataclass
class BulkItem:
    conflict_id: UUID
    conflict: Conflict | None = None
    action: str = ""
    changes: list[Change] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class BulkReport:
    items: list[BulkItem]
    decision: Decision | None
    """None for a preview, and when no item could be decided."""

    @property
    def decided(self) -> int:
        return sum(not item.error for item in self.items)


def resolve_in_bulk(
    *, actor: Actor, conflict_ids: Sequence[UUID], action: str, note: str = "", preview: bool = False
) -> BulkReport:
    """A preview does the real work and rolls it back, so it allows for items that settle each other."""
    actor.require_reviewer("decide conflicts")
    if not 0 < len(conflict_ids) <= MAX_ITEMS:
        raise Invalid(f"Select between 1 and {MAX_ITEMS} conflicts.")
    with decision_log.locked(actor.organisation):
        parent = decision_log.apply(actor=actor, action=Action.BULK, states={})
        items = [_resolve_item(actor, pk, action, note, parent) for pk in dict.fromkeys(conflict_ids)]
        if preview or all(item.error for item in items):
            transaction.set_rollback(True)
            return BulkReport(items, None)
    return BulkReport(items, parent)


def _resolve_item(actor: Actor, conflict_id: UUID, action: str, note: str, parent: Decision) -> BulkItem:
    item = BulkItem(conflict_id)
    try:
        item.conflict = conflict = get_conflict(actor, conflict_id)
        if conflict.ruling and conflict.ruling.decision.cause_id == parent.pk:
            item.action = conflict.ruling.choice  # Decided along with an earlier item that holds the same write.
            return item
        if not conflict.is_open and parent.follow_ups.filter(changes__memory__in=conflict.sides).exists():
            raise WrongState("An earlier item retires one of its memories, so it closes by itself.")
        item.action = conflict.recommended_choice if action == RECOMMENDED else action
        if item.action == Choice.MANUAL:
            raise Invalid("The recommendation is to merge, which needs someone to write the text.")
        if action == RECOMMENDED and not plans.has_one_advice(plans.review_group(conflict)):
            raise Invalid(
                "The same write clashes with another memory, for which the advice is to keep both or to merge."
            )
        decision = resolve_conflict(actor=actor, conflict_id=conflict_id, action=item.action, note=note, cause=parent)
        item.changes = list(decision.changes.effective().select_related("memory"))
    except Refusal as refusal:
        item.error = refusal.message
    return item
