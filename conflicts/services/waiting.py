"""Lets an agent wait for the decision on its held write, in one request."""

import time
from uuid import UUID

from accounts.actors import Actor
from common import lanes
from common.db import release_connection
from conflicts.services.lifecycle import get_memory
from memories.models import Memory, Status

MAX_SECONDS = 30
POLL_SECONDS = 0.2


def wait_for_decision(*, actor: Actor, memory_id: UUID | str, seconds: float) -> tuple[Memory, bool]:
    """The memory once it is no longer held, or when the time is up; and False if there was no room to wait."""
    memory = get_memory(actor, memory_id)
    if not (memory.is_held and seconds):
        return memory, True
    deadline, still_held = time.monotonic() + seconds, Memory.objects.filter(pk=memory.pk, status=Status.HELD)
    with lanes.WAITS.one_for(actor.organisation.pk) as has_place:
        while has_place and (left := deadline - time.monotonic()) > 0 and still_held.exists():
            release_connection()
            time.sleep(min(POLL_SECONDS, left))
    return get_memory(actor, memory_id), has_place
