"""Finds memories by their rarer words, which embeddings blur: ids, hashes, versions and names."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import connection

from memories.services.pool import Pool
from memories.words import words_in

# A word that this many of the searched memories have says nothing. Counting stops there, which bounds its cost.
COMMON = 100

INSERT_SQL = """
    INSERT INTO memories_word (key, owner, memory_id) SELECT * FROM unnest(%s::bigint[], %s::bigint[], %s::uuid[])
    ON CONFLICT DO NOTHING
"""
FEW_HOLDERS_SQL = """
    SELECT key, array_agg(memory_id) FROM memories_word WHERE key = ANY(%s::bigint[]) AND memory_id IN ({pool})
    GROUP BY key HAVING count(*) < {common}
"""
# OFFSET 0 makes PostgreSQL test the word's memories one by one, instead of gathering all that are searched.
MANY_HOLDERS_SQL = """
    WITH found AS MATERIALIZED (
        SELECT key, ARRAY(
            SELECT memory_id FROM memories_word word
            WHERE word.key = asked.key AND {owners}
                AND EXISTS (SELECT FROM ({pool}) AS pool WHERE pool.id = word.memory_id OFFSET 0)
            ORDER BY word.key, word.owner LIMIT {common}
        ) AS ids
        FROM unnest(%s::bigint[]) AS asked(key)
    )
    SELECT key, ids FROM found WHERE cardinality(ids) BETWEEN 1 AND {common} - 1
"""


def add(memories: Iterable[Any]) -> None:
    """Index their words. They need only `pk`, `organisation_id`, `user_id` and `content`, as in a migration."""
    rows = [
        (_digest(f"{memory.organisation_id} {word}"), owner, memory.pk)
        for memory in memories
        for owner in [_digest(memory.user_id)]
        for word in words_in(memory.content)
    ]
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(INSERT_SQL, [list(column) for column in zip(*rows, strict=True)])


def evidence(
    weights: Mapping[str, float], pool: Pool, *, organisation_id: UUID, users: Sequence[str] | None
) -> dict[UUID, float]:
    """For the memories that have any of these words, the sum of the words' weights, each scaled by its rarity.

    Only the pool is counted, so nothing that the caller may not read moves the result. `users` are those whose memories
    it may hold.
    """
    by_key = {_digest(f"{organisation_id} {word}"): weight for word, weight in weights.items()}
    holders = _holders_among_many(by_key, pool, users) if pool.size is None else _holders_among_few(by_key, pool)
    common = COMMON if pool.size is None else min(COMMON, pool.size + 1)
    sums: dict[UUID, float] = defaultdict(float)
    for key, ids in sorted(holders.items()):  # In one order, so that the same words give exactly the same sum.
        rarity = 1 - math.log(len(ids), max(common, 2)) ** 2
        for pk in ids:
            sums[pk] += by_key[key] * max(rarity, 0)
    return dict(sums)


def _holders_among_few(keys: Collection[int], pool: Pool) -> dict[int, list[UUID]]:
    with connection.cursor() as cursor:
        cursor.execute(FEW_HOLDERS_SQL.format(pool=pool.sql, common=COMMON), [list(keys), *pool.parameters])
        return dict(cursor.fetchall())


def _holders_among_many(keys: Collection[int], pool: Pool, users: Sequence[str] | None) -> dict[int, list[UUID]]:
    owners = "true" if users is None else f"word.owner IN ({', '.join(str(_digest(user)) for user in users)})"
    with connection.cursor() as cursor:
        sql = MANY_HOLDERS_SQL.format(owners=owners, pool=pool.sql, common=COMMON)
        cursor.execute(sql, [*pool.parameters, list(keys)])
        return dict(cursor.fetchall())


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
