from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api_view import ActorAPIView
from common.lookups import find
from conflicts.serializers import context_for
from conflicts.services.lifecycle import get_memory
from memories.models import Reading
from memories.services.readings import readers_of
from notices import serializers
from notices.filters import NoticeFilter
from notices.models import Notice
from notices.serializers import NoticeSerializer
from notices.services import inbox
from notices.services.contents import NoticeContents, contents_of


class NoticeListView(ActorAPIView):
    queryset = Notice.objects.none()
    filterset_class = NoticeFilter

    @extend_schema(operation_id="notices_list", responses=NoticeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What has changed among the memories that an agent read or wrote, newest first."""
        reader = inbox.addressee(self.actor, **serializers.AddresseeSerializer.read(request.query_params.dict()))
        contents = inbox.hand_over(self.page_of(inbox.list_notices(reader)), actor=reader)
        return self.get_paginated_response(_serialize(contents, reader))


class AcknowledgeView(ActorAPIView):
    @extend_schema(request=None, responses=NoticeSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Take a notice off its agent's list. It is safe to repeat."""
        inbox.acknowledge(actor=self.actor, ids=[pk])
        notice = find(inbox.list_notices(self.actor), pk)
        return Response(_serialize(contents_of([notice], actor=self.actor), self.actor.as_agent(notice.agent))[0])


class AcknowledgeManyView(ActorAPIView):
    @extend_schema(
        operation_id="notices_acknowledge_many",
        request=serializers.AcknowledgeSerializer,
        responses=serializers.AcknowledgedSerializer,
    )
    def post(self, request: Request) -> Response:
        """Acknowledge several notices. If one id is unknown, none is acknowledged."""
        count = inbox.acknowledge(actor=self.actor, **serializers.AcknowledgeSerializer.read(request.data))
        return Response({"acknowledged": count})


class ReaderListView(ActorAPIView):
    queryset = Reading.objects.none()
    serializer_class = serializers.ReaderSerializer
    ordering = ("-last_at", "pk")

    @extend_schema(responses=serializers.ReaderSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """The agents that have read a memory, the latest first."""
        return self.list_of(readers_of(get_memory(self.actor, pk), actor=self.actor))


def _serialize(contents: list[NoticeContents], reader: Actor) -> Any:
    shown = [memory for c in contents for memory in (c.memory, c.replacement) if memory]
    return NoticeSerializer(contents, many=True, context=context_for(reader, shown)).data
