"""Commits an import a step at a time. A worker that has lost its lease can commit nothing more."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from common import leases
from transfer.models import Import, ImportStatus
from transfer.services import staging


class LeaseLost(Exception):
    """The import was cancelled, or another worker has taken it over."""


@contextmanager
def step(job: Import) -> Iterator[None]:
    """A transaction that saves a piece of work together with the job's record of it."""
    with transaction.atomic():
        if not job.if_still_leased().select_for_update(no_key=True).exists():
            raise LeaseLost
        yield
        job.attempts, job.due_at = 0, timezone.now() + leases.DURATION
        job.save()


def finish(job: Import, status: ImportStatus, error: str = "") -> None:
    """End the import and drop its upload. The caller has locked the job, and saves it."""
    staging.discard(job)
    job.status, job.error, job.lease, job.finished_at = status, error, None, timezone.now()
    if status == ImportStatus.DONE:
        job.progress = 1
