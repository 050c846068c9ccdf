"""Gives a write that is sent again with the same Idempotency-Key the same answer."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from accounts.actors import Actor
from common.errors import Unprocessable
from conflicts.models import Receipt
from conflicts.services.detection.results import Outcome, WriteResult
from memories.models.memory import MAX_BATCH

ERASED = "This Idempotency-Key was used for a memory that has since been erased, so it cannot be used again."

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class IdempotencyKey:
    key: str
    batch_size: int | None = None

    def for_item(self, place: int) -> "IdempotencyKey":
        """No caller's key has a line break, so an item's key is never a single write's."""
        return IdempotencyKey(f"{self.key}\n{place}", self.batch_size)

    def replay(self, author: Actor, fields: Fields) -> WriteResult | None:
        receipt = Receipt.objects.filter(organisation=author.organisation, agent=author.agent, key=self.key).first()
        if not receipt:
            return None
        self._require_match(receipt, fields)
        return WriteResult(Outcome(receipt.outcome), receipt.memory, receipt.decision, author, receipt.policy)

    def remember(self, result: WriteResult, fields: Fields) -> None:
        Receipt.objects.create(
            organisation=result.author.organisation,
            agent=result.author.agent,
            key=self.key,
            batch_size=self.batch_size,
            fingerprint=_fingerprint(fields),
            outcome=result.outcome,
            policy=result.policy,
            memory=result.memory,
            decision=result.decision,
        )

    def require_same_batch(self, actor: Actor, items: Sequence[Fields]) -> None:
        """Refuse a batch before any of it is written, if its agents have used this key for another."""
        by_key = {self.for_item(place).key: fields for place, fields in enumerate(items)}
        agents = {actor.agent or fields.get("agent", "") for fields in items}
        every_key = Q(key__in=[self.for_item(place).key for place in range(MAX_BATCH)])
        for receipt in Receipt.objects.filter(every_key, organisation=actor.organisation, agent__in=agents):
            self._require_match(receipt, by_key.get(receipt.key, {}))

    def _require_match(self, receipt: Receipt, fields: Fields) -> None:
        if not receipt.fingerprint:  # Erasure empties it, since a digest would confirm a guess at the text.
            raise Unprocessable(ERASED)
        if receipt.fingerprint != _fingerprint(fields) or receipt.batch_size not in (None, self.batch_size):
            raise Unprocessable("This Idempotency-Key was already used for a different write.")


def _fingerprint(fields: Fields) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True, default=str).encode()).hexdigest()
