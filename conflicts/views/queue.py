from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.sessions import PageRequest
from common.paging import PAGE_SIZE, requested_page
from conflicts.forms import BulkForm
from conflicts.services.review.bulk import BULK_ACTIONS, resolve_in_bulk
from conflicts.services.review.queue import recent_decisions
from conflicts.views.selection import Selection
from conflicts.views.shortcuts import named_by
from policies.services import checks_nothing


@require_safe
def queue(request: PageRequest) -> HttpResponse:
    named = named_by(request.GET.get("q", "").strip(), request.actor)
    if named and not named.is_also_a_word:
        return redirect(named.target)
    selection = Selection(request)
    organisation = request.actor.organisation
    # Read before the page, so that an arrival in between is shown twice rather than never.
    newest = _newest_number(request)
    context = {
        "selection": selection,
        "page": requested_page(request, selection.conflicts.with_sides()),
        "loaded": newest,
        "seen": newest,
        "named": named,
        "bulk_actions": BULK_ACTIONS,
        "recent": recent_decisions(request.actor),
        "checks_nothing": checks_nothing(organisation),
        "has_memories": organisation.memories.exists,
    }
    return render(request, "conflicts/queue.html", context)


@require_safe
def arrivals(request: PageRequest) -> HttpResponse:
    """Polled by the queue for fresh counts, and for new rows to add below those that are on screen."""
    selection = Selection(request)
    newest = _newest_number(request)
    loaded, seen = (_number(request.GET.get(name, ""), newest) for name in ("loaded", "seen"))
    context = {
        "selection": selection,
        "conflicts": selection.conflicts.filter(number__gt=seen, number__lte=newest).with_sides()[:PAGE_SIZE],
        "arrived": selection.conflicts.filter(number__gt=loaded).count(),
        "loaded": loaded,
        "seen": newest,
    }
    return render(request, "conflicts/arrivals.html", context)


@require_POST
def bulk(request: PageRequest) -> HttpResponse:
    """Previews, until the form comes back with `confirm`."""
    form = BulkForm(request.POST)
    is_preview = "confirm" not in request.POST
    report = resolve_in_bulk(actor=request.actor, preview=is_preview, **form.valid_data())
    context = {"selection": Selection(request), "form": form, "report": report, "is_preview": is_preview}
    return render(request, "conflicts/bulk.html", context | {"action": dict(BULK_ACTIONS)[form.cleaned_data["action"]]})


def _newest_number(request: PageRequest) -> int:
    return request.actor.organisation.conflicts.aggregate(newest=Max("number", default=0))["newest"]


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 18 else default
