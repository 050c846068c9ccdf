"""The work of a scan, in short turns: judge a batch without the lock, then record it and the progress together."""

import threading
import time
from collections import defaultdict
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from common import keyset
from common.errors import Unavailable
from common.leases import lease_next
from conflicts.models import Conflict, Scan, ScanStatus
from conflicts.models.scan import UNDER_WAY
from conflicts.services.detection.background_checks import go_on_unless_checks_wait
from conflicts.services.detection.comparison import Comparison
from conflicts.services.detection.pairs import in_high_conflict_with, record_judgements
from conflicts.services.scans.control import SCAN_ORDER, covered_by, finish, still_ahead
from conflicts.services.scans.coverage import Coverage
from memories import access
from memories.models import CheckState, Memory
from memories.services import decision_log, vectors

BATCH = 100
TURN_SECONDS = 3
# A few memories that the judge chokes on do not hold up the rest. This many mean that the judge is down.
MAX_UNJUDGED = 10
FIRST_RETRY = timedelta(seconds=5)
MAX_ATTEMPTS = 5
JUDGE_FAILED = "The judge failed, so some memories have not been compared. The worker's log has the cause."
WORKER_FAILED = "The worker stopped at the same place several times. Its log has the cause."
UNREADABLE_OR_READ_AT_LAST = {(CheckState.SKIPPED, CheckState.UNSUPPORTED), (CheckState.UNSUPPORTED, CheckState.DONE)}

# One turn at a time in each worker leaves its other threads to the checks that writes are waiting for.
_taking_turn = threading.Lock()


def run_due_scans() -> None:
    """Give one turn to the scan that has waited longest, and then go to the back of the queue."""
    if not _taking_turn.acquire(blocking=False):
        return
    try:
        took_turn = take_turn(Scan.objects.all())
    finally:
        _taking_turn.release()
    if took_turn:
        go_on_unless_checks_wait("conflicts.tasks.run_due_scans")


def take_turn(among: QuerySet[Scan]) -> bool:
    """Work on the next due scan among these for one batch. False if none is due."""
    # The attempt is counted beforehand, so that a turn which kills its worker is not repeated for ever.
    under_way = among.filter(status__in=UNDER_WAY).select_related("organisation")
    with lease_next(under_way, status=ScanStatus.RUNNING, attempts=F("attempts") + 1) as scan:
        if scan and scan.attempts > MAX_ATTEMPTS:
            _give_up(scan)
        elif scan:
            _scan_batch(scan)
    return scan is not None


def _scan_batch(scan: Scan) -> None:
    """Go on through the store or, at its end or with too many failures behind, try those that failed again."""
    started = time.monotonic()
    ahead = list(_with_vectors(still_ahead(scan))[:BATCH]) if len(scan.unjudged) < MAX_UNJUDGED else []
    batch = ahead or list(_with_vectors(covered_by(scan)).filter(pk__in=scan.unjudged))
    unjudged = set(scan.unjudged) if ahead else {memory.pk for memory in batch}
    partners = _known_partners(batch)
    comparisons = []
    for memory in batch:
        comparison = Comparison(
            memory, partial(_rivals, scan), embedded=vectors.stored_for(memory), skipping=partners[memory.pk]
        )
        comparison.run()
        comparison.accept_refusal()
        comparisons.append(comparison)
        if comparison.has_failed:
            unjudged.add(memory.pk)
        else:
            unjudged.discard(memory.pk)
        if time.monotonic() - started > TURN_SECONDS or (ahead and len(unjudged) >= MAX_UNJUDGED):
            break

    with decision_log.locked(scan.organisation):
        # It may have been cancelled meanwhile, or have passed to another worker.
        if ours := scan.if_still_leased().select_for_update().first():
            is_stuck, found_before = not ahead and bool(unjudged) and unjudged == set(ours.unjudged), ours.found
            ours.unjudged = sorted(unjudged)
            ours.reached = comparisons[-1].memory if ahead else ours.reached
            ours.time_spent += timedelta(seconds=time.monotonic() - started)
            _record(ours, comparisons)
            _end_turn(ours, got_nowhere=is_stuck and ours.found == found_before)


def _give_up(scan: Scan) -> None:
    with decision_log.locked(scan.organisation):
        if ours := scan.if_still_leased().select_for_update().first():
            ours.error = ours.error or WORKER_FAILED
            finish(ours, ScanStatus.FAILED)


def _rivals(scan: Scan, memory: Memory) -> QuerySet[Memory]:
    """What `memory` may be paired with, less what the scan pairs it with when it gets there."""
    coverage = Coverage.of(scan)
    rivals = Memory.objects.visible_to(coverage.reader).filter(access.recalled_with(memory)).active()
    earlier = keyset.before(keyset.place_of(memory, SCAN_ORDER), SCAN_ORDER)
    chosen = Q(**coverage.narrowing) & coverage.imported()
    passed_over = ~chosen & Q(created_at__lte=scan.until) if chosen else Q()
    return rivals.filter(earlier | passed_over).exclude(in_high_conflict_with(memory))


def _with_vectors(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return memories.select_related("organisation").prefetch_related("embeddings")


def _known_partners(memories: list[Memory]) -> defaultdict[UUID, set[UUID]]:
    partners = defaultdict(set)
    for old, new in Conflict.objects.involving(memories).values_list("old", "new"):
        partners[old].add(new)
        partners[new].add(old)
    return partners


def _record(scan: Scan, comparisons: list[Comparison]) -> None:
    standing = covered_by(scan).in_bulk([comparison.memory.pk for comparison in comparisons])
    for comparison in comparisons:
        if memory := standing.get(comparison.memory.pk):
            comparison.memory = memory
            conflicts = record_judgements(memory, comparison.judgements())
            scan.found += len(conflicts)
            scan.opened += sum(conflict.needs_review for conflict in conflicts)
            _note_whether_readable(memory, comparison.state)
        scan.unsupported += comparison.state == CheckState.UNSUPPORTED
        scan.degraded += comparison.state == CheckState.DEGRADED
    scan.done += sum(not comparison.has_failed for comparison in comparisons)
    scan.total = max(scan.total, scan.done + len(scan.unjudged))


def _note_whether_readable(memory: Memory, found: CheckState) -> None:
    """An import is not checked on arrival, so only a scan learns that the judge cannot read it, or now can."""
    if (memory.check_state, found) in UNREADABLE_OR_READ_AT_LAST:
        memory.check_state = found
        memory.save(update_fields=["check_state"])


def _end_turn(scan: Scan, *, got_nowhere: bool) -> None:
    scan.attempts = scan.attempts if got_nowhere else 0
    scan.error = _why_stuck() if got_nowhere else ""
    scan.lease = None
    scan.due_at = timezone.now() + (FIRST_RETRY * 2 ** (scan.attempts - 1) if got_nowhere else timedelta())
    if scan.attempts >= MAX_ATTEMPTS:
        finish(scan, ScanStatus.FAILED)
    elif scan.unjudged or still_ahead(scan).exists():
        scan.save()
    else:
        scan.total = scan.done  # Some may have been retired before their turn.
        finish(scan, ScanStatus.DONE)


def _why_stuck() -> str:
    try:
        vectors.require_one_model()
    except Unavailable as error:
        return error.message
    return JUDGE_FAILED
