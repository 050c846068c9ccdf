"""What each choice does to each memory. The review page shows these plans, and resolution carries them out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.db.models import Q
from django.utils import timezone

from common.errors import Invalid
from conflicts.models import Choice, Conflict, ConflictStatus
from conflicts.services.detection.replacing import explicit_update
from memories.models import Memory, Provenance, State, Status
from memories.models.state import LIVE
from memories.reach import Reach

MIRRORED: dict[str, str] = {Choice.KEEP_OLD: Choice.KEEP_NEW, Choice.KEEP_NEW: Choice.KEEP_OLD}


def review_group(conflict: Conflict) -> list[Conflict]:
    """The conflicts that are decided as one: all that hold the same write, or that a policy settled together."""
    if conflict.holds_write and conflict.held_side:
        siblings = Conflict.objects.involving([conflict.held_side]).filter(holds_write=True)
        siblings = siblings.exclude(Q(old__expires_at__lte=timezone.now()) | Q(new__expires_at__lte=timezone.now()))
    elif conflict.ruling and conflict.settled_by_policy:
        siblings = Conflict.objects.filter(ruling__decision=conflict.ruling.decision)
    else:
        return [conflict]
    return [conflict, *siblings.exclude(pk=conflict.pk).with_sides().order_by("number")]


def objection_to(conflict: Conflict, choice: str) -> str:
    """Why this choice is not on offer, or nothing. A policy's ruling, unlike a person's, can be overturned."""
    if (ruling := conflict.ruling) and (not conflict.settled_by_policy or ruling.choice == choice):
        decision = ruling.decision
        return f"{decision.actor_name} already chose {ruling.choice} at {decision.created_at:%Y-%m-%d %H:%M} UTC."
    if conflict.status == ConflictStatus.OBSOLETE:
        return "This conflict is obsolete: one of its memories is no longer in use."
    if any(side.has_lapsed for side in _needed_for(conflict, choice)):
        return "One of these memories has expired, and an expired memory retires nothing."
    if conflict.is_open and conflict.held_side and not conflict.is_high and choice != Choice.KEEP_BOTH:
        return "One side is a held write. Decide the high conflict that holds it first."
    return ""


def _needed_for(conflict: Conflict, choice: str) -> Iterable[Memory]:
    """An open conflict ends with either side's expiry, even before the sweep. An overturn needs only its winner."""
    if conflict.is_open:
        return conflict.sides
    return [side for side in conflict.sides if conflict.choice_keeping(side) == choice]


def choice_for_group(group: list[Conflict], choice: str) -> dict[Conflict, str]:
    """The first conflict's choice, for all. Where the write that they share is on the other side, it is mirrored."""
    first = group[0]
    return {
        conflict: MIRRORED.get(choice, choice)
        if conflict.old_id == first.new_id or conflict.new_id == first.old_id
        else choice
        for conflict in group
    }


def replacement_for(group: list[Conflict], *, content: str = "", type: str = "") -> Memory:
    """The memory that `manual` puts in place of all sides."""
    new = group[0].new
    reach = Reach.spanning(side.reach for conflict in group for side in conflict.sides)
    return Memory(
        organisation_id=new.organisation_id,
        content=content,
        type=type or new.type,
        agent=new.agent,
        role=new.role,
        scope=reach.scope,
        workflow=reach.workflow,
        confidence=0.9,
        source="user",
        provenance=Provenance.CORRECTED,
        tags=["conflict-resolution"],
    )


def plan_choices(choices: Mapping[Conflict, str], replacement: Memory) -> dict[Memory, State]:
    states: dict[Memory, State] = {}
    beaten: dict[Memory, list[Memory]] = {}
    for conflict, choice in choices.items():
        for memory, state in _outcome(conflict, choice, replacement).items():
            if states.setdefault(memory, state) != state:
                raise Invalid.field(
                    "actions", "These actions disagree about what becomes of the write that they share."
                )
        if choice in MIRRORED:
            winner = conflict.old if choice == Choice.KEEP_OLD else conflict.new
            beaten.setdefault(winner, []).append(conflict.other_side(winner))
    for winner, losers in beaten.items():
        states[winner] = _widened(states[winner], losers)
    return _with_explicit_updates(states, replacement)


def plan_keep_one(winner: Memory, losers: Iterable[Memory]) -> dict[Memory, State]:
    """As keep_new against each earlier claim and keep_old against each later one."""
    losers = list(losers)
    states = {winner: _widened(winner.state.moved_to(Status.ACTIVE), losers)}
    for loser in losers:
        is_earlier = loser.arrival < winner.arrival
        states[loser] = loser.state.replaced_by(winner) if is_earlier else loser.state.moved_to(Status.REMOVED)
    return explicit_update(winner, successor=winner) | states


def expiring_losers(states: Mapping[Memory, State]) -> dict[Memory, State]:
    """The same plan, except that whatever it would supersede or remove expires."""
    return {
        memory: state if state.status in LIVE else state.moved_to(Status.EXPIRED) for memory, state in states.items()
    }


def _outcome(conflict: Conflict, choice: str, replacement: Memory) -> dict[Memory, State]:
    old, new = conflict.sides
    match choice:
        case Choice.KEEP_OLD:
            return {old: old.state.moved_to(Status.ACTIVE), new: new.state.moved_to(Status.REMOVED)}
        case Choice.KEEP_NEW:
            return {old: old.state.replaced_by(new), new: new.state.moved_to(Status.ACTIVE)}
        case Choice.KEEP_BOTH if conflict.is_open and not conflict.is_high:
            return {old: old.state, new: new.state}  # Dismissing a lesser conflict releases no held write.
        case Choice.KEEP_BOTH:
            return {side: side.state.moved_to(Status.ACTIVE) for side in conflict.sides}
        case Choice.REMOVE_BOTH:
            return {side: side.state.moved_to(Status.REMOVED) for side in conflict.sides}
        case Choice.MANUAL:
            return {side: side.state.replaced_by(replacement) for side in conflict.sides} | {
                replacement: replacement.state
            }
    raise Invalid.field("action", f"Choose one of {', '.join(Choice.values)}.")


def _widened(state: State, losers: list[Memory]) -> State:
    """Whoever could recall a loser must be able to recall the winner. Nobody could recall a held one."""
    return replace(state, reach=Reach.spanning([state.reach, *(loser.reach for loser in losers if loser.is_active)]))


def _with_explicit_updates(states: dict[Memory, State], replacement: Memory) -> dict[Memory, State]:
    updates: dict[Memory, State] = {}
    for memory, state in states.items():
        if state.status == Status.ACTIVE:
            updates |= explicit_update(memory, successor=memory)
        elif state.superseded_by == replacement.pk:
            updates |= explicit_update(memory, successor=replacement)
    return states | {memory: state for memory, state in updates.items() if memory not in states}
