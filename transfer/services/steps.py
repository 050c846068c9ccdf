"""Commits an import a step at a time. A worker that has lost its lease can commit nothing more."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from common import leases
from common.errors import WrongState
from memories.models import Action, Decision
from memories.services import decision_log
from transfer.models import Import, ImportStatus
from transfer.services import staging
from transfer.services.excerpts import KEPT_FOR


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


def parent_decision(job: Import) -> Decision:
    """The decision whose undo takes back every step. The caller holds the organisation's lock."""
    if not job.decision:
        job.decision = decision_log.apply(actor=job.actor, action=Action.IMPORT, states={}, note=job.filename)
    elif undo := job.decision.undone_by:
        raise WrongState(f"The import stopped, because it was undone by {undo}.")
    return job.decision


def finish(job: Import, status: ImportStatus, error: str = "") -> None:
    """End the import and drop its upload, unless it is a preview. The caller has locked the job, and saves it."""
    if job.preview and status == ImportStatus.DONE:
        job.staged_rows.all().delete()
        job.confirm_by = timezone.now() + KEPT_FOR
    else:
        staging.discard(job)
        job.confirm_by = None
    job.status, job.error, job.lease, job.finished_at = status, error, None, timezone.now()
    if status == ImportStatus.DONE:
        job.progress = 1
