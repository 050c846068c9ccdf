"""Confirms a decision on the next page, with a button that undoes it."""

from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest


def announce(request: HttpRequest, decision: Model, text: str) -> None:
    """Show `text` with an Undo button. templates/parts/toasts.html reads the decision's id from the message's tag."""
    messages.success(request, text, extra_tags=str(decision.pk))
