"""Writing memories, and checking a write without making it."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api_view import ActorAPIView
from common.api.errors import as_refusal, error_body
from common.api.schema import ErrorSerializer
from common.errors import Invalid, Refusal
from conflicts import serializers
from conflicts.serializers import context_for
from conflicts.services.detection.results import Outcome
from conflicts.services.detection.writing import check_memory, write_memory
from memories.serializers import WriteSerializer

MAX_KEY_LENGTH = 255
STATUSES = {Outcome.STORED: 201, Outcome.DUPLICATE: 200, Outcome.BLOCKED: 409}
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location=OpenApiParameter.HEADER, description="A retry with the same key gets the same answer."
)
BLOCKED = PolymorphicProxySerializer("NotStored", [serializers.BlockedSerializer, ErrorSerializer], None)


def read_idempotency_key(request: Request) -> str:
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_KEY_LENGTH or not key.isprintable():
        raise Invalid(f"An Idempotency-Key is at most {MAX_KEY_LENGTH} printable characters.")
    return key


def write(actor: Actor, body: Any, idempotency_key: str) -> tuple[dict[str, Any], int]:
    result = write_memory(actor=actor, idempotency_key=idempotency_key, **WriteSerializer.read(body))
    shape = serializers.BlockedSerializer if result.outcome == Outcome.BLOCKED else serializers.StoredSerializer
    context = context_for(result.author, conflicts=result.conflicts)
    return shape(result, context=context).data, STATUSES[result.outcome]


class BatchView(ActorAPIView):
    @extend_schema(
        request=serializers.BatchSerializer, responses=serializers.BatchResultSerializer, parameters=[IDEMPOTENCY_KEY]
    )
    def post(self, request: Request) -> Response:
        """Write up to 100 memories, in order. A bad or blocked item does not stop the rest."""
        key = read_idempotency_key(request)
        items = serializers.BatchSerializer.read(request.data)["memories"]
        return Response({"results": [self._write(item, key and f"{key}\n{n}") for n, item in enumerate(items)]})

    def _write(self, item: Any, idempotency_key: str) -> dict[str, Any]:
        try:
            body, status = write(self.actor, item, idempotency_key)
        except (ValidationError, Refusal) as error:
            refusal = as_refusal(error)
            body, status = error_body(refusal), refusal.status
        return {"status": status, **body}


class CheckView(ActorAPIView):
    @extend_schema(request=WriteSerializer, responses=serializers.CheckResultSerializer)
    def post(self, request: Request) -> Response:
        """Find what a write would conflict with, whatever the policy. Stores nothing."""
        fields = WriteSerializer.read(request.data)
        result = check_memory(actor=self.actor, **fields)
        context = context_for(self.actor.as_agent(fields.get("agent", "")), [found.other for found in result.conflicts])
        return Response(serializers.CheckResultSerializer(result, context=context).data)
