"""The work of a scan, in short turns: judge a batch without the lock, then record it and the progress together."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from functools import partial
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from common.broker import nudge
from common.errors import Unavailable
from conflicts.models import Conflict, Scan, ScanStatus
from conflicts.models.scan import UNDER_WAY
from conflicts.services.detection.comparison import Comparison
from conflicts.services.detection.pairs import record_judgements
from conflicts.services.scans.control import covered_by, finish, placed, still_ahead
from conflicts.services.scans.coverage import Coverage
from memories.models import CheckState, Memory
from memories.models.memory import readable_by
from memories.reach import Scope
from memories.services import decision_log, vectors

BATCH = 100
TURN_SECONDS = 3
# A turn whose worker died is due again after this long.
LEASE = timedelta(minutes=2)
# A few memories that the judge chokes on do not hold up the rest. This many mean that the judge is down.
MAX_UNJUDGED = 10
FIRST_RETRY = timedelta(seconds=5)
MAX_ATTEMPTS = 5
JUDGE_FAILED = "The judge failed, so some memories have not been compared. The worker's log has the cause."
WORKER_FAILED = "The worker stopped at the same place several times. Its log has the cause."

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
        nudge("conflicts.tasks.run_due_scans")


def take_turn(among: QuerySet[Scan]) -> bool:
    """False if none of these is due."""
    scan = _claim(among)
    if not scan:
        return False
    started = time.monotonic()
    ahead = list(_with_vectors(still_ahead(scan))[:BATCH]) if len(scan.unjudged) < MAX_UNJUDGED else []
    batch = ahead or list(_with_vectors(covered_by(scan)).filter(pk__in=scan.unjudged))
    unjudged = set(scan.unjudged) if ahead else {memory.pk for memory in batch}
    partners = _known_partners(batch)
    comparisons = []
    for memory in batch:
        comparison = ScanComparison(memory, scan)
        comparison.judge(skipping=partners[memory.pk])
        comparisons.append(comparison)
        (unjudged.add if comparison.has_failed else unjudged.discard)(memory.pk)
        if time.monotonic() - started > TURN_SECONDS or (ahead and len(unjudged) >= MAX_UNJUDGED):
            break

    with decision_log.locked(scan.organisation):
        # It may have been cancelled meanwhile, or have passed to another worker.
        ours = Scan.objects.select_for_update().filter(pk=scan.pk, status=ScanStatus.RUNNING, due_at=scan.due_at)
        if scan := ours.first():
            got_nowhere = not ahead and bool(unjudged) and unjudged == set(scan.unjudged)
            scan.unjudged = sorted(unjudged)
            scan.reached = comparisons[-1].memory if ahead else scan.reached
            scan.time_spent += timedelta(seconds=time.monotonic() - started)
            _record(scan, [comparison for comparison in comparisons if not comparison.has_failed])
            _end_turn(scan, got_nowhere=got_nowhere)
    return True


class ScanComparison(Comparison):
    """Judges a stored memory by its stored vectors, and leaves the lock to the caller, who takes it once a batch."""

    def __init__(self, memory: Memory, scan: Scan) -> None:
        super().__init__(memory, partial(_rivals, scan))

    @property
    def has_failed(self) -> bool:
        return self.state == CheckState.PENDING

    def judge(self, *, skipping: Collection[UUID]) -> None:
        self._embed()
        self._find_neighbours()
        # A judge may quote any text that it was shown, so no two agents' private memories share a call.
        by_owner: dict[str, list[vectors.Neighbour]] = {self.memory.agent: []}
        for neighbour in self.neighbours:
            other = neighbour.memory
            if other.pk not in skipping:
                owner = other.agent if other.scope == Scope.PRIVATE else self.memory.agent
                by_owner.setdefault(owner, []).append(neighbour)
        for neighbours in by_owner.values():
            self.neighbours = neighbours
            self._judge_newcomers()

    def _embed(self) -> None:
        if stored := [embedding.vector for embedding in self.memory.embeddings.all()]:
            self.vectors = np.array(stored, dtype=np.float32)
        else:
            super()._embed()


def _rivals(scan: Scan, memory: Memory) -> QuerySet[Memory]:
    """Whatever some agent could recall together with `memory`, unless the scan pairs the two when it gets there."""
    coverage = Coverage.of(scan)
    rivals = Memory.objects.visible_to(coverage.reader).active()
    if memory.scope == Scope.PRIVATE:
        rivals = rivals.filter(readable_by(memory.agent))
    if memory.workflow:
        rivals = rivals.in_workflow(memory.workflow)
    passed_over = ~Q(**coverage.narrowing) & Q(created_at__lte=scan.until) if coverage.narrowing else Q()
    return rivals.filter(placed("lt", memory) | passed_over)


@transaction.atomic
def _claim(among: QuerySet[Scan]) -> Scan | None:
    due = among.filter(status__in=UNDER_WAY, due_at__lte=timezone.now()).select_related("organisation")
    scan = due.select_for_update(skip_locked=True, of=["self"]).order_by("due_at").first()
    if not scan:
        return None
    if scan.attempts >= MAX_ATTEMPTS:
        scan.error = scan.error or WORKER_FAILED
        finish(scan, ScanStatus.FAILED)
        return None
    # Counted beforehand, so that a turn which kills its worker is not repeated for ever.
    scan.status, scan.due_at, scan.attempts = ScanStatus.RUNNING, timezone.now() + LEASE, scan.attempts + 1
    scan.save(update_fields=["status", "due_at", "attempts"])
    return scan


def _with_vectors(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return memories.select_related("organisation").prefetch_related("embeddings")


def _known_partners(memories: list[Memory]) -> defaultdict[UUID, set[UUID]]:
    partners = defaultdict(set)
    for old, new in Conflict.objects.involving(memories).values_list("old", "new"):
        partners[old].add(new)
        partners[new].add(old)
    return partners


def _record(scan: Scan, comparisons: list[ScanComparison]) -> None:
    standing = covered_by(scan).in_bulk([comparison.memory.pk for comparison in comparisons])
    for comparison in comparisons:
        if memory := standing.get(comparison.memory.pk):
            comparison.memory = memory
            conflicts = record_judgements(memory, comparison.judgements())
            scan.found += len(conflicts)
            scan.opened += sum(conflict.needs_review for conflict in conflicts)
        scan.unsupported += comparison.state == CheckState.UNSUPPORTED
        scan.degraded += comparison.state == CheckState.DEGRADED
    scan.done += len(comparisons)
    scan.total = max(scan.total, scan.done + len(scan.unjudged))


def _end_turn(scan: Scan, *, got_nowhere: bool) -> None:
    scan.attempts = scan.attempts if got_nowhere else 0
    scan.error = _why_stuck() if got_nowhere else ""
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
