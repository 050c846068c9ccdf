"""Routes that belong to no app."""

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from drf_spectacular.views import SpectacularSwaggerSplitView
from prometheus_client import CONTENT_TYPE_LATEST

from common.errors import Forbidden
from memory_project import health
from memory_project.metrics import render_metrics

# Swagger UI needs inline styles and images; its scripts still come only from this server.
api_docs = csp_update({"style-src": [SELF, UNSAFE_INLINE], "img-src": [SELF, "data:"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api-schema")
)


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 once writes can be served. They need only the database; the models load before the first request."""
    health.probe_database()
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    """200 when everything works, not only writes."""
    checks = health.readiness()
    return JsonResponse(checks, status=200 if set(checks.values()) == {"ok"} else 503)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """Prometheus metrics. They span all organisations, so they take the operator's token and no API key."""
    token = settings.METRICS_TOKEN
    if not (token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")):
        raise Forbidden("Set TIEBREAK_METRICS_TOKEN on the server, and send it as `Authorization: Bearer TOKEN`.")
    return HttpResponse(render_metrics(), content_type=CONTENT_TYPE_LATEST)
