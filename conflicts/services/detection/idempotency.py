"""Gives a write that is sent again with the same Idempotency-Key the same answer."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common.db import prune
from common.errors import Unprocessable
from conflicts.models import Receipt
from conflicts.services.detection.results import Outcome, WriteResult
from memories.models.memory import MAX_BATCH

RETENTION = timedelta(days=30)
ERASED = "This Idempotency-Key was used for a memory that has since been erased, so it cannot be used again."

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class IdempotencyKey:
    """It belongs to one agent and one end user, so two users' writes may both use "turn-1"."""

    key: str
    batch_size: int | None = None

    def for_item(self, place: int) -> "IdempotencyKey":
        """No caller's key has a line break, so an item's key is never a single write's."""
        return IdempotencyKey(f"{self.key}\n{place}", self.batch_size)

    def replay(self, author: Actor, fields: Fields) -> WriteResult | None:
        receipts = Receipt.objects.filter(organisation=author.organisation, agent=author.agent)
        receipt = receipts.filter(key__in=_spellings(self._stored_for(author.end_user))).first()
        if not receipt:
            return None
        self._require_match(receipt, _fingerprint(author, fields))
        return WriteResult(Outcome(receipt.outcome), receipt.memory, receipt.decision, author, receipt.policy)

    def remember(self, result: WriteResult, fields: Fields) -> None:
        Receipt.objects.create(
            organisation=result.author.organisation,
            agent=result.author.agent,
            key=self._stored_for(result.author.end_user),
            batch_size=self.batch_size,
            fingerprint=_fingerprint(result.author, fields),
            outcome=result.outcome,
            policy=result.policy,
            memory=result.memory,
            decision=result.decision,
        )

    def require_same_batch(self, actor: Actor, items: Sequence[Fields]) -> None:
        """Refuse a batch before any of it is written, if this key stands for another to one of its agents and users."""
        owners = [(actor.agent or item.get("agent", ""), actor.end_user or item.get("user_id", "")) for item in items]
        keys_of: defaultdict[str, list[str]] = defaultdict(list)
        for agent, user in set(owners):
            keys_of[agent] += (self.for_item(place)._stored_for(user) for place in range(MAX_BATCH))
        theirs = Q(*(Q(agent=agent, key__in=_spellings(*keys)) for agent, keys in keys_of.items()), _connector=Q.OR)
        sent = {self.for_item(place)._stored_for(user): items[place] for place, (_, user) in enumerate(owners)}
        for receipt in Receipt.objects.filter(theirs, organisation=actor.organisation):
            self._require_match(receipt, _fingerprint(actor, sent.get(receipt.key, {})))

    def _stored_for(self, user_id: str) -> str:
        """No caller's key has a tab. The user is in the key, and has no column, so that erasure digests both as one."""
        return f"{self.key}\t{user_id}" if user_id else self.key

    def _require_match(self, receipt: Receipt, fingerprint: str) -> None:
        if not receipt.fingerprint:  # Erasure empties it, since a digest would confirm a guess at the text.
            raise Unprocessable(ERASED)
        if receipt.fingerprint != fingerprint or receipt.batch_size not in (None, self.batch_size):
            raise Unprocessable("This Idempotency-Key was already used for a different write.")


def forget_requests(receipts: QuerySet[Receipt]) -> None:
    """For erasure. A stored key may name a user, so only its digest is kept, which still refuses a retry."""
    for receipt in receipts.exclude(fingerprint=""):
        receipt.key, receipt.fingerprint = _digest(receipt.key), ""
        receipt.save(update_fields=["key", "fingerprint"])


def forget_old_receipts() -> None:
    prune(Receipt.objects.filter(created_at__lt=timezone.now() - RETENTION))


def _spellings(*keys: str) -> list[str]:
    """Each key as it is stored, and as erasure leaves it."""
    return [*keys, *map(_digest, keys)]


def _fingerprint(actor: Actor, fields: Fields) -> str:
    """The user and the workflow count even if the key or the address gave them, or a replay could cross a wall."""
    walls = {name: value for name, value in [("user_id", actor.end_user), ("workflow", actor.workflow)] if value}
    return _digest(json.dumps(dict(fields) | walls, sort_keys=True, default=str))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
