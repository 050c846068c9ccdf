from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.actors import Actor
from common.errors import Forbidden, Invalid
from common.lookups import find
from memories.models import Memory

MAX_CLOCK_SKEW = timedelta(minutes=5)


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
