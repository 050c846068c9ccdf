from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.text import slugify

from accounts.actors import Actor
from accounts.models import Organisation
from accounts.services.audit import audit
from common.downloads import JSON_LINES, download
from conflicts.models import Conflict
from transfer.archive.tables import END, HEADER, TABLES, VERSION
from transfer.readers import ARCHIVE_MARK
from transfer.services.staging import as_json, in_batches


def export_organisation(*, actor: Actor) -> Iterator[str]:
    """The organisation's memories and their whole history as they stood at one moment, in pieces of text."""
    actor.require_admin("export the organisation")
    audit(actor, "organisation.exported", "Exported every memory, with its history.")
    lines = (as_json(record) + "\n" for record in _records(actor.organisation))
    return ("".join(batch) for batch in in_batches(lines, len))


def archive_download(actor: Actor) -> StreamingHttpResponse:
    filename = f"tiebreak-{slugify(actor.organisation.name) or 'export'}-{timezone.now():%Y-%m-%d}.jsonl"
    return download(filename, JSON_LINES, export_organisation(actor=actor))


def _records(organisation: Organisation) -> Iterator[dict[str, Any]]:
    counts = dict.fromkeys(TABLES, 0)
    with _snapshot():
        yield {ARCHIVE_MARK: VERSION, "table": HEADER, "organisation": organisation.name, "exported_at": timezone.now()}
        for table in TABLES.values():
            ruling = {"ruled_by": F("ruling__decision")} if table.model is Conflict else {}
            rows = table.rows_of(organisation).order_by(table.order, "pk").values(*table.columns, **ruling)
            for row in rows.iterator(chunk_size=500):
                counts[table.name] += 1
                yield {"table": table.name, **row}
    yield {"table": END, "counts": counts}


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query sees the same moment, and no writer waits."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield
