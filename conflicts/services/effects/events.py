"""Turns what happened into webhook events, inside the transaction in which it happened."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from django.db.models import F, Q

from accounts.models import Organisation
from common.links import public_url
from conflicts.models import Conflict, ConflictStatus, Ruling
from conflicts.services.effects import payloads
from memories.models import Action, Change, Decision, Memory, Reversal, Status
from memories.models.decision import REVERSING_ACTIONS
from policies.models import Policy, TriageRule
from webhooks.models import Event
from webhooks.services import outbox
from webhooks.services.outbox import Message


def decision_made(decision: Decision, changes: Iterable[Change]) -> None:
    """Announce what the decision did to memories and conflicts. Its conflicts must be in step already."""
    wanted = outbox.events_listened_for(decision.organisation)
    if not wanted or decision.action == Action.IMPORT:  # An event for each imported row would flood a receiver.
        return
    unannounced = _imports_reverted_by(decision)
    changed = [change for change in changes if change.is_effective and change.memory_id not in unannounced]
    messages: list[Message] = []
    if wanted & {Event.WRITTEN, Event.DELETED, Event.EXPIRED}:
        messages += _arrivals_and_departures(decision, changed)
    if Event.SUPERSEDED in wanted:
        messages += _supersessions(decision, changed)
    if Event.CONFLICT_RESOLVED in wanted:
        messages += _resolutions(decision)
    outbox.emit_all(decision.organisation, messages)


def write_blocked(memory: Memory, policy: Policy, *, rule: str) -> bool:
    """Announce a write that the policy or a rule held or refused. True if anyone is told."""
    organisation = memory.organisation
    if not (policy.webhook_url or outbox.events_listened_for(organisation)):
        return False
    in_the_way = Conflict.objects.involving([memory]).high().exclude(status=ConflictStatus.OBSOLETE)
    conflicts = list(in_the_way.with_sides().order_by("number"))
    messages = [payloads.blocked(Event.CONFLICT_BLOCKED, memory, conflicts, policy=policy.name, rule=rule)]
    told = False
    # A write that is held only because its check failed has no conflict to report yet.
    if memory.is_held and conflicts:
        detected = payloads.blocked(Event.CONFLICT_DETECTED, memory, conflicts, policy=policy.name, rule=rule)
        messages.insert(0, detected)
        told = policy.notifies and outbox.send_to_policy_url(organisation, policy.webhook_url, detected)
    return outbox.emit_all(organisation, messages) or told


def reviews_opened(conflicts: Sequence[Conflict]) -> None:
    """Announce, in one event, conflicts that have just become open and `high`."""
    if conflicts:
        message = payloads.reviews(Event.CONFLICT_OPENED, conflicts, count=len(conflicts))
        outbox.emit_all(conflicts[0].organisation, [message])


def scan_finished(organisation: Organisation, *, scan_id: UUID, opened: int) -> None:
    """A scan's `high` conflicts are announced once, by their number."""
    if opened:
        message = payloads.reviews(
            Event.CONFLICT_OPENED, [], count=opened, scanId=scan_id, reviewUrl=public_url("queue")
        )
        outbox.emit_all(organisation, [message])


def rule_paused(rule: TriageRule) -> None:
    outbox.emit_all(rule.organisation, [payloads.rule_paused(rule)])


def _imports_reverted_by(decision: Decision) -> set[UUID]:
    """The imported memories that this undo or rollback takes away. They came without an event, and so leave."""
    if decision.action not in REVERSING_ACTIONS:
        return set()
    imported = Change.objects.filter(decision__action=Action.IMPORT, decision__reversals__undo=decision)
    return set(imported.values_list("memory", flat=True))


def _arrivals_and_departures(decision: Decision, changes: Sequence[Change]) -> Iterator[Message]:
    for change in changes:
        before, after = change.status_before, change.status_after
        # A backfill that a later memory beats is stored too, as history.
        if (after == Status.ACTIVE and before != after) or (change.is_creation and after == Status.SUPERSEDED):
            yield payloads.written(change.memory, decision)
        elif decision.action in (Action.DELETE, Action.ERASE) or (before, after) == (Status.ACTIVE, Status.REMOVED):
            yield payloads.retired(Event.DELETED, change.memory, decision)
        elif after == Status.EXPIRED:
            if change.is_creation:
                yield payloads.written(change.memory, decision)
            yield payloads.retired(Event.EXPIRED, change.memory, decision)


def _supersessions(decision: Decision, changes: Sequence[Change]) -> Iterator[Message]:
    replaced = defaultdict(list)
    for change in changes:
        if change.status_after == Status.SUPERSEDED and change.superseded_by_after_id:
            replaced[change.superseded_by_after_id].append(change.memory_id)
    for successor in Memory.objects.filter(pk__in=replaced):
        yield payloads.superseded(replaced[successor.pk], successor, decision)


def _resolutions(decision: Decision) -> Iterator[Message]:
    made = Q(decision=decision)
    if decision.action == Action.UNDO:  # Undoing an undo brings the first decision's rulings back.
        made |= Q(decision__in=Reversal.objects.filter(undo__reversals__undo=decision).values("target"))
    in_force = Ruling.objects.filter(made, conflict__ruling=F("pk"))
    for ruling in in_force.select_related("conflict__old", "conflict__new", "rule").order_by("conflict__number"):
        yield payloads.resolved(ruling, decision)
