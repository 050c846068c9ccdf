"""Works out what a decision means for the agents that rely on its memories, and what now stands."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from conflicts.judges.base import Severity
from conflicts.models import Choice, Conflict
from memories.models import Action, Change, Decision, Memory, Reading, Status
from memories.models.decision import REVERSING_ACTIONS
from memories.models.state import LIVE
from memories.reach import Scope
from memories.services import decision_log
from notices.models import Notice, Reason
from notices.services.sending import News, send

CATCH_UP_WINDOW = timedelta(hours=1)


def send_notices(decision: Decision, changes: Sequence[Change]) -> None:
    """Tell the authors and readers of what the decision changed. Its conflicts must be in step already."""
    send(decision, _news_of(decision, changes))


def notify_late_readers() -> None:
    """Tell the readers whom a decision missed. A recall takes no lock, so its reading can be recorded late."""
    told = Notice.objects.filter(
        memory=OuterRef("memory"), agent=OuterRef("agent"), decision=OuterRef(OuterRef("decision"))
    )
    untold = Reading.objects.filter(~Exists(told), memory=OuterRef("memory")).exclude(
        agent__in=[OuterRef("memory__agent"), OuterRef("decision__agent")]
    )
    overtaken = Change.objects.effective().filter(memory=OuterRef("memory"), pk__gt=OuterRef("pk"))
    missed = Change.objects.filter(
        Exists(untold),
        ~Exists(overtaken),
        decision__created_at__gte=timezone.now() - CATCH_UP_WINDOW,
        status_before=Status.ACTIVE,
    ).exclude(status_after__in=[Status.ACTIVE, Status.EXPIRED])
    for decision in Decision.objects.filter(pk__in=missed.values("decision")).select_related("organisation"):
        with decision_log.locked(decision.organisation):
            ids = set(missed.filter(decision=decision).values_list("memory", flat=True))
            news = _news_of(decision, list(decision.changes.select_related("memory")))
            send(decision, [item for item in news if item.memory.pk in ids])


def _news_of(decision: Decision, changes: Sequence[Change]) -> list[News]:
    reasons = {change: reason for change in changes if (reason := _reason(decision, change))}
    if not reasons:
        return []
    heirs = _heirs(decision, changes)
    asked_by = _asked_by(decision, list(reasons))
    news = []
    for change, reason in reasons.items():
        memory = change.memory
        known_to = {asked_by.get(memory.pk, ""), memory.agent if _is_only_hidden(change) else ""} - {""}
        news.append(News(memory, reason, heirs.get(memory.pk), known_to))
    return news


def _reason(decision: Decision, change: Change) -> Reason | None:
    """Why agents are told of a change. None for a write, whose reply says it, or an expiry that they could see."""
    if change.is_creation or not change.is_effective:
        return None
    if _is_only_hidden(change):
        return Reason.REMOVED
    was_held = change.status_before == Status.HELD
    match change.status_after:
        case Status.SUPERSEDED:
            return Reason.SUPERSEDED
        case change.status_before:
            return _reason_of_period(change)
        case Status.ACTIVE:
            return Reason.RELEASED if was_held else Reason.RESTORED
        case Status.REMOVED:
            return Reason.REJECTED if was_held else Reason.REMOVED
        case Status.HELD:
            return Reason.HELD
        case Status.ERASED if change.status_before in LIVE:
            return Reason.ERASED
        case Status.EXPIRED if was_held or decision.action != Action.EXPIRE:
            return Reason.EXPIRED
    return None


def _reason_of_period(change: Change) -> Reason | None:
    before, after = change.before.period, change.after.period
    if change.status_after != Status.ACTIVE or before.valid_to == after.valid_to:
        return None
    return Reason.RESTORED if after.lasts_as_long_as(before) else Reason.ENDED


def _is_only_hidden(change: Change) -> bool:
    """Still active, but private again: removed, as far as other agents can tell."""
    stays_active = change.status_before == change.status_after == Status.ACTIVE
    return stays_active and (change.scope_before, change.scope_after) == (Scope.TEAM, Scope.PRIVATE)


def _asked_by(decision: Decision, changes: list[Change]) -> dict[UUID, str]:
    """For each memory that an agent itself deleted or asked to replace, that agent."""
    if decision.action in REVERSING_ACTIONS:
        return {}
    if decision.action != Action.WRITE and decision.key_id and (decision.agent or decision.by_agent_key):
        # A key that agents share names no agent here, and acts as the author.
        return {change.memory_id: decision.agent or change.memory.agent for change in changes}
    links = {change.memory_id: change.superseded_by_after_id for change in changes if change.superseded_by_after_id}
    # A person's correction also bears the agent's name, but the agent knows nothing of it.
    written = Change.objects.filter(memory__in=links.values(), status_before="", decision__user=None)
    by_agents = written.exclude(decision__agent="").values("memory")
    requests = Memory.objects.filter(pk__in=by_agents, supersedes__in=links.keys())
    return {old: agent for new, old, agent in requests.values_list("pk", "supersedes", "agent") if links[old] == new}


def _heirs(decision: Decision, changes: Sequence[Change]) -> dict[UUID, UUID]:
    """What the decision leaves in each memory's place: itself, its successor, an earlier version or a rival."""
    standing = {
        change.memory_id: change.superseded_by_after_id or change.memory_id
        for change in changes
        if change.status_after in (Status.ACTIVE, Status.SUPERSEDED) and not _is_only_hidden(change)
    }
    heirs = _along_former_links(standing, changes) | _continuations(changes)
    orphans = [change.memory for change in changes if change.memory_id not in heirs]
    if decision.action == Action.KEEP_ONE:
        winner = next(change.memory_id for change in changes if change.status_after == Status.ACTIVE)
        return {orphan.pk: winner for orphan in orphans} | heirs
    return _surviving_rivals(orphans) | heirs if orphans else heirs


def _continuations(changes: Sequence[Change]) -> dict[UUID, UUID]:
    """For each memory that the decision ends, the one that begins at that moment."""
    beginning = {
        change.valid_from_after: change.memory_id for change in changes if change.status_after == Status.ACTIVE
    }
    ended = (change for change in changes if _reason_of_period(change) == Reason.ENDED)
    return {
        change.memory_id: beginning[change.valid_to_after] for change in ended if change.valid_to_after in beginning
    }


def _along_former_links(standing: dict[UUID, UUID], changes: Sequence[Change]) -> dict[UUID, UUID]:
    """Where an undo takes a chain apart, each version that it retires gets the nearest one that is left."""
    changed = {change.memory_id for change in changes}
    heirs = dict(standing)
    linked = defaultdict(list)
    for change in changes:
        if successor := change.superseded_by_before_id:
            linked[successor].append(change.memory_id)
            linked[change.memory_id].append(successor)
            if successor not in changed:
                heirs[successor] = successor
    reached = list(heirs)
    for version in reached:  # The list grows, which makes this a breadth-first walk.
        for neighbour in linked[version]:
            if neighbour not in heirs:
                heirs[neighbour] = heirs[version]
                reached.append(neighbour)
    return heirs


def _surviving_rivals(memories: list[Memory]) -> dict[UUID, UUID]:
    """The active memory that each contradicted or lost to; of several, the latest that the whole team can read."""
    ids = {memory.pk for memory in memories}
    conflicts = Conflict.objects.involving(memories).filter(Q(severity=Severity.HIGH) | Q(ruling__isnull=False))
    pairs = [
        (side, conflict.other_side(side))
        for conflict in conflicts.exclude(ruling__choice=Choice.KEEP_BOTH).select_related("old", "new")
        for side in conflict.sides
        if side.pk in ids
    ]
    pairs.sort(key=lambda pair: (pair[1].scope == Scope.TEAM, pair[1].effective_at))
    return {memory.pk: rival.pk for memory, rival in pairs if rival.is_active}
