"""Confirms a decision on the next page, with a button that undoes it."""

from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest


def announce(request: HttpRequest, decision: Model, text: str) -> None:
    """The message's tag names the decision, for templates/parts/toasts.html."""
    messages.success(request, text, extra_tags=str(decision.pk))
