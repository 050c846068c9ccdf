"""Summaries by day, their schedule, and the two files."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.paging import requested_page
from common.zones import viewer_zone
from conflicts import documents
from conflicts.forms import CoverageForm, NarrowingForm, ScheduleForm
from conflicts.models import Summary
from conflicts.services.scans.control import arrived_since
from conflicts.services.scans.coverage import Coverage
from conflicts.services.summaries import daily, schedules
from conflicts.services.summaries.digests import digest_of
from conflicts.views.scans import PAGE_SIZE, queue_url


@require_http_methods(["GET", "POST"])
def summary_list(request: PageRequest) -> HttpResponse:
    form = CoverageForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form.catching_refusals():
            form.refuse_unknown_names(request.actor)
            return redirect(daily.request_summary(**form.asked_by(request.actor)))
    page = requested_page(request, daily.list_summaries(request.actor), size=PAGE_SIZE)
    context = {
        "form": form,
        "page": page,
        "is_busy": any(summary.is_under_way for summary in page),
        "schedule": schedules.get_schedule(request.actor),
    }
    return render(request, "summaries/list.html", context)


@require_safe
@follows_link_to(Summary)
def summary_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    summary = daily.get_summary(request.actor, pk)
    coverage = Coverage.of(summary)
    context = {
        "summary": summary,
        "digest": digest_of(coverage) if summary.is_done else None,
        "late": arrived_since(summary.scan).count(),
        "queue_url": queue_url(coverage),
    }
    return render(request, "summaries/detail.html", context)


@require_http_methods(["GET", "POST"])
def edit_schedule(request: PageRequest) -> HttpResponse:
    request.actor.require_admin("change the schedule")
    schedule = schedules.get_schedule(request.actor)
    # Whoever opens this for a schedule that is off means to turn it on.
    zone = schedule.time_zone if schedule.enabled or schedule.time_zone != "UTC" else viewer_zone.get().key
    initial = {"enabled": True, "time": schedule.time, "time_zone": zone}
    form = ScheduleForm(request.POST or None, initial=initial)
    if form.is_valid():
        messages.success(
            request, f"The schedule is {schedules.set_schedule(actor=request.actor, **form.cleaned_data)}."
        )
        return redirect("summaries")
    return render(request, "summaries/schedule.html", {"form": form})


@require_safe
def memory_file(request: PageRequest) -> HttpResponseBase:
    return documents.memory_file(**NarrowingForm(request.GET).asked_by(request.actor))


@require_safe
def report_file(request: PageRequest) -> HttpResponseBase:
    return documents.report_file(**CoverageForm(request.GET).asked_by(request.actor))
