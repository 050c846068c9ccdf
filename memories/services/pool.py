"""The memories that one search looks among."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from memories.models import Memory

# Up to this many memories, comparing with each is exact, and faster than picking them out of an index that they share
# with a large workflow.
EXACT_SEARCH_LIMIT = 4000
LARGE_FOR_SECONDS = 60
MAX_KNOWN = 1000

# Counting a large pool costs as much as searching it. One that has shrunk is still searched rightly, only slower.
_large_until: dict[int, float] = {}


@dataclass(frozen=True)
class Pool:
    """A query for their ids, compiled once: a search uses it several times, and compiling costs more than most uses."""

    sql: str
    parameters: tuple[Any, ...]
    size: int | None
    """None if there are too many to compare with each."""

    @classmethod
    def of(cls, memories: QuerySet[Memory], *, organisation_id: UUID) -> Self:
        try:
            sql, parameters = memories.order_by().values_list("id").query.sql_with_params()
        except EmptyResultSet:
            return cls("SELECT NULL::uuid AS id WHERE false", (), 0)
        # The present moment and a write's own id differ every time, and say little about the size.
        filters = [repr(value) for value in parameters if not isinstance(value, datetime | UUID)]
        key = hash((organisation_id, sql, *filters))
        if _large_until.get(key, 0) > time.monotonic():
            return cls(sql, tuple(parameters), None)
        size = _count(sql, parameters)
        if size is None:
            if len(_large_until) >= MAX_KNOWN:
                _large_until.clear()
            _large_until[key] = time.monotonic() + LARGE_FOR_SECONDS
        return cls(sql, tuple(parameters), size)

    def has_many_passages(self) -> bool:
        """Too many to compare each with every passage of a long text."""
        return _count(f"SELECT FROM memories_embedding WHERE memory_id IN ({self.sql})", self.parameters) is None


def _count(sql: str, parameters: Any) -> int | None:
    with connection.cursor() as cursor:
        counted = f"SELECT FROM ({sql}) AS pool LIMIT %s"
        cursor.execute(f"SELECT count(*) FROM ({counted}) AS counted", [*parameters, EXACT_SEARCH_LIMIT + 1])
        (size,) = cursor.fetchone()
    return size if size <= EXACT_SEARCH_LIMIT else None
