"""A bulk action's preview and its result. Each has an address, so that Back and reload lose neither."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.errors import Invalid, NotFound, WrongState
from common.lookups import find
from conflicts.forms import BulkForm
from conflicts.models import Choice, Conflict
from conflicts.services.review.bulk import (
    BULK_ACTIONS,
    MAX_ITEMS,
    BulkItem,
    BulkReport,
    items_decided_in,
    resolve_in_bulk,
)
from conflicts.services.review.cases import cases_of
from conflicts.services.review.staleness import who_decided
from conflicts.views.options import expiry_warning
from conflicts.views.selection import Selection
from memories.models import Action, Decision
from memories.services.history import list_decisions

# The log holds only what was done, so the session holds what one's last bulk action left alone, and why.
LEFT_ALONE = "left alone"


@require_http_methods(["GET", "POST"])
def preview(request: PageRequest) -> HttpResponse:
    """Posting confirms the preview, if its conflicts are still as it showed them."""
    form = BulkForm(request.POST or request.GET)
    fields = dict(form.valid_data())
    stamp, numbers = fields.pop("stamp"), fields.pop("numbers")
    ids = _ids_in_cases_of(request, numbers)
    resolve = partial(resolve_in_bulk, actor=request.actor, conflict_ids=ids, **fields)
    selection, refusal = Selection(request), ""
    if request.method == "POST":
        try:
            report = resolve(stamp=stamp)
        except WrongState as error:
            refusal = error.message
        else:
            if report.decision:
                left_alone = {str(item.conflict_id): item.error for item in _worth_listing(report) if item.error}
                request.session[LEFT_ALONE] = {str(report.decision.pk): left_alone}
                return redirect(selection.url("bulk-result", report.decision.pk))
    report = resolve(preview=True)
    report = replace(report, items=_worth_listing(report))
    context = {"form": form, "refusal": refusal, "title": dict(BULK_ACTIONS)[fields["action"]]}
    context |= {"closing": len(ids) - len(report.items), "has_cases": len(ids) > len(numbers)}
    return render(request, "conflicts/bulk.html", context | _listing(report, selection))


@require_safe
@follows_link_to(Decision)
def result(request: PageRequest, pk: UUID) -> HttpResponse:
    decision = find(list_decisions(request.actor).filter(action=Action.BULK), pk)
    errors = request.session.get(LEFT_ALONE, {}).get(str(pk), {})
    left_alone = Conflict.objects.visible_to(request.actor).filter(pk__in=errors).with_sides().order_by("number")
    items = items_decided_in(decision) + [BulkItem(each.pk, each, error=errors[str(each.pk)]) for each in left_alone]
    context = _listing(BulkReport(items, decision), Selection(request))
    return render(request, "conflicts/bulk.html", context | {"title": decision.get_action_display()})


def _ids_in_cases_of(request: PageRequest, numbers: list[int]) -> list[UUID]:
    """A row of the queue stands for its whole case."""
    visible = Conflict.objects.visible_to(request.actor)
    ticked = {conflict.number: conflict for conflict in visible.filter(number__in=numbers)}
    if missing := set(numbers) - ticked.keys():
        raise NotFound(f"There is no conflict #{min(missing)}.")
    cases = cases_of([ticked[number] for number in numbers], among=visible)
    ids = list(dict.fromkeys(conflict.pk for case in cases for conflict in case.conflicts))
    if len(ids) > MAX_ITEMS:
        raise Invalid(f"The ticked rows hold {len(ids):,} conflicts, and a bulk action takes up to {MAX_ITEMS}.")
    return ids


def _worth_listing(report: BulkReport) -> list[BulkItem]:
    """Most conflicts of a large case close by themselves. Those are listed only if nothing else of it is."""
    decided = {item.case for item in report.items if item.case and not item.error}
    return [item for item in report.items if not (item.closes_by_itself and item.case in decided)]


def _listing(report: BulkReport, selection: Selection) -> dict[str, Any]:
    rows = [_row(item, item.conflict) for item in report.items if item.conflict]
    return {"report": report, "rows": rows, "waiting": report.waiting, "selection": selection}


def _row(item: BulkItem, conflict: Conflict) -> dict[str, Any]:
    if item.error:
        return {"item": item, "error": who_decided(conflict.ruling) if conflict.ruling else item.error}
    return {"item": item, "choice": Choice(item.action).label, "warning": expiry_warning(conflict, item.action)}
