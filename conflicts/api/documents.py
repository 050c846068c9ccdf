from typing import Any

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from accounts.api_view import ActorAPIView, ForUser
from common.api.fields import Label
from conflicts import documents
from conflicts.api.scans import CoverageSerializer


class MemoryFileSerializer(ForUser):
    agent = Label(help_text="Adds this agent's private memories.")
    workflow = Label(help_text="Only this workflow's memories and the organisation-wide ones.")


def _given(request: Request) -> dict[str, Any]:
    return {name: value for name, value in request.query_params.items() if value}


class MemoryFileView(ActorAPIView):
    @extend_schema(parameters=[MemoryFileSerializer], responses={(200, "text/markdown"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """MEMORY.md: the active memories that an agent or a workflow can recall. Honours If-None-Match."""
        file = documents.memory_file(self.actor, **MemoryFileSerializer.read(_given(request)))
        return get_conditional_response(request, file["ETag"], response=file) or file  # type: ignore[arg-type]


class ConflictReportView(ActorAPIView):
    @extend_schema(parameters=[CoverageSerializer], responses={200: {"type": "array", "items": {"type": "object"}}})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Every conflict whose new side arrived on a day, decided ones included, in the order they were found."""
        return documents.report_file(self.actor, **CoverageSerializer.read(_given(request)))
