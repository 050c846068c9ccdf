from typing import Any, cast
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.lookups import find
from conflicts.services.triage.trust import records_of
from policies.rules import create_rule, delete_rule, list_rules, update_rule
from policies.serializers import RuleInputSerializer, RuleSerializer


class RuleListView(ActorAPIView):
    serializer_class = RuleSerializer
    ordering = ("position", "pk")

    @extend_schema(responses=RuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the triage rules, in the order in which they are tried."""
        rules = self.page_of(list_rules(self.actor))
        return self.get_paginated_response(
            RuleSerializer(rules, many=True, context={"records": records_of(rules)}).data
        )

    @extend_schema(request=RuleInputSerializer, responses={201: RuleSerializer})
    def post(self, request: Request) -> Response:
        """Add a triage rule. Without a `position`, it is tried last."""
        rule = create_rule(actor=self.actor, **RuleInputSerializer.read(request.data))
        return Response(self.get_serializer(rule).data, status=201)


class RuleView(ActorAPIView):
    serializer_class = RuleSerializer

    def get(self, request: Request, pk: UUID) -> Response:
        """One triage rule."""
        return Response(self.get_serializer(find(list_rules(self.actor), pk)).data)

    @extend_schema(request=RuleInputSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        """Change a triage rule.

        `when` is replaced as a whole. `"after_hours": null` makes the rule decide writes as they arrive.
        """
        find(list_rules(self.actor), pk)
        changes = RuleInputSerializer(data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        cleared = {"after_hours": None} if "after_hours" in cast(dict[str, Any], request.data) else {}
        rule = update_rule(actor=self.actor, rule_id=pk, **cleared | changes.validated_data)
        return Response(self.get_serializer(rule).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Delete a triage rule. What it decided stands, and can still be overturned or rolled back."""
        delete_rule(actor=self.actor, rule_id=pk)
        return Response(status=204)
