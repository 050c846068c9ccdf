from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView

from memory_project import views
from memory_project.mcp_view import McpView

api: list[URLPattern | URLResolver] = [
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs", views.api_docs, name="api-docs"),
    path("", include("accounts.api")),
    path("", include("memories.api.urls")),
    path("", include("policies.api.urls")),
    path("", include("conflicts.api.urls")),
    path("", include("webhooks.api.urls")),
    path("", include("notices.api.urls")),
    path("", include("insights.api.urls")),
    path("", include("transfer.api.urls")),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="queue")),
    path("healthz", views.healthz),
    path("readyz", views.readyz),
    path("metrics", views.metrics),
    path("mcp", McpView.as_view()),
    path("api/", include(api)),
    path("api/v2/", include("compat.memanto.urls")),
    path("v1/", include("compat.agentmem.urls")),
    path("", include("accounts.urls")),
    path("", include("memories.urls")),
    path("", include("policies.urls")),
    path("", include("conflicts.urls")),
    path("", include("webhooks.urls")),
    path("", include("notices.urls")),
    path("", include("insights.urls")),
    path("", include("transfer.urls")),
]

handler400 = "common.views.bad_request"
handler404 = "common.views.not_found"
handler500 = "common.views.server_error"
