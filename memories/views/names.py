from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.sessions import PageRequest
from memories.services.names import KINDS, names_containing


@require_safe
def suggestions(request: PageRequest) -> HttpResponse:
    """The options for a box that is named after one of KINDS, which sends what has been typed in it."""
    kind = next((kind for kind in KINDS if kind in request.GET), KINDS[0])
    names = names_containing(request.actor, kind, request.GET.get(kind, "").strip())
    return render(request, "parts/options.html", {"names": names})
