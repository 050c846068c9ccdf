"""The audit log, and undo."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.filters import AdminEventFilter
from accounts.services.audit import list_admin_events
from accounts.sessions import PageRequest
from common.lookups import find
from common.paging import requested_page
from common.spreadsheets import csv_download
from common.toasts import announce
from conflicts.services.review.undo import undo_decision
from conflicts.views.selection import Selection
from memories.filters import DecisionFilter
from memories.models import Decision
from memories.services.history import list_decisions

DECISION_COLUMNS = ["decision", "time", "actor_kind", "actor", "agent", "action", "undone_by", "note"]
CHANGE_COLUMNS = ["memory", "before", "after", "content"]


@require_safe
def decision_list(request: PageRequest) -> HttpResponseBase:
    filters = DecisionFilter(request.GET, list_decisions(request.actor))
    if request.GET.get("format") == "csv":
        return csv_download(
            "decisions.csv", DECISION_COLUMNS + CHANGE_COLUMNS, _decision_rows(filters.qs.with_details())
        )
    page = requested_page(request, filters.qs.with_samples())
    return render(request, "conflicts/decisions.html", {"filter": filters, "page": page})


@require_safe
def admin_log(request: PageRequest) -> HttpResponseBase:
    filters = AdminEventFilter(request.GET, list_admin_events(request.actor))
    if request.GET.get("format") == "csv":
        rows = ([e.created_at.isoformat(), e.actor_name, e.action, e.summary] for e in filters.qs.iterator())
        return csv_download("admin-changes.csv", ["time", "actor", "action", "summary"], rows)
    page = requested_page(request, filters.qs)
    return render(request, "accounts/admin_events.html", {"filter": filters, "page": page})


@require_POST
def undo(request: PageRequest, pk: UUID) -> HttpResponse:
    """Goes to what the undo brought back: the conflict, the memory, or else the queue."""
    undone = find(list_decisions(request.actor), pk)
    announce(
        request, undo_decision(actor=request.actor, decision_id=pk), f"Undone: {undone.get_action_display().lower()}."
    )
    selection = Selection(request)
    if "stay" in request.POST:
        return redirect("audit")
    if ruling := undone.rulings.order_by("pk").first():
        return redirect(selection.url("review", ruling.conflict_id))
    if undone.changes.count() == 1:
        return redirect(undone.changes.get().memory)
    return redirect(selection.url("queue"))


def _decision_rows(decisions: QuerySet[Decision]) -> Iterator[list[object]]:
    """A row for each memory that a decision changed, or one row if it changed none."""
    for decision in decisions.iterator(chunk_size=100):
        undone_by = decision.undone_by.number if decision.undone_by else ""
        cells: list[object] = [
            decision.number,
            decision.created_at.isoformat(),
            decision.actor_kind,
            decision.actor_name,
        ]
        cells += [decision.agent, decision.action, undone_by, decision.note_text]
        for change in decision.changes_worth_showing:
            yield [*cells, change.memory_id, change.status_before, change.status_after, change.memory.content]
        if not decision.changes_worth_showing:
            yield [*cells, *[""] * len(CHANGE_COLUMNS)]
