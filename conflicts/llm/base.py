"""What holds for every provider: a call is strict about its reply, and quick to fail while the service is down."""

import json
import time
from abc import ABC, abstractmethod
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from conflicts.llm.breaker import CircuitBreaker
from conflicts.llm.schema import portable_schema

Shape = TypeVar("Shape", bound=BaseModel)

# For this long an operator can mend a setting and have every check that it failed repeated.
SECONDS_TO_MEND = 24 * 3600


class LanguageModelError(Exception):
    """Its message is safe to log: it quotes neither the key, the prompt nor the reply."""

    def __init__(self, message: str, *, is_final: bool = False) -> None:
        super().__init__(message)
        self.is_final = is_final
        """The same text is not worth sending again."""


class ServiceFailure(LanguageModelError):
    """Any other text would have failed too, so it counts towards a pause."""

    def __init__(self, message: str, *, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause


class Misconfigured(ServiceFailure):
    """Every call will fail until the operator changes something, such as the key or the model."""


class LanguageModel(ABC):
    name: str
    """As the subject of an error message."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._breaker = CircuitBreaker()
        self._last_failure = ""
        self._misconfigured_since: float | None = None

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
            message = f"{self.name} is paused after recent failures. The last: {self._last_failure}"
            raise LanguageModelError(message, is_final=self._is_given_up_on())
        try:
            reply = self._complete(instruction=instruction, data=data, schema=schema)
        except ServiceFailure as failure:
            self._note_failure(failure)
            failure.is_final = self._is_given_up_on()
            raise
        except LanguageModelError:
            # A refused or cut-off reply is about this one text, and says that the service is up.
            self._note_answer()
            raise
        self._note_answer()
        return reply

    def _note_failure(self, failure: ServiceFailure) -> None:
        self._last_failure = str(failure)
        if isinstance(failure, Misconfigured) and self._misconfigured_since is None:
            self._misconfigured_since = time.monotonic()
        self._breaker.failed(pause=failure.pause)

    def _note_answer(self) -> None:
        self._misconfigured_since = None
        self._breaker.succeeded()

    def _is_given_up_on(self) -> bool:
        since = self._misconfigured_since
        return since is not None and time.monotonic() - since >= SECONDS_TO_MEND

    @abstractmethod
    def _complete(self, *, instruction: str, data: str, schema: dict[str, Any]) -> tuple[str, str]:
        """The provider's own call, bounded in time. It raises only `LanguageModelError`."""
