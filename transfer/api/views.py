from typing import IO, cast
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.downloads import JSON_LINES
from common.errors import Invalid
from transfer.archive.exporting import archive_download
from transfer.models import Import, Problem
from transfer.serializers import ImportOptionsSerializer, ImportSerializer, ProblemSerializer
from transfer.services import imports

UPLOAD = {
    "application/octet-stream": OpenApiTypes.BINARY,
    "multipart/form-data": inline_serializer("Upload", {"file": serializers.FileField()}),
}


class ImportListView(ActorAPIView):
    queryset = Import.objects.none()
    serializer_class = ImportSerializer
    parser_classes = [MultiPartParser]
    takes_json = False

    @extend_schema(operation_id="imports_list", responses=ImportSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.list_of(imports.list_imports(self.actor))

    @extend_schema(request=UPLOAD, parameters=[ImportOptionsSerializer], responses={202: ImportSerializer})
    def post(self, request: Request) -> Response:
        """Import a file of memories, or a full export, in the background. Send it as the body or as `file`."""
        if self.actor.end_user:
            raise Invalid.field("user_id", "An import cannot be given to one user.")
        size = _declared_size(request)
        imports.require_may_upload(self.actor, size)
        file, options = cast(IO[bytes], request.stream), request.query_params.dict()
        if request.content_type.startswith("multipart/form-data"):
            if not (upload := request.FILES.get("file")):
                raise Invalid.field("file", "This field is required.")
            file, size = upload, upload.size or 0
            options = {"filename": upload.name or ""} | request.POST.dict() | options
        job = imports.start_import(actor=self.actor, file=file, size=size, **ImportOptionsSerializer.read(options))
        return Response(self.get_serializer(job).data, status=202)


def _declared_size(request: Request) -> int:
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal():
        raise Invalid.field("file", "Send the file as the request's body, with a Content-Length.")
    return int(length)


class ImportView(ActorAPIView):
    serializer_class = ImportSerializer

    def get(self, request: Request, pk: UUID) -> Response:
        return Response(self.get_serializer(imports.get_import(self.actor, pk)).data)


class ProblemListView(ActorAPIView):
    queryset = Problem.objects.none()
    serializer_class = ProblemSerializer
    ordering = ("row",)

    @extend_schema(responses=ProblemSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """The first 10,000 rows that were rejected, in the file's order."""
        return self.list_of(imports.get_import(self.actor, pk).problems.all())


class CancelView(ActorAPIView):
    serializer_class = ImportSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        """Stop an import. What it has imported so far stays, until its decision is undone."""
        return Response(self.get_serializer(imports.cancel_import(actor=self.actor, import_id=pk)).data)


class ArchiveView(ActorAPIView):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Every memory with its whole history, as one file that `POST /api/imports` takes."""
        if self.actor.end_user:
            raise Invalid.field("user_id", "This is the whole organisation. One user's is at /api/export/user.")
        return archive_download(self.actor)
