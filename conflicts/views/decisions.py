"""The audit log, and undo."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.filters import AdminEventFilter
from accounts.services.audit import list_admin_events
from accounts.sessions import PageRequest, follows_link_to
from common.db import in_chunks
from common.lookups import find
from common.paging import requested_page
from common.spreadsheets import csv_download
from common.toasts import announce
from conflicts.filters import DecisionFilter
from conflicts.services.review.log import Entry, entries_for
from conflicts.services.review.undo import undo_decision
from conflicts.views.selection import Selection
from memories.models import Change, Decision
from memories.services.history import list_decisions

DECISION_COLUMNS = ["decision", "time", "actor_kind", "actor", "agent", "action", "undone_by", "note"]
CHANGE_COLUMNS = ["memory", "before", "after", "content"]
CONFLICT_COLUMNS = ["conflicts", "not_a_conflict"]
BATCH = 100


@require_safe
def decision_list(request: PageRequest) -> HttpResponseBase:
    filters = DecisionFilter(request.GET, list_decisions(request.actor))
    if request.GET.get("format") == "csv":
        rows = _decision_rows(filters.qs.with_details(), request.actor)
        return csv_download("decisions.csv", DECISION_COLUMNS + CHANGE_COLUMNS + CONFLICT_COLUMNS, rows)
    page = requested_page(request, filters.qs.with_samples())
    context = {"filter": filters, "page": page, "entries": entries_for(page, actor=request.actor)}
    return render(request, "conflicts/decisions.html", context)


@require_safe
@follows_link_to(Decision)
def decision_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    """All of a decision's changes, of which the log shows five. A bulk action's or an import's are its follow-ups'."""
    decision = find(list_decisions(request.actor).with_samples(), pk)
    changes = Change.objects.filter(Q(decision=decision) | Q(decision__cause=decision)).worth_showing()
    (entry,) = entries_for([decision], actor=request.actor)
    page = requested_page(request, changes.select_related("memory"))
    return render(request, "conflicts/decision.html", {"entry": entry, "decision": decision, "page": page})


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
    announce(request, undo_decision(actor=request.actor, decision_id=pk), f"Decision {undone.number} is undone.")
    selection = Selection(request)
    if "stay" in request.POST:
        return redirect("audit")
    if ruling := undone.rulings.order_by("pk").first():
        return redirect(selection.url("review", ruling.conflict_id))
    if undone.changes.count() == 1:
        return redirect(undone.changes.get().memory)
    return redirect(selection.url("queue"))


def _decision_rows(decisions: QuerySet[Decision], actor: Actor) -> Iterator[list[object]]:
    for batch in in_chunks(decisions, BATCH):
        for entry in entries_for(batch, actor=actor):
            yield from _rows_of(entry)


def _rows_of(entry: Entry) -> Iterator[list[object]]:
    """A row for each memory that a decision changed, or one row if it changed none."""
    decision = entry.decision
    undone_by = decision.undone_by.number if decision.undone_by else ""
    cells: list[object] = [decision.number, decision.created_at.isoformat(), decision.actor_kind, decision.actor_name]
    cells += [decision.agent, decision.action, undone_by, decision.note_text]
    conflicts = [" ".join(f"#{ruling.conflict.number}" for ruling in entry.rulings), "yes" * entry.is_dismissal]
    for change in decision.changes_worth_showing:
        yield [*cells, change.memory_id, change.status_before, change.status_after, change.memory.content, *conflicts]
    if not decision.changes_worth_showing:
        yield [*cells, *[""] * len(CHANGE_COLUMNS), *conflicts]
