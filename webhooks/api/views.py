from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from webhooks.api.serializers import (
    CreateWebhookSerializer,
    DeliverySerializer,
    RedeliveredSerializer,
    UpdateWebhookSerializer,
    WebhookSerializer,
    WebhookWithSecretSerializer,
)
from webhooks.filters import DeliveryFilter
from webhooks.models import Delivery, Webhook
from webhooks.services import subscriptions


class WebhookListView(ActorAPIView):
    queryset = Webhook.objects.none()
    serializer_class = WebhookSerializer

    @extend_schema(operation_id="webhooks_list", responses=WebhookSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the webhooks, newest first, with those that policies own."""
        return self.list_of(subscriptions.list_webhooks(self.actor))

    @extend_schema(request=CreateWebhookSerializer, responses={201: WebhookWithSecretSerializer})
    def post(self, request: Request) -> Response:
        """Subscribe a URL to events. Only this reply has the secret that signs its deliveries."""
        webhook = subscriptions.create_webhook(actor=self.actor, **CreateWebhookSerializer.read(request.data))
        return Response(WebhookWithSecretSerializer(webhook).data, status=201)


class WebhookView(ActorAPIView):
    @extend_schema(responses=WebhookSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """One webhook, with its last success and whether it is failing."""
        return Response(WebhookSerializer(subscriptions.get_webhook(self.actor, pk)).data)

    @extend_schema(request=UpdateWebhookSerializer, responses=WebhookSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        """Change, pause or resume a webhook. Whatever is left out stays as it is."""
        fields = UpdateWebhookSerializer.read(request.data)
        return Response(WebhookSerializer(subscriptions.update_webhook(actor=self.actor, webhook_id=pk, **fields)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Delete the webhook with its log, including what has not been sent."""
        subscriptions.delete_webhook(actor=self.actor, webhook_id=pk)
        return Response(status=204)


class RotateView(ActorAPIView):
    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Make a new secret. The old one signs beside it for 24 hours."""
        return Response(WebhookWithSecretSerializer(subscriptions.rotate_secret(actor=self.actor, webhook_id=pk)).data)


class PingView(ActorAPIView):
    @extend_schema(request=None, responses={202: DeliverySerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        """Queue a `webhook.ping` event, which is tried once."""
        return Response(DeliverySerializer(subscriptions.ping(actor=self.actor, webhook_id=pk)).data, status=202)


class RedeliverMissedView(ActorAPIView):
    @extend_schema(request=None, responses={202: RedeliveredSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        """Send now every delivery that has failed or is waiting for a retry."""
        return Response({"queued": subscriptions.redeliver_missed(actor=self.actor, webhook_id=pk)}, status=202)


class DeliveryListView(ActorAPIView):
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    @extend_schema(operation_id="webhooks_deliveries_list", responses=DeliverySerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """The last 30 days' deliveries, newest first."""
        return self.list_of(subscriptions.list_deliveries(self.actor, pk))


class DeliveryView(ActorAPIView):
    @extend_schema(responses=DeliverySerializer)
    def get(self, request: Request, pk: UUID, delivery_id: UUID) -> Response:
        """One delivery, with its payload and its attempts."""
        return Response(DeliverySerializer(subscriptions.get_delivery(self.actor, pk, delivery_id)).data)


class RedeliverView(ActorAPIView):
    @extend_schema(request=None, responses={202: DeliverySerializer})
    def post(self, request: Request, pk: UUID, delivery_id: UUID) -> Response:
        """Send a delivery again, with the same `webhook-id`."""
        delivery = subscriptions.redeliver(actor=self.actor, webhook_id=pk, delivery_id=delivery_id)
        return Response(DeliverySerializer(delivery).data, status=202)
