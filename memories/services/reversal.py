"""Reverting decisions: what goes with them, what stands in the way, and the states to go back to."""

from collections.abc import Collection, Iterable
from uuid import UUID

from accounts.actors import Actor
from common.errors import WrongState
from memories.models import Action, Change, Decision, Memory, Reversal, State, Status
from memories.models.decision import REVERSING_ACTIONS, stands
from memories.services import log


def with_follow_ups(decision: Decision) -> list[Decision]:
    """The decision and every standing one that it caused, oldest first."""
    family, generation = [decision], [decision]
    while generation := list(Decision.objects.standing().filter(cause__in=generation)):
        family += generation
    return sorted(family, key=lambda member: member.number)


def revert(*, actor: Actor, decisions: Collection[Decision], action: Action = Action.UNDO, note: str = "") -> Decision:
    """Log one decision that puts back what `decisions` changed. The caller holds the lock."""
    if blocker := find_blocker(decisions):
        raise blocked_by(blocker)
    states = earlier_states(decisions)
    _refuse_cycles(states)
    undo = log.record(actor=actor, action=action, states=states, note=note)
    Reversal.objects.bulk_create(Reversal(undo=undo, target=decision) for decision in decisions)
    _set_in_force([decision.pk for decision in decisions], False)
    return undo


def blocked_by(blocker: Decision) -> WrongState:
    if blocker.action == Action.ERASE:
        message = f"One of these memories was erased, which is final: {blocker}."
    elif blocker.action == Action.EXPIRE:
        message = f"One of these memories has since expired: {blocker}."
    else:
        message = f"These memories were changed later, by {blocker}. Undo that first."
    return WrongState(message, decision_id=blocker.pk)


def earlier_states(decisions: Collection[Decision]) -> dict[Memory, State]:
    """Each touched memory's state before the first of `decisions`. One that they created is `removed`."""
    states: dict[Memory, State] = {}
    for change in _changes(decisions):
        states.setdefault(
            change.memory, change.before.moved_to(Status.REMOVED) if change.is_creation else change.before
        )
    return states


def find_blocker(decisions: Collection[Decision]) -> Decision | None:
    """The latest decision, other than these, that has since changed their memories and still stands."""
    first: dict[UUID, Change] = {}
    last: dict[UUID, Change] = {}
    for change in _changes(decisions):
        first.setdefault(change.memory_id, change)
        last[change.memory_id] = change
    later = (
        Change.objects.effective()
        .filter(stands("decision"), memory__in=first.keys())
        .exclude(decision__in=decisions)
        .select_related("decision")
        .order_by("-decision__number")
    )
    for change in later:
        ours = last[change.memory_id]
        # An undo of something later than us only put our own result back.
        cancels_out = change.decision.action in REVERSING_ACTIONS and ours.memory.state == ours.after
        if change.decision.number > first[change.memory_id].decision.number and not cancels_out:
            return change.decision
    return None


def _changes(decisions: Collection[Decision]) -> Iterable[Change]:
    return (
        Change.objects.filter(decision__in=decisions).select_related("memory", "decision").order_by("decision__number")
    )


def _set_in_force(undo_ids: list[UUID], in_force: bool) -> None:
    """Undoing an undo brings its targets back; if those were undos, their targets fall again, and so on."""
    reversals = Reversal.objects.filter(undo__in=undo_ids)
    if targets := list(reversals.values_list("target", flat=True)):
        reversals.update(in_force=in_force)
        _set_in_force(targets, not in_force)


def _refuse_cycles(states: dict[Memory, State]) -> None:
    """An old link may point at a chain that has since come to end in the very memory that it starts from."""
    links = {memory.pk: state.superseded_by for memory, state in states.items()}
    for start in states:
        path = [start.pk]
        while successor := links[path[-1]]:
            if successor in path:
                newest = Change.objects.effective().filter(memory__in=path).order_by("-decision__number")[0]
                raise blocked_by(newest.decision)
            if successor not in links:
                links[successor] = Memory.objects.values_list("superseded_by", flat=True).get(pk=successor)
            path.append(successor)
