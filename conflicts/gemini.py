"""The one place that calls Gemini: bounded in time, strict about replies, and quick to fail while it is down."""

import threading
import time
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from google import genai
from google.genai import errors, types

FAILURES_TO_OPEN = 3
PAUSE_SECONDS = 30.0
MAX_PAUSE_SECONDS = 600.0
# Google refuses a shorter deadline, so the server is told this one even when the client gives up sooner.
MIN_SERVER_TIMEOUT_SECONDS = 10


class GeminiError(Exception):
    """Its message is safe to log: it quotes neither the prompt nor the reply."""


class CircuitBreaker:
    """After a few failures in a row, refuses calls for a while, and then lets one through to try."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._paused_until = 0.0

    def admit(self) -> bool:
        with self._lock:
            now = time.monotonic()
            if now < self._paused_until:
                return False
            if self._failures >= FAILURES_TO_OPEN:
                self._paused_until = now + PAUSE_SECONDS
            return True

    def succeeded(self) -> None:
        with self._lock:
            self._failures, self._paused_until = 0, 0.0

    def failed(self, *, pause: float = 0.0) -> None:
        with self._lock:
            self._failures += 1
            if pause or self._failures >= FAILURES_TO_OPEN:
                self._paused_until = time.monotonic() + min(pause or PAUSE_SECONDS, MAX_PAUSE_SECONDS)


class Gemini:
    def __init__(self, *, api_key: str, model: str, base_url: str, timeout: float) -> None:
        self.model = model
        self._breaker = CircuitBreaker()
        options = types.HttpOptions(
            base_url=base_url or None,
            timeout=int(timeout * 1000),
            headers={"X-Server-Timeout": str(max(MIN_SERVER_TIMEOUT_SECONDS, round(timeout)))},
        )
        self._client = genai.Client(api_key=api_key, http_options=options)

    def generate(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        """A complete reply, which the caller must still validate, and the version of the model that wrote it."""
        if not self._breaker.admit():
            raise GeminiError("Gemini is paused after recent failures.")
        config = types.GenerateContentConfig(
            system_instruction=instruction,
            response_mime_type="application/json",
            response_json_schema=schema,
            max_output_tokens=8192,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            reply = self._client.models.generate_content(model=self.model, contents=data, config=config)
        except errors.APIError as error:
            self._breaker.failed(pause=_requested_pause(error))
            raise GeminiError(f"Gemini answered with status {error.code}.") from None
        except Exception as error:  # The SDK lets its HTTP library's errors and JSON errors through.
            self._breaker.failed()
            raise GeminiError(f"Gemini did not answer ({type(error).__name__}).") from None
        # A blocked or cut-off reply is about this one text, and says that the service is up.
        self._breaker.succeeded()
        finish = reply.candidates[0].finish_reason if reply.candidates else None
        if finish != types.FinishReason.STOP or not reply.text:
            reason = finish or (reply.prompt_feedback and reply.prompt_feedback.block_reason)
            raise GeminiError(f"Gemini's reply was blocked or cut off ({reason.value if reason else 'empty'}).")
        return reply.text, reply.model_version or self.model


def _requested_pause(error: errors.APIError) -> float:
    if error.code != 429:
        return 0.0
    retry_after = getattr(error.response, "headers", {}).get("retry-after", "")
    return float(retry_after) if retry_after.isdecimal() else PAUSE_SECONDS


def configured_gemini() -> Gemini:
    if not settings.GEMINI_API_KEY:
        raise ImproperlyConfigured("The Gemini judge needs GEMINI_API_KEY. Set it, or set TIEBREAK_JUDGE=local.")
    return _shared(
        api_key=settings.GEMINI_API_KEY,
        model=settings.GEMINI_MODEL,
        base_url=settings.GEMINI_BASE_URL,
        timeout=settings.GEMINI_TIMEOUT_SECONDS,
    )


# One client, and so one breaker, for all of a process's threads.
_shared = cache(Gemini)
