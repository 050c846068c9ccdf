"""One action on many conflicts: previewed exactly, reported item by item, and undone as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from accounts.actors import Actor
from common.errors import Invalid, Refusal, WrongState
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services.review import plans
from conflicts.services.review.resolution import get_conflict, remove_what_is_left, resolve_conflict
from conflicts.services.review.staleness import overtaken, stamp_of_surroundings
from memories.models import Action, Change, Decision, Memory, Status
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
    closes_by_itself: bool = False
    case: int | None = None
    """As it was before the bulk action."""


@dataclass(frozen=True)
class BulkReport:
    items: list[BulkItem]
    decision: Decision | None
    """None for a preview, and when no item could be decided."""
    waiting: list[Memory] = field(default_factory=list)
    """Held writes that were not selected, and that are left with nothing to wait for."""
    stamp: str = ""
    """A preview's stamp. Sent back, it makes the action do what that preview showed, or nothing."""

    @property
    def decided(self) -> int:
        return sum(not item.error for item in self.items)


def resolve_in_bulk(
    *,
    actor: Actor,
    conflict_ids: Sequence[UUID],
    action: str,
    note: str = "",
    preview: bool = False,
    stamp: str = "",
) -> BulkReport:
    """Decide each conflict in turn. A preview does so too and rolls back, since items can settle each other."""
    actor.require_reviewer("decide conflicts")
    if not 0 < len(conflict_ids) <= MAX_ITEMS:
        raise Invalid(f"Select between 1 and {MAX_ITEMS} conflicts.")
    with decision_log.locked(actor.organisation):
        before = Conflict.objects.visible_to(actor).with_sides().in_bulk(conflict_ids)
        present = stamp_of_surroundings(before.values(), with_advice=action == RECOMMENDED)
        if stamp and before and stamp != present:
            memories = [side for conflict in before.values() for side in conflict.sides]
            raise overtaken("These memories or their conflicts have changed since the preview.", memories)
        parent = decision_log.apply(actor=actor, action=Action.BULK, states={})
        items = [_resolve_item(actor, pk, before.get(pk), action, note, parent) for pk in dict.fromkeys(conflict_ids)]
        waiting = list(Memory.objects.filter(status=Status.HELD, pending_check__cause__cause=parent))
        if preview or all(item.error for item in items):
            transaction.set_rollback(True)
            return BulkReport(items, None, waiting, present)
    return BulkReport(items, parent, waiting)


def items_decided_in(bulk: Decision) -> list[BulkItem]:
    """What a bulk action did, from the log."""
    rulings = (
        Ruling.objects.filter(decision__cause=bulk).exclude(choice="").select_related("conflict__old", "conflict__new")
    )
    changes = defaultdict(list)
    for change in Change.objects.filter(decision__cause=bulk).effective().select_related("memory"):
        changes[change.decision_id].append(change)
    return [
        BulkItem(ruling.conflict_id, ruling.conflict, ruling.choice, changes.pop(ruling.decision_id, []))
        for ruling in rulings.order_by("pk")
    ]


def _resolve_item(
    actor: Actor, conflict_id: UUID, before: Conflict | None, action: str, note: str, parent: Decision
) -> BulkItem:
    item = BulkItem(conflict_id, case=before.case if before else None)
    try:
        item.conflict = conflict = get_conflict(actor, conflict_id)
        if conflict.ruling and conflict.ruling.decision.cause_id == parent.pk:
            item.action = conflict.ruling.choice  # Decided along with an earlier item that holds the same write.
            return item
        item.action = conflict.recommended_choice if action == RECOMMENDED else action
        if before and before.is_open and not conflict.is_open:
            if action != Choice.REMOVE_BOTH:
                item.action, item.closes_by_itself = "", True
                raise WrongState("An earlier item retires one of its memories, so it closes by itself.")
            decision = remove_what_is_left(actor=actor, conflict=conflict, note=note, cause=parent)
        else:
            if action == RECOMMENDED:
                _require_plain_advice(conflict)
            decision = resolve_conflict(
                actor=actor, conflict_id=conflict_id, action=item.action, note=note, cause=parent
            )
        item.changes = list(decision.changes.effective().select_related("memory"))
    except Refusal as refusal:
        item.error = refusal.message
    return item


def _require_plain_advice(conflict: Conflict) -> None:
    if conflict.recommended_choice == Choice.MANUAL:
        raise Invalid("The recommendation is to merge, which needs someone to write the text.")
    if not plans.has_one_advice(plans.review_group(conflict)):
        raise Invalid("The same write clashes with another memory, for which the advice is to keep both or to merge.")
