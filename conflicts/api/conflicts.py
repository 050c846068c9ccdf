from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from conflicts import serializers
from conflicts.filters import ConflictFilter
from conflicts.models import Conflict
from conflicts.serializers import ConflictSerializer, context_for
from conflicts.services.review.bulk import resolve_in_bulk
from conflicts.services.review.queue import MOST_READ, with_readers
from conflicts.services.review.resolution import get_conflict, keep_one, resolve_conflict
from conflicts.services.triage.spot_checks import answer_spot_check
from memories import access


class ConflictListView(ActorAPIView):
    queryset = Conflict.objects.none()
    filterset_class = ConflictFilter

    @property
    def ordering(self) -> tuple[str, ...]:
        return (MOST_READ, "-number") if self.request.query_params.get("sort") == "readers" else ("-number",)

    @extend_schema(
        operation_id="conflicts_list",
        parameters=[OpenApiParameter("sort", enum=["readers"], description="The most read first.")],
        responses=serializers.ListedConflictSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """List conflicts of every status, newest first.

        An agent key that is pinned to no agent sees those with a private memory only when it filters by `agent`.
        """
        reader = self.actor.listing_for(request.query_params.get("agent", ""))
        conflicts = Conflict.objects.with_both_sides(access.listed_for, reader).with_sides()
        page = self.page_of(with_readers(conflicts.visible_to(reader)))
        context = context_for(reader, conflicts=page)
        return self.get_paginated_response(serializers.ListedConflictSerializer(page, many=True, context=context).data)


class ConflictView(ActorAPIView):
    @extend_schema(responses=ConflictSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """One conflict with both its memories, and its resolution if it has one."""
        conflict = get_conflict(self.actor, pk)
        return Response(ConflictSerializer(conflict, context=context_for(self.actor, conflicts=[conflict])).data)


class ResolveView(ActorAPIView):
    @extend_schema(request=serializers.ResolveSerializer, responses=serializers.ResolvedConflictSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Decide an open conflict, or overturn what a policy or a rule decided."""
        fields = serializers.ResolveSerializer.read(request.data)
        decision = resolve_conflict(actor=self.actor, conflict_id=pk, **fields)
        conflict = get_conflict(self.actor, pk)
        context = context_for(self.actor, conflicts=[conflict]) | {"decision": decision}
        return Response(serializers.ResolvedConflictSerializer(conflict, context=context).data)


class SpotCheckView(ActorAPIView):
    serializer_class = serializers.SpotCheckSerializer

    def post(self, request: Request, pk: UUID) -> Response:
        """Say whether a rule settled this conflict rightly. It changes no memory."""
        fields = serializers.SpotCheckSerializer.read(request.data)
        return Response(self.get_serializer(answer_spot_check(actor=self.actor, conflict_id=pk, **fields)).data)


class KeepOneView(ActorAPIView):
    @extend_schema(request=serializers.KeepOneSerializer, responses=serializers.NewDecisionSerializer)
    def post(self, request: Request) -> Response:
        """Keep one of several disputed versions of a fact and retire the others, in one decision."""
        decision = keep_one(actor=self.actor, **serializers.KeepOneSerializer.read(request.data))
        return Response(serializers.NewDecisionSerializer(decision, context={"actor": self.actor}).data)


class BulkView(ActorAPIView):
    @extend_schema(request=serializers.BulkSerializer, responses=serializers.BulkReportSerializer)
    def post(self, request: Request) -> Response:
        """Apply one action to many conflicts, or preview that."""
        report = resolve_in_bulk(actor=self.actor, **serializers.BulkSerializer.read(request.data))
        return Response(serializers.BulkReportSerializer(report).data)
