"""`factKey`: a write that supersedes whichever memory now holds its key. A memory holds its key as a tag."""

import hashlib
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import F, Func, Q, Value

from accounts.actors import Actor
from common.errors import WrongState
from conflicts.services.detection.results import WriteResult
from conflicts.services.detection.writing import write_memory
from memories.models import Memory

MAX_TAG_LENGTH = 64
RETRIES = 10


def write_fact(*, actor: Actor, fact_key: str, **fields: Any) -> WriteResult:
    tag = _tag_for(fact_key)

    def write() -> WriteResult:
        holder = _holder_of(tag, actor.as_agent(fields["agent"]), fields["scope"], fields.get("workflow", ""))
        result = write_memory(actor=actor, tags=[tag], supersedes=holder, **fields)
        if result.is_duplicate:  # The same text may have been stored without the key.
            keyless = Memory.objects.active().filter(pk=result.memory.pk).exclude(tags__contains=[tag])
            keyless.update(tags=Func(F("tags"), Value(tag), function="array_append"))
        return result

    for _ in range(RETRIES):
        with suppress(WrongState):  # Another write took the key in the meantime.
            return write()
    return write()


def _tag_for(fact_key: str) -> str:
    tag = f"fact:{fact_key}"
    if len(tag) <= MAX_TAG_LENGTH:
        return tag
    return f"fact#{hashlib.sha256(fact_key.encode()).hexdigest()}"[:MAX_TAG_LENGTH]


def _holder_of(tag: str, author: Actor, scope: str, workflow: str) -> UUID | None:
    """Where a dispute has left several, the author's own comes first."""
    holders = Memory.objects.visible_to(author).active().filter(scope=scope, workflow=workflow, tags__contains=[tag])
    ranked = holders.alias(is_own=Q(agent=author.agent)).order_by("-is_own", "-created_at")
    return ranked.values_list("pk", flat=True).first()
