"""All that is known of one end user: exporting it, and erasing it."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.downloads import JSON_LINES
from conflicts.documents import user_file
from conflicts.services.erasure import erase_user
from memories.serializers import UserSerializer


class ErasedUserSerializer(serializers.Serializer):
    erased = serializers.IntegerField(help_text="How many memories still had their text.")
    decision_id = serializers.UUIDField(allow_null=True)


class EraseUserView(ActorAPIView):
    @extend_schema(operation_id="memories_erase_user", request=UserSerializer, responses=ErasedUserSerializer)
    def post(self, request: Request) -> Response:
        """Erase all of an end user's memories and the id itself, and revoke the keys pinned to them. This is final."""
        decision = erase_user(actor=self.actor, **UserSerializer.read(request.data))
        return Response(
            {"erased": decision.changes.count() if decision else 0, "decision_id": decision and decision.pk}
        )


class UserFileView(ActorAPIView):
    @extend_schema(parameters=[UserSerializer], responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """An end user's memories of every status, one on each line, oldest first."""
        return user_file(self.actor, **UserSerializer.read(request.query_params.dict()))
