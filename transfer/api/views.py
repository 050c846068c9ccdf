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
from common.lookups import find
from transfer.archive.exporting import archive_download
from transfer.models import Excerpt, Import, Problem
from transfer.serializers import (
    FileNamesSerializer,
    ImportOptionsSerializer,
    ImportSerializer,
    PreviewedRowSerializer,
    ProblemSerializer,
)
from transfer.services import imports, previews

FILE_NAMES = ("filename", "origin", "folder")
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
        """List imports, newest first."""
        return self.list_of(imports.with_files(imports.list_imports(self.actor)))

    @extend_schema(request=UPLOAD, parameters=[ImportOptionsSerializer], responses={202: ImportSerializer})
    def post(self, request: Request) -> Response:
        """Import memories, or a full export, in the background. Send a file as the body, or files as `file`.

        With several, give the form fields `filename`, `origin` and `folder` once for each file, or not at all.
        """
        if self.actor.end_user:
            raise Invalid.field("user_id", "An import cannot be given to one user.")
        size = _declared_size(request)
        imports.require_may_upload(self.actor, size)
        query = request.query_params.dict()
        if request.content_type.startswith("multipart/form-data"):
            uploads = _uploads(request)
            options = {name: value for name, value in (request.POST.dict() | query).items() if name not in FILE_NAMES}
            job = imports.import_files(actor=self.actor, uploads=uploads, **ImportOptionsSerializer.read(options))
        else:
            file = cast(IO[bytes], request.stream)
            job = imports.start_import(actor=self.actor, file=file, size=size, **ImportOptionsSerializer.read(query))
        return Response(self.get_serializer(job).data, status=202)


def _uploads(request: Request) -> list[imports.Upload]:
    if not (files := request.FILES.getlist("file")):
        raise Invalid.field("file", "This field is required.")
    given = {name: request.query_params.getlist(name) or request.POST.getlist(name) for name in FILE_NAMES}
    for name, values in given.items():
        if values and len(values) != len(files):
            raise Invalid.field(name, "Give one for each file.")
    uploads = []
    for place, file in enumerate(files):
        names = {"filename": file.name} | {name: values[place] for name, values in given.items() if values}
        uploads.append(imports.Upload(file, file.size or 0, **FileNamesSerializer.read(names)))
    return uploads


def _declared_size(request: Request) -> int:
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal():
        raise Invalid.field("file", "Send the file as the request's body, with a Content-Length.")
    return int(length)


class ImportView(ActorAPIView):
    serializer_class = ImportSerializer

    def get(self, request: Request, pk: UUID) -> Response:
        """An import's status, progress and counts, and its files."""
        job = find(imports.with_files(imports.list_imports(self.actor)), pk)
        return Response(self.get_serializer(job).data)


class ProblemListView(ActorAPIView):
    queryset = Problem.objects.none()
    serializer_class = ProblemSerializer
    ordering = ("row",)

    @extend_schema(responses=ProblemSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """The first 10,000 rows that were rejected, in the file's order."""
        return self.list_of(imports.get_import(self.actor, pk).problems.all())


class PreviewView(ActorAPIView):
    queryset = Excerpt.objects.none()
    serializer_class = PreviewedRowSerializer
    ordering = ("id",)

    @extend_schema(responses=PreviewedRowSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """The first 20 memories that a preview would store."""
        return self.list_of(previews.first_rows(imports.get_import(self.actor, pk)))


class ConfirmView(ActorAPIView):
    serializer_class = ImportSerializer

    @extend_schema(request=None, responses={202: ImportSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        """Import what a preview showed. The reply is the new import."""
        return Response(self.get_serializer(previews.confirm_import(actor=self.actor, import_id=pk)).data, status=202)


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
