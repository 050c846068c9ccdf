"""What the stages share in handling staged rows: their JSON, their batches, and clearing them away."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

from transfer.models import Import

BATCH_ROWS = 200
# Embedding this much text takes seconds, which keeps a turn short even with long memories.
BATCH_CHARACTERS = 100_000

T = TypeVar("T")


def discard(job: Import) -> None:
    """Delete its upload and its staged rows."""
    job.chunks.all().delete()
    job.staged_rows.all().delete()


def refresh_statistics(*models: type[Model]) -> None:
    """Until autovacuum comes round, PostgreSQL plans as if a table that was just filled were still empty."""
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(model._meta.db_table for model in models)}")


def as_json(value: Any) -> str:
    """Unlike Django's encoder, this keeps a time's microseconds, by which the log is ordered."""
    return json.dumps(value, default=str)


def in_batches(items: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    """A batch is full at BATCH_ROWS items, or when their lengths add up to BATCH_CHARACTERS."""
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if len(batch) == BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
