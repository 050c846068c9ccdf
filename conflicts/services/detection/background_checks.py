"""Background checks: deferred by a policy, repeated after a failure, or called for by a decision."""

import threading
import time
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Min, QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common.broker import nudge
from common.leases import lease_next
from conflicts.models import Conflict, PendingCheck
from conflicts.models.conflict import UNCHECKED
from conflicts.services.detection import enforcement, unchecked
from conflicts.services.detection.comparison import Comparison, Judgement, Rivals, rivals_of
from conflicts.services.detection.pairs import (
    in_high_conflict_with,
    record_judgements,
    standing_clashes,
    still_to_review,
)
from conflicts.services.detection.replacing import later_holder
from conflicts.services.effects import events
from conflicts.services.effects.decisions import apply_effects
from memories.models import Action, CheckState, Memory, Status
from memories.services import decision_log, vectors
from policies.behaviours import Fate
from policies.models import Policy
from policies.services import triage_for
from policies.triage import Triage

FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(minutes=15)
ATTEMPTS_BEFORE_REVIEW = 5
TURN_SECONDS = 20
ORGANISATION_SECONDS = 0.5


# Every deferred write sends a nudge. Dropping the spare ones keeps one of a worker's three threads for its other tasks.
_runners = threading.Semaphore(2)


def run_due_checks() -> None:
    if _runners.acquire(blocking=False):
        try:
            has_more = _take_turn()
        finally:
            _runners.release()
        if has_more:
            nudge("conflicts.tasks.run_due_checks")


def _take_turn() -> bool:
    """Organisations take turns, so that one's backlog does not hold up another's checks. True if more are due."""
    deadline = time.monotonic() + TURN_SECONDS
    while organisations := _organisations_with_due_checks():
        ran = [_run_for_a_while(organisation) for organisation in organisations]
        if not any(ran):  # Other workers have them.
            return False
        if time.monotonic() > deadline:
            return True
    return False


def go_on_unless_checks_wait(task: str) -> None:
    """Ask for a scan's or an import's next turn. While writes wait for checks, it gets only the sweep's turns."""
    if not _due_checks().exists():
        nudge(task)


def _due_checks() -> QuerySet[PendingCheck]:
    return PendingCheck.objects.filter(due_at__lte=timezone.now())


def _organisations_with_due_checks() -> list[UUID]:
    due = _due_checks().values("memory__organisation")
    return list(due.annotate(since=Min("due_at")).order_by("since").values_list("memory__organisation", flat=True))


def _run_for_a_while(organisation: UUID) -> bool:
    """Run one organisation's due checks until its time is up. False if none was due."""
    deadline, has_run = time.monotonic() + ORGANISATION_SECONDS, False
    while (not has_run or time.monotonic() < deadline) and _run_next(organisation):
        has_run = True
    return has_run


def _run_next(organisation: UUID) -> bool:
    checks = PendingCheck.objects.filter(memory__organisation=organisation).select_related("memory__organisation")
    with lease_next(checks, attempts=F("attempts") + 1) as pending:
        if not pending:
            return False
        triage = triage_for(pending.memory.organisation, pending.memory.workflow)
        comparison = Comparison(pending.memory, _rivals_for(pending, triage.policy))
        comparison.run_and_commit(lambda: _commit(pending, comparison, triage))
        return True


def _rivals_for(pending: PendingCheck, policy: Policy) -> Rivals | None:
    if pending.reason == PendingCheck.Reason.DEFERRED:
        return _earlier_rivals
    only_lacks_vectors = pending.reason == PendingCheck.Reason.RETRY and not policy.behaviour.checks_writes
    return None if only_lacks_vectors else _unknown_rivals


def _commit(pending: PendingCheck, comparison: Comparison, triage: Triage) -> None:
    if not pending.if_still_leased().exists():
        return  # A decision has since cancelled this check or asked for a fresh one.
    memory = pending.memory
    memory.refresh_from_db()
    if comparison.vectors is not None and not memory.embeddings.exists():
        vectors.store({memory: comparison.vectors})
    judgements = comparison.judgements()
    if not any(judgement.is_high for judgement in judgements):
        judgements = unchecked.in_place_of(judgements, _hand_to_reviewer(pending, comparison, triage))
    found = record_judgements(memory, judgements)
    was_held = memory.is_held

    # A held write that no judge has read is never given up on: it goes to a reviewer.
    gives_up = _is_out_of_retries(pending, comparison) and not (comparison.has_failed and was_held)
    if not comparison.has_failed:
        memory.check_state = comparison.state
    elif gives_up and memory.check_state != CheckState.DEGRADED:
        memory.check_state = CheckState.UNSUPPORTED
    memory.save(update_fields=["check_state"])
    if comparison.needs_retry and not gives_up and not any(conflict.judge == UNCHECKED for conflict in found):
        pending.release(delay=min(FIRST_RETRY * 2 ** min(pending.attempts - 1, 10), LONGEST_RETRY))
    else:
        pending.if_still_leased().delete()
    fate = Fate() if comparison.has_failed else _apply_triage(pending, triage)

    events.reviews_opened(still_to_review(found))
    if was_held and not memory.is_active and any(conflict.is_high for conflict in found):
        events.write_blocked(memory, triage.policy, rule=fate.rule_name)


def _is_out_of_retries(pending: PendingCheck, comparison: Comparison) -> bool:
    return comparison.retries is not None and pending.attempts > comparison.retries


def _unknown_rivals(memory: Memory) -> QuerySet[Memory]:
    return rivals_of(memory).exclude(in_high_conflict_with(memory))


def _earlier_rivals(memory: Memory) -> QuerySet[Memory]:
    """Those that arrived first. Later ones have their own checks, so a backlog ends as prompt checks would have."""
    return _unknown_rivals(memory).filter(created_at__lte=memory.created_at)


def _apply_triage(pending: PendingCheck, triage: Triage) -> Fate:
    """Carry out what the rules and the policy make of a checked memory's open conflicts."""
    memory, cause = pending.memory, pending.cause
    conflicts = Conflict.objects.involving([memory]).open().high().with_sides()
    if not memory.is_held:
        # Policies and rules judge writes. They do not overrule the decision that made a memory active.
        if pending.reason == PendingCheck.Reason.CHANGED:
            return Fate()
        conflicts = conflicts.filter(was_reopened=False)
        if pending.reason == PendingCheck.Reason.DEFERRED:
            triage = triage.without_policy()
            conflicts = conflicts.filter(new=memory) if triage.rules else conflicts.none()
    clashes = standing_clashes(memory, conflicts)
    newer = later_holder(memory) if memory.is_held else None
    fate = (
        Fate(Status.SUPERSEDED, loses_to=[newer], by_request=True)
        if newer
        else triage.decide(memory, clashes, readable=memory.check_state != CheckState.UNSUPPORTED)
    )
    # A write that was acknowledged as stored is never taken back; its conflicts wait for a reviewer.
    # If it has expired, the sweep records that.
    if (fate.is_blocked and memory.is_active) or memory.has_lapsed:
        return Fate()
    enforcement.name_rules(conflicts, fate=fate, memory=memory)
    if fate.status != memory.status or fate.settles_a_conflict:
        decision = decision_log.apply(
            actor=enforcement.actor_behind(fate, Actor.system(memory.organisation), triage.policy),
            action=Action.CHECK,
            states=enforcement.states_under(fate, memory),
            policy=triage.policy.name,
            rule=fate.rule_name,
            cause=None if cause.undone_by else cause,
        )
        enforcement.record_rulings(conflicts, fate=fate, memory=memory, decision=decision)
        apply_effects(decision, already_checked=[memory])
    return fate


def _hand_to_reviewer(pending: PendingCheck, comparison: Comparison, triage: Triage) -> list[Judgement]:
    """A stand-in finding that puts a held write in the queue, if no judge can read it or its check keeps failing."""
    if not comparison.memory.is_held:
        return []
    if comparison.has_failed and pending.attempts >= ATTEMPTS_BEFORE_REVIEW:
        return unchecked.beside_its_nearest(comparison, because=f"The check failed {pending.attempts} times")
    return unchecked.held_as_unreadable(comparison, triage)
