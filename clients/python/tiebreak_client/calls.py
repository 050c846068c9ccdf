"""One request to the API, and when to send it again."""

import math
import random
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import quote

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
    may_be_blocked: bool = False
    """Then the 409 of a write that the policy blocked is an answer, and no error."""

    @property
    def can_be_repeated(self) -> bool:
        """Whether it does no harm to send it again after it has taken effect."""
        has_key = "Idempotency-Key" in httpx2.Headers(self.options.get("headers"))
        is_keyed_write = has_key and (self.method, self.path) == ("POST", "/api/memories")
        return self.method == "GET" or self.path in POSTS_THAT_CAN_BE_REPEATED or is_keyed_write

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

    def with_params(self, **params: Any) -> Self:
        return replace(self, options=self.options | {"params": self.options.get("params", {}) | params})

    def for_page_after(self, page: dict[str, Any]) -> Self | None:
        if not page["next"]:
            return None
        # Only the query: behind a proxy the link can name another host, which must not get the key.
        return self.with_params(**httpx2.URL(page["next"]).params)


@dataclass(frozen=True)
class Answer:
    """A response that is no error."""

    body: Any
    """Its JSON, or None if it has no body."""
    retry_after: int | None


class Waiting:
    """A wait for the decision on a held write, which may take many requests."""

    def __init__(self, reading: Call, seconds: float) -> None:
        self._reading, self._deadline = reading, time.monotonic() + seconds

    def next_call(self) -> Call:
        return self._reading.with_params(wait=math.ceil(min(self._left, LONGEST_WAIT)))

    def pause_after(self, answer: Answer) -> float | None:
        """The seconds until the next request, or None when the wait is over."""
        if answer.body["status"] != "held" or not self._left:
            return None
        return min(answer.retry_after or 1, self._left)

    @property
    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)


def acting_as(agent: str | None) -> dict[str, str]:
    """The header by which the server gives any key only that agent's rights."""
    return {"X-Act-As-Agent": quote(agent)} if agent else {}


def retry_after(response: httpx2.Response) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else None
