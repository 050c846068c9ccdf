"""MEMORY.md and the conflict report as streamed replies, for the API and the pages alike."""

import datetime
import json
from collections.abc import Iterable, Iterator
from functools import partial
from textwrap import indent
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import quote_etag

from accounts.actors import Actor
from conflicts.services.coverage import Coverage, today
from conflicts.services.disputes import disputed_ids
from conflicts.services.reports import report_entries
from memories.services.export import memory_markdown, version_of


def memory_file(actor: Actor, *, agent: str = "", workflow: str = "") -> StreamingHttpResponse:
    reader = actor.as_agent(agent) if agent else actor
    pieces = memory_markdown(actor=reader, workflow=workflow, disputed=partial(disputed_ids, actor=reader))
    response = _attachment("MEMORY.md", "text/markdown; charset=utf-8", pieces)
    response["ETag"] = quote_etag(version_of(reader, workflow=workflow))
    return response


def report_file(
    actor: Actor, *, date: datetime.date | None = None, agent: str = "", workflow: str = ""
) -> StreamingHttpResponse:
    coverage = Coverage.asked_by(actor, date=date or today(), agent=agent, workflow=workflow)
    return _attachment(f"{coverage.date}_conflicts.json", "application/json", _json_array(report_entries(coverage)))


def _attachment(name: str, content_type: str, pieces: Iterator[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        pieces, content_type, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


def _json_array(items: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, item in enumerate(items):
        yield (",\n" if index else "\n") + indent(json.dumps(item, indent=2), "  ")
    yield "\n]\n"
