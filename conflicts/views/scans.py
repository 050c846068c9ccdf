from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.actors import Actor
from accounts.sessions import PageRequest, follows_link_to
from common.errors import Invalid
from common.forms import DayField, Form
from common.paging import requested_page
from conflicts.models import Scan
from conflicts.services.scans import control
from conflicts.services.scans.coverage import Coverage, today
from conflicts.services.summaries.digests import SHOWN, Section, open_conflicts
from memories.services.names import remark_on

PAGE_SIZE = 30


class NarrowingForm(Form):
    workflow = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"}))
    agent = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"}))
    user_id = forms.CharField(
        label="User", max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"})
    )

    def asked_by(self, actor: Actor) -> dict[str, Any]:
        """A service's arguments, in which the actor carries the user."""
        fields = dict(self.valid_data())
        return {"actor": actor.for_user(fields.pop("user_id")), **fields}


class CoverageForm(NarrowingForm):
    date = DayField(label="Day (UTC)", initial=today, required=False)
    field_order = ["date"]

    def refuse_unknown_names(self, actor: Actor) -> None:
        """A scan of a mistyped name would find nothing, and read as an all-clear."""
        for kind in ("workflow", "agent"):
            if remark := remark_on(actor, kind, self.cleaned_data[kind]):
                raise Invalid.field(kind, remark)


def queue_url(coverage: Coverage) -> str:
    day = {"date": coverage.date.isoformat()} if coverage.date else {}
    return reverse("queue", query={"tab": "all", "status": "open", **day, **coverage.narrowing})


@require_http_methods(["GET", "POST"])
def scan_list(request: PageRequest) -> HttpResponse:
    form = CoverageForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        fields = form.asked_by(request.actor)
        if "all" in request.POST:
            fields |= {"all": True, "date": None}
        with form.catching_refusals():
            form.refuse_unknown_names(request.actor)
            return redirect(control.start_scan(**fields))
    page = requested_page(request, control.list_scans(request.actor), size=PAGE_SIZE)
    context = {"form": form, "page": page, "is_busy": any(scan.is_under_way for scan in page)}
    return render(request, "scans/list.html", context)


@require_safe
@follows_link_to(Scan)
def scan_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    scan = control.get_scan(request.actor, pk)
    coverage = Coverage.of(scan)
    context = {"scan": scan, "disputed": Section.of(open_conflicts(coverage), SHOWN), "queue_url": queue_url(coverage)}
    return render(request, "scans/detail.html", context)


@require_POST
def cancel(request: PageRequest, pk: UUID) -> HttpResponse:
    scan = control.cancel_scan(actor=request.actor, scan_id=pk)
    messages.success(request, "The scan is cancelled. What it found stays in the queue.")
    return redirect(scan)


@require_POST
def resume(request: PageRequest, pk: UUID) -> HttpResponse:
    return redirect(control.resume_scan(actor=request.actor, scan_id=pk))
