"""The schedule of the daily summary."""

import datetime

from django.db import transaction
from django.utils import timezone

from accounts.actors import Actor
from accounts.services.audit import audit
from common.errors import Invalid
from common.zones import time_zones
from conflicts.models import Scan, Schedule
from conflicts.services.scans.control import arrived_since, extend_to_now
from conflicts.services.summaries.daily import request_summary, summarise_after
from memories.services import decision_log


def get_schedule(actor: Actor) -> Schedule:
    actor.require_staff("read the schedule")
    return Schedule.objects.filter(organisation=actor.organisation).first() or Schedule(organisation=actor.organisation)


@transaction.atomic
def set_schedule(
    *, actor: Actor, enabled: bool | None = None, time: datetime.time | None = None, time_zone: str = ""
) -> Schedule:
    """Change the schedule. Whatever is left out stays as it is."""
    actor.require_admin("change the schedule")
    if time_zone and time_zone not in time_zones():
        raise Invalid.field("time_zone", "Give a name from the time zone database, such as Europe/Berlin or UTC.")
    schedule, _ = Schedule.objects.select_for_update().get_or_create(organisation=actor.organisation)
    before = schedule.enabled, schedule.time, schedule.time_zone
    enabled = schedule.enabled if enabled is None else enabled
    schedule.time, schedule.time_zone = time or schedule.time, time_zone or schedule.time_zone
    if (enabled, schedule.time, schedule.time_zone) != before:
        now = timezone.now()
        schedule.next_run_at = schedule.first_run_after(now) if enabled else None
        schedule.next_day = (schedule.next_day or now.date()) if enabled else None
        schedule.save()
        audit(actor, "schedule.set", f"Set the schedule of the daily summary: {schedule}.")
    return schedule


def run_due_schedules() -> None:
    while _run_next():
        pass


@transaction.atomic
def _run_next() -> bool:
    """A run is queued and struck off in one transaction, so it happens once."""
    now = timezone.now()
    schedule = Schedule.objects.select_for_update(skip_locked=True).filter(next_run_at__lte=now).first()
    if not schedule:
        return False
    # A run seldom falls on the end of a UTC day, so it finishes the last run's day and then takes each one since.
    day = schedule.next_day or now.date()
    with decision_log.locked(schedule.organisation):
        while day <= now.date():
            _cover(Actor.system(schedule.organisation), day)
            day += datetime.timedelta(days=1)
    schedule.next_day, schedule.last_run_at, schedule.next_run_at = now.date(), now, schedule.first_run_after(now)
    schedule.save()
    return True


def _cover(actor: Actor, day: datetime.date) -> None:
    """A day that has a summary already is scanned only from where that left off."""
    scans = Scan.objects.filter(organisation=actor.organisation, workflow="", agent="", user_id="", summaries__date=day)
    scan = scans.select_for_update(of=["self"]).first()
    if not scan:
        request_summary(actor=actor, date=day)
    elif scan.is_stopped or arrived_since(scan).exists():
        summarise_after(extend_to_now(scan))
