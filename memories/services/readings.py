"""Which agents have been given which memories."""

import logging
from collections.abc import Collection

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from memories.models import Memory, Reading

logger = logging.getLogger(__name__)


def record(memories: Collection[Memory], *, actor: Actor) -> None:
    """One upsert, whose failure is logged and never reaches the caller. A person is not a reader."""
    if not memories or not actor.agent or actor.kind == ActorKind.PERSON:
        return
    now = timezone.now()
    # Two recalls by one agent lock their rows in the same order, so they cannot deadlock.
    ids = sorted({memory.pk for memory in memories})
    try:
        with transaction.atomic():
            Reading.objects.bulk_create(
                [Reading(memory_id=pk, agent=actor.agent, first_at=now, last_at=now) for pk in ids],
                update_conflicts=True,
                unique_fields=["memory", "agent"],
                update_fields=["last_at"],
            )
    except DatabaseError:
        logger.exception("The reader of %d memories could not be recorded.", len(ids))


def readers_of(memory: Memory, *, actor: Actor) -> QuerySet[Reading]:
    """The latest reader first."""
    actor.require_staff("see who has read a memory")
    return memory.readings.order_by("-last_at", "pk")
