"""Runs a scan or a summary within a request, for callers that cannot poll. That needs no worker and no queue."""

import time

from common.errors import Unavailable
from conflicts.models import Scan, Summary
from conflicts.services.scans.worker import take_turn
from conflicts.services.summaries.daily import write_next

PATIENCE_SECONDS = 240
PAUSE_SECONDS = 0.1


def run_until_done(job: Scan | Summary) -> None:
    """Returns once it is done. Whatever is left when this gives up goes on in the background."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not job.is_done:
        scan = job.scan if isinstance(job, Summary) else job
        if scan.error or scan.is_stopped:
            raise Unavailable(scan.error or "The scan was cancelled.")
        if time.monotonic() > deadline:
            raise Unavailable(f"{scan.done:,} of {scan.total:,} memories are scanned so far. Ask again later.")
        if not (take_turn(Scan.objects.filter(pk=scan.pk)) or write_next(Summary.objects.filter(scan=scan))):
            time.sleep(PAUSE_SECONDS)  # A worker has the turn.
        job.refresh_from_db()
