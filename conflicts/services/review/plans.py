"""What each choice does to each memory. The review page shows these plans, and resolution carries them out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from common.errors import Invalid
from conflicts.models import Choice, Conflict, ConflictStatus
from conflicts.models.conflict import MIRRORED
from conflicts.services.detection.replacing import explicit_update
from memories.metadata import MAX_METADATA_BYTES, size_of
from memories.models import Memory, Provenance, State, Status
from memories.models.memory import MAX_TAGS
from memories.models.state import LIVE
from memories.period import Period
from memories.reach import Reach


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
        return f"{ruling.decider} already chose {ruling.choice} at {ruling.decision.created_at:%Y-%m-%d %H:%M} UTC."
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
    winner = conflict.side_kept_by(choice)
    return [winner] if winner else []


def has_one_advice(group: list[Conflict]) -> bool:
    """False if following the first conflict's advice for all would retire what another's says to keep, or to merge."""
    first, advised = group[0], [conflict.recommended_choice for conflict in group]
    if advised[0] == Choice.KEEP_BOTH:
        return True
    # A merge is written by a person, from a draft that holds the others' texts.
    drops_facts = advised[0] != Choice.MANUAL and any(
        choice != conflict.choice_keeping(side)
        for conflict, choice in choice_for_group(group, advised[0]).items()
        for side in conflict.sides
        if side not in first.sides and conflict.says_more(side)
    )
    return Choice.KEEP_BOTH not in advised and not drops_facts


def others_that_say_more(group: list[Conflict]) -> list[Memory]:
    """The memories beyond the first conflict's that a choice applies to, and that also state undisputed facts."""
    return [side for member in group for side in member.sides if side not in group[0].sides and member.says_more(side)]


def choice_for_group(group: list[Conflict], choice: str) -> dict[Conflict, str]:
    """The first conflict's choice, for all. Where the write that they share is on the other side, it is mirrored."""
    return {
        conflict: MIRRORED.get(choice, choice) if _is_mirrored(conflict, group[0]) else choice for conflict in group
    }


def _is_mirrored(conflict: Conflict, first: Conflict) -> bool:
    return conflict.old_id == first.new_id or conflict.new_id == first.old_id


def replacement_for(
    group: list[Conflict], *, content: str = "", type: str = "", period: Period | None = None
) -> Memory:
    """The memory that `manual` puts in place of all sides. Where their contexts differ, the later side's wins."""
    new = group[0].new
    sides = sorted({side for conflict in group for side in conflict.sides}, key=lambda side: side.arrival)
    reach = Reach.spanning(side.reach for side in sides)
    metadata = {name: value for side in sides for name, value in side.metadata.items()}
    expiries = [side.expires_at for side in sides if side.expires_at and not side.has_lapsed]
    tags = dict.fromkeys(["conflict-resolution", *(tag for side in reversed(sides) for tag in side.tags)])
    # A merge carries facts over unread. Dated today, they would beat whatever has been said of them since.
    is_merge = any(conflict.old_says_more or conflict.new_says_more for conflict in group)
    return Memory(
        stated_at=max(side.effective_at for side in sides) if is_merge else timezone.now(),
        organisation_id=new.organisation_id,
        content=content,
        type=type or new.type,
        agent=new.agent,
        role=new.role,
        user_id=new.user_id,
        scope=reach.scope,
        workflow=reach.workflow,
        confidence=0.9,
        source="user",
        provenance=Provenance.CORRECTED,
        tags=list(tags)[:MAX_TAGS],
        fact_key=next((side.fact_key for side in reversed(sides) if side.fact_key), ""),
        metadata=metadata if size_of(metadata) <= MAX_METADATA_BYTES else new.metadata,
        expires_at=max(expiries) if len(expiries) == len(sides) else None,
        **vars(Period.spanning(side.period for side in sides) if period is None else period),
    )


def with_change_at(
    moment: datetime, states: dict[Memory, State], choices: Mapping[Conflict, str]
) -> dict[Memory, State]:
    """Of each pair that is kept, the earlier one ends at `moment` and the later one begins."""
    states = dict(states)
    for conflict in (conflict for conflict, choice in choices.items() if choice == Choice.KEEP_BOTH):
        ending, beginning = conflict.sides_in_time
        if Status.HELD in (states[ending].status, states[beginning].status):
            raise Invalid.field("changed_at", "One side stays held. Decide the high conflict that holds it first.")
        states[ending] = states[ending].valid(valid_to=min(moment, states[ending].period.valid_to or moment))
        states[beginning] = states[beginning].valid(valid_from=moment)
    if any(state.period.is_empty for state in states.values()):
        raise Invalid.field("changed_at", "This must be after the old memory begins, and before the new one ends.")
    return states


def plan_choices(choices: Mapping[Conflict, str], replacement: Memory) -> dict[Memory, State]:
    """The state that these choices leave each memory in. `replacement` is used only by `manual`."""
    states: dict[Memory, State] = {}
    beaten: dict[Memory, list[Memory]] = {}
    for conflict, choice in choices.items():
        losers = {loser for some in beaten.values() for loser in some if states[loser].status not in LIVE}
        for memory, state in _outcome(conflict, choice, replacement).items():
            # A write that loses to an earlier memory and to a later one is retired as the first conflict has it.
            loses_twice = memory in losers and choice in MIRRORED and state.status not in LIVE
            if states.setdefault(memory, state) != state and not loses_twice:
                raise Invalid.field(
                    "actions", "These actions disagree about what becomes of the write that they share."
                )
        if winner := conflict.side_kept_by(choice):
            beaten.setdefault(winner, []).append(conflict.other_side(winner))
    for winner, its_losers in beaten.items():
        states[winner] = _widened(states[winner], its_losers)
    return _with_explicit_updates(states, replacement)


def plan_keep_one(winner: Memory, losers: Iterable[Memory]) -> dict[Memory, State]:
    """As keep_new against each earlier claim and keep_old against each later one."""
    losers = list(losers)
    states = {winner: _widened(winner.state.moved_to(Status.ACTIVE), losers)}
    for loser in losers:
        is_earlier = loser.arrival < winner.arrival
        states[loser] = loser.state.replaced_by(winner) if is_earlier else loser.state.moved_to(Status.REMOVED)
    return explicit_update(winner, successor=winner) | states


def releasing(held: Memory) -> dict[Memory, State]:
    """The states that let a held write into recall, with the replacements that it asked for."""
    if held.has_lapsed:
        return {}
    return explicit_update(held, successor=held) | {held: held.state.moved_to(Status.ACTIVE)}


def expiring_losers(states: Mapping[Memory, State]) -> dict[Memory, State]:
    """The same plan, except that whatever it would supersede or remove expires."""
    return {
        memory: state if state.status in LIVE else state.moved_to(Status.EXPIRED) for memory, state in states.items()
    }


def _outcome(conflict: Conflict, choice: str, replacement: Memory) -> dict[Memory, State]:
    old, new = conflict.sides
    states = {side: replace(side.state, period=_period_before_policy(conflict, side)) for side in conflict.sides}
    match choice:
        case Choice.KEEP_OLD:
            return {old: states[old].moved_to(Status.ACTIVE), new: states[new].moved_to(Status.REMOVED)}
        case Choice.KEEP_NEW:
            return {old: states[old].replaced_by(new), new: states[new].moved_to(Status.ACTIVE)}
        case Choice.KEEP_BOTH if conflict.is_open and not conflict.is_high:
            return states  # Dismissing a lesser conflict releases no held write.
        case Choice.KEEP_BOTH:
            return {side: state.moved_to(Status.ACTIVE) for side, state in states.items()}
        case Choice.REMOVE_BOTH:
            return {side: state.moved_to(Status.REMOVED) for side, state in states.items()}
        case Choice.MANUAL:
            retired = {side: state.superseded_at_once_by(replacement) for side, state in states.items()}
            return retired | {replacement: replacement.state}
    raise Invalid.field("action", f"Choose one of {', '.join(Choice.values)}.")


def _period_before_policy(conflict: Conflict, side: Memory) -> Period:
    """The side's period, less any end that a policy gave it as the loser, which an overturn takes back."""
    if side.valid_to and conflict.ruling and conflict.settled_by_policy:
        change = conflict.ruling.decision.changes.filter(memory=side).first()
        return change.before.period if change else side.period
    return side.period


def _widened(state: State, losers: list[Memory]) -> State:
    """The winner's state, reaching all who could recall a loser. Nobody could recall a held one."""
    return replace(state, reach=Reach.spanning([state.reach, *(loser.reach for loser in losers if loser.is_active)]))


def _with_explicit_updates(states: dict[Memory, State], replacement: Memory) -> dict[Memory, State]:
    updates: dict[Memory, State] = {}
    for memory, state in states.items():
        if state.status == Status.ACTIVE and state.period == memory.period:
            updates |= explicit_update(memory, successor=memory)
        elif state.superseded_by == replacement.pk:
            updates |= explicit_update(memory, successor=replacement)
    return states | {memory: state for memory, state in updates.items() if memory not in states}
