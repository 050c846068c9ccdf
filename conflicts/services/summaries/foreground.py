"""Runs a scan or a summary within a request, for callers that cannot poll. That needs no worker and no queue."""

import time

from common import lanes
from common.admission import Busy
from common.db import release_connection
from common.errors import Unavailable
from conflicts.models import Scan, Summary
from conflicts.services.scans.worker import take_turn
from conflicts.services.summaries.daily import write_next

PATIENCE_SECONDS = 240
PAUSE_SECONDS = 0.1


def run_until_done(job: Scan | Summary) -> None:
    """Returns once it is done. Whatever is left when this gives up goes on in the background."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with lanes.FOREGROUND_JOBS.one_for(job.organisation_id) as has_place:
        while not job.is_done:
            scan = job.scan if isinstance(job, Summary) else job
            if scan.error or scan.is_stopped:
                raise Unavailable(scan.error or "The scan was cancelled.")
            if time.monotonic() > deadline or not has_place:
                raise Unavailable(f"{scan.done:,} of {scan.total:,} memories are scanned so far. Ask again later.")
            if not _take_turn(scan):
                release_connection()
                time.sleep(PAUSE_SECONDS)
            job.refresh_from_db()


def _take_turn(scan: Scan) -> bool:
    """Scan one batch or write the summary. False if a worker has the turn, or the judge is busy with writes."""
    if lanes.checks().has_a_queue:
        return False
    try:
        with lanes.checks().turn_for(scan.organisation_id):
            return take_turn(Scan.objects.filter(pk=scan.pk)) or write_next(Summary.objects.filter(scan=scan))
    except Busy:
        return False
