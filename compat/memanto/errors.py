"""Gives every error Memanto's shape: `{detail}`, which holds a string, an object or a list."""

import logging
from collections.abc import Iterator
from typing import Any

from django.db import OperationalError
from rest_framework import exceptions, views
from rest_framework.response import Response

from common.errors import Forbidden, Invalid, Refusal, Unavailable, WrongState

logger = logging.getLogger(__name__)

NAMES = {Forbidden: "AuthorizationError", WrongState: "InvalidState", Unavailable: "MemoryOperationError"}


class MemantoError(Exception):
    def __init__(self, status: int, detail: str | list[Any] | dict[str, Any]) -> None:
        self.status = status
        self.detail = detail

    @classmethod
    def named(cls, status: int, name: str, message: str, **details: Any) -> "MemantoError":
        return cls(status, {"error": name, "message": message, "details": details})


def handle_exception(error: Exception, context: dict[str, Any]) -> Response:
    if not isinstance(error, exceptions.ValidationError) and (response := views.exception_handler(error, context)):
        return response  # DRF's own shape is Memanto's.
    translated = error if isinstance(error, MemantoError) else _translate(error)
    return Response({"detail": translated.detail}, status=translated.status)


def _translate(error: Exception) -> MemantoError:
    if isinstance(error, exceptions.ValidationError):
        return MemantoError(422, list(_violations(error.detail, ["body"])))
    if isinstance(error, Invalid):
        return MemantoError(422, list(_violations(error.details.get("fields", error.message), ["body"])))
    if isinstance(error, OperationalError):
        logger.error("The database is unreachable: %s", type(error).__name__)
        error = Unavailable("The database is unreachable. Try again.")
    if not isinstance(error, Refusal):
        raise error
    if name := next((name for kind, name in NAMES.items() if isinstance(error, kind)), None):
        return MemantoError.named(error.status, name, error.message, **error.details)
    return MemantoError(error.status, error.message)


def _violations(detail: Any, location: list[str | int]) -> Iterator[dict[str, Any]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _violations(inner, location if name == "non_field_errors" else [*location, name])
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _violations(inner, [*location, index] if isinstance(inner, dict) else location)
    else:
        kind = "missing" if getattr(detail, "code", "") == "required" else "value_error"
        yield {"type": kind, "loc": location, "msg": str(detail), "input": None}
