"""Changes to a memory outside a conflict: delete, restore, correct and expiry."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common.errors import Forbidden, Invalid, WrongState
from common.lookups import find
from conflicts.models import Conflict
from conflicts.services.detection.drafts import require_sound_period
from conflicts.services.effects.decisions import apply_effects
from memories import access
from memories.models import Action, Decision, Memory, Provenance, State, Status
from memories.models.state import LIVE
from memories.period import Period
from memories.services import decision_log, vectors

EXPIRY_BATCH = 200
KEPT_BY_A_CORRECTION = (
    "organisation",
    "agent",
    "workflow",
    "role",
    "scope",
    "user_id",
    "tags",
    "fact_key",
    "metadata",
    "expires_at",
)


def get_memory(actor: Actor, memory_id: UUID | str) -> Memory:
    return find(Memory.objects.visible_to(actor), memory_id)


def delete_memory(*, actor: Actor, memory_id: UUID | str, note: str = "", even_if_expired: bool = False) -> Decision:
    """Take an active memory out of recall, or withdraw a held write. Its text is kept."""
    statuses = (*LIVE, Status.EXPIRED) if even_if_expired else LIVE
    return _retire(actor, memory_id, Action.DELETE, note, among=statuses, to=Status.REMOVED)


def expire_memory(*, actor: Actor, memory_id: UUID | str, note: str = "") -> Decision:
    """As `delete_memory`, for something that was true and has run its course."""
    return _retire(actor, memory_id, Action.EXPIRE, note, among=LIVE, to=Status.EXPIRED)


def restore_memory(*, actor: Actor, memory_id: UUID | str, note: str = "") -> Decision:
    actor.require_reviewer("restore memories")
    with decision_log.locked(actor.organisation):
        memory = get_memory(actor, memory_id)
        if memory.is_live or memory.is_erased:
            raise WrongState(
                f"This memory is {memory.status}. Only a removed, superseded or expired one can be restored."
            )
        # With its expiry, the next sweep would take it away again.
        times = replace(memory.state.times, expires_at=None) if memory.has_lapsed else memory.state.times
        return _change(actor, Action.RESTORE, {memory: memory.state.moved_to(Status.ACTIVE).with_times(times)}, note)


def correct_memory(
    *, actor: Actor, memory_id: UUID | str, content: str, type: str = "", period: Period | None = None
) -> tuple[Memory, Decision]:
    """Replace a memory with a reviewer's text. It is checked afterwards, and no policy overrules it."""
    actor.require_reviewer("correct memories")
    indexed = vectors.indexed_ahead(content, replacing=get_memory(actor, memory_id))
    with indexed as new_id, decision_log.locked(actor.organisation):
        old = get_memory(actor, memory_id)
        if not old.is_active or old.has_lapsed:
            status = Status.EXPIRED if old.is_active else old.status
            raise WrongState(f"This memory is {status} by now. Only an active one can be corrected.")
        period = old.period if period is None else period
        require_sound_period(period)
        if (content, type or old.type, period) == (old.content, old.type, old.period):
            raise Invalid.field("content", "This is what the memory says already.")
        new = Memory(
            **{field: getattr(old, field) for field in KEPT_BY_A_CORRECTION},
            **vars(period),
            id=new_id,
            content=content,
            type=type or old.type,
            confidence=1.0,
            source="user",
            provenance=Provenance.CORRECTED,
            supersedes=old,
        )
        decision = _change(
            actor,
            Action.WRITE,
            {new: new.state, old: old.state.superseded_at_once_by(new)},
        )
    return new, decision


def expire_due_memories() -> None:
    due = Memory.objects.filter(status__in=LIVE, expires_at__lte=timezone.now())
    for organisation in Organisation.objects.filter(pk__in=due.values("organisation")):
        while due.filter(organisation=organisation).exists():
            with decision_log.locked(organisation):
                batch = due.filter(organisation=organisation)[:EXPIRY_BATCH]
                if states := {memory: memory.state.moved_to(Status.EXPIRED) for memory in batch}:
                    _change(Actor.system(organisation), Action.EXPIRE, states)


def _retire(
    actor: Actor, memory_id: UUID | str, action: Action, note: str, *, among: Collection[Status], to: Status
) -> Decision:
    actor.require_writer(f"{action} memories")
    with decision_log.locked(actor.organisation):
        memory = get_memory(actor, memory_id)
        if actor.is_agent:
            _authorise_agent(actor, action, memory)
        if memory.status not in among:
            raise WrongState(f"This memory is already {memory.status}.")
        return _change(actor, action, {memory: memory.state.moved_to(to)}, note)


def _change(actor: Actor, action: Action, states: dict[Memory, State], note: str = "") -> Decision:
    decision = decision_log.apply(actor=actor, action=action, states=states, note=note)
    apply_effects(decision)
    return decision


def _authorise_agent(actor: Actor, action: Action, memory: Memory) -> None:
    if actor.agent and memory.agent != actor.agent:
        raise Forbidden(f"An agent key may {action} only its own memories.")
    access.require_within_pins(actor, memory)
    holding = Conflict.objects.involving([memory]).filter(holds_write=True).with_sides()
    if any(conflict.held_side and conflict.held_side.agent != memory.agent for conflict in holding):
        raise Forbidden(f"Another agent's held write waits on this memory, so only a reviewer may {action} it.")
