"""MEMORY.md and the conflict report as streamed replies, for the API and the pages alike."""

import datetime
import json
from collections.abc import Iterable, Iterator
from functools import partial
from textwrap import indent
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.crypto import salted_hmac
from django.utils.http import quote_etag

from accounts.actors import Actor
from common.downloads import download
from conflicts.models import Conflict
from conflicts.services.disputes import disputed_ids
from conflicts.services.scans.coverage import Coverage, today
from conflicts.services.summaries.reports import report_entries
from memories.services import decision_log
from memories.services.export import exported_memories, memory_markdown


def memory_file(actor: Actor, *, agent: str = "", workflow: str = "") -> StreamingHttpResponse:
    reader = actor.as_agent(agent) if agent else actor
    pieces = memory_markdown(actor=reader, workflow=workflow, disputed=partial(disputed_ids, actor=reader))
    response = download("MEMORY.md", "text/markdown; charset=utf-8", pieces)
    response["ETag"] = quote_etag(_version_of(reader, workflow))
    return response


def report_file(
    actor: Actor, *, date: datetime.date | None = None, agent: str = "", workflow: str = ""
) -> StreamingHttpResponse:
    coverage = Coverage.asked_by(actor, date=date or today(), agent=agent, workflow=workflow)
    return download(f"{coverage.date}_conflicts.json", "application/json", _json_array(report_entries(coverage)))


def _version_of(reader: Actor, workflow: str) -> str:
    """The counts show what changes MEMORY.md without a decision: an expiry before its sweep, and a new dispute."""
    memories = exported_memories(reader, workflow=workflow).count()
    disputes = Conflict.objects.readable_by(reader).open().high().count()
    state = (
        reader.organisation.pk,
        reader.agent,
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
