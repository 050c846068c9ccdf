from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.sessions import PageRequest
from insights.downloads import pairs_download
from insights.services.scorecard import scorecard_of


@require_safe
def scorecard(request: PageRequest) -> HttpResponse:
    return render(request, "insights/scorecard.html", {"scorecard": scorecard_of(request.actor)})


@require_safe
def pairs(request: PageRequest) -> StreamingHttpResponse:
    return pairs_download(request.actor)
