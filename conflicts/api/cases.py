from typing import cast
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from conflicts.filters import ConflictFilter
from conflicts.models import Conflict, ConflictQuerySet
from conflicts.serializers import CaseSerializer, NewDecisionSerializer, SplitOffSerializer, context_for
from conflicts.services.review.cases import cases_of, one_for_each_case
from conflicts.services.review.resolution import split_off
from memories import access


class CaseListView(ActorAPIView):
    queryset = Conflict.objects.none()
    filterset_class = ConflictFilter
    ordering = ("number",)

    @extend_schema(responses=CaseSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the disputed facts, oldest first. A filter keeps the cases in which any conflict passes it.

        An agent key that is pinned to no agent sees those with a private memory only when it filters by `agent`.
        """
        reader = self.actor.listing_for(request.query_params.get("agent", ""))
        waiting = Conflict.objects.with_both_sides(access.listed_for, reader).visible_to(reader).open().high()
        firsts = one_for_each_case(cast(ConflictQuerySet, self.filter_queryset(waiting)), self.ordering).with_sides()
        cases = cases_of(self.paginate_queryset(firsts) or [], among=waiting)
        context = context_for(reader, [memory for case in cases for memory in case.memories])
        return self.get_paginated_response(CaseSerializer(cases, many=True, context=context).data)


class SplitOffView(ActorAPIView):
    @extend_schema(request=SplitOffSerializer, responses=NewDecisionSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Take claims out of this conflict's case: their conflicts with the rest become "not a conflict"."""
        decision = split_off(actor=self.actor, conflict_id=pk, **SplitOffSerializer.read(request.data))
        return Response(NewDecisionSerializer(decision, context={"actor": self.actor}).data)
