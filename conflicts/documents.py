"""MEMORY.md, the conflict report and a user's memories as streamed replies, for the API and the pages alike."""

import datetime
import json
from collections.abc import Iterable, Iterator
from functools import partial
from textwrap import indent
from typing import Any

from django.db.models import Count, Max
from django.http import StreamingHttpResponse
from django.utils.crypto import salted_hmac
from django.utils.http import quote_etag
from rest_framework.utils.encoders import JSONEncoder

from accounts.actors import Actor
from common.db import in_chunks
from common.downloads import JSON_LINES, download
from common.errors import NotFound
from conflicts.models import Conflict
from conflicts.serializers import context_for
from conflicts.services.disputes import disputed_ids
from conflicts.services.scans.coverage import Coverage, today
from conflicts.services.summaries.reports import report_entries
from memories.models import Memory
from memories.serializers import MemorySerializer
from memories.services import decision_log
from memories.services.export import CHUNK, exported_memories, memory_markdown


def memory_file(actor: Actor, *, agent: str = "", workflow: str = "") -> StreamingHttpResponse:
    reader, workflow = actor.as_agent(agent) if agent else actor, actor.choose_workflow(workflow)
    pieces = memory_markdown(actor=reader, workflow=workflow, disputed=partial(disputed_ids, actor=reader))
    response = download("MEMORY.md", "text/markdown; charset=utf-8", pieces)
    response["ETag"] = quote_etag(_version_of(reader, workflow))
    return response


def report_file(
    actor: Actor, *, date: datetime.date | None = None, agent: str = "", workflow: str = ""
) -> StreamingHttpResponse:
    coverage = Coverage.asked_by(actor, date=date or today(), agent=agent, workflow=workflow)
    return download(f"{coverage.date}_conflicts.json", "application/json", _json_array(report_entries(coverage)))


def user_file(actor: Actor, *, user_id: str) -> StreamingHttpResponse:
    actor.require_staff("export a user's memories")
    memories = Memory.objects.visible_to(actor).filter(user_id=user_id).order_by("created_at", "pk")
    if not memories.exists():
        raise NotFound("No memory has this user_id.")

    def lines() -> Iterator[str]:
        for chunk in in_chunks(memories, CHUNK):
            for memory in MemorySerializer(chunk, many=True, context=context_for(actor, chunk)).data:
                yield json.dumps(memory, cls=JSONEncoder, ensure_ascii=False) + "\n"

    return download("user-memories.jsonl", f"{JSON_LINES}; charset=utf-8", lines())


def _version_of(reader: Actor, workflow: str) -> str:
    """MEMORY.md's ETag. The counts catch what changes it without a decision: time passing, and a new dispute."""
    memories = exported_memories(reader, workflow=workflow).aggregate(Count("pk"), Max("valid_from"))
    disputes = Conflict.objects.readable_by(reader).open().high().count()
    state = (
        reader.organisation.pk,
        reader.agent,
        reader.end_user,
        workflow,
        decision_log.latest_number(reader.organisation),
        memories,
        disputes,
    )
    return salted_hmac("MEMORY.md", repr(state)).hexdigest()


def _json_array(items: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, item in enumerate(items):
        yield (",\n" if index else "\n") + indent(json.dumps(item, indent=2), "  ")
    yield "\n]\n"
