"""Background checks: deferred by a policy, repeated after a failure, or called for by a decision."""

import time
from datetime import timedelta

from django.db.models import F, QuerySet

from accounts.actors import Actor
from common.broker import nudge
from common.leases import lease_next
from conflicts.judges.base import Finding, Kind, Recommendation, Severity
from conflicts.models import Conflict, PendingCheck
from conflicts.services.detection import enforcement
from conflicts.services.detection.comparison import Comparison, Judgement, Rivals, rivals_of
from conflicts.services.detection.pairs import in_high_conflict_with, record_judgements, still_to_review
from conflicts.services.detection.replacing import later_holder
from conflicts.services.effects import events
from conflicts.services.effects.decisions import apply_effects
from memories.models import Action, Decision, Memory, Status
from memories.services import decision_log, vectors
from policies.behaviours import Fate
from policies.models import Policy
from policies.services import policy_for

FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(minutes=15)
ATTEMPTS_BEFORE_REVIEW = 5
TURN_SECONDS = 20
UNCHECKED = "unchecked"


def run_due_checks() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while _run_next():
        if time.monotonic() > deadline:
            # Going to the back of the queue lets other tasks have the worker.
            nudge("conflicts.tasks.run_due_checks")
            return


def _run_next() -> bool:
    """False if no check is due."""
    with lease_next(PendingCheck.objects.select_related("memory__organisation"), attempts=F("attempts") + 1) as pending:
        if not pending:
            return False
        policy = policy_for(pending.memory.organisation, pending.memory.workflow)
        comparison = Comparison(pending.memory, _rivals_for(pending, policy))
        comparison.run_and_commit(lambda: _commit(pending, comparison, policy))
        return True


def _rivals_for(pending: PendingCheck, policy: Policy) -> Rivals | None:
    if pending.reason == PendingCheck.Reason.DEFERRED:
        return _earlier_rivals
    only_lacks_vectors = pending.reason == PendingCheck.Reason.RETRY and not policy.behaviour.checks_writes
    return None if only_lacks_vectors else _unknown_rivals


def _commit(pending: PendingCheck, comparison: Comparison, policy: Policy) -> None:
    if not pending.if_still_leased().exists():
        return  # A decision has since cancelled this check or asked for a fresh one.
    memory = pending.memory
    memory.refresh_from_db()
    if comparison.vectors is not None and not memory.embeddings.exists():
        vectors.store({memory: comparison.vectors})
    found = record_judgements(memory, comparison.judgements() or _hand_to_reviewer(pending, comparison))
    was_held = memory.is_held

    if not comparison.has_failed:
        memory.check_state = comparison.state
        memory.save(update_fields=["check_state"])
    if comparison.needs_retry and not any(conflict.judge == UNCHECKED for conflict in found):
        pending.release(delay=min(FIRST_RETRY * 2 ** min(pending.attempts - 1, 10), LONGEST_RETRY))
    else:
        pending.if_still_leased().delete()
    # A policy judges writes. It does not overrule the decision that made a memory active.
    if not comparison.has_failed and (was_held or pending.reason == PendingCheck.Reason.RETRY):
        _apply_policy(memory, policy, cause=pending.cause)

    events.reviews_opened(still_to_review(found))
    if was_held and not memory.is_active and any(conflict.is_high for conflict in found):
        events.write_blocked(memory, policy)


def _unknown_rivals(memory: Memory) -> QuerySet[Memory]:
    return rivals_of(memory).exclude(in_high_conflict_with(memory))


def _earlier_rivals(memory: Memory) -> QuerySet[Memory]:
    """Later arrivals make the comparison themselves, so a backlog ends as prompt checks would have."""
    return _unknown_rivals(memory).filter(created_at__lte=memory.created_at)


def _apply_policy(memory: Memory, policy: Policy, *, cause: Decision) -> None:
    conflicts = list(Conflict.objects.involving([memory]).open().high().with_sides())
    clashes = [conflict.clash_for(memory) for conflict in conflicts]
    clashes = [clash for clash in clashes if clash.rival.is_active and not clash.rival.has_lapsed]
    newer = later_holder(memory) if memory.is_held else None
    fate = (
        Fate(Status.SUPERSEDED, loses_to=[newer], by_request=True)
        if newer
        else policy.behaviour.decide(memory, clashes)
    )
    # A write that was acknowledged as stored is never taken back; its conflicts wait for a reviewer.
    if (fate.is_blocked and memory.is_active) or (fate.status == memory.status and not fate.beats):
        return
    if memory.has_lapsed:
        return  # The sweep records that.
    decision = decision_log.apply(
        actor=enforcement.actor_behind(fate, Actor.system(memory.organisation), policy),
        action=Action.CHECK,
        states=enforcement.states_under(fate, memory),
        policy=policy.name,
        cause=None if cause.undone_by else cause,
    )
    enforcement.record_rulings(conflicts, fate=fate, memory=memory, decision=decision)
    apply_effects(decision, already_checked=[memory])


def _hand_to_reviewer(pending: PendingCheck, comparison: Comparison) -> list[Judgement]:
    """Put a held write that cannot be checked in the queue, beside the memory that it most resembles."""
    memory = comparison.memory
    failed_for_good = comparison.has_failed and pending.attempts >= ATTEMPTS_BEFORE_REVIEW
    conflicts = Conflict.objects.involving([memory])
    if not (failed_for_good and memory.is_held) or conflicts.filter(holds_write=True).exists():
        return []
    unpaired = rivals_of(memory).exclude(pk__in=conflicts.values("old")).exclude(pk__in=conflicts.values("new"))
    similar = unpaired.in_bulk([neighbour.memory.pk for neighbour in comparison.candidates])
    nearest = next((similar[n.memory.pk] for n in comparison.candidates if n.memory.pk in similar), None)
    other = nearest or unpaired.order_by("-created_at").first()
    if not other:
        return []
    finding = Finding(
        index=0,
        kind=Kind.CONFLICT,
        severity=Severity.HIGH,
        probability=0.0,
        title="A held write could not be checked",
        description=f"The check failed {pending.attempts} times, so no judge has compared these two memories.",
        recommendation=Recommendation.MERGE,
        reason="Read them yourself. If they agree, keep both, which releases the write.",
    )
    return [Judgement.between(memory, other, finding, judge=UNCHECKED)]
