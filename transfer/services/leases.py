"""Which worker may work on an import. A worker that was taken for dead can commit nothing more."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from transfer.models import UNFINISHED, Import, ImportStatus
from transfer.services import staging

LEASE = timedelta(seconds=60)


class LeaseLost(Exception):
    """The import was cancelled, or another worker has taken it over."""


@transaction.atomic
def claim_next() -> Import | None:
    due = Import.objects.filter(status__in=UNFINISHED, due_at__lte=timezone.now())
    job = due.select_for_update(skip_locked=True, no_key=True).order_by("due_at").first()
    if job:
        job.status, job.due_at = ImportStatus.RUNNING, timezone.now() + LEASE
        job.turn += 1
        job.attempts += 1
        job.save(update_fields=["status", "due_at", "turn", "attempts"])
    return job


def renew(job: Import, duration: timedelta = LEASE) -> None:
    ours = Import.objects.filter(pk=job.pk, turn=job.turn, status=ImportStatus.RUNNING)
    if not ours.update(due_at=timezone.now() + duration):
        raise LeaseLost


def release(job: Import) -> None:
    renew(job, timedelta())


@contextmanager
def step(job: Import) -> Iterator[None]:
    """A transaction that saves a piece of work together with the job's record of it."""
    with transaction.atomic():
        renew(job)  # Which also locks the job's row.
        yield
        job.attempts, job.due_at = 0, timezone.now() + LEASE
        job.save()


def finish(job: Import, status: ImportStatus, error: str = "") -> None:
    """The caller has locked the job, and saves it."""
    staging.discard(job)
    job.status, job.error, job.finished_at = status, error, timezone.now()
    if status == ImportStatus.DONE:
        job.progress = 1
