"""Gives a job to one worker at a time, for as long as that worker lives."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self, TypeVar
from uuid import uuid4

from django.db import DatabaseError, connection, models, transaction
from django.utils import timezone

logger = logging.getLogger(__name__)

# A job whose worker died is due again after this long.
DURATION = timedelta(seconds=60)
RENEWALS_PER_DURATION = 4


class Job(models.Model):
    """A row that workers take turns at. Clearing `lease` takes it from its worker, who can then commit nothing."""

    due_at = models.DateTimeField(default=timezone.now, help_text="When a worker may next take it.")
    lease = models.UUIDField(null=True, help_text="Names the turn of the worker that has it.")

    class Meta:
        abstract = True

    def if_still_leased(self) -> models.QuerySet[Self]:
        """Its own row, unless the lease under which it was loaded has ended."""
        return type(self)._default_manager.filter(pk=self.pk, lease=self.lease)

    def release(self, *, delay: timedelta = timedelta(), **changes: Any) -> bool:
        """End the lease, and make the job due after `delay`. False, changing nothing, if the lease was lost."""
        return bool(self.if_still_leased().update(lease=None, due_at=timezone.now() + delay, **changes))


J = TypeVar("J", bound=Job)


@contextmanager
def lease_next(jobs: models.QuerySet[J], **changes: Any) -> Iterator[J | None]:
    """The job that has been due longest, with `changes` saved, or None. The lease is renewed until the block ends."""
    job = _claim(jobs, changes)
    ended = threading.Event()
    if job:
        threading.Thread(target=_keep_renewing, args=[job.if_still_leased(), ended], daemon=True).start()
    try:
        yield job
    finally:
        ended.set()


@transaction.atomic
def _claim(jobs: models.QuerySet[J], changes: dict[str, Any]) -> J | None:
    due = jobs.filter(due_at__lte=timezone.now()).order_by("due_at")
    job = due.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
    if job:
        changes = {**changes, "lease": uuid4(), "due_at": timezone.now() + DURATION}
        job.if_still_leased().update(**changes)
        job.refresh_from_db(fields=list(changes))
    return job


def _keep_renewing(leased: models.QuerySet[Any], ended: threading.Event) -> None:
    """Runs on a thread of its own, because one call to a judge can outlast a lease."""
    while not ended.wait(DURATION.total_seconds() / RENEWALS_PER_DURATION):
        try:
            leased.update(due_at=timezone.now() + DURATION)
        except DatabaseError as error:
            logger.warning("A lease could not be renewed: %s", type(error).__name__)
        finally:
            connection.close()
