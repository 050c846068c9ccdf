"""Recall by meaning and by time."""

from typing import Any

from django.db.models import Q
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from compat.memanto import inputs, shapes
from compat.memanto.views.base import SessionView
from memories.models import Memory, MemoryQuerySet, Status
from memories.period import valid_at
from memories.services import readings
from memories.services.past import recallable
from memories.services.search import search

LOOKUPS = {"type": "type__in", "created_after": "created_at__gte", "created_before": "created_at__lte"}


def _filtered(memories: MemoryQuerySet, filters: dict[str, Any], *, tag_lookup: str) -> MemoryQuerySet:
    lookups = LOOKUPS | {"tags": tag_lookup}
    return memories.filter(**{lookup: filters[name] for name, lookup in lookups.items() if filters.get(name)})


class BaseRecallView(SessionView):
    def with_status(self, status: str) -> MemoryQuerySet:
        memories = self.known_memories().filter(valid_at(timezone.now()))
        if status == Status.EXPIRED:
            return memories.filter(Q(status=Status.EXPIRED) | Q(expires_at__lte=timezone.now()))
        return memories.active() if status == Status.ACTIVE else memories

    def hand_out(self, memories: list[Memory]) -> list[dict[str, Any]]:
        readings.record([memory for memory in memories if memory.is_active], actor=self.actor)
        return shapes.memory_objects(memories)


class RecallView(BaseRecallView):
    def post(self, request: Request, agent: str) -> Response:
        fields = inputs.Search.read(request.data)
        among = _filtered(self.with_status(fields["status"]), fields, tag_lookup="tags__contains")
        found = search(fields["query"], among, fields["limit"], actor=self.actor)
        scores = {hit.memory: max(hit.score, 0.0) for hit in found}
        hits = [memory for memory, score in scores.items() if score >= fields.get("min_similarity", 0)]
        memories = [
            shown | {"score": round(scores[hit], 6)} for hit, shown in zip(hits, self.hand_out(hits), strict=True)
        ]
        return self.reply(query=fields["query"], memories=memories, count=len(memories))


class TemporalView(BaseRecallView):
    def newest_first(self, memories: MemoryQuerySet, filters: dict[str, Any]) -> MemoryQuerySet:
        return _filtered(memories, filters, tag_lookup="tags__overlap").order_by("-created_at", "pk")

    def listing(self, mode: str, memories: list[dict[str, Any]], **fields: Any) -> Response:
        unused = dict.fromkeys(["total_available", "as_of_date", "since_date"])
        return self.reply(memories=memories, count=len(memories), temporal_mode=mode, **unused | fields)


class AsOfView(TemporalView):
    def post(self, request: Request, agent: str) -> Response:
        fields = inputs.AsOf.read(request.data)
        memories = self.newest_first(recallable(Memory.objects.visible_to(self.actor), as_of=fields["as_of"]), fields)
        shown = [shapes.memory_object(memory) for memory in memories[: fields["limit"]]]
        return self.listing("as_of", shown, as_of_date=fields["as_of"])


class ChangedSinceView(TemporalView):
    def post(self, request: Request, agent: str) -> Response:
        fields = inputs.ChangedSince.read(request.data)
        memories = self.newest_first(self.with_status(fields["status"]), fields).filter(created_at__gt=fields["since"])
        shown = [memory | {"change_type": "created"} for memory in self.hand_out(list(memories[: fields["limit"]]))]
        return self.listing("changed_since", shown, since_date=fields["since"])


class RecentView(TemporalView):
    def post(self, request: Request, agent: str) -> Response:
        fields = inputs.Filters.read(request.data)
        memories = self.newest_first(self.with_status(fields["status"]), fields)
        shown = self.hand_out(list(memories[: fields["limit"]]))
        return self.listing("recent", shown, total_available=memories.count())
