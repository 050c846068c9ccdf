from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.actors import Actor
from common.errors import Invalid
from common.lookups import find
from memories import access
from memories.models import Memory
from memories.period import Period

MAX_CLOCK_SKEW = timedelta(minutes=5)


def draft_memory(
    actor: Actor,
    *,
    agent: str = "",
    role: str = "",
    user_id: str = "",
    workflow: str = "",
    supersedes: UUID | None = None,
    **fields: Any,
) -> tuple[Actor, Memory]:
    """The author and its memory, not yet stored."""
    author = actor.as_agent(agent).for_user(user_id)
    memory = Memory(
        organisation=author.organisation,
        agent=author.agent,
        role=author.choose_role(role),
        user_id=author.end_user,
        workflow=author.choose_workflow(workflow),
        **fields,
    )
    if memory.stated_at > timezone.now() + MAX_CLOCK_SKEW:
        raise Invalid.field("stated_at", "This is more than five minutes in the future.")
    require_sound_period(memory.period)
    if supersedes:
        memory.supersedes = target = find(Memory.objects.visible_to(author), supersedes)
        access.require_within_pins(author, target)
        if target.user_id != memory.user_id:
            raise Invalid.field("supersedes", "That memory has no user_id, so one user's memory cannot replace it.")
    return author, memory


def require_sound_period(period: Period) -> None:
    if period.is_empty:
        raise Invalid.field("valid_to", "The end must be after the start.")
