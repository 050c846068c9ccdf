"""Shares one process's threads and cores among organisations, so that a busy one cannot keep the others waiting."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import UUID

from prometheus_client import Counter as CounterMetric
from prometheus_client import Gauge

from common.db import release_connection
from common.errors import Unavailable

logger = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 5.0

WAITING = Gauge("tiebreak_admission_waiting", "Requests that wait for a turn.", ["lane"], multiprocess_mode="livesum")
RUNNING = Gauge("tiebreak_admission_running", "Requests that have a turn.", ["lane"], multiprocess_mode="livesum")
REFUSED = CounterMetric("tiebreak_admission_refusals", "Requests that got no turn.", ["lane"])


class Busy(Unavailable):
    """The work was not begun, so it is safe to send again."""


class Places:
    """Bounds how many requests may be in one kind of work, and shares that number among organisations.

    An organisation gets a place while it has fewer than are free: half of them at most, and fewer beside others.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._taken: Counter[UUID] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def one_for(self, organisation: UUID) -> Iterator[bool]:
        """Take a place until the block ends. It never waits, and gives False if the organisation gets none."""
        with self._lock:
            place = Counter([organisation] if self._taken[organisation] < self.size - self._taken.total() else [])
            self._taken += place
        try:
            yield bool(place)
        finally:
            with self._lock:
                self._taken -= place


@dataclass(eq=False)
class _Ticket:
    organisation: UUID
    called: threading.Event = field(default_factory=threading.Event)


class Lane:
    """A queue for one kind of work.

    One organisation runs `at_once` requests at a time, and all together `in_all`, by default twice as many.
    """

    def __init__(self, name: str, *, at_once: int, places: int, in_all: int = 0) -> None:
        """`places` are for the requests that run and those that wait, each of which occupies a thread."""
        self.name = name
        self.at_once = at_once
        self.in_all = in_all or 2 * at_once
        self.places = Places(places)
        self._waiting: list[_Ticket] = []
        self._running: Counter[UUID] = Counter()
        self._last_call: dict[UUID, int] = {}
        self._calls = 0
        self._lock = threading.Lock()
        self._waiting_gauge, self._running_gauge = WAITING.labels(name), RUNNING.labels(name)
        self._refusals = REFUSED.labels(name)

    @property
    def has_a_queue(self) -> bool:
        return bool(self._waiting)

    @contextmanager
    def turn_for(self, organisation: UUID) -> Iterator[None]:
        """Wait for a turn, and keep it until the block ends. Raises `Busy` if the queue is full or too slow."""
        with self.places.one_for(organisation) as has_place, self._queued(organisation) as ticket:
            if has_place and not ticket.called.is_set():
                release_connection()
                ticket.called.wait(MAX_WAIT_SECONDS)
            if not (has_place and ticket.called.is_set()):
                self._refusals.inc()
                logger.warning("Organisation %s got no turn in the lane for %s.", organisation, self.name)
                raise Busy(f"Too many {self.name} are waiting, so this one was not begun. Send it again in a moment.")
            yield

    @contextmanager
    def _queued(self, organisation: UUID) -> Iterator[_Ticket]:
        ticket = _Ticket(organisation)
        with self._lock:
            self._waiting.append(ticket)
            self._call_next()
        try:
            yield ticket
        finally:
            with self._lock:
                if ticket.called.is_set():
                    self._running -= Counter([organisation])
                else:
                    self._waiting.remove(ticket)
                self._call_next()

    def _call_next(self) -> None:
        """The organisation that runs least goes first, and then the one whose last turn is longest ago."""
        ready = [ticket for ticket in self._waiting if self._running[ticket.organisation] < self.at_once]
        if ready and self._running.total() < self.in_all:
            ticket = min(ready, key=lambda t: (self._running[t.organisation], self._last_call.get(t.organisation, 0)))
            self._waiting.remove(ticket)
            self._running[ticket.organisation] += 1
            self._last_call[ticket.organisation] = self._calls = self._calls + 1
            ticket.called.set()
        self._waiting_gauge.set(len(self._waiting))
        self._running_gauge.set(self._running.total())
