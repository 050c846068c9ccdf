"""What follows from every decision, in its transaction: conflicts close or reopen, and memories get a new check."""

from collections.abc import Collection

from django.utils import timezone

from common.broker import nudge
from conflicts.models import Choice, Conflict, PendingCheck, Ruling
from conflicts.services.effects import events, notices
from conflicts.services.review.cases import regroup
from memories.models import Change, CheckState, Decision, Memory
from memories.models.decision import stands


def apply_effects(
    decision: Decision, *, already_checked: Collection[Memory] = (), also_check: Collection[Memory] = ()
) -> None:
    """Bring conflicts in step, ask for checks, and send events and notices. Save the decision's rulings first."""
    changes = list(decision.changes.select_related("memory"))
    conflicts = list(Conflict.objects.involving(change.memory for change in changes).select_related("old", "new"))
    were_open = {conflict for conflict in conflicts if conflict.is_open}
    _bring_in_step(conflicts, decision)
    reopened = [conflict for conflict in conflicts if conflict.needs_review and conflict not in were_open]
    regroup([*reopened, *(conflict for conflict in conflicts if conflict.case and not conflict.is_open)])

    changed = [change for change in changes if change.is_effective]
    affected = _newly_unchecked(changed, conflicts) | _left_behind(were_open) | set(also_check)
    request_checks(affected.difference(already_checked), reason=PendingCheck.Reason.CHANGED, cause=decision)
    _cancel_checks([change.memory for change in changed if not change.memory.is_live])

    events.decision_made(decision, changes)
    events.reviews_opened(reopened)
    notices.send_notices(decision, changes)


def request_checks(memories: Collection[Memory], *, reason: PendingCheck.Reason, cause: Decision) -> None:
    if memories:
        PendingCheck.objects.bulk_create(
            [PendingCheck(memory=memory, reason=reason, cause=cause, due_at=timezone.now()) for memory in memories],
            update_conflicts=True,
            unique_fields=["memory"],
            update_fields=["reason", "cause", "attempts", "due_at", "lease"],
        )
        nudge("conflicts.tasks.run_due_checks")


def _bring_in_step(conflicts: list[Conflict], decision: Decision) -> None:
    standing = Ruling.objects.filter(stands("decision"), conflict__in=conflicts).order_by("decision__number")
    latest = {ruling.conflict_id: ruling for ruling in standing}
    for conflict in conflicts:
        before = conflict.status, conflict.ruling_id, conflict.holds_write
        ruling = latest.get(conflict.pk)
        if ruling and ruling.choice not in ("", Choice.KEEP_BOTH) and conflict.is_in_play:
            # The loser is back, so the ruling no longer describes the store and the question is open again.
            ruling = Ruling.objects.create(conflict=conflict, decision=decision, choice="")
        conflict.ruling = ruling if ruling and ruling.choice else None
        conflict.derive_status()
        if (conflict.status, conflict.ruling_id, conflict.holds_write) != before:
            conflict.claimed_by = conflict.claimed_until = None
            conflict.was_reopened |= conflict.is_open and before[0] != conflict.status
            conflict.save(
                update_fields=["status", "ruling", "holds_write", "was_reopened", "claimed_by", "claimed_until"]
            )


def _newly_unchecked(changes: list[Change], conflicts: list[Conflict]) -> set[Memory]:
    """Memories that became active or wider, and those that became held with nothing to wait for."""
    waiting = {conflict.held_side for conflict in conflicts if conflict.holds_write}
    return {change.memory for change in changes if change.memory.is_live} - waiting


def _left_behind(were_open: set[Conflict]) -> set[Memory]:
    """The live sides of conflicts that died undecided."""
    dead = [conflict for conflict in were_open if not conflict.is_open and not conflict.ruling]
    return {side for conflict in dead for side in conflict.sides if side.is_live}


def _cancel_checks(memories: list[Memory]) -> None:
    """A memory that is out of play needs no check. If it comes back, it gets a new one."""
    if memories and PendingCheck.objects.filter(memory__in=memories).delete()[0]:
        ids = [memory.pk for memory in memories]
        Memory.objects.filter(pk__in=ids, check_state=CheckState.PENDING).update(check_state=CheckState.SKIPPED)
