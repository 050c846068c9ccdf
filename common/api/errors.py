"""Gives every API error the shape `{error, fields?}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.db import OperationalError
from rest_framework import exceptions, views
from rest_framework.response import Response
from rest_framework.settings import api_settings

from common.errors import Invalid, Refusal, Unavailable

logger = logging.getLogger(__name__)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, exceptions.ValidationError):
        error = as_refusal(error)
    elif isinstance(error, OperationalError):
        logger.error("The database is unreachable: %s", type(error).__name__)
        error = Unavailable("The database is unreachable. Try again, with the same Idempotency-Key for a write.")
    if isinstance(error, Refusal):
        return Response(error_body(error), status=error.status)
    response = views.exception_handler(error, context)
    if response is not None:
        response.data = {"error": response.data["detail"]}
    return response


def error_body(refusal: Refusal) -> dict[str, Any]:
    return {"error": refusal.message, **refusal.details}


def as_refusal(error: exceptions.ValidationError | Refusal) -> Refusal:
    if isinstance(error, Refusal):
        return error
    fields: dict[str, list[str]] = {}
    for name, message in _flatten(error.detail):
        fields.setdefault(name or "body", []).append(message)
    return Invalid(" ".join(f"{name}: {messages[0]}" for name, messages in fields.items()), fields=fields)


def _flatten(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == api_settings.NON_FIELD_ERRORS_KEY else (*path, str(name)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, path)
    else:
        yield ".".join(path), str(detail)
