"""Writes that were made before: the same text again, or the same Idempotency-Key."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from accounts.actors import Actor
from common.errors import Unprocessable
from conflicts.models import Conflict, Receipt
from conflicts.services.detection.results import Outcome, WriteResult
from memories import access
from memories.models import Decision, Memory, Status
from policies.models import Policy


@dataclass(frozen=True)
class IdempotencyKey:
    key: str
    fingerprint: str

    @classmethod
    def for_request(cls, key: str, fields: dict[str, Any]) -> "IdempotencyKey":
        return cls(key, hashlib.sha256(json.dumps(fields, sort_keys=True, default=str).encode()).hexdigest())

    def replay(self, author: Actor) -> WriteResult | None:
        receipt = Receipt.objects.filter(organisation=author.organisation, agent=author.agent, key=self.key).first()
        if not receipt:
            return None
        if receipt.fingerprint not in (self.fingerprint, ""):  # Erasure empties it.
            raise Unprocessable("This Idempotency-Key was already used for a different write.")
        return WriteResult(Outcome(receipt.outcome), receipt.memory, receipt.decision, author, receipt.policy)

    def remember(self, result: WriteResult) -> None:
        Receipt.objects.create(
            organisation=result.author.organisation,
            agent=result.author.agent,
            key=self.key,
            fingerprint=self.fingerprint,
            outcome=result.outcome,
            policy=result.policy,
            memory=result.memory,
            decision=result.decision,
        )


def find_repeat(write: Memory, *, author: Actor, policy: Policy) -> WriteResult | None:
    """The earlier answer to this very text, if it still holds."""
    twins = Memory.objects.saying(write.content).filter(
        access.in_place_of(write), status__in=[Status.ACTIVE, Status.HELD, Status.REMOVED]
    )
    for twin in sorted(twins.order_by("-created_at"), key=lambda twin: not twin.is_active):
        if _asks_for_more(write, twin):
            continue
        if twin.is_active:
            return WriteResult(Outcome.DUPLICATE, twin, _write_of(twin), author, policy.name)
        # A write that the policy would let through is not stopped by someone else's failed attempt.
        if policy.behaviour.may_block(write) and (decision := _write_of(twin) if twin.is_held else _rejection_of(twin)):
            return WriteResult(Outcome.BLOCKED, twin, decision, author, policy.name)
    return None


def restate(twin: Memory, write: Memory) -> None:
    """Saying it again makes a memory as recent, and as lasting, as the repeat."""
    if write.stated_at > twin.effective_at:
        twin.restated_at = write.stated_at
    if twin.expires_at:
        twin.expires_at = write.expires_at and max(twin.expires_at, write.expires_at)
    twin.save(update_fields=["restated_at", "expires_at"])


def _asks_for_more(write: Memory, twin: Memory) -> bool:
    """The same text, but now meant to replace a memory that is still there."""
    if write.supersedes_id in (None, twin.pk, twin.supersedes_id):
        return False
    return Memory.objects.active().filter(pk=write.supersedes_id).exists()


def _write_of(memory: Memory) -> Decision:
    return memory.changes.select_related("decision").get(status_before="").decision


def _rejection_of(memory: Memory) -> Decision | None:
    """The decision that removed `memory` in favour of one that still stands."""
    for conflict in Conflict.objects.involving([memory]).with_sides():
        winner = conflict.other_side(memory)
        lost = conflict.ruling and conflict.ruling.choice == conflict.choice_keeping(winner)
        if conflict.ruling and lost and Memory.objects.active().filter(pk=winner.pk).exists():
            return conflict.ruling.decision
    return None
