from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from accounts.sessions import PageRequest
from common import charts
from conflicts.judges.base import Severity
from conflicts.services.review.overview import DAYS, overview_of
from policies.gaps import gap_in_checks


@require_safe
def overview(request: PageRequest) -> HttpResponse:
    figures = overview_of(request.actor)
    pairs = [(f"{one} and {other}" if one != other else f"{one} alone", count) for one, other, count in figures.agents]
    since = figures.days[0].date.isoformat()
    counted = {"tab": "all", "severity": Severity.HIGH, "opened_since": since}
    context = {
        "overview": figures,
        "period": DAYS,
        "opened": sum(day.opened for day in figures.days),
        "resolved": sum(day.resolved for day in figures.days),
        "flow": charts.paired_columns(
            [(f"{day.date.day} {day.date:%b}", day.opened, day.resolved) for day in figures.days]
        ),
        "backlog_ages": charts.bars(list(figures.backlog_ages.items())),
        "decision_times": charts.bars(list(figures.decision_times.items())),
        "agents": charts.bars(
            pairs, [_queue_url(agent=one, other_agent=other, **counted) for one, other, _ in figures.agents]
        ),
        "workflows": charts.bars(
            [(name or "No workflow", count) for name, count in figures.workflows],
            [name and _queue_url(workflow=name, **counted) for name, _ in figures.workflows],
        ),
        "settled_url": _queue_url(tab="policy", decided_since=since),
        "gap": gap_in_checks(request.actor.organisation),
    }
    return render(request, "conflicts/overview.html", context)


def _queue_url(**filters: str) -> str:
    return reverse("queue", query=filters)
