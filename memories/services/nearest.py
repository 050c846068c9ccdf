"""Finds the memories whose vectors are nearest. The ORM would take longer to write these queries than they take."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import connection

from memories.embedder import Vectors
from memories.services.pool import Pool
from memories.services.vectors import embedder, require_one_model

# A long memory may take several places among the nearest passages.
SPARE_PASSAGES = 40

EXACT_SQL = """
    SELECT memory_id, min(vector <=> asked) AS distance FROM memories_embedding, unnest(%s::vector[]) AS asked
    WHERE model = %s AND memory_id {among} GROUP BY memory_id ORDER BY distance LIMIT %s
"""
# The cast and the width filter repeat the index's definition, which is what lets PostgreSQL use it.
# Statements that are sent together share a transaction, so the settings hold for the query and no longer.
INDEX_SQL = """
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '100', true);
    SELECT memory_id, min(distance) FROM unnest(%s::vector[]) AS asked, LATERAL (
        SELECT memory_id, vector::vector({width}) <=> asked AS distance FROM memories_embedding
        WHERE vector_dims(vector) = {width} AND model = %s AND memory_id IN ({pool}) ORDER BY distance LIMIT %s
    ) AS near GROUP BY memory_id
"""


def nearest(vectors: Vectors, pool: Pool, limit: int, *, also: Collection[UUID] = ()) -> dict[UUID, float]:
    """The memories whose closest passage is closest to any of `vectors`, nearest first, with their similarities.

    Those that are named in `also`, which must be in the pool, are given too, however far off.
    """
    require_one_model()
    if pool.size == 0:
        return {}
    asked = [_as_array(vectors), embedder().name]
    distances = {}
    if pool.size is None or (len(vectors) > 1 and pool.has_many_passages()):
        sql = INDEX_SQL.format(width=vectors.shape[1], pool=pool.sql)
        distances = _distances(sql, [*asked, *pool.parameters, limit + SPARE_PASSAGES])
    # The index gives up when the filter turns away most of what it finds.
    if len(distances) < limit:
        distances = _distances(EXACT_SQL.format(among=f"IN ({pool.sql})"), [*asked, *pool.parameters, limit])
    if unmeasured := list(set(also) - distances.keys()):
        distances |= _distances(EXACT_SQL.format(among="= ANY(%s::uuid[])"), [*asked, unmeasured, None])
    ranked = sorted(distances, key=distances.__getitem__)
    return {pk: 1 - distances[pk] for place, pk in enumerate(ranked) if place < limit or pk in also}


def _as_array(vectors: Vectors) -> list[str]:
    """Nine digits give a float32 back exactly."""
    return [f"[{','.join(f'{value:.9g}' for value in row)}]" for row in vectors.tolist()]


def _distances(sql: str, parameters: list[Any]) -> dict[UUID, float]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        cursor.nextset()  # To the last statement's rows, if there were two.
        return dict(cursor.fetchall())
