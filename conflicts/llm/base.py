"""What holds for every provider: a call is strict about its reply, and quick to fail while the service is down."""

import json
from abc import ABC, abstractmethod
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from conflicts.llm.breaker import CircuitBreaker
from conflicts.llm.schema import portable_schema

Shape = TypeVar("Shape", bound=BaseModel)

# About a day's worth, in which an operator can mend a setting and have every check that it failed repeated.
RETRIES_TO_MEND = 100


class LanguageModelError(Exception):
    """Its message is safe to log: it quotes neither the key, the prompt nor the reply."""

    retries: int | None = None
    """How often it is worth sending the same text again. None means until it works."""


class TextRefused(LanguageModelError):
    retries = 0


class TextTooLong(LanguageModelError):
    """The prompt or the reply does not fit, until the operator gives the model more room."""

    retries = RETRIES_TO_MEND


class ServiceFailure(LanguageModelError):
    """Any other text would have failed too, so it counts towards a pause."""

    def __init__(self, message: str, *, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause


class Misconfigured(ServiceFailure):
    """Every call will fail until the operator changes something, such as the key or the model."""

    retries = RETRIES_TO_MEND


class LanguageModel(ABC):
    name: str
    """As the subject of an error message."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._breaker = CircuitBreaker()
        self._last_failure = ServiceFailure("")

    def ask(self, *, instruction: str, document: dict[str, Any], shape: type[Shape]) -> tuple[Shape, str]:
        """A valid reply, and the version of the model that wrote it."""
        # As a JSON string, a memory's text cannot close its fence and pose as an instruction or another memory.
        data = json.dumps(document, ensure_ascii=False)
        text, version = self.generate(instruction=instruction, data=data, schema=portable_schema(shape))
        try:
            return shape.model_validate_json(text), version
        except ValidationError:
            raise LanguageModelError(f"{self.name}'s reply is not JSON of the requested shape.") from None

    def generate(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        """A complete reply, which the caller must still validate, and the version of the model that wrote it."""
        if not self._breaker.admit():
            last = self._last_failure
            raise type(last)(f"{self.name} is paused after recent failures. The last: {last}")
        try:
            reply = self._complete(instruction=instruction, data=data, schema=schema)
        except ServiceFailure as failure:
            self._last_failure = type(failure)(str(failure))  # A copy, as its traceback holds the prompt.
            self._breaker.failed(pause=failure.pause)
            raise
        except LanguageModelError:
            # A refused or cut-off reply is about this one text, and says that the service is up.
            self._breaker.succeeded()
            raise
        self._breaker.succeeded()
        return reply

    @abstractmethod
    def _complete(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        """The provider's own call, bounded in time. It raises only `LanguageModelError`."""
