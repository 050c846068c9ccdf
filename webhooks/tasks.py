from uuid import UUID

from celery import shared_task

from common.broker import sweep
from conflicts.services.effects import overdue
from webhooks.services import sending


@shared_task
def deliver(webhook_id: str) -> None:
    sending.deliver(UUID(webhook_id))


@sweep(seconds=5)
def wake_due_webhooks() -> None:
    sending.wake_due_webhooks()


@sweep(seconds=30)
def announce_overdue_reviews() -> None:
    overdue.announce_overdue_reviews()


@sweep(seconds=3600)
def purge_old_deliveries() -> None:
    sending.purge_old_deliveries()
