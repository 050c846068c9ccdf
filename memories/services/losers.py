"""Finds the writes that a policy or a rule turned away only for something that is now being reverted."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from uuid import UUID

from django.db.models import Exists, OuterRef

from accounts.actors import AUTOMATIC
from memories import access
from memories.models import Action, Change, Memory, State, Status
from memories.models.decision import REVERSING_ACTIONS, stands

WITHDRAWN = (Status.REMOVED, Status.HELD)


def wrongly_beaten(reverted: Collection[Change], states: Mapping[Memory, State]) -> list[Memory]:
    """The memories that lost only to what these changes did. Of several copies of one text, only the last is given.

    `states` are what reverting the changes leads to.
    """
    reverted_from: dict[UUID, int] = {}
    for change in sorted(reverted, key=lambda change: change.decision.number):
        reverted_from.setdefault(change.memory_id, change.decision.number)

    def is_reverted_now(win: Change) -> bool:
        is_changing = states.get(win.memory, win.memory.state) != win.memory.state
        return is_changing and win.decision.number > reverted_from.get(win.memory_id, win.decision.number)

    losers = {}
    for loser, wins in _verdicts_won_by(reverted_from):
        falls = all(_no_longer_wins(win, states.get(win.memory, win.memory.state), loser) for win in wins)
        if falls and any(map(is_reverted_now, wins)) and loser not in states:
            losers[loser.content, *access.place_of(loser).values()] = loser
    return list(losers.values())


def _verdicts_won_by(memory_ids: Collection[UUID]) -> Iterator[tuple[Memory, list[Change]]]:
    """Each memory that lost to one of these and has been left so, with the changes of all that it lost to.

    The log shows a winner as a memory that a policy's decision names and leaves active.
    """
    by_policy = Change.objects.filter(stands("decision"), decision__actor_kind__in=AUTOMATIC)
    wins = by_policy.filter(status_before=Status.ACTIVE, status_after=Status.ACTIVE)
    verdicts = wins.filter(memory__in=memory_ids).values("decision")
    wins_in = defaultdict(list)
    for win in wins.filter(decision__in=verdicts).select_related("memory", "decision"):
        wins_in[win.decision_id].append(win)
    later = Change.objects.filter(stands("decision"), memory=OuterRef("memory"), pk__gt=OuterRef("pk"))
    decided_since = later.exclude(decision__action__in=[*REVERSING_ACTIONS, Action.REPEAT])
    losses = by_policy.filter(decision__in=wins_in, status_after__in=[Status.SUPERSEDED, Status.REMOVED])
    for loss in losses.exclude(Exists(decided_since)).select_related("memory"):
        # A rule's decision also names the memories that it kept beside a write, and these beat nothing.
        lost_to_them = loss.superseded_by_after_id in (None, *(win.memory_id for win in wins_in[loss.decision_id]))
        if lost_to_them and loss.memory.state.standing == loss.after.standing and not loss.memory.has_lapsed:
            yield loss.memory, wins_in[loss.decision_id]


def _no_longer_wins(win: Change, state: State, loser: Memory) -> bool:
    """The winner is withdrawn, or owed its victory to a repeat that made it last longer or seem later."""
    if state.status in WITHDRAWN:
        return True
    expires_at = state.times.expires_at
    if expires_at and expires_at <= win.decision.created_at:
        return True
    is_older = win.memory.effective_at_with(state.times) < loser.effective_at
    return is_older and state.status == Status.ACTIVE and loser.status == Status.SUPERSEDED
