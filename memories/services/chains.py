"""Follows the links from superseded memories to their successors."""

from collections.abc import Collection
from uuid import UUID

from django.db import connection
from django.db.models import Q
from django.db.models.expressions import RawSQL

from accounts.models import Organisation
from memories.models import Memory

LINKED_SQL = """
    WITH RECURSIVE chain(id, successor) AS (
        SELECT id, superseded_by_id FROM memories_memory WHERE id = %s
        UNION
        SELECT memory.id, memory.superseded_by_id
        FROM memories_memory memory JOIN chain ON memory.id = chain.successor OR memory.superseded_by_id = chain.id
    )
    SELECT id FROM chain
"""
SUCCESSORS_SQL = """
    WITH RECURSIVE chain(id, successor) AS (
        SELECT id, superseded_by_id FROM memories_memory WHERE id = ANY(%s)
        UNION
        SELECT memory.id, memory.superseded_by_id FROM memories_memory memory JOIN chain ON memory.id = chain.successor
    )
    SELECT id, successor FROM chain
"""
# Walks back from every end of a chain. What is never reached that way has no end.
ENDLESS_SQL = """
    WITH RECURSIVE store AS NOT MATERIALIZED (
        SELECT id, superseded_by_id FROM memories_memory WHERE organisation_id = COALESCE(%s, organisation_id)
    ), ending(id) AS (
        SELECT id FROM store WHERE superseded_by_id IS NULL
        UNION ALL
        SELECT store.id FROM store JOIN ending ON store.superseded_by_id = ending.id
    )
    SELECT id FROM store EXCEPT SELECT id FROM ending
"""


def linked_to(memory: Memory) -> Q:
    """The memory and all that supersession links it to, in either direction."""
    return Q(pk__in=RawSQL(LINKED_SQL, [memory.pk]))


def in_a_cycle(organisation: Organisation | None = None) -> Q:
    """Memories whose links go round in a circle, or lead into one."""
    return Q(pk__in=RawSQL(ENDLESS_SQL, [organisation and organisation.pk]))


def successors_from(starts: Collection[UUID]) -> dict[UUID, UUID | None]:
    """Each of these memories, and each that came after them, with its successor."""
    if not starts:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(SUCCESSORS_SQL, [list(starts)])
        return dict(cursor.fetchall())


def last_in_chain(starts: Collection[UUID]) -> dict[UUID, UUID]:
    successors = successors_from(starts)
    last = {}
    for start in starts:
        end = start
        while successor := successors[end]:
            end = successor
        last[start] = end
    return last
