"""Figures on how an organisation's reviewing is going."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Greatest, Least, TruncDate
from django.utils import timezone

from accounts.actors import AUTOMATIC, Actor
from common.broker import last_heartbeat
from common.filters import day_bounds
from conflicts.models import Conflict, PendingCheck
from conflicts.models.conflict import WORKFLOW
from conflicts.services.review.cases import count_cases
from conflicts.services.triage.trust import Record, record_of_all_rules
from memories.models import CheckState, Status

DAYS = 30
TOP = 6
SILENT_AFTER = timedelta(seconds=90)
OVERDUE_AFTER = timedelta(minutes=1)
AGES = {
    "Under 10 minutes": timedelta(minutes=10),
    "10 to 60 minutes": timedelta(hours=1),
    "1 to 24 hours": timedelta(days=1),
    "1 to 7 days": timedelta(days=7),
    "Over a week": timedelta.max,
}


@dataclass(frozen=True)
class Day:
    date: date
    opened: int
    resolved: int


@dataclass(frozen=True)
class Overview:
    """All counts are of `high` conflicts, and all but the backlog's cover the last `DAYS` days."""

    open: int
    open_cases: int
    held_writes: int
    oldest_open_at: datetime | None
    days: list[Day]
    backlog_ages: dict[str, int]
    decision_times: dict[str, int]
    median_decision_time: timedelta | None
    settled_by_policy: int
    """Counts those that a rule settled too."""
    rules_record: Record
    agents: list[tuple[str, str, int]]
    workflows: list[tuple[str, int]]
    unchecked_writes: int
    unsupported_writes: int
    worker_seen_at: datetime | None

    @property
    def share_settled_alone(self) -> float | None:
        resolved = sum(day.resolved for day in self.days)
        return self.settled_by_policy / resolved if resolved else None

    @property
    def worker_is_silent(self) -> bool:
        return not self.worker_seen_at or timezone.now() - self.worker_seen_at > SILENT_AFTER


def overview_of(actor: Actor) -> Overview:
    actor.require_staff("read the overview")
    now = timezone.now()
    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS))]
    since, _ = day_bounds(days[0])
    conflicts = Conflict.objects.visible_to(actor).high()
    backlog = conflicts.open()
    opened = conflicts.filter(created_at__gte=since)
    resolved = conflicts.filter(ruling__decision__created_at__gte=since)
    by_policy = Q(ruling__decision__actor_kind__in=AUTOMATIC)
    waits = list(
        resolved.exclude(by_policy).values_list(F("ruling__decision__created_at") - F("created_at"), flat=True)
    )
    opened_on, resolved_on = _per_day(opened, "created_at"), _per_day(resolved, "ruling__decision__created_at")
    memories = actor.organisation.memories
    pending = PendingCheck.objects.filter(memory__organisation=actor.organisation)
    backlog_times = list(backlog.values_list("created_at", flat=True))
    return Overview(
        open=len(backlog_times),
        open_cases=count_cases(conflicts),
        held_writes=memories.filter(status=Status.HELD).count(),
        oldest_open_at=min(backlog_times, default=None),
        days=[Day(day, opened_on.get(day, 0), resolved_on.get(day, 0)) for day in days],
        backlog_ages=_by_age([now - created_at for created_at in backlog_times]),
        decision_times=_by_age(waits),
        median_decision_time=median(waits) if waits else None,
        settled_by_policy=resolved.filter(by_policy).count(),
        rules_record=record_of_all_rules(actor, since=since),
        agents=_most(opened, one=Least("old__agent", "new__agent"), other=Greatest("old__agent", "new__agent")),
        workflows=_most(opened, name=WORKFLOW),
        unchecked_writes=pending.filter(cause__created_at__lt=now - OVERDUE_AFTER).count(),
        unsupported_writes=memories.active().filter(check_state=CheckState.UNSUPPORTED).count(),
        worker_seen_at=last_heartbeat(),
    )


def _per_day(conflicts: QuerySet[Conflict], field: str) -> dict[date, int]:
    return dict(conflicts.values(day=TruncDate(field)).annotate(count=Count("pk")).values_list("day", "count"))


def _by_age(spans: list[timedelta]) -> dict[str, int]:
    counts = Counter(next(label for label, limit in AGES.items() if span < limit) for span in spans)
    return {label: counts[label] for label in AGES}


def _most(conflicts: QuerySet[Conflict], **groups: Any) -> list[Any]:
    counted = conflicts.values(**groups).annotate(count=Count("pk")).order_by("-count", *groups)
    return list(counted.values_list(*groups, "count")[:TOP])
