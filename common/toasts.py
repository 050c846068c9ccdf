from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest


def announce(request: HttpRequest, decision: Model, text: str) -> None:
    """Confirm a decision on the next page, with a button that undoes it."""
    messages.success(request, text, extra_tags=str(decision.pk))
