"""Calls any server that speaks OpenAI's chat completions, such as OpenAI's own, Ollama, vLLM and llama.cpp."""

import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel, Field, ValidationError

from conflicts.llm.base import (
    LanguageModel,
    LanguageModelError,
    Misconfigured,
    ServiceFailure,
    TextRefused,
    TextTooLong,
)
from conflicts.llm.breaker import requested_pause

LOOPBACK = ("127.0.0.1", "::1", "localhost")
# Ollama reads no other name for the cap, and its default temperature is 1.
PREFERRED_OPTIONS = {"temperature": 0, "max_tokens": 4096}
# OpenAI's reasoning models refuse both. Their own cap counts thinking too.
SUBSTITUTES = {"max_tokens": {"max_completion_tokens": 16_384}}
REFUSED = "refused to answer about this text."
CHECK_ADDRESS = "Check TIEBREAK_OPENAI_BASE_URL, which usually ends in /v1."


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    model: str | None = None


class OpenAICompatible(LanguageModel):
    name = "The OpenAI-compatible server"

    def __init__(self, *, api_key: str, model: str, base_url: str, timeout: float) -> None:
        super().__init__(model)
        if not (api_key.isascii() and api_key.isprintable()):
            raise ImproperlyConfigured("TIEBREAK_OPENAI_API_KEY has characters that no key has. Copy it again.")
        self._url = _completions_url(base_url)
        self._options = PREFERRED_OPTIONS
        self._timeout = timeout
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
            # Plain HTTP is spared loading the trusted certificates.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if self._url.scheme == "http" else True,
            # Text that is meant to stay on this machine must not pass through a proxy from the environment.
            trust_env=self._url.host not in LOOPBACK,
        )

    def _complete(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        response = self._post_with_accepted_options(
            {
                "model": self.model,
                "messages": [{"role": "system", "content": instruction}, {"role": "user", "content": data}],
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "strict": True, "schema": schema},
                },
            }
        )
        if not response.is_success:
            raise self._error_for(response)
        try:
            completion = Completion.model_validate_json(response.content)
        except ValidationError:
            raise ServiceFailure(f"{self.name} sent something other than a chat completion. {CHECK_ADDRESS}") from None
        return self._text_of(completion.choices[0]), completion.model or self.model

    def _post_with_accepted_options(self, body: dict[str, Any]) -> httpx2.Response:
        """A model's name does not tell which options it takes, so one that it refuses is left out from then on."""
        options = self._options
        while True:
            response = self._post(body | options)
            refused = str(_complaint(response).get("param")) if response.status_code == 400 else ""
            if refused not in options:
                return response
            kept = {name: value for name, value in options.items() if name != refused}
            options = self._options = kept | SUBSTITUTES.get(refused, {})

    def _post(self, body: dict[str, Any]) -> httpx2.Response:
        deadline = time.monotonic() + self._timeout
        try:
            with self._http.stream("POST", self._url, json=body) as response:
                content = b"".join(_until(deadline, response.iter_raw()))
            return httpx2.Response(response.status_code, headers=response.headers, content=content)
        except httpx2.ReadTimeout:
            raise ServiceFailure(
                f"{self.name} did not answer in time. Raise TIEBREAK_OPENAI_TIMEOUT, or choose a faster model."
            ) from None
        except httpx2.HTTPError as error:
            raise ServiceFailure(
                f"{self.name} cannot be reached ({type(error).__name__}). "
                "Check that it is running, and TIEBREAK_OPENAI_BASE_URL."
            ) from None

    def _error_for(self, response: httpx2.Response) -> LanguageModelError:
        """Says what to change. The server's words only choose the advice, as they may quote the key or a memory."""
        status, complaint = response.status_code, _complaint(response)
        words = f"{complaint.get('code')} {complaint.get('message')}".lower()
        answered = f"{self.name} answered with status {status}."
        if status == 413 or (status == 400 and "context" in words):
            advice = "The text is too long for it. Give the model a larger context."
            return TextTooLong(f"{answered} {advice}")
        if status == 400 and complaint.get("code") in ("content_filter", "invalid_prompt"):
            return TextRefused(f"{self.name} {REFUSED}")
        if status in (403, 404) and "model" in words:
            advice = f"It does not offer the model {self.model}. Check TIEBREAK_OPENAI_MODEL."
        elif status in (401, 403):
            advice = "Check TIEBREAK_OPENAI_API_KEY."
        elif status in (404, 405) or response.is_redirect:
            advice = CHECK_ADDRESS
        elif status in (400, 422):
            advice = "Check that TIEBREAK_OPENAI_MODEL names a chat model with structured outputs."
        else:
            advice = "A rate limit or quota is used up." if status == 429 else "Its own log may say why."
            pause = requested_pause(status, response.headers.get("retry-after", ""))
            return ServiceFailure(f"{answered} {advice}", pause=pause)
        return Misconfigured(f"{answered} {advice}")

    def _text_of(self, choice: Choice) -> str:
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise TextRefused(f"{self.name} {REFUSED}")
        if choice.finish_reason == "length":
            raise TextTooLong(
                f"{self.name}'s reply was cut off. Give the model a larger context, or turn its thinking off."
            )
        if choice.finish_reason != "stop" or not choice.message.content:
            raise LanguageModelError(f"{self.name}'s reply is empty or unfinished.")
        return choice.message.content


def _until(deadline: float, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Times out at the deadline. The client's limit is for each read, and some gateways send spaces while busy."""
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("The reply has not ended.")
        yield chunk


def _completions_url(base_url: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(base_url)
        if url.scheme in ("http", "https") and url.host:
            return url.copy_with(path=f"{url.path.rstrip('/')}/chat/completions")
    raise ImproperlyConfigured("TIEBREAK_OPENAI_BASE_URL must look like http://HOST:PORT/v1 or https://HOST/v1.")


def _complaint(response: httpx2.Response) -> dict[str, Any]:
    """The error object of a response. Some servers put its fields at the top, and some send only a message."""
    try:
        body = response.json()
    except ValueError:
        return {}
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def configured_openai() -> OpenAICompatible:
    # The address has no default, so that text meant for a server of one's own cannot go to OpenAI by omission.
    if missing := [f"TIEBREAK_{name}" for name in ("OPENAI_BASE_URL", "OPENAI_MODEL") if not getattr(settings, name)]:
        raise ImproperlyConfigured(f"To use an OpenAI-compatible server, set {' and '.join(missing)}.")
    return _shared(
        api_key=settings.OPENAI_API_KEY,
        model=settings.OPENAI_MODEL,
        base_url=settings.OPENAI_BASE_URL,
        timeout=settings.OPENAI_TIMEOUT_SECONDS,
    )


_shared = cache(OpenAICompatible)
