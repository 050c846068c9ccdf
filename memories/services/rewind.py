"""What stands in the way of reverting some decisions, and the states to go back to. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memories.models import Action, Change, Decision, Memory, Repeat, State, Status
from memories.models.decision import REVERSING_ACTIONS, stands
from memories.services import chains


class Rewind:
    """Some decisions' changes, among all that has since happened to the same memories."""

    def __init__(self, decisions: Collection[Decision], *, vouching: QuerySet[Repeat] | None = None) -> None:
        """A standing, unexpired repeat among `vouching` keeps the write of its memory from being reverted."""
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
            if not change.is_only_about_times:
                self._timelines[change.memory].append(change)
        self._vouched_for: dict[UUID, Decision] = {}
        if vouching is not None:
            written = own.filter(status_before="", decision__action__in=[Action.WRITE, Action.IMPORT]).values("memory")
            repeats = vouching.filter(stands("decision"), memory__in=written).exclude(expires_at__lte=timezone.now())
            latest = repeats.exclude(decision__in=by_id).order_by("memory", "-pk").distinct("memory")
            self._vouched_for = {repeat.memory_id: repeat.decision for repeat in latest.select_related("decision")}

    def obstacles(self, memories: Iterable[Memory]) -> Iterator[tuple[Change, Decision]]:
        """Each change to these memories that cannot be reverted, with the latest decision that depends on it."""
        for memory in memories:
            state = memory.state
            latest: Decision | None = None
            latest_not_undo: Decision | None = None
            for change in self._timelines[memory]:
                if change in self.changes:
                    # An undo of something later than this change only put its result back.
                    blocker = latest_not_undo if state.standing == change.after.standing else latest
                    if change.is_creation:
                        blocker = blocker or self._vouched_for.get(memory.pk)
                    if not blocker:
                        state = change.before
                        continue
                    yield change, blocker
                elif change.is_effective:
                    latest = latest or change.decision
                    if change.decision.action not in REVERSING_ACTIONS:
                        latest_not_undo = latest_not_undo or change.decision

    def latest_blocker(self) -> Decision | None:
        blockers = (blocker for _, blocker in self.obstacles(list(self._timelines)))
        return max(blockers, key=lambda blocker: blocker.number, default=None)

    def earlier_states(self) -> dict[Memory, State]:
        """Each memory's standing before the first change to it, with its present times. A new one is `removed`."""
        states: dict[Memory, State] = {}
        for change in sorted(self.changes, key=lambda change: (change.decision.number, change.pk)):
            if not change.is_only_about_times:
                earlier = change.before.moved_to(Status.REMOVED) if change.is_creation else change.before
                states.setdefault(change.memory, earlier.with_times(change.memory.state.times))
        return states


def find_cycle(states: Mapping[Memory, State]) -> list[UUID]:
    """The memories that would supersede each other in a circle, if any.

    An old link may point at a chain that has since come to end in the very memory that it starts from.
    """
    links = {memory.pk: state.superseded_by for memory, state in states.items()}
    links = chains.successors_from({pk for pk in links.values() if pk and pk not in links}) | links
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


def retired_by_the_expired(states: Mapping[Memory, State]) -> list[UUID]:
    """The active memories that these states would have an expired one replace."""
    successors = {
        memory.pk: state.superseded_by
        for memory, state in states.items()
        if state.superseded_by and memory.is_active and not memory.has_lapsed
    }
    expired = Memory.objects.filter(pk__in=successors.values(), expires_at__lte=timezone.now())
    expired_ids = set(expired.values_list("pk", flat=True))
    return [pk for pk, successor in successors.items() if successor in expired_ids]


def last_to_change(memory_ids: Collection[UUID]) -> Decision:
    return Change.objects.effective().filter(memory__in=memory_ids).latest("decision__number").decision
