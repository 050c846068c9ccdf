"""The write path: draft, compare, plan, commit."""

from dataclasses import dataclass
from typing import Any

from accounts.actors import Actor
from common import lanes
from common.errors import Unavailable, Unprocessable
from conflicts.judges import budget
from conflicts.models import PendingCheck
from conflicts.services.detection import enforcement
from conflicts.services.detection.comparison import Comparison, rivals_of
from conflicts.services.detection.drafts import draft_memory
from conflicts.services.detection.idempotency import IdempotencyKey
from conflicts.services.detection.pairs import record_judgements, still_to_review
from conflicts.services.detection.planning import Plan, plan_repeat, plan_write
from conflicts.services.detection.repeats import Twin
from conflicts.services.detection.replacing import end_before_later_holder
from conflicts.services.detection.results import CheckResult, Outcome, WriteResult
from conflicts.services.effects import events
from conflicts.services.effects.decisions import apply_effects, request_checks
from memories.models import Action, CheckState, Memory, Status
from memories.services import decision_log, vectors
from memories.services.restating import restate
from policies.services import triage_for
from policies.triage import Triage


def write_memory(*, actor: Actor, idempotency_key: IdempotencyKey | None = None, **fields: Any) -> WriteResult:
    """Store a memory as the rules and the policy allow. `fields` are Memory fields, with `supersedes` as an id."""
    actor.require_writer("write memories")
    author, memory = draft_memory(actor, **fields)
    triage = triage_for(author.organisation, memory.workflow)
    is_checked = triage.checks_at_once(memory) and not memory.has_lapsed
    comparison = Comparison(memory, rivals_of if is_checked else None)
    write = _Write(author, triage, comparison, idempotency_key, fields)

    def commit() -> WriteResult:
        return write.replay() or write.commit(plan_write(comparison, triage))

    if result := write.replay():
        return result
    lane = lanes.checks() if is_checked else lanes.UNCHECKED_WRITES
    with lane.turn_for(author.organisation.pk), budget.for_one_request():
        # A repeat is spared the models. It is looked for again under the lock, where the answer cannot change.
        if plan_repeat(memory, triage):
            with decision_log.locked(author.organisation):
                if result := write.replay():
                    return result
                if plan := plan_repeat(memory, triage):
                    return write.commit(plan)
        return comparison.run_and_commit(commit, storing_vectors=True)


def check_memory(*, actor: Actor, **fields: Any) -> CheckResult:
    """What a write would come to, and what it would run into if the policy looked. Stores nothing."""
    _, memory = draft_memory(actor, **fields)
    triage = triage_for(memory.organisation, memory.workflow)
    end_before_later_holder(memory)
    comparison = Comparison(memory, rivals_of)

    def report() -> CheckResult:
        plan = plan_write(comparison, triage)
        return CheckResult(comparison.state, plan.judgements or comparison.judgements(), triage.policy, plan)

    with lanes.checks().turn_for(memory.organisation_id), budget.for_one_request(budget.DRY_CHECK_FACTOR):
        result = comparison.run_and_commit(report)
    if comparison.has_failed and not (result.plan.twin or (comparison.is_cut_short and result.has_high_conflict)):
        if comparison.is_cut_short:
            raise Unprocessable("This text and its neighbours are too long to compare at once. Check it in parts.")
        if comparison.retries == 0:
            raise Unprocessable("The judge refuses to read this text or one of its neighbours.")
        vectors.require_one_model()
        raise Unavailable("The check failed, which does not mean that there is no conflict. Try again.")
    return result


@dataclass(frozen=True)
class _Write:
    author: Actor
    triage: Triage
    comparison: Comparison
    key: IdempotencyKey | None
    fields: dict[str, Any]

    @property
    def memory(self) -> Memory:
        return self.comparison.memory

    def replay(self) -> WriteResult | None:
        return self.key.replay(self.author, self.fields) if self.key else None

    def commit(self, plan: Plan) -> WriteResult:
        result = self._repeat(plan.twin) if plan.twin else self._store(plan)
        if self.key:
            self.key.remember(result, self.fields)
        return result

    def _repeat(self, twin: Twin) -> WriteResult:
        logged = restate(actor=self.author, pairs=[(twin.memory, self.memory)]) if twin.memory.is_live else None
        decision = twin.blocked_by or logged
        assert decision
        outcome = Outcome.BLOCKED if twin.blocked_by else Outcome.DUPLICATE
        return WriteResult(outcome, twin.memory, decision, self.author, self.triage.policy.name)

    def _store(self, plan: Plan) -> WriteResult:
        memory, comparison, policy, fate = self.memory, self.comparison, self.triage.policy, plan.fate
        has_expired = fate.status == Status.EXPIRED
        deferred = policy.behaviour.checks_in_background and not (has_expired or self.triage.checks_at_once(memory))
        memory.supersedes = plan.target
        memory.check_state = CheckState.PENDING if deferred else comparison.state
        states = enforcement.states_under(fate, memory)
        decision = decision_log.apply(
            actor=enforcement.actor_behind(fate, self.author, policy),
            action=Action.WRITE,
            states=states,
            policy=policy.name,
            rule=fate.rule_name,
        )
        conflicts = record_judgements(memory, [] if fate.by_request or has_expired else plan.judgements)
        touches_others = bool(conflicts) or len(states) > 1
        if touches_others:
            enforcement.name_rules(conflicts, fate=fate, memory=memory)
            enforcement.record_rulings(conflicts, fate=fate, memory=memory, decision=decision)
            apply_effects(decision, already_checked=[memory])
            events.reviews_opened(still_to_review(conflicts))
        else:
            events.decision_made(decision, decision.changes.select_related("memory"))
        if memory.is_live and (deferred or comparison.needs_retry):
            reason = PendingCheck.Reason.RETRY if comparison.needs_retry else PendingCheck.Reason.DEFERRED
            request_checks([memory], reason=reason, cause=decision)
        if fate.is_blocked:
            told = events.write_blocked(memory, policy, rule=fate.rule_name)
            return WriteResult(Outcome.BLOCKED, memory, decision, self.author, policy.name, webhook_fired=told)
        return WriteResult(Outcome.STORED, memory, decision, self.author, policy.name, touches_others=touches_others)
