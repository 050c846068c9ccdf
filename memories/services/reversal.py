"""Reverting decisions: what goes with them, what becomes of each memory, and marking them as undone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, F, OuterRef

from accounts.actors import Actor, ActorKind
from common.errors import WrongState
from memories.models import Action, Change, Decision, Memory, Repeat, Reversal, State, Status
from memories.models.decision import REVERSING_ACTIONS, stands
from memories.services import decision_log, restating
from memories.services.rewind import Rewind, find_cycle, last_to_change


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
    """Reverts all of them, or is refused. Its author's own repeats do not keep a memory."""
    rewind = Rewind(decisions, vouching=Repeat.objects.exclude(agent=F("memory__agent")))
    if blocker := rewind.latest_blocker():
        raise blocked_by(blocker)
    if cycle := find_cycle(rewind.earlier_states()):
        raise blocked_by(last_to_change(cycle))
    return plan(rewind, decisions)


def plan(rewind: Rewind, decisions: Collection[Decision]) -> Reversion:
    """`rewind` has neither an obstacle nor a cycle left, and `decisions` are those that it reverts as a whole."""
    states = rewind.earlier_states()
    supposing = {pk: will_stand for ids, will_stand in _consequences(decisions) for pk in ids}
    retimed = {change.memory for change in rewind.changes if change.before.times != change.after.times}
    repeated = Memory.objects.filter(pk__in=Repeat.objects.filter(decision__in=supposing).values("memory"))
    for memory, times in restating.replayed_times({*retimed, *repeated.defer("content")}, supposing=supposing).items():
        if times != memory.state.times:
            states[memory] = states.get(memory, memory.state).with_times(times)
    losers = [loser for loser in _lost_to_what_is_reverted(rewind, states) if loser not in states]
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


def _lost_to_what_is_reverted(rewind: Rewind, states: Mapping[Memory, State]) -> Iterator[Memory]:
    """Memories that a policy turned away only for ones which these states withdraw, or make older than them."""
    first_reverted: dict[UUID, int] = {}
    for change in sorted(rewind.changes, key=lambda change: change.decision.number):
        first_reverted.setdefault(change.memory_id, change.decision.number)

    def is_undercut(win: Change, loser: Memory) -> bool:
        if win.memory not in states or win.decision.number <= first_reverted.get(win.memory_id, win.decision.number):
            return False
        after = states[win.memory]
        if after.status != Status.ACTIVE:
            return after.status in (Status.REMOVED, Status.HELD) and after.status != win.memory.status
        is_older = win.memory.effective_at_with(after.times) < loser.effective_at <= win.memory.effective_at
        return is_older and loser.status == Status.SUPERSEDED

    by_policy = Change.objects.filter(stands("decision"), decision__actor_kind=ActorKind.POLICY)
    wins = by_policy.filter(status_before=Status.ACTIVE, status_after=Status.ACTIVE)
    verdicts = wins.filter(memory__in=first_reverted).values("decision")
    wins_in = defaultdict(list)
    for win in wins.filter(decision__in=verdicts).select_related("memory", "decision"):
        wins_in[win.decision_id].append(win)
    decided_since = Change.objects.filter(stands("decision"), memory=OuterRef("memory"), pk__gt=OuterRef("pk")).exclude(
        decision__action__in=[*REVERSING_ACTIONS, Action.REPEAT]
    )
    losses = by_policy.filter(
        ~Exists(decided_since), decision__in=wins_in, status_after__in=[Status.SUPERSEDED, Status.REMOVED]
    )
    for loss in losses.select_related("memory"):
        loser = loss.memory
        is_as_left = loser.state.standing == loss.after.standing and not loser.has_lapsed
        if is_as_left and all(is_undercut(win, loser) for win in wins_in[loss.decision_id]):
            yield loser
