"""Storing, deleting, expiring and restoring."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from common.admission import Busy
from common.batches import answer_in_order
from common.links import public_url
from common.lookups import find
from compat.memanto import inputs, shapes
from compat.memanto.errors import MemantoError
from compat.memanto.views.base import SessionView
from conflicts.services import lifecycle
from conflicts.services.detection.results import Outcome, WriteResult
from conflicts.services.detection.writing import write_memory
from memories.models import Memory, Status
from memories.reach import Scope


def _why_blocked(result: WriteResult) -> str:
    blocker = f"rule “{result.decision.rule}”" if result.decision.rule else f"{result.policy} policy"
    return f"The {blocker} blocked this write, which is now {result.memory.status}."


class WriteView(SessionView):
    def write(self, fields: dict[str, Any]) -> WriteResult:
        return write_memory(actor=self.actor, scope=Scope.PRIVATE, **fields)


class RememberView(WriteView):
    def post(self, request: Request, agent: str) -> Response:
        result = self.write(inputs.NewMemory.read(request.data))
        memory = result.memory
        if result.outcome == Outcome.BLOCKED:
            reviews = [public_url("review", conflict.pk) for conflict in result.conflicts if conflict.is_high]
            raise MemantoError.named(
                409, "WriteBlocked", _why_blocked(result), memory_id=memory.pk, review_urls=reviews
            )
        return self.reply(
            memory_id=memory.pk,
            namespace=self.session.agent.namespace,
            status="queued",
            provenance=memory.provenance,
            confidence=memory.confidence,
            type=memory.type,
        )


class BatchRememberView(WriteView):
    def post(self, request: Request, agent: str) -> Response:
        items = inputs.Batch.read(request.data)["memories"]
        for item in items:  # The refusal answers the whole batch, so it must come before any of it is written.
            self.actor.for_user(item.get("user_id", ""))
        answers = answer_in_order(items, self._result)
        results = [_batch_result(None, refusal=each.message) if isinstance(each, Busy) else each for each in answers]
        failed = sum(result["status"] == "failed" for result in results)
        return self.reply(
            namespace=self.session.agent.namespace,
            total_submitted=len(results),
            successful=len(results) - failed,
            failed=failed,
            results=results,
        )

    def _result(self, item: dict[str, Any]) -> dict[str, Any]:
        if item.pop("status") == Status.EXPIRED:
            # It would have to be written as active first, and could displace a memory that is still true.
            return _batch_result(None, refusal="A memory cannot be stored as expired.")
        result = self.write(item)
        return _batch_result(result.memory, refusal=_why_blocked(result) if result.outcome == Outcome.BLOCKED else None)


def _batch_result(memory: Memory | None, *, refusal: str | None) -> dict[str, Any]:
    return {
        "id": memory and memory.pk,
        "type": memory and memory.type,
        "status": "failed" if refusal else "queued",
        "action": "rejected" if refusal else "store",
        "reason": refusal,
        "error": refusal,
    }


class OwnMemoryView(SessionView):
    def own_memory(self, pk: str) -> Memory:
        """The team's memories can be recalled here, but only the agent's own can be changed, whatever the key."""
        return find(self.known_memories().filter(agent=self.actor.agent), pk)


class MemoryView(OwnMemoryView):
    def delete(self, request: Request, agent: str, pk: str) -> Response:
        memory = self.own_memory(pk)
        lifecycle.delete_memory(actor=self.actor, memory_id=memory.pk, even_if_expired=True)
        return self.reply(memory_id=memory.pk, namespace=self.session.agent.namespace, status="deleted")


class ExpireView(OwnMemoryView):
    def post(self, request: Request, agent: str, pk: str) -> Response:
        reason = inputs.Expiry.read(request.data)["reason"]
        memory = self.own_memory(pk)
        if memory.is_active:
            lifecycle.expire_memory(actor=self.actor, memory_id=memory.pk, note=reason)
            memory.status = Status.EXPIRED
        return self.reply(memory_id=memory.pk, **shapes.expiries([memory])[memory.pk])


class RestoreView(OwnMemoryView):
    def post(self, request: Request, agent: str, pk: str) -> Response:
        memory = self.own_memory(pk)
        if not memory.is_active:
            lifecycle.restore_memory(actor=self.actor, memory_id=memory.pk)
        return self.reply(memory_id=memory.pk, status=Status.ACTIVE)
