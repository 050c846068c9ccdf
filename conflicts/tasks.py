from common.broker import sweep
from conflicts.services import lifecycle
from conflicts.services.detection import background_checks, idempotency
from conflicts.services.scans import worker
from conflicts.services.summaries import daily, schedules
from conflicts.services.triage import timed


@sweep(seconds=10)
def run_due_checks() -> None:
    background_checks.run_due_checks()


@sweep(seconds=30)
def expire_due_memories() -> None:
    lifecycle.expire_due_memories()


@sweep(seconds=60)
def settle_due_reviews() -> None:
    timed.settle_due_reviews()


@sweep(seconds=10)
def run_due_scans() -> None:
    worker.run_due_scans()


@sweep(seconds=30)
def write_due_summaries() -> None:
    daily.write_due_summaries()


@sweep(seconds=30)
def run_due_schedules() -> None:
    schedules.run_due_schedules()


@sweep(seconds=3600)
def forget_old_receipts() -> None:
    idempotency.forget_old_receipts()
