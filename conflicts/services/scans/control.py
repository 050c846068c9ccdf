"""Starting, stopping and finding scans. `conflicts.services.scans.worker` does their work."""

import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common import keyset
from common.broker import nudge
from common.errors import Invalid, WrongState
from common.filters import day_bounds
from common.lookups import find
from conflicts.models import Scan, ScanStatus
from conflicts.models.scan import UNDER_WAY
from conflicts.services.effects import events
from conflicts.services.scans.coverage import Coverage, today
from memories.models import Decision, MemoryQuerySet
from memories.services import decision_log

# An import gives many memories one time of arrival.
SCAN_ORDER = ("created_at", "stated_at", "pk")


def list_scans(actor: Actor) -> QuerySet[Scan]:
    return Scan.objects.visible_to(actor).order_by("-created_at")


def get_scan(actor: Actor, scan_id: UUID | str) -> Scan:
    return find(list_scans(actor), scan_id)


def start_scan(
    *, actor: Actor, date: datetime.date | None = None, all: bool = False, workflow: str = "", agent: str = ""
) -> Scan:
    """Scan a UTC day (today by default) or the whole store. Asking for one that is under way extends it to now."""
    actor.require_writer("start scans")
    if all and date:
        raise Invalid.field("all", "Give either a date or all, not both.")
    coverage = Coverage.asked_by(actor, date=None if all else date or today(), workflow=workflow, agent=agent)
    coverage.require_begun()
    with decision_log.locked(actor.organisation):
        fields = coverage.fields
        scan = Scan.objects.select_for_update().filter(status__in=UNDER_WAY, imported_by=None, **fields).first()
        return extend_to_now(scan or Scan(started_by=actor.name, **fields))


def scan_import(*, actor: Actor, decision: Decision) -> Scan:
    """Compare the rows of one import with each other and with the store. The caller holds the lock."""
    return extend_to_now(Scan(organisation=actor.organisation, started_by=actor.name, imported_by=decision))


def cancel_scan(*, actor: Actor, scan_id: UUID | str) -> Scan:
    """Stop a scan. What it has found so far stays."""
    actor.require_reviewer("cancel scans")
    with decision_log.locked(actor.organisation):
        scan = find(list_scans(actor).select_for_update(), scan_id)
        if not scan.is_under_way:
            raise WrongState(f"This scan is already {scan.status}.")
        scan.error = ""
        finish(scan, ScanStatus.CANCELLED)
    return scan


def resume_scan(*, actor: Actor, scan_id: UUID | str) -> Scan:
    actor.require_reviewer("resume scans")
    with decision_log.locked(actor.organisation):
        scan = find(list_scans(actor).select_for_update(), scan_id)
        if not scan.is_stopped:
            raise WrongState(f"This scan is {scan.status}. Only a cancelled or failed one can be resumed.")
        return extend_to_now(scan)


def extend_to_now(scan: Scan) -> Scan:
    """Have it go on from where it is, up to the present. The caller holds the lock, so no write is half done."""
    now = timezone.now()
    scan.until = min(now, day_bounds(scan.date)[1]) if scan.date else now
    scan.total = scan.done + len(scan.unjudged) + still_ahead(scan).count()
    if not scan.is_under_way or scan.error:
        scan.status, scan.attempts, scan.error = ScanStatus.QUEUED, 0, ""
        scan.due_at, scan.lease, scan.finished_at = now, None, None
    scan.save()
    nudge("conflicts.tasks.run_due_scans")
    return scan


def finish(scan: Scan, status: ScanStatus) -> None:
    """End the scan, announce what it opened, and let its summary be written."""
    news, scan.announced = scan.opened - scan.announced, scan.opened
    scan.status, scan.lease, scan.finished_at = status, None, timezone.now()
    scan.save()
    events.scan_finished(scan.organisation, scan_id=scan.pk, opened=news)
    nudge("conflicts.tasks.write_due_summaries")


def arrived_since(scan: Scan, viewer: Actor | None = None) -> MemoryQuerySet:
    """The active memories of its day that arrived too late for it."""
    return Coverage.of(scan, viewer).arrivals().active().filter(created_at__gt=scan.until)


def covered_by(scan: Scan) -> MemoryQuerySet:
    return Coverage.of(scan).arrivals().active().filter(created_at__lte=scan.until).order_by(*SCAN_ORDER)


def still_ahead(scan: Scan) -> MemoryQuerySet:
    if not scan.reached:
        return covered_by(scan)
    return covered_by(scan).filter(keyset.after(keyset.place_of(scan.reached, SCAN_ORDER), SCAN_ORDER))
