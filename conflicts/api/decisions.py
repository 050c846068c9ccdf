from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.lookups import find
from conflicts.serializers import NewDecisionSerializer
from conflicts.services.review.undo import undo_decision
from memories.filters import DecisionFilter
from memories.models import Decision
from memories.serializers import DecisionSerializer, NoteSerializer
from memories.services.history import list_decisions


class DecisionListView(ActorAPIView):
    queryset = Decision.objects.none()
    serializer_class = DecisionSerializer
    filterset_class = DecisionFilter
    ordering = ("-number",)

    @extend_schema(operation_id="decisions_list", responses=DecisionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The decision log, newest first."""
        return self.list_of(list_decisions(self.actor).with_details())


class DecisionView(ActorAPIView):
    serializer_class = DecisionSerializer

    def get(self, request: Request, pk: UUID) -> Response:
        return Response(self.get_serializer(find(list_decisions(self.actor).with_details(), pk)).data)


class UndoView(ActorAPIView):
    serializer_class = NewDecisionSerializer

    @extend_schema(request=NoteSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Revert a decision and its automatic follow-ups. The reply is the new decision that does so."""
        undo = undo_decision(actor=self.actor, decision_id=pk, **NoteSerializer.read(request.data))
        return Response(self.get_serializer(undo).data)
