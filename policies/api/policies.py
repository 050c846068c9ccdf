from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Input, Label
from policies.behaviours import PolicyName
from policies.models import Policy
from policies.services import delete_policy, list_policies, set_policy


class SetPolicySerializer(Input):
    refuses_restrictions = True

    policy = serializers.ChoiceField(PolicyName.choices, source="name")
    workflow = Label(help_text="Leave it out for the organisation's own policy.")
    webhook_url = Label(max_length=2000, help_text="Under human_in_loop, gets a POST for each held write.")


class PolicySerializer(serializers.ModelSerializer):
    policy = serializers.ChoiceField(PolicyName.choices, source="name")
    workflow = Label(required=True)
    webhook_url = Label(
        source="masked_webhook_url",
        required=True,
        max_length=2000,
        help_text="For admins only, and with `***` for its credentials.",
    )

    class Meta:
        model = Policy
        fields = ["id", "policy", "workflow", "webhook_url", "created_at", "updated_at"]
        read_only_fields = fields

    def to_representation(self, policy: Policy) -> dict[str, Any]:
        return super().to_representation(policy) | ({} if self.context["actor"].is_admin else {"webhook_url": None})


class PolicyListView(ActorAPIView):
    serializer_class = PolicySerializer
    ordering = ("created_at", "pk")

    @extend_schema(responses=PolicySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the policies that are set, for the organisation and for workflows. Only admins see `webhook_url`."""
        return self.list_of(list_policies(self.actor))

    @extend_schema(request=SetPolicySerializer)
    def put(self, request: Request) -> Response:
        """Set the organisation's policy or one workflow's."""
        return Response(
            self.get_serializer(set_policy(actor=self.actor, **SetPolicySerializer.read(request.data))).data
        )


class PolicyView(ActorAPIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Delete a policy. A workflow falls back to the organisation's, and the organisation to `ignore`."""
        delete_policy(actor=self.actor, policy_id=pk)
        return Response(status=204)
