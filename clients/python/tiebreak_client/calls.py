"""One request to the API, and when to send it again."""

import math
import random
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

import httpx2

from tiebreak_client.errors import ApiError, ClientError

# The most seconds that the server lets one request wait for a decision.
LONGEST_WAIT = 30
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 60
POSTS_THAT_CAN_BE_REPEATED = ("/api/recall", "/api/check", "/api/notices/acknowledge")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    options: dict[str, Any] = field(default_factory=dict)
    """Those of httpx2."""

    @property
    def is_write(self) -> bool:
        return (self.method, self.path) == ("POST", "/api/memories")

    @property
    def can_be_repeated(self) -> bool:
        """Whether it does no harm to send it again after it has taken effect."""
        has_key = "Idempotency-Key" in httpx2.Headers(self.options.get("headers"))
        return self.method == "GET" or self.path in POSTS_THAT_CAN_BE_REPEATED or (has_key and self.is_write)

    def pause_after(self, error: ClientError, attempt: int) -> float | None:
        """The seconds to wait before the next attempt, or None if there should be none."""
        refusal = error if isinstance(error, ApiError) else None
        was_not_begun = refusal and refusal.status == 429
        if not (error.is_temporary and (self.can_be_repeated or was_not_begun)):
            return None
        # The jitter keeps callers that were refused together from coming back together.
        pause = min(FIRST_PAUSE * 2**attempt, 8) * random.uniform(0.5, 1)
        asked = (refusal and refusal.retry_after) or 0
        return asked + pause if asked <= LONGEST_PAUSE else None

    def for_page_after(self, page: dict[str, Any]) -> Self | None:
        if not page["next"]:
            return None
        # Only the query: behind a proxy the link can name another host, which must not get the key.
        return replace(self, options=self.options | {"params": dict(httpx2.URL(page["next"]).params)})


class Waiting:
    """A wait for the decision on a held write, which may take many requests."""

    def __init__(self, path: str, params: dict[str, Any], seconds: float) -> None:
        self._path, self._params, self._deadline = path, params, time.monotonic() + seconds

    def next_call(self) -> Call:
        return Call("GET", self._path, {"params": self._params | {"wait": math.ceil(min(self._left, LONGEST_WAIT))}})

    def pause_after(self, response: httpx2.Response) -> float | None:
        """None when the wait is over."""
        if response.json()["status"] != "held" or not self._left:
            return None
        return min(retry_after(response) or 1, self._left)

    @property
    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)


def retry_after(response: httpx2.Response) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else None
