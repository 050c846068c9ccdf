from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField

from accounts.api_view import ActorAPIView
from common.api.fields import AsOf, Input, Text
from common.paging import PAGE_SIZE
from conflicts.serializers import context_for
from conflicts.services import erasure, lifecycle, waiting
from memories import access
from memories.api import replies, writes
from memories.filters import MemoryFilter
from memories.models import Decision, Memory
from memories.serializers import (
    CorrectionSerializer,
    MemorySerializer,
    NoteSerializer,
    RecallSerializer,
    WriteSerializer,
)
from memories.services.history import history_of
from memories.services.past import listed_at
from memories.services.recall import recall
from memories.services.search import search


class BrowseSerializer(Input):
    as_of = AsOf(required=False, help_text="List what was active, or had `status`, at this time or day's end.")
    valid_at = AsOf(required=False, help_text="List only what was true at this time, or at this day's end.")
    q = Text(
        required=False,
        max_length=1000,
        help_text="Gives one page of the best matches by words and meaning, best first.",
    )


class WaitSerializer(Input):
    wait = IntegerField(
        min_value=0,
        max_value=waiting.MAX_SECONDS,
        default=0,
        help_text="For a held write: answer as soon as it is decided, or else after this many seconds.",
    )


class MemoryListView(ActorAPIView):
    queryset = Memory.objects.none()
    filterset_class = MemoryFilter

    @extend_schema(
        operation_id="memories_list",
        parameters=[BrowseSerializer],
        responses=MemorySerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """List memories of every status, newest first.

        An agent key that is pinned to no agent sees private memories only when it filters by `agent`.
        """
        reader = self.actor.listing_for(request.query_params.get("agent", ""))
        memories = reader.organisation.memories.filter(access.listed_for(reader))
        asked = BrowseSerializer.read(request.query_params.dict())
        status = request.query_params.get("status", "")
        memories = listed_at(memories, as_of=asked.get("as_of"), valid_at=asked.get("valid_at"), status=status)
        if "q" in asked:
            found = [hit.memory for hit in search(asked["q"], self.filter_queryset(memories), PAGE_SIZE, actor=reader)]
            return Response({"results": self._shown(found), "next": None})
        return self.get_paginated_response(self._shown(self.page_of(memories)))

    def _shown(self, memories: list[Memory]) -> Any:
        return MemorySerializer(memories, many=True, context=context_for(self.actor, memories)).data

    @extend_schema(
        request=WriteSerializer,
        parameters=[writes.IDEMPOTENCY_KEY],
        responses={201: replies.StoredSerializer, 200: replies.StoredSerializer, 409: writes.BLOCKED},
    )
    def post(self, request: Request) -> Response:
        """Write a memory under the policy in force: 201 if stored, 200 for a repeat, 409 if blocked."""
        return Response(
            *writes.write(self.actor, WriteSerializer.read(request.data), writes.read_idempotency_key(request))
        )


class MemoryChangeView(ActorAPIView):
    def changed(self, pk: UUID, decision: Decision, *, status: int = 200) -> Response:
        memory = lifecycle.get_memory(self.actor, pk)
        context = context_for(self.actor, [memory]) | {"decision": decision}
        return Response(replies.ChangedMemorySerializer(memory, context=context).data, status=status)


class MemoryView(MemoryChangeView):
    @extend_schema(parameters=[WaitSerializer], responses=MemorySerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """One memory, of any status. With `wait`, a held write's reply comes once it is decided.

        If too many callers are waiting already, the answer comes at once, with `Retry-After`.
        """
        seconds = WaitSerializer.read(request.query_params.dict())["wait"]
        memory, had_room = waiting.wait_for_decision(actor=self.actor, memory_id=pk, seconds=seconds)
        shown = MemorySerializer(memory, context=context_for(self.actor, [memory])).data
        return Response(shown, headers=None if had_room else {"Retry-After": "2"})

    @extend_schema(responses={200: replies.ChangedMemorySerializer})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Remove a memory from recall, or withdraw a held write. The text is kept."""
        return self.changed(pk, lifecycle.delete_memory(actor=self.actor, memory_id=pk))


class RestoreView(MemoryChangeView):
    @extend_schema(request=NoteSerializer, responses=replies.ChangedMemorySerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Make a removed, superseded or expired memory active again."""
        fields = NoteSerializer.read(request.data)
        return self.changed(pk, lifecycle.restore_memory(actor=self.actor, memory_id=pk, **fields))


class CorrectView(MemoryChangeView):
    @extend_schema(request=CorrectionSerializer, responses={201: replies.ChangedMemorySerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        """Replace a memory with a reviewer's text, which no policy overrules. The reply is the new memory."""
        new, decision = lifecycle.correct_memory(
            actor=self.actor, memory_id=pk, **CorrectionSerializer.read(request.data)
        )
        return self.changed(new.pk, decision, status=201)


class EraseView(MemoryChangeView):
    @extend_schema(request=None, responses=replies.ChangedMemorySerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Destroy a memory's text everywhere. This is final."""
        return self.changed(pk, erasure.erase_memory(actor=self.actor, memory_id=pk))


class HistoryView(ActorAPIView):
    @extend_schema(responses=replies.HistorySerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """The memory's whole supersession chain and its decisions, each oldest first."""
        history = history_of(lifecycle.get_memory(self.actor, pk), actor=self.actor)
        return Response(replies.HistorySerializer(history, context=context_for(self.actor, history.chain)).data)


class RecallView(ActorAPIView):
    @extend_schema(request=RecallSerializer, responses=replies.RecallResultSerializer)
    def post(self, request: Request) -> Response:
        """Search what is true now by words and meaning, best first."""
        fields: dict[str, Any] = RecallSerializer.read(request.data)
        reader = self.actor.as_agent(fields.pop("agent", ""))
        scores = {hit.memory: hit.score for hit in recall(actor=reader, **fields)}
        context = context_for(reader, scores) | {"scores": scores}
        return Response(replies.RecallResultSerializer({"results": list(scores)}, context=context).data)
