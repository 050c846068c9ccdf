"""The write path: embed, fetch the nearest, judge, decide, commit."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.actors import Actor
from common.errors import Forbidden, Invalid, Unavailable, WrongState
from common.lookups import find
from conflicts.judges.base import Finding, Kind, Recommendation, Severity
from conflicts.models import PendingCheck
from conflicts.services.detection import enforcement
from conflicts.services.detection.comparison import Comparison, Judgement, rivals_of
from conflicts.services.detection.pairs import record_judgements, still_to_review
from conflicts.services.detection.repeats import IdempotencyKey, find_repeat, restate
from conflicts.services.detection.results import CheckResult, Outcome, WriteResult
from conflicts.services.effects import events
from conflicts.services.effects.decisions import apply_effects, request_checks
from memories.models import Action, CheckState, Memory
from memories.services import decision_log, vectors
from policies.models import Policy
from policies.services import policy_for

MAX_CLOCK_SKEW = timedelta(minutes=5)


def write_memory(*, actor: Actor, idempotency_key: str = "", **fields: Any) -> WriteResult:
    """`fields` are Memory fields, with `supersedes` as an id."""
    actor.require_writer("write memories")
    author, memory = draft_memory(actor, **fields)
    policy = policy_for(author.organisation, memory.workflow)
    key = IdempotencyKey.for_request(idempotency_key, fields) if idempotency_key else None

    # A repeat is spared the models. It is looked for again under the lock, where the answer cannot change.
    is_known = (key and key.replay(author)) or find_repeat(memory, author=author, policy=policy)
    if is_known:
        with decision_log.locked(author.organisation):
            if result := _answer_again(memory, author, policy, key):
                return result

    # A write that has already expired will never be recalled, so it must not retire anything.
    is_judged = policy.behaviour.checks_at_once and not memory.has_lapsed
    comparison = Comparison(memory, rivals_of if is_judged else None)
    return comparison.run_and_commit(
        lambda: _answer_again(memory, author, policy, key) or _commit(comparison, author, policy, key)
    )


def check_memory(*, actor: Actor, **fields: Any) -> CheckResult:
    """What a write would run into, whatever the policy. Stores nothing."""
    _, memory = draft_memory(actor, **fields)
    comparison = Comparison(memory, rivals_of)
    judgements = comparison.run_and_commit(
        lambda: _with_explicit_clash(comparison.judgements(), memory, _foreign_target(memory))
    )
    if comparison.has_failed:
        vectors.require_one_model()
        raise Unavailable("The check failed, which does not mean that there is no conflict. Try again.")
    policy = policy_for(memory.organisation, memory.workflow)
    fate = policy.behaviour.decide(memory, [judgement.other for judgement in judgements if judgement.is_high])
    return CheckResult(comparison.state, judgements, policy, fate)


def draft_memory(
    actor: Actor, *, agent: str = "", role: str = "", supersedes: UUID | None = None, **fields: Any
) -> tuple[Actor, Memory]:
    """The author and its memory, not yet stored."""
    author = actor.as_agent(agent)
    pinned_role = actor.key.agent_role if actor.key else ""
    if pinned_role and role and role != pinned_role:
        raise Forbidden(f"This key is pinned to the role {pinned_role}.")
    memory = Memory(organisation=author.organisation, agent=author.agent, role=pinned_role or role, **fields)
    if memory.stated_at > timezone.now() + MAX_CLOCK_SKEW:
        raise Invalid.field("stated_at", "This is more than five minutes in the future.")
    if supersedes:
        memory.supersedes = find(Memory.objects.visible_to(author), supersedes)
    return author, memory


def _answer_again(memory: Memory, author: Actor, policy: Policy, key: IdempotencyKey | None) -> WriteResult | None:
    if key and (result := key.replay(author)):
        return result
    if result := find_repeat(memory, author=author, policy=policy):
        if result.is_duplicate:
            restate(result.memory, memory)
        if key:
            key.remember(result)
    return result


def _commit(comparison: Comparison, author: Actor, policy: Policy, key: IdempotencyKey | None) -> WriteResult:
    memory = comparison.memory
    judgements = _with_explicit_clash(comparison.judgements(), memory, _foreign_target(memory))
    rivals = [judgement.other for judgement in judgements if judgement.is_high]
    fate = policy.behaviour.decide(memory, rivals, checked=comparison.state != CheckState.PENDING)
    actor = enforcement.actor_behind(fate, author, policy)

    deferred = policy.behaviour.checks_in_background
    memory.check_state = CheckState.PENDING if deferred else comparison.state
    states = enforcement.states_under(fate, memory)
    decision = decision_log.apply(actor=actor, action=Action.WRITE, states=states, policy=policy.name)
    if comparison.vectors is not None:
        vectors.store({memory: comparison.vectors})
    conflicts = record_judgements(memory, [] if fate.by_request else judgements)
    enforcement.record_rulings(conflicts, fate=fate, memory=memory, decision=decision)
    apply_effects(decision, already_checked=[memory])
    events.reviews_opened(still_to_review(conflicts))
    if memory.is_live and (deferred or comparison.needs_retry):
        reason = PendingCheck.Reason.RETRY if comparison.needs_retry else PendingCheck.Reason.DEFERRED
        request_checks([memory], reason=reason, cause=decision)
    outcome = Outcome.BLOCKED if fate.is_blocked else Outcome.STORED
    result = WriteResult(
        outcome, memory, decision, author, policy.name, fate.is_blocked and events.write_blocked(memory, policy)
    )
    if key:
        key.remember(result)
    return result


def _foreign_target(memory: Memory) -> Memory | None:
    """The memory that the write asks to replace, if that is another agent's. Either way it must still be active."""
    if not memory.supersedes_id:
        return None
    target = Memory.objects.active().filter(pk=memory.supersedes_id).first()
    if not target:
        raise WrongState("The memory named in `supersedes` is no longer active. Recall what stands now, and retry.")
    return target if target.agent != memory.agent else None


def _with_explicit_clash(judgements: list[Judgement], memory: Memory, target: Memory | None) -> list[Judgement]:
    """Asking to replace another agent's memory is a `high` conflict, whatever the judge thinks."""
    if not target or any(judgement.other == target and judgement.is_high for judgement in judgements):
        return judgements
    finding = Finding(
        index=0,
        kind=Kind.UPDATE,
        severity=Severity.HIGH,
        probability=1.0,
        title="One agent asks to replace another's memory",
        description=f"{memory.agent} wrote this as a replacement for what {target.agent} had said.",
        recommendation=Recommendation.KEEP_NEW,
        reason="Its author had seen the old memory and meant to correct it.",
    )
    return [Judgement(target, finding, judge="explicit"), *(j for j in judgements if j.other != target)]
