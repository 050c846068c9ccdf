from collections.abc import Collection
from datetime import datetime

from django.db.models import BooleanField, OuterRef, Q, QuerySet, Subquery

from accounts.actors import Actor
from memories import access
from memories.models import Change, Memory, MemoryQuerySet, Status
from memories.passages import PASSAGE_CHARACTERS
from memories.services import readings, vectors
from memories.services.vectors import Neighbour


def recall(
    *, actor: Actor, query: str, workflow: str = "", scope: str = "", limit: int = 10, as_of: datetime | None = None
) -> list[Neighbour]:
    """The best matches among the memories that the actor may read and that are active, or were at `as_of`.

    An agent becomes a reader of what it recalls, unless it only looks into the past.
    """
    memories = Memory.objects.visible_to(actor)
    if workflow:
        memories = memories.filter(access.in_workflows(workflow))
    if scope:
        memories = memories.filter(scope=scope)
    if as_of:
        return search(query, active_at(memories, as_of), limit)
    hits = search(query, memories.active(), limit)
    readings.record([hit.memory for hit in hits], actor=actor)
    return hits


def search(query: str, among: QuerySet[Memory], limit: int) -> list[Neighbour]:
    return vectors.nearest(vectors.embed(query), among, limit)


def related_to(memories: Collection[Memory], *, actor: Actor, limit: int) -> list[Neighbour]:
    """Active memories on the same subject, within the workflows of these."""
    texts = [memory.content[:PASSAGE_CHARACTERS] for memory in memories if not memory.is_erased]
    others = Memory.objects.visible_to(actor).active().exclude(pk__in=[memory.pk for memory in memories])
    if workflows := {memory.workflow for memory in memories} - {""}:
        others = others.filter(access.in_workflows(*workflows))
    return vectors.nearest(vectors.embedder().embed(texts), others, limit) if texts else []


def active_at(memories: MemoryQuerySet, moment: datetime) -> MemoryQuerySet:
    """Those that the log shows as active at `moment`. Erasure reaches into the past too."""
    changes = Change.objects.filter(memory=OuterRef("pk"), decision__created_at__lte=moment)
    in_use = Q(status_after=Status.ACTIVE) & (Q(expires_at_after=None) | Q(expires_at_after__gt=moment))
    was_in_use = Subquery(changes.order_by("-decision__number").values(in_use=in_use)[:1], output_field=BooleanField())
    return memories.filter(was_in_use, created_at__lte=moment).exclude(status=Status.ERASED)
