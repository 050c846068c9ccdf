"""Policies and webhooks."""

from secrets import token_hex

from rest_framework.request import Request
from rest_framework.response import Response

from compat.agentmem import inputs, shapes
from compat.agentmem.views.base import AgentMemView
from policies.services import delete_policy, list_policies, set_policy
from webhooks.api.serializers import CreateWebhookSerializer
from webhooks.services import subscriptions


class PolicyListView(AgentMemView):
    serializer_class = shapes.PolicyShape

    def get(self, request: Request) -> Response:
        return Response({"policies": self.get_serializer(list_policies(self.actor), many=True).data})

    def put(self, request: Request) -> Response:
        policy = set_policy(actor=self.actor, **inputs.PolicyInput.read(request.data))
        return Response(self.get_serializer(policy).data)


class PolicyView(AgentMemView):
    def delete(self, request: Request, pk: str) -> Response:
        delete_policy(actor=self.actor, policy_id=pk)
        return Response(status=204)


class WebhookListView(AgentMemView):
    def get(self, request: Request) -> Response:
        webhooks = subscriptions.list_webhooks(self.actor).filter(for_policy=False)
        return Response({"webhooks": [shapes.webhook(webhook) for webhook in webhooks]})

    def post(self, request: Request) -> Response:
        fields = CreateWebhookSerializer.read(request.data)
        # AgentMem's secrets are hex. 64 hex digits are valid base64 too, so Standard Webhooks can use them as they are.
        webhook = subscriptions.create_webhook(actor=self.actor, secret=token_hex(32), **fields)
        return Response(shapes.webhook(webhook) | {"secret": webhook.secret}, status=201)


class WebhookView(AgentMemView):
    def patch(self, request: Request, pk: str) -> Response:
        fields = inputs.ActiveInput.read(request.data)
        return Response(shapes.webhook(subscriptions.update_webhook(actor=self.actor, webhook_id=pk, **fields)))

    def delete(self, request: Request, pk: str) -> Response:
        subscriptions.delete_webhook(actor=self.actor, webhook_id=pk)
        return Response(status=204)
