"""Uses of the broker that must not fail a request when it is down."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from celery import current_app, shared_task
from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError
from kombu.pools import connections
from redis import Redis, RedisError

logger = logging.getLogger(__name__)

HEARTBEAT_KEY = "worker-heartbeat"


def nudge(task: str, *args: str) -> None:
    """Ask a worker to run `task` once the transaction commits. Failing that, a sweep finds the work."""

    def send() -> None:
        try:
            with connections[current_app.connection_for_write()].acquire(block=True) as connection:
                connection.ensure_connection(max_retries=0)
                current_app.send_task(task, args, connection=connection, retry=False, ignore_result=True)
        except (OperationalError, RedisError):
            logger.warning("The broker is unreachable, so %s waits for the next sweep.", task)

    transaction.on_commit(send, robust=True)


def count_hit(key: str, *, seconds: int) -> int:
    """How often `key` was hit, until `seconds` after the last time; 0 while the broker is down."""
    name, client = cache.make_key(key), _client(str(settings.CACHES["default"]["LOCATION"]))
    try:
        # Django's cache would take three round trips.
        commands = client.pipeline(transaction=False)
        commands.incr(name)
        commands.expire(name, seconds)
        return commands.execute()[0]
    except RedisError:
        return 0


@lru_cache
def _client(url: str) -> Redis:
    return Redis.from_url(url, **settings.REDIS_TIMEOUTS)


def record_heartbeat() -> None:
    cache.set(HEARTBEAT_KEY, timezone.now(), None)


def last_heartbeat() -> datetime | None:
    """When beat, the broker and a worker last worked together."""
    try:
        return cache.get(HEARTBEAT_KEY)
    except RedisError:
        return None


def sweep(*, seconds: int) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Make a function a task that beat runs regularly, to pick up whatever is due or whose nudge was dropped."""

    def register(function: Callable[[], None]) -> Callable[[], None]:
        task = shared_task(function)
        name = f"{function.__module__}.{function.__name__}"
        current_app.conf.beat_schedule[name] = {"task": name, "schedule": seconds, "options": {"expires": seconds}}
        return task

    return register
