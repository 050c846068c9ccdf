"""Calls Gemini through Google's SDK, on the Gemini API or on Vertex AI."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from google import genai
from google.auth.exceptions import DefaultCredentialsError, RefreshError
from google.genai import errors, types
from google.oauth2 import service_account

from conflicts.llm.base import (
    LanguageModel,
    LanguageModelError,
    Misconfigured,
    ServiceFailure,
    TextRefused,
    TextTooLong,
)
from conflicts.llm.breaker import requested_pause

# Google refuses a shorter deadline, so the server is told this one even when the client gives up sooner.
MIN_SERVER_TIMEOUT_SECONDS = 10
THINKING_LEVELS = ("minimal", "low", "medium", "high", "xhigh")
# The reasons for ending a reply that the same text would meet again.
BLOCKS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
CLOUD_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
CHECK_ACCOUNT = "Check TIEBREAK_VERTEX_CREDENTIALS, and that the account may use Vertex AI in TIEBREAK_VERTEX_PROJECT."


@dataclass(frozen=True)
class Vertex:
    project: str = ""
    """Without one, the API key is sent, as Vertex's express mode asks."""
    location: str = "global"
    credentials_file: str = ""
    """A service account's key. Without one, the SDK looks for Google's default credentials."""


class Gemini(LanguageModel):
    name = "Gemini"

    def __init__(
        self,
        *,
        api_key: str,
        model: str,
        base_url: str,
        timeout: float,
        thinking: str = "",
        vertex: Vertex | None = None,
    ) -> None:
        super().__init__(model)
        self._thinking = _thinking_config(thinking)
        options = types.HttpOptions(
            base_url=base_url or None,
            timeout=int(timeout * 1000),
            headers={"X-Server-Timeout": str(max(MIN_SERVER_TIMEOUT_SECONDS, round(timeout)))},
        )
        if vertex and vertex.project:
            self._access_advice = CHECK_ACCOUNT
            self._client = genai.Client(
                enterprise=True,
                project=vertex.project,
                location=vertex.location,
                credentials=_service_account(vertex.credentials_file) if vertex.credentials_file else None,
                http_options=options,
            )
        else:
            self._access_advice = "Check GEMINI_API_KEY."
            # Left unsaid, the platform would be chosen by variables that another program may have set.
            self._client = genai.Client(enterprise=vertex is not None, api_key=api_key, http_options=options)

    def _complete(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        config = types.GenerateContentConfig(
            system_instruction=instruction,
            response_mime_type="application/json",
            response_json_schema=_without_list_limits(schema),
            max_output_tokens=8192,
            thinking_config=self._thinking,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            reply = self._client.models.generate_content(model=self.model, contents=data, config=config)
        except errors.APIError as error:
            raise self._error_for(error) from None
        except (DefaultCredentialsError, RefreshError) as error:
            raise Misconfigured(f"Google gave no access token ({type(error).__name__}). {CHECK_ACCOUNT}") from None
        except Exception as error:  # The SDK lets its HTTP library's errors and JSON errors through.
            raise ServiceFailure(f"Gemini did not answer ({type(error).__name__}).") from None
        return _text_of(reply), reply.model_version or self.model

    def _error_for(self, error: errors.APIError) -> LanguageModelError:
        """Says what to change. Google's own words only choose the advice, as they may quote the key or a memory."""
        status, words = error.code, str(error.message).lower()
        answered = f"Gemini answered with status {status}."
        if status == 413 or (status == 400 and "token count" in words):
            return TextTooLong(f"{answered} The text is too long for it.")
        if status in (401, 403) or (status == 400 and "api key" in words):
            advice = self._access_advice
        elif status == 404:
            advice = f"It does not offer the model {self.model}, which may be retired. Check TIEBREAK_GEMINI_MODEL."
        elif status == 400 and "thinking" in words:
            advice = f"{self.model} does not take that thinking level. Change or unset TIEBREAK_GEMINI_THINKING."
        elif status == 400 and error.status == "FAILED_PRECONDITION":
            advice = "It does not serve this region, or the account needs billing."
        elif status == 400:
            advice = "Check that TIEBREAK_GEMINI_MODEL names a model with structured output."
        else:
            advice = "A rate limit or quota is used up." if status == 429 else "That usually passes."
            return ServiceFailure(f"{answered} {advice}", pause=requested_pause(status, _retry_delay(error)))
        return Misconfigured(f"{answered} {advice}")


def _thinking_config(level: str) -> types.ThinkingConfig | None:
    """The chosen level, or None for the model's own default, since models differ in which levels they take."""
    if level and level not in THINKING_LEVELS:
        raise ImproperlyConfigured(f"TIEBREAK_GEMINI_THINKING must be one of {', '.join(THINKING_LEVELS)}.")
    return types.ThinkingConfig(thinking_level=types.ThinkingLevel(level.upper())) if level else None


def _service_account(path: str) -> service_account.Credentials:
    try:
        return service_account.Credentials.from_service_account_file(path, scopes=[CLOUD_SCOPE])
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(
            f"TIEBREAK_VERTEX_CREDENTIALS must be the path of a service account's JSON key ({type(error).__name__})."
        ) from None


def _retry_delay(error: errors.APIError) -> str:
    """In seconds. Google gives it in the body, as a RetryInfo, and a gateway may give it in the header."""
    match error.details:
        case {"error": {"details": list(details)}}:
            for detail in details:
                if isinstance(detail, dict) and "retryDelay" in detail:
                    return str(detail["retryDelay"]).removesuffix("s")
    return getattr(error.response, "headers", {}).get("retry-after", "")


def _text_of(reply: types.GenerateContentResponse) -> str:
    finish = reply.candidates[0].finish_reason if reply.candidates else None
    if finish == types.FinishReason.STOP and reply.text:
        return reply.text
    prompt_block = reply.prompt_feedback.block_reason if reply.prompt_feedback else None
    if block := prompt_block or (finish if finish in BLOCKS else None):
        raise TextRefused(f"Gemini refused to answer about this text ({block.value}).")
    if finish == types.FinishReason.MAX_TOKENS:
        raise TextTooLong("Gemini's reply was cut off. A lower TIEBREAK_GEMINI_THINKING leaves it more room.")
    raise LanguageModelError(f"Gemini's reply is empty or unfinished ({finish.value if finish else 'no reason'}).")


def _without_list_limits(schema: dict[str, Any]) -> dict[str, Any]:
    """Drops `maxItems`, which can make a schema too complex for Gemini. The reply is still held to it."""
    return {
        key: _without_list_limits(value) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key != "maxItems"
    }


def configured_gemini() -> Gemini:
    vertex = None
    if settings.GEMINI_ON_VERTEX:
        vertex = Vertex(settings.VERTEX_PROJECT, settings.VERTEX_LOCATION, settings.VERTEX_CREDENTIALS)
        if not (vertex.project or settings.GEMINI_API_KEY):
            raise ImproperlyConfigured("Gemini on Vertex AI needs TIEBREAK_VERTEX_PROJECT, or else GEMINI_API_KEY.")
    elif not settings.GEMINI_API_KEY:
        raise ImproperlyConfigured("The Gemini judge needs GEMINI_API_KEY. Set it, or set TIEBREAK_JUDGE=local.")
    return _shared(
        api_key=settings.GEMINI_API_KEY,
        model=settings.GEMINI_MODEL,
        base_url=settings.GEMINI_BASE_URL,
        timeout=settings.GEMINI_TIMEOUT_SECONDS,
        thinking=settings.GEMINI_THINKING,
        vertex=vertex,
    )


_shared = cache(Gemini)
