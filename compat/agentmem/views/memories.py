import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.http import StreamingHttpResponse
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from accounts.actors import Actor
from common.admission import Busy
from common.api.errors import as_refusal, error_body
from common.batches import answer_in_order
from common.errors import NotFound, Refusal, WrongState
from common.lookups import find
from compat.agentmem import inputs, shapes
from compat.agentmem.shapes import Shape
from compat.agentmem.views.base import AgentMemView
from conflicts.services.detection.replacing import tag_for
from conflicts.services.detection.results import WriteResult
from conflicts.services.detection.writing import check_memory, write_memory
from conflicts.services.lifecycle import delete_memory
from memories.api.writes import STATUSES
from memories.models import Memory
from memories.services.recall import recall


def write(actor: Actor, body: Any) -> WriteResult:
    fields = inputs.WriteInput.read(body)
    if fact_key := fields.get("fact_key"):
        fields["tags"] = [tag_for(fact_key)]
    return write_memory(actor=actor, **fields)


def search(actor: Actor, body: Any) -> list[Shape]:
    fields = inputs.SearchInput.read(body)
    hits = recall(actor=actor.as_agent(fields.pop("agent")).for_user(fields.pop("user_id", "")), **fields)
    return [shapes.hit(hit.memory, hit.score) for hit in hits]


def answer_each(items: list[Any], answer: Callable[[Any], Any]) -> Response:
    """A bad item does not stop the rest."""

    def answer_one(item: Any) -> Any:
        try:
            return answer(item)
        except Busy:
            raise
        except (ValidationError, Refusal) as error:
            return error_body(as_refusal(error))

    answers = answer_in_order(items, answer_one)
    return Response({"results": [error_body(each) if isinstance(each, Busy) else each for each in answers]})


def json_array(items: Iterable[Shape]) -> Iterator[str]:
    yield "["
    for n, item in enumerate(items):
        yield ("," if n else "") + json.dumps(item, cls=JSONEncoder)
    yield "]"


class WriteView(AgentMemView):
    def post(self, request: Request) -> Response:
        result = write(self.actor, request.data)
        return Response(shapes.write_reply(result), status=STATUSES[result.outcome])


class BatchWriteView(AgentMemView):
    def post(self, request: Request) -> Response:
        items = inputs.BatchWriteInput.read(request.data)["writes"]
        return answer_each(items, lambda item: shapes.write_reply(write(self.actor, item)))


class SearchView(AgentMemView):
    def post(self, request: Request) -> Response:
        return Response(search(self.actor, request.data))


class BatchSearchView(AgentMemView):
    def post(self, request: Request) -> Response:
        items = inputs.BatchSearchInput.read(request.data)["searches"]
        return answer_each(items, lambda item: search(self.actor, item))


class CheckView(AgentMemView):
    def post(self, request: Request) -> Response:
        return Response(shapes.check_reply(check_memory(actor=self.actor, **inputs.CheckInput.read(request.data))))


class MemoryView(AgentMemView):
    def get(self, request: Request, pk: str) -> Response:
        return Response(shapes.memory(find(Memory.objects.visible_to(self.actor).active(), pk)))

    def delete(self, request: Request, pk: str) -> Response:
        with suppress(NotFound, WrongState):  # To AgentMem, a memory that is unknown or already gone is deleted.
            delete_memory(actor=self.actor, memory_id=pk)
        return Response(status=204)


class HistoryView(AgentMemView):
    def get(self, request: Request, pk: str) -> Response:
        memories = shapes.with_deletion_times(Memory.objects.visible_to(self.actor))
        memory = find(memories, pk)
        successor = memories.filter(predecessors=memory).first()
        predecessors = memories.filter(superseded_by=memory).order_by("created_at")
        return Response(
            {
                "memory": shapes.memory(memory),
                "supersededBy": successor and shapes.memory(successor),
                "supersedes": [shapes.memory(old) for old in predecessors],
            }
        )


class WorkflowView(AgentMemView):
    def get(self, request: Request, workflow: str) -> StreamingHttpResponse:
        """The format has no paging, so the list is streamed."""
        memories = Memory.objects.visible_to(replace(self.actor, acts_as_agent=True)).current()
        memories = memories.filter(workflow=workflow).order_by("-created_at")
        hits = (shapes.hit(memory, score=0) for memory in memories.iterator(chunk_size=500))
        return StreamingHttpResponse(json_array(hits), content_type="application/json")
