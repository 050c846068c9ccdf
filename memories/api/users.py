"""End users: those whom an agent has written about, and exporting or erasing all that is known of one."""

from django.conf import settings
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.api_view import ActorAPIView
from common.api.fields import Input, Label, Text
from common.downloads import JSON_LINES
from conflicts.documents import user_file
from conflicts.services.erasure import erase_user
from memories.serializers import UserSerializer
from memories.services.names import users_with_fact_keys

USERS_IN_A_PAGE = 500


class ErasedUserSerializer(serializers.Serializer):
    erased = serializers.IntegerField(help_text="How many memories still had their text.")
    decision_id = serializers.UUIDField(allow_null=True)


class UserListSerializer(Input):
    agent = Label(default="", help_text="Required unless the key is pinned to an agent.")
    prefix = Text(max_length=200, default="", allow_blank=True, trim_whitespace=False)
    metadata_key = Text(max_length=200, default="", help_text="Count only memories whose metadata has this key.")
    after = Text(max_length=200, default="", help_text="Set by `next`.")


class UserPageSerializer(serializers.Serializer):
    results = serializers.ListField(child=serializers.CharField())
    next = serializers.URLField(allow_null=True)


class UserListView(ActorAPIView):
    @extend_schema(operation_id="users_list", parameters=[UserListSerializer], responses=UserPageSerializer)
    def get(self, request: Request) -> Response:
        """The ids of the end users for whom this agent has written an active memory under a `fact_key`."""
        asked = UserListSerializer.read(request.query_params.dict())
        users = list(users_with_fact_keys(actor=self.actor, **asked)[: USERS_IN_A_PAGE + 1])
        page = users[:USERS_IN_A_PAGE]
        following = replace_query_param(request.get_full_path(), "after", page[-1]) if users != page else None
        return Response({"results": page, "next": following and settings.PUBLIC_URL + following})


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
