"""Runs imports a few seconds at a time, so that they share the worker with background checks and each other."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from django.db.models import F

from common.errors import Refusal, Unavailable
from common.leases import lease_next
from conflicts.services.detection.background_checks import go_on_unless_checks_wait
from transfer.archive import restoring
from transfer.models import UNFINISHED, Import, ImportStatus, Stage
from transfer.services import loading, reading, steps

TASK = "transfer.tasks.run_due_imports"
TURN_SECONDS = 10
MAX_ATTEMPTS = 5

# Each yields after every step that it commits, and ends having moved the job to another stage or finished it.
STAGES: dict[str, Callable[[Import], Iterator[None]]] = {
    Stage.READING: reading.read_files,
    Stage.LOADING: loading.load_rows,
    Stage.RESTORING: restoring.restore,
    Stage.EMBEDDING: restoring.embed_restored,
}


# One turn at a time in each worker leaves its other threads to the checks that writes are waiting for.
_taking_turn = threading.Lock()


def run_due_imports() -> None:
    """Take one turn at the import that has waited longest."""
    if not _taking_turn.acquire(blocking=False):
        return
    try:
        unfinished = Import.objects.filter(status__in=UNFINISHED).not_waiting_for_another()
        with (
            lease_next(unfinished, status=ImportStatus.RUNNING, attempts=F("attempts") + 1) as job,
            suppress(steps.LeaseLost),
        ):
            if job:
                _take_turn(job)
    finally:
        _taking_turn.release()
    if job:
        go_on_unless_checks_wait(TASK)


def _take_turn(job: Import) -> None:
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise Unavailable("The worker stopped at the same place several times. Its log has the details.")
        _work(job)
    except Refusal as refusal:
        _give_up(job, refusal)


def _work(job: Import) -> None:
    deadline = None
    while not job.is_finished:
        for _ in STAGES[job.stage](job):
            # Finding its place in a large file can take a while, so the clock starts with the first new step.
            deadline = deadline or time.monotonic() + TURN_SECONDS
            if time.monotonic() >= deadline:
                job.release()
                return


def _give_up(job: Import, refusal: Refusal) -> None:
    counts = ["rows", "imported", "known", "retired", "rejected", "replaced", "removed"]
    job.refresh_from_db(fields=["stage", "decision", *counts])
    with steps.step(job):
        if job.is_restored:
            job.error = refusal.message  # It is tried again when the lease runs out.
        else:
            steps.finish(job, ImportStatus.FAILED, refusal.message)
