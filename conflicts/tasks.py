from celery import shared_task

from conflicts.services import checks, lifecycle


@shared_task
def run_due_checks() -> None:
    checks.run_due_checks()


@shared_task
def expire_due_memories() -> None:
    lifecycle.expire_due_memories()
