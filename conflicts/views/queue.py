from django.db.models import F, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from accounts.sessions import PageRequest
from common.paging import PAGE_SIZE, requested_page
from conflicts.models import Conflict, ConflictStatus
from conflicts.models.conflict import CASE
from conflicts.services.review.bulk import BULK_ACTIONS
from conflicts.services.review.queue import with_readers
from conflicts.services.review.recent import recent_decisions
from conflicts.views.selection import REVIEW, Selection
from conflicts.views.shortcuts import named_by
from policies.gaps import gap_in_checks


@require_safe
def queue(request: PageRequest) -> HttpResponse:
    named = named_by(request.GET.get("q", "").strip(), request.actor)
    if named and not named.is_also_a_word:
        return redirect(named.target)
    selection = Selection(request)
    organisation = request.actor.organisation
    # Read before the page, so that an arrival in between is shown twice rather than never.
    newest = _newest_number(request)
    page = requested_page(request, selection.rows_with_readers.with_sides(), count=selection.count)
    context = {
        "selection": selection,
        "page": page,
        "rows": selection.rows(page),
        "loaded": newest,
        "seen": newest,
        "named": named,
        "bulk_actions": BULK_ACTIONS,
        "recent": recent_decisions(request.actor),
        "gap": gap_in_checks(organisation),
        "has_memories": organisation.memories.exists,
    }
    return render(request, "conflicts/queue.html", context | _known_to_sidebar(selection))


@require_safe
def arrivals(request: PageRequest) -> HttpResponse:
    """Polled by the queue for fresh counts, new rows to add below, and rows on screen that have changed."""
    selection = Selection(request)
    newest = _newest_number(request)
    loaded, seen = (_number(request.GET.get(name, ""), newest) for name in ("loaded", "seen"))
    were_open, were_closed = (_numbers(request.GET.get(name, "")) for name in ("open", "closed"))
    is_open = Q(status=ConflictStatus.OPEN)
    visible = Conflict.objects.visible_to(request.actor)
    has_grown = Q(case__in=visible.filter(number__gt=seen).exclude(case=None).values("case"))
    changed = Q(number__in=were_open) & (~is_open | has_grown) | Q(number__in=were_closed) & is_open
    # A conflict that joins a case adds no row.
    rows = selection.rows_with_readers.alias(row=CASE if selection.tab == REVIEW else F("number"))
    context = {
        "selection": selection,
        "changed": selection.rows(with_readers(visible.filter(changed)).with_sides()),
        "rows": selection.rows(rows.filter(row__gt=seen, row__lte=newest).with_sides()[:PAGE_SIZE]),
        "arrived": rows.filter(row__gt=loaded).count(),
        "loaded": loaded,
        "seen": newest,
    }
    return render(request, "conflicts/arrivals.html", context | _known_to_sidebar(selection))


def _known_to_sidebar(selection: Selection) -> dict[str, int]:
    return {} if selection.filters else {"waiting_count": selection.counts[REVIEW.key]}


def _newest_number(request: PageRequest) -> int:
    return request.actor.organisation.conflicts.aggregate(newest=Max("number", default=0))["newest"]


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 18 else default


def _numbers(text: str) -> list[int]:
    return [_number(part, 0) for part in text.split()]
