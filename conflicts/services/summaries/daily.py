"""The daily summary: a scan of the day, and then its account."""

import datetime
from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common.broker import nudge
from common.leases import lease_next
from common.lookups import find
from conflicts.models import Scan, ScanStatus, Summary
from conflicts.services.scans.control import start_scan
from conflicts.services.scans.coverage import Coverage
from conflicts.services.summaries.narrative import write_narrative
from memories.models import Memory, Status
from memories.services import decision_log


def list_summaries(actor: Actor) -> QuerySet[Summary]:
    summaries = Summary.objects.visible_to(actor).select_related("scan", "organisation")
    return summaries.order_by("-date", "workflow", "agent")


def get_summary(actor: Actor, summary_id: UUID | str) -> Summary:
    return find(list_summaries(actor), summary_id)


def request_summary(*, actor: Actor, date: datetime.date | None = None, workflow: str = "", agent: str = "") -> Summary:
    """Scan a UTC day (today by default) and summarise it. Asking again renews the same summary."""
    actor.require_writer("ask for summaries")
    with decision_log.locked(actor.organisation):
        return summarise_after(start_scan(actor=actor, date=date, workflow=workflow, agent=agent))


def summarise_after(scan: Scan) -> Summary:
    """Have the scan's day summarised once the scan is done. The caller holds the lock."""
    renewed = {"scan": scan, "due_at": timezone.now(), "lease": None, "finished_at": None}
    return Summary.objects.update_or_create(**Coverage.of(scan).fields, defaults=renewed)[0]


def write_due_summaries() -> None:
    if write_next(Summary.objects.all()):
        nudge("conflicts.tasks.write_due_summaries")


def write_next(among: QuerySet[Summary]) -> bool:
    """Write the next due summary among these. False if none is due."""
    with lease_next(among.filter(finished_at=None, scan__status=ScanStatus.DONE)) as summary:
        if not summary:
            return False
        narrative = write_narrative(Coverage.of(summary))
        with decision_log.locked(summary.organisation):
            if Memory.objects.filter(pk__in=narrative.quoted, status=Status.ERASED).exists():
                summary.release()
            else:
                summary.release(
                    prose=narrative.text,
                    prose_model=narrative.model,
                    quoted=narrative.quoted,
                    finished_at=timezone.now(),
                )
        return True


def forget_prose_about(memory_ids: Collection[UUID]) -> None:
    """Delete the prose that may tell of erased memories, and have it written again. The caller holds the lock."""
    telling = Summary.objects.filter(quoted__overlap=list(memory_ids))
    if telling.update(prose="", prose_model="", quoted=[], due_at=timezone.now(), lease=None, finished_at=None):
        nudge("conflicts.tasks.write_due_summaries")
