import re
import threading
import time

FAILURES_TO_OPEN = 3
PAUSE_SECONDS = 30.0
MAX_PAUSE_SECONDS = 600.0


class CircuitBreaker:
    """After a few failures in a row, refuses calls for a while, and then lets one through to try."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._paused_until = 0.0
        # Kept apart, because calls that were under way when the service asked for a pause may end either way.
        self._asked_until = 0.0

    def admit(self) -> bool:
        with self._lock:
            now = time.monotonic()
            if now < max(self._paused_until, self._asked_until):
                return False
            if self._failures >= FAILURES_TO_OPEN:
                self._paused_until = now + PAUSE_SECONDS
            return True

    def succeeded(self) -> None:
        with self._lock:
            self._failures, self._paused_until = 0, 0.0

    def failed(self, *, pause: float = 0.0) -> None:
        with self._lock:
            now = time.monotonic()
            self._failures += 1
            if pause:
                self._paused_until, self._asked_until = 0.0, now + min(pause, MAX_PAUSE_SECONDS)
            elif self._failures >= FAILURES_TO_OPEN:
                self._paused_until = now + PAUSE_SECONDS


def requested_pause(status: int, retry_after: str) -> float:
    """The seconds for which a rate limit asks to be left alone."""
    if status != 429:
        return 0.0
    return float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else PAUSE_SECONDS
