"""Calls Gemini through Google's SDK."""

from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from google import genai
from google.genai import errors, types

from conflicts.llm.base import LanguageModel, LanguageModelError, ServiceFailure
from conflicts.llm.breaker import requested_pause

# Google refuses a shorter deadline, so the server is told this one even when the client gives up sooner.
MIN_SERVER_TIMEOUT_SECONDS = 10


class Gemini(LanguageModel):
    name = "Gemini"

    def __init__(self, *, api_key: str, model: str, base_url: str, timeout: float) -> None:
        super().__init__(model)
        options = types.HttpOptions(
            base_url=base_url or None,
            timeout=int(timeout * 1000),
            headers={"X-Server-Timeout": str(max(MIN_SERVER_TIMEOUT_SECONDS, round(timeout)))},
        )
        self._client = genai.Client(api_key=api_key, http_options=options)

    def _complete(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        config = types.GenerateContentConfig(
            system_instruction=instruction,
            response_mime_type="application/json",
            response_json_schema=_without_list_limits(schema),
            max_output_tokens=8192,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            reply = self._client.models.generate_content(model=self.model, contents=data, config=config)
        except errors.APIError as error:
            pause = requested_pause(error.code, getattr(error.response, "headers", {}).get("retry-after", ""))
            raise ServiceFailure(f"Gemini answered with status {error.code}.", pause=pause) from None
        except Exception as error:  # The SDK lets its HTTP library's errors and JSON errors through.
            raise ServiceFailure(f"Gemini did not answer ({type(error).__name__}).") from None
        finish = reply.candidates[0].finish_reason if reply.candidates else None
        if finish != types.FinishReason.STOP or not reply.text:
            reason = finish or (reply.prompt_feedback and reply.prompt_feedback.block_reason)
            raise LanguageModelError(f"Gemini's reply was blocked or cut off ({reason.value if reason else 'empty'}).")
        return reply.text, reply.model_version or self.model


def _without_list_limits(schema: dict[str, Any]) -> dict[str, Any]:
    """A limit on a list of objects can make a schema too complex for Gemini. The reply is still held to it."""
    return {
        key: _without_list_limits(value) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key != "maxItems"
    }


def configured_gemini() -> Gemini:
    if not settings.GEMINI_API_KEY:
        raise ImproperlyConfigured("The Gemini judge needs GEMINI_API_KEY. Set it, or set TIEBREAK_JUDGE=local.")
    return _shared(
        api_key=settings.GEMINI_API_KEY,
        model=settings.GEMINI_MODEL,
        base_url=settings.GEMINI_BASE_URL,
        timeout=settings.GEMINI_TIMEOUT_SECONDS,
    )


_shared = cache(Gemini)
