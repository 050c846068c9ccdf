"""Routes that belong to no app."""

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.views import SpectacularSwaggerSplitView

# Swagger UI needs inline styles and images; its scripts still come only from this server.
api_docs = csp_update({"style-src": [SELF, UNSAFE_INLINE], "img-src": [SELF, "data:"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api-schema")
)


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 once writes can be served. They need only the database; the models load before the first request."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM memories_memory LIMIT 1")
    return JsonResponse({"status": "ok"})
