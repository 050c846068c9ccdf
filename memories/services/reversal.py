"""Reverting decisions: what goes with them, what stands in the way, and the states to go back to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from uuid import UUID

from accounts.actors import Actor
from common.errors import WrongState
from memories.models import Action, Change, Decision, Memory, Reversal, State, Status
from memories.models.decision import REVERSING_ACTIONS, stands
from memories.services import decision_log


def with_follow_ups(*decisions: Decision) -> list[Decision]:
    """The decisions and every standing one that they caused, oldest first."""
    family = set(decisions)
    generation = family
    while generation := set(Decision.objects.standing().filter(cause__in=generation)) - family:
        family |= generation
    return sorted(family, key=lambda member: member.number)


def revert(*, actor: Actor, decisions: Collection[Decision], action: Action = Action.UNDO, note: str = "") -> Decision:
    """Log one decision that puts back what `decisions` changed. The caller holds the lock."""
    rewind = Rewind(decisions)
    if blocker := rewind.latest_blocker():
        raise blocked_by(blocker)
    states = rewind.earlier_states()
    if cycle := find_cycle(states):
        raise blocked_by(last_to_change(cycle))
    return apply(actor=actor, action=action, decisions=decisions, states=states, note=note)


def apply(
    *, actor: Actor, action: Action, decisions: Collection[Decision], states: Mapping[Memory, State], note: str
) -> Decision:
    """Apply states that have neither a blocker nor a cycle, and mark `decisions` as undone."""
    undo = decision_log.apply(actor=actor, action=action, states=states, note=note)
    Reversal.objects.bulk_create((Reversal(undo=undo, target=decision) for decision in decisions), batch_size=1000)
    _overturn_undos([decision.pk for decision in decisions])
    return undo


def find_blocker(decisions: Collection[Decision]) -> Decision | None:
    """The latest decision, other than these, that has since changed their memories and still stands."""
    return Rewind(decisions).latest_blocker()


def blocked_by(blocker: Decision) -> WrongState:
    if blocker.action == Action.ERASE:
        message = f"One of these memories was erased, which is final: {blocker}."
    elif blocker.action == Action.EXPIRE:
        message = f"One of these memories has since expired: {blocker}."
    else:
        message = f"These memories were changed later, by {blocker}. Undo that first."
    return WrongState(message, decision_id=blocker.pk)


class Rewind:
    """Some decisions' changes, among all that has since happened to the same memories. It writes nothing."""

    def __init__(self, decisions: Collection[Decision]) -> None:
        by_id = {decision.pk: decision for decision in decisions}
        own = Change.objects.filter(decision__in=by_id)
        memories = Memory.objects.filter(pk__in=own.values("memory")).defer("content").in_bulk()
        since = min((decision.number for decision in decisions), default=0)
        others = (
            Change.objects.effective()
            .filter(stands("decision"), memory__in=own.values("memory"), decision__number__gt=since)
            .exclude(decision__in=by_id)
            .select_related("decision")
        )
        # What is to be reverted. A change that the caller takes out stands, like any other decision's.
        self.changes = set(own)
        for change in self.changes:
            change.decision = by_id[change.decision_id]
        self._timelines: dict[Memory, list[Change]] = defaultdict(list)
        for change in sorted([*self.changes, *others], key=lambda change: (-change.decision.number, change.pk)):
            change.memory = memories[change.memory_id]
            self._timelines[change.memory].append(change)

    def obstacles(self, memories: Iterable[Memory]) -> Iterator[tuple[Change, Decision]]:
        """Each change to these memories that cannot be reverted, with the latest decision that depends on it."""
        for memory in memories:
            state = memory.state
            latest: Decision | None = None
            latest_not_undo: Decision | None = None
            for change in self._timelines[memory]:
                if change in self.changes:
                    # An undo of something later than this change only put its result back.
                    blocker = latest_not_undo if state == change.after else latest
                    if not blocker:
                        state = change.before
                        continue
                    yield change, blocker
                elif change.is_effective:
                    latest = latest or change.decision
                    if change.decision.action not in REVERSING_ACTIONS:
                        latest_not_undo = latest_not_undo or change.decision

    def latest_blocker(self) -> Decision | None:
        blockers = (blocker for _, blocker in self.obstacles(self._timelines))
        return max(blockers, key=lambda blocker: blocker.number, default=None)

    def earlier_states(self) -> dict[Memory, State]:
        """Each memory's state before the first change to it. One that a change created is `removed`."""
        states: dict[Memory, State] = {}
        for change in sorted(self.changes, key=lambda change: (change.decision.number, change.pk)):
            states.setdefault(
                change.memory, change.before.moved_to(Status.REMOVED) if change.is_creation else change.before
            )
        return states


def find_cycle(states: Mapping[Memory, State]) -> list[UUID]:
    """An old link may point at a chain that has since come to end in the very memory that it starts from."""
    links = {memory.pk: state.superseded_by for memory, state in states.items()}
    found = dict(links)
    while unknown := {successor for successor in found.values() if successor and successor not in links}:
        found = dict(Memory.objects.filter(pk__in=unknown).values_list("pk", "superseded_by"))
        links |= found
    seen: set[UUID] = set()
    for start in states:
        path: list[UUID] = []
        step: UUID | None = start.pk
        while step and step not in seen:
            seen.add(step)
            path.append(step)
            step = links[step]
        if step and step in path:
            return path[path.index(step) :]
    return []


def last_to_change(memory_ids: Collection[UUID]) -> Decision:
    return Change.objects.effective().filter(memory__in=memory_ids).latest("decision__number").decision


def _overturn_undos(undo_ids: list[UUID]) -> None:
    """Undoing an undo brings its targets back; if those were undos, their targets fall again, and so on."""
    in_force = False
    while targets := list(Reversal.objects.filter(undo__in=undo_ids).values_list("target", flat=True)):
        # A decision that changed no memory leaves no trace for a blocker to be found by.
        if in_force and (rival := Reversal.objects.filter(target__in=targets, in_force=True).first()):
            raise blocked_by(rival.undo)
        Reversal.objects.filter(undo__in=undo_ids).update(in_force=in_force)
        undo_ids, in_force = targets, not in_force
