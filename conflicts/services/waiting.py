"""Lets an agent wait for the decision on its held write, in one request."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from accounts.actors import Actor
from conflicts.services.lifecycle import get_memory
from memories.models import Memory, Status

MAX_SECONDS = 30
POLL_SECONDS = 0.2
# Each waiter occupies one of a web process's 24 threads, and the rest must stay free for other requests.
MAX_WAITERS = 12
MAX_WAITERS_PER_ORGANISATION = 8

_waiters: Counter[UUID] = Counter()
_counting = threading.Lock()


def wait_for_decision(*, actor: Actor, memory_id: UUID | str, seconds: float) -> tuple[Memory, bool]:
    """The memory once it is no longer held, or when the time is up; and False if there was no room to wait."""
    memory = get_memory(actor, memory_id)
    if not (memory.is_held and seconds):
        return memory, True
    deadline, still_held = time.monotonic() + seconds, Memory.objects.filter(pk=memory.pk, status=Status.HELD)
    with _place_for(actor.organisation.pk) as has_place:
        while has_place and (left := deadline - time.monotonic()) > 0 and still_held.exists():
            time.sleep(min(POLL_SECONDS, left))
    return get_memory(actor, memory_id), has_place


@contextmanager
def _place_for(organisation: UUID) -> Iterator[bool]:
    with _counting:
        has_place = _waiters.total() < MAX_WAITERS and _waiters[organisation] < MAX_WAITERS_PER_ORGANISATION
        _waiters[organisation] += has_place
    try:
        yield has_place
    finally:
        with _counting:
            _waiters[organisation] -= has_place
