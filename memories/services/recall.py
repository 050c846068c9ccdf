from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Q

from accounts.actors import Actor
from common import lanes
from memories import access
from memories.models import Memory
from memories.passages import PASSAGE_CHARACTERS
from memories.services import readings, vectors
from memories.services.nearest import nearest
from memories.services.past import recallable
from memories.services.pool import Pool
from memories.services.search import Hit, search


def recall(
    *,
    actor: Actor,
    query: str,
    workflow: str = "",
    scope: str = "",
    type: str = "",
    tags: Collection[str] = (),
    metadata: dict[str, Any] | None = None,
    min_score: float | None = None,
    limit: int = 10,
    as_of: datetime | None = None,
    valid_at: datetime | None = None,
) -> list[Hit]:
    """The best matches among the memories that the actor may read and that are true now, or were at `valid_at`.

    An agent becomes a reader of what it recalls, unless it only looks at another time.
    """
    memories = Memory.objects.visible_to(actor)
    if workflow := actor.choose_workflow(workflow):
        memories = memories.filter(access.in_workflows(workflow))
    wanted = {"scope": scope, "type": type, "tags__contains": list(tags), "metadata__contains": metadata}
    memories = memories.filter(**{lookup: value for lookup, value in wanted.items() if value})
    found = search(query, recallable(memories, as_of=as_of, valid_at=valid_at), limit, actor=actor)
    hits = [hit for hit in found if min_score is None or hit.score >= min_score]
    if not (as_of or valid_at):
        readings.record([hit.memory for hit in hits], actor=actor)
    return hits


def related_to(memories: Collection[Memory], *, actor: Actor, limit: int) -> list[Memory]:
    """Active memories on the same subject, within the users and workflows of these."""
    texts = [memory.content[:PASSAGE_CHARACTERS] for memory in memories if not memory.is_erased]
    others = Memory.objects.visible_to(actor).active().exclude(pk__in=[memory.pk for memory in memories])
    others = others.filter(Q(user_id="") | Q(user_id__in={memory.user_id for memory in memories}))
    if workflows := {memory.workflow for memory in memories} - {""}:
        others = others.filter(access.in_workflows(*workflows))
    if not texts:
        return []
    with lanes.SEARCHES.turn_for(actor.organisation.pk):
        ids = nearest(vectors.embedder().embed(texts), Pool.of(others, organisation_id=actor.organisation.pk), limit)
    found = Memory.objects.in_bulk(ids)
    return [found[pk] for pk in ids]
