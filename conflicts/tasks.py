from common.broker import sweep
from conflicts.services import checks, lifecycle, scanning, schedules, summaries


@sweep(seconds=10)
def run_due_checks() -> None:
    checks.run_due_checks()


@sweep(seconds=30)
def expire_due_memories() -> None:
    lifecycle.expire_due_memories()


@sweep(seconds=10)
def run_due_scans() -> None:
    scanning.run_due_scans()


@sweep(seconds=30)
def write_due_summaries() -> None:
    summaries.write_due_summaries()


@sweep(seconds=30)
def run_due_schedules() -> None:
    schedules.run_due_schedules()
