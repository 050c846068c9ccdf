"""What a write asks to replace: the memory that it names in `supersedes`, or the holder of its `fact_key`."""

import hashlib

from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Coalesce

from common.errors import WrongState
from conflicts.services.detection.drafts import MAX_CLOCK_SKEW
from memories import access
from memories.models import Memory, State
from memories.models.memory import MAX_TAG_LENGTH


def tag_for(fact_key: str) -> str:
    """A memory with this tag holds the key too. Stores from before there was a column have only the tag."""
    tag = f"fact:{fact_key}"
    if len(tag) <= MAX_TAG_LENGTH:
        return tag
    return f"fact#{hashlib.sha256(fact_key.encode()).hexdigest()}"[:MAX_TAG_LENGTH]


def find_target(draft: Memory) -> Memory | None:
    """The active memory that a draft would replace now. Of several holders, its author's own comes first."""
    named = Memory.objects.active().filter(pk=draft.supersedes_id).first() if draft.supersedes_id else None
    if named or not draft.fact_key:
        return named
    holders = Memory.objects.active().filter(_holding_the_key_of(draft))
    return holders.alias(is_own=Q(agent=draft.agent)).order_by("-is_own", "-created_at").first()


def require_target(draft: Memory) -> Memory | None:
    """As `find_target`, but a memory that was named must still be there, and be the only one to replace."""
    target = find_target(draft)
    if draft.supersedes_id and (not target or target.pk != draft.supersedes_id):
        raise WrongState("The memory named in `supersedes` is no longer active. Recall what stands now, and retry.")
    if draft.supersedes_id and draft.fact_key:
        holders = Memory.objects.active().filter(_holding_the_key_of(draft))
        if holders.exists() and not holders.filter(pk=draft.supersedes_id).exists():
            raise WrongState("`fact_key` is held by another memory than the one in `supersedes`. Give one of the two.")
    return target


def end_before_later_holder(draft: Memory) -> None:
    """End a draft where a later holder of its key begins, since it says nothing of what came after it."""
    if draft.fact_key and not (draft.valid_to or draft.period.begins_after(draft.stated_at)):
        begins_later = Q(valid_from__gt=draft.stated_at)
        # The allowance keeps writes that merely race each other from counting as a backfill.
        said_later = Q(valid_from=None, stated_at__gt=draft.stated_at + MAX_CLOCK_SKEW) & ~Q(content=draft.content)
        later = Memory.objects.active().filter(_holding_the_key_of(draft), begins_later | said_later)
        later = later.exclude(pk=draft.supersedes_id) if draft.supersedes_id else later
        draft.valid_to = later.aggregate(first=Min(Coalesce("valid_from", "stated_at")))["first"]


def without_own_targets(memories: QuerySet[Memory], write: Memory) -> QuerySet[Memory]:
    own = _own_targets(write)
    return memories.exclude(own) if own else memories


def explicit_update(write: Memory, *, successor: Memory) -> dict[Memory, State]:
    """The new states of the author's own memories that a write asked to replace, for when it gets through."""
    if write.has_lapsed or not (own := _own_targets(write)):
        return {}
    return {target: target.state.replaced_by(successor) for target in Memory.objects.active().filter(own)}


def later_holder(write: Memory) -> Memory | None:
    """What its author has written to the same key while this write was held."""
    if not write.fact_key:
        return None
    holders = Memory.objects.active().filter(_holding_the_key_of(write), agent=write.agent)
    return holders.filter(created_at__gt=write.created_at).order_by("-created_at").first()


def may_share_key(write: Memory, twin: Memory) -> bool:
    """Whether their keys allow a repeat. Another key is another fact, and only its author can add a key."""
    if not write.fact_key or twin.fact_key == write.fact_key or tag_for(write.fact_key) in twin.tags:
        return True
    has_key = twin.fact_key or any(tag.startswith(("fact:", "fact#")) for tag in twin.tags)
    return twin.agent == write.agent and not has_key


def _own_targets(write: Memory) -> Q | None:
    """The memories of its author's that a write has yet to replace."""
    if write.is_stored and write.is_active:
        return None
    targets = Q(pk=write.supersedes_id) if write.supersedes_id else Q()
    if write.fact_key:
        targets |= _holding_the_key_of(write) & (Q(created_at__lt=write.created_at) if write.is_stored else Q())
    return targets & Q(agent=write.agent) if targets else None


def _holding_the_key_of(draft: Memory) -> Q:
    holding = access.in_place_of(draft) & (Q(fact_key=draft.fact_key) | Q(tags__contains=[tag_for(draft.fact_key)]))
    # Filling in what was once true does not displace what still is.
    return holding & Q(valid_to__lte=draft.valid_to) if draft.has_ended else holding
