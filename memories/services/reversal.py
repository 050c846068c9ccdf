"""Reverting decisions: what goes with them, what becomes of each memory, and marking them as undone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F

from accounts.actors import Actor
from common.errors import WrongState
from memories.models import Action, Decision, Memory, Repeat, Reversal, State, Status, Times
from memories.services import decision_log, restating
from memories.services.losers import wrongly_beaten
from memories.services.rewind import Rewind, find_cycle, last_to_change, retired_by_the_expired


@dataclass(frozen=True)
class Reversion:
    """All that reverting some decisions comes to."""

    decisions: Collection[Decision]
    states: dict[Memory, State]
    """With those that stay the same, so that the conflicts ruled on are brought in step too."""
    to_judge_again: list[Memory]
    """They lost to what is reverted, and are held until a check decides."""


def with_follow_ups(*decisions: Decision) -> list[Decision]:
    """The decisions and every standing one that they caused, oldest first."""
    family = set(decisions)
    generation = family
    while generation := set(Decision.objects.standing().filter(cause__in=generation)) - family:
        family |= generation
    return sorted(family, key=lambda member: member.number)


def plan_whole(decisions: Collection[Decision]) -> Reversion:
    """Plan to revert all of them, or refuse. Another agent's repeat of a write blocks that; its author's does not."""
    rewind = Rewind(decisions, vouching=Repeat.objects.exclude(agent=F("memory__agent")))
    if blocker := rewind.latest_blocker():
        raise blocked_by(blocker)
    if cycle := find_cycle(rewind.earlier_states()):
        raise blocked_by(last_to_change(cycle))
    if retired_by_the_expired(rewind.earlier_states()):
        raise WrongState("This would replace a memory with one that has since expired.")
    return plan(rewind, decisions)


def plan(rewind: Rewind, decisions: Collection[Decision]) -> Reversion:
    """Plan to revert a rewind's changes, which have no obstacle or cycle left. `decisions` are reverted as a whole."""
    states = rewind.earlier_states()
    supposing = {pk: will_stand for ids, will_stand in _consequences(decisions) for pk in ids}
    retimed = {change.memory for change in rewind.changes if change.before.times != change.after.times}
    repeated = Memory.objects.filter(pk__in=Repeat.objects.filter(decision__in=supposing).values("memory"))
    for memory, times in restating.replayed_times({*retimed, *repeated.defer("content")}, supposing=supposing).items():
        if times != memory.state.times:
            states[memory] = (states.get(memory) or _unless_expired_too_soon(memory, times)).with_times(times)
    losers = wrongly_beaten(rewind.changes, states)
    return Reversion(decisions, states | {loser: loser.state.moved_to(Status.HELD) for loser in losers}, losers)


def apply(reversion: Reversion, *, actor: Actor, action: Action, note: str) -> Decision:
    """Log one decision that carries it out. The caller holds the lock."""
    undo = decision_log.apply(actor=actor, action=action, states=reversion.states, note=note)
    consequences = list(_consequences(reversion.decisions))
    Reversal.objects.bulk_create((Reversal(undo=undo, target=each) for each in reversion.decisions), batch_size=1000)
    for ids, will_stand in consequences:
        _put_reversals_in_force(ids, will_stand)
    restating.update_adopted_keys(Repeat.objects.filter(decision__in=[pk for ids, _ in consequences for pk in ids]))
    return undo


def find_blocker(decisions: Collection[Decision]) -> Decision | None:
    """The latest decision, other than these, that has since changed their memories and still stands."""
    return Rewind(decisions).latest_blocker()


def blocked_by(blocker: Decision) -> WrongState:
    if blocker.action == Action.ERASE:
        message = f"One of these memories was erased, which is final: {blocker}."
    elif blocker.action == Action.EXPIRE:
        message = f"One of these memories has since expired: {blocker}."
    elif blocker.action == Action.REPEAT:
        message = f"Another agent has since said the same, in {blocker}. Undo that first, or delete the memory."
    else:
        message = f"These memories were changed later, by {blocker}. Undo that first."
    return WrongState(message, decision_id=blocker.pk)


def _unless_expired_too_soon(memory: Memory, times: Times) -> State:
    """Its present state, or the one from before the sweep if these times say that it should still last."""
    if memory.status == Status.EXPIRED and memory.has_lapsed and not times.have_lapsed:
        last = memory.changes.effective().select_related("decision").latest("pk")
        if last.decision.is_final:
            return last.before
    return memory.state


def _consequences(decisions: Collection[Decision]) -> Iterator[tuple[list[UUID], bool]]:
    """Which decisions will stand. Undoing an undo brings its targets back; if those were undos, theirs fall again."""
    ids, will_stand = [decision.pk for decision in decisions], False
    while ids:
        yield ids, will_stand
        ids, will_stand = list(Reversal.objects.filter(undo__in=ids).values_list("target", flat=True)), not will_stand


def _put_reversals_in_force(undo_ids: list[UUID], in_force: bool) -> None:
    reversals = Reversal.objects.filter(undo__in=undo_ids)
    # A decision that changed no memory leaves no trace for a blocker to be found by.
    if in_force and (rival := Reversal.objects.filter(target__in=reversals.values("target"), in_force=True).first()):
        raise blocked_by(rival.undo)
    reversals.update(in_force=in_force)
