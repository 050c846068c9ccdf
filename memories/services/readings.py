"""Which agents have been given which memories."""

import logging
from collections.abc import Collection
from contextlib import nullcontext

from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from memories.models import Memory, Reading

logger = logging.getLogger(__name__)

UPSERT_SQL = """
    INSERT INTO memories_reading (memory_id, agent, first_at, last_at)
    SELECT unnest(%(ids)s), %(agent)s, %(now)s, %(now)s ON CONFLICT (memory_id, agent) DO UPDATE SET last_at = %(now)s
"""


def record(memories: Collection[Memory], *, actor: Actor) -> None:
    """Note that the actor's agent has read these. A person is no reader, and a failure is only logged."""
    if not memories or not actor.agent or actor.kind == ActorKind.PERSON:
        return
    # Two recalls by one agent lock their rows in the same order, so they cannot deadlock.
    ids = sorted({memory.pk for memory in memories})
    try:
        with transaction.atomic() if connection.in_atomic_block else nullcontext(), connection.cursor() as cursor:
            cursor.execute(UPSERT_SQL, {"ids": ids, "agent": actor.agent, "now": timezone.now()})
    except DatabaseError:
        logger.exception("The reader of %d memories could not be recorded.", len(ids))


def readers_of(memory: Memory, *, actor: Actor) -> QuerySet[Reading]:
    """The latest reader first."""
    actor.require_staff("see who has read a memory")
    return memory.readings.order_by("-last_at", "pk")
