from celery import shared_task

from common import broker


@shared_task
def record_heartbeat() -> None:
    broker.record_heartbeat()
