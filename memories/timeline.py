"""For a memory's page: when each version was true, beside when the store believed it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from memories.models import Action, Change, Memory, Status
from memories.period import Period
from memories.services.history import History

MAX_VERSIONS = 12
# In percent of the width. An open end runs out into the margin, and a moment's belief can still be seen.
MARGIN, MIN_WIDTH = 6, 0.6
# These can touch unrelated memories, of any users. An import logs a whole batch's repeats as one decision.
DECISIONS_OF_MANY = (Action.IMPORT, Action.REPEAT, Action.ROLLBACK, Action.UNDO, Action.EXPIRE, Action.ERASE)


@dataclass(frozen=True)
class Span:
    period: Period
    x: float
    width: float


@dataclass(frozen=True)
class Version:
    memory: Memory
    true: Span | None
    believed: list[Span]


@dataclass(frozen=True)
class Axis:
    start: datetime
    end: datetime

    def place(self, moment: datetime) -> float:
        share = (moment - self.start) / max(self.end - self.start, timedelta(seconds=1))
        return round(MARGIN + share * (100 - 2 * MARGIN), 2)

    def span(self, period: Period) -> Span:
        left = self.place(period.valid_from) if period.valid_from else 0
        right = self.place(period.valid_to) if period.valid_to else 100
        return Span(period, left, round(max(right - left, MIN_WIDTH), 2))


@dataclass(frozen=True)
class Timeline:
    versions: list[Version]
    axis: Axis
    now: float
    left_out: int


def timeline_of(history: History) -> Timeline | None:
    """None for a lone memory without a period, of which there is nothing to draw."""
    if len(history.chain) == 1 and not history.memory.period:
        return None
    versions = sorted(_with_adjoining(history.chain), key=lambda memory: (_start_of(memory), memory.created_at))
    first = max(min(versions.index(history.memory) - MAX_VERSIONS // 2, len(versions) - MAX_VERSIONS), 0)
    shown = versions[first : first + MAX_VERSIONS]
    changes = Change.objects.filter(memory__in=shown).exclude(decision__action=Action.REPEAT)
    log = list(changes.select_related("decision").order_by("decision__number"))
    true = {memory: _when_true(memory, versions, log) for memory in shown}
    believed = {memory: list(_when_believed(memory, log)) for memory in shown}
    periods = [period for memory in shown for period in (true[memory], *believed[memory]) if period]
    now = timezone.now()
    moments = [now, *(moment for period in periods for moment in vars(period).values() if moment)]
    axis = Axis(min(moments), max(moments))
    rows = [
        Version(memory, None if period is None else axis.span(period), [axis.span(part) for part in believed[memory]])
        for memory, period in true.items()
    ]
    return Timeline(rows, axis, axis.place(now), left_out=len(versions) - len(shown))


def _with_adjoining(chain: list[Memory]) -> set[Memory]:
    """A fact that changed on a date has versions that supersede nothing: a decision ended one where the next begins."""
    versions, found = set(chain), chain
    while (found := [memory for memory in found if memory.period]) and len(versions) < len(chain) + MAX_VERSIONS:
        changes = Change.objects.filter(memory__in=found).exclude(decision__action__in=DECISIONS_OF_MANY)
        ends, starts = {memory.valid_to for memory in found}, {memory.valid_from for memory in found}
        adjoining = Memory.objects.filter(
            Q(valid_from__in=ends) | Q(valid_to__in=starts), changes__decision__in=changes.values("decision")
        )
        found = list(set(adjoining) - versions)
        versions.update(found)
    return versions


def _start_of(memory: Memory) -> datetime:
    """For ordering. One that has only an end comes before the version that begins there."""
    if memory.valid_to and not memory.valid_from:
        return min(memory.stated_at, memory.valid_to - timedelta.resolution)
    return memory.valid_from or memory.stated_at


def _when_true(memory: Memory, versions: list[Memory], log: list[Change]) -> Period | None:
    """As recall with `valid_at` has it."""
    if memory.status not in (Status.ACTIVE, Status.SUPERSEDED, Status.EXPIRED):
        return None
    statuses = {change.status_after for change in log if change.memory_id == memory.pk}
    if Status.HELD in statuses and Status.ACTIVE not in statuses:
        return None
    takeovers = [other.takes_over_at for other in versions if other.pk == memory.superseded_by_id]
    if None in takeovers:
        return None
    ends = [memory.valid_to, memory.expires_at, *takeovers]
    if memory.status == Status.EXPIRED:
        beliefs = list(_when_believed(memory, log))
        if not beliefs:
            return None
        ends.append(beliefs[-1].valid_to)
    is_successor = any(other.superseded_by_id == memory.pk for other in versions)
    start = memory.takes_over_at if is_successor else memory.valid_from
    period = Period(start, min(filter(None, ends), default=None))
    return None if period.is_empty else period


def _when_believed(memory: Memory, log: list[Change]) -> Iterator[Period]:
    """Each stretch in which the store took it for active and not yet over."""
    since = None
    for change in (change for change in log if change.memory_id == memory.pk):
        moment = change.decision.created_at
        is_believed = change.status_after == Status.ACTIVE and not change.after.period.has_ended_by(moment)
        if since and not is_believed:
            yield Period(since, moment)
        since = (since or moment) if is_believed else None
    if since:
        yield Period(since, min(filter(None, [memory.valid_to, memory.expires_at]), default=None))
