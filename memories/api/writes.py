"""Writing memories, and checking a write without making it."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api_view import ActorAPIView
from common.admission import Busy
from common.api.errors import as_refusal, error_body
from common.api.schema import ErrorSerializer
from common.batches import answer_in_order
from common.errors import Invalid, Refusal
from conflicts.serializers import context_for
from conflicts.services.detection.idempotency import IdempotencyKey
from conflicts.services.detection.results import Outcome
from conflicts.services.detection.writing import check_memory, write_memory
from memories.api import replies
from memories.serializers import BatchSerializer, WriteSerializer

MAX_KEY_LENGTH = 255
STATUSES = {Outcome.STORED: 201, Outcome.DUPLICATE: 200, Outcome.BLOCKED: 409}
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location=OpenApiParameter.HEADER, description="A retry with the same key gets the same answer."
)
BLOCKED = PolymorphicProxySerializer("NotStored", [replies.BlockedSerializer, ErrorSerializer], None)


def read_idempotency_key(request: Request, *, batch_size: int | None = None) -> IdempotencyKey | None:
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_KEY_LENGTH or not key.isprintable():
        raise Invalid(f"An Idempotency-Key is at most {MAX_KEY_LENGTH} printable characters.")
    return IdempotencyKey(key, batch_size) if key else None


def write(actor: Actor, fields: dict[str, Any], key: IdempotencyKey | None) -> tuple[dict[str, Any], int]:
    result = write_memory(actor=actor, idempotency_key=key, **fields)
    shape = replies.BlockedSerializer if result.outcome == Outcome.BLOCKED else replies.StoredSerializer
    context = context_for(result.author, conflicts=result.conflicts)
    return shape(result, context=context).data, STATUSES[result.outcome]


class BatchView(ActorAPIView):
    @extend_schema(request=BatchSerializer, responses=replies.BatchResultSerializer, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request) -> Response:
        """Write up to 100 memories, in order. A bad or blocked item does not stop the rest, but the time limit does."""
        bodies = BatchSerializer.read(request.data)["memories"]
        key = read_idempotency_key(request, batch_size=len(bodies))
        items = [self._read(body) for body in bodies]
        if key:
            key.require_same_batch(self.actor, [{} if isinstance(item, Refusal) else item for item in items])
        answers = list(answer_in_order(range(len(items)), lambda n: self._write(items[n], key and key.for_item(n))))
        results = [_refused(answer) if isinstance(answer, Busy) else answer for answer in answers]
        send_again = [place for place, answer in enumerate(answers) if isinstance(answer, Busy)]
        return Response({"results": results, "send_again": send_again})

    def _read(self, body: Any) -> dict[str, Any] | Refusal:
        try:
            return WriteSerializer.read(body)
        except ValidationError as error:
            return as_refusal(error)

    def _write(self, item: dict[str, Any] | Refusal, key: IdempotencyKey | None) -> dict[str, Any]:
        if isinstance(item, Refusal):
            return _refused(item)
        try:
            body, status = write(self.actor, item, key)
        except Busy:
            raise
        except Refusal as refusal:
            return _refused(refusal)
        return {"status": status, **body}


def _refused(refusal: Refusal) -> dict[str, Any]:
    return {"status": refusal.status, **error_body(refusal)}


class CheckView(ActorAPIView):
    @extend_schema(request=WriteSerializer, responses=replies.CheckResultSerializer)
    def post(self, request: Request) -> Response:
        """Find what a write would come to, and what it would conflict with under any policy. Stores nothing."""
        fields = WriteSerializer.read(request.data)
        result = check_memory(actor=self.actor, **fields)
        context = context_for(self.actor.as_agent(fields.get("agent", "")), [found.other for found in result.conflicts])
        return Response(replies.CheckResultSerializer(result, context=context).data)
