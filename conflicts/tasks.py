from common.broker import sweep
from conflicts.services import checks, lifecycle


@sweep(seconds=10)
def run_due_checks() -> None:
    checks.run_due_checks()


@sweep(seconds=30)
def expire_due_memories() -> None:
    lifecycle.expire_due_memories()
