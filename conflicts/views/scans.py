from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.paging import requested_page
from conflicts.forms import CoverageForm
from conflicts.models import Scan
from conflicts.services.scans import control
from conflicts.services.scans.coverage import Coverage
from conflicts.services.summaries.digests import SHOWN, Section, open_conflicts

PAGE_SIZE = 30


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
