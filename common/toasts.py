"""Confirms a decision on the next page, with a button that undoes it."""

from django.db.models import Model
from django.http import HttpRequest

SESSION_KEY = "undoable"


def announce(request: HttpRequest, decision: Model, text: str) -> None:
    request.session[SESSION_KEY] = {"text": text, "decision_id": str(decision.pk)}


def take_announcement(request: HttpRequest) -> dict[str, str] | None:
    return request.session.pop(SESSION_KEY, None)
