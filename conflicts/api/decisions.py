from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api_view import ActorAPIView
from common.lookups import find
from conflicts.filters import DecisionFilter
from conflicts.serializers import LoggedDecisionSerializer, NewDecisionSerializer
from conflicts.services.review.log import entries_for
from conflicts.services.review.undo import undo_decision
from memories.models import Decision
from memories.serializers import NoteSerializer
from memories.services.history import list_decisions


class DecisionListView(ActorAPIView):
    queryset = Decision.objects.none()
    filterset_class = DecisionFilter
    ordering = ("-number",)

    @extend_schema(operation_id="decisions_list", responses=LoggedDecisionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The decision log, newest first."""
        return self.get_paginated_response(_shown(self.page_of(list_decisions(self.actor).with_details()), self.actor))


class DecisionView(ActorAPIView):
    @extend_schema(responses=LoggedDecisionSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """One decision of the log, with what it changed."""
        return Response(_shown([find(list_decisions(self.actor).with_details(), pk)], self.actor)[0])


class UndoView(ActorAPIView):
    serializer_class = NewDecisionSerializer

    @extend_schema(request=NoteSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Revert a decision and its automatic follow-ups. The reply is the new decision that does so."""
        undo = undo_decision(actor=self.actor, decision_id=pk, **NoteSerializer.read(request.data))
        return Response(self.get_serializer(undo).data)


def _shown(decisions: list[Decision], actor: Actor) -> Any:
    entries = {entry.decision: entry for entry in entries_for(decisions, actor=actor)}
    return LoggedDecisionSerializer(decisions, many=True, context={"actor": actor, "entries": entries}).data
