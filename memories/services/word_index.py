"""Finds memories by their rarer words, which embeddings blur: ids, hashes, versions and names."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import connection

from memories.words import words_in

# A word that this many memories have says nothing. Counting stops there, which bounds a common word's cost.
COMMON = 200
MAX_MATCHES = 100

INSERT_SQL = """
    INSERT INTO memories_word (key, owner, memory_id) SELECT * FROM unnest(%s::bigint[], %s::bigint[], %s::uuid[])
    ON CONFLICT DO NOTHING
"""
# Each word that a memory shares takes away its own part of the doubt that this is the memory meant.
MATCH_SQL = """
    WITH found AS MATERIALIZED (
        SELECT strength, ARRAY(
            SELECT memory_id FROM memories_word word
            WHERE word.key = asked.key AND {owners} ORDER BY word.key, word.owner LIMIT %(common)s
        ) AS ids
        FROM unnest(%(keys)s::bigint[], %(strengths)s::float[]) AS asked(key, strength)
    )
    SELECT id, 1 - exp(greatest(-30, sum(ln(1 - strength * rarity)))) AS evidence
    FROM found, unnest(ids) AS id, LATERAL (SELECT 1 - (ln(cardinality(ids)) / ln(%(common)s)) ^ 2 AS rarity) AS word
    WHERE cardinality(ids) < %(common)s
    GROUP BY id ORDER BY evidence DESC, id LIMIT %(limit)s
"""


def add(memories: Iterable[Any]) -> None:
    """They need only `pk`, `organisation_id`, `user_id` and `content`, so a migration's models will do."""
    rows = [
        (_digest(f"{memory.organisation_id} {word}"), owner, memory.pk)
        for memory in memories
        for owner in [_digest(memory.user_id)]
        for word in words_in(memory.content)
    ]
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(INSERT_SQL, [list(column) for column in zip(*rows, strict=True)])


def matches(strengths: Mapping[str, float], *, organisation_id: UUID, users: Sequence[str] | None) -> dict[UUID, float]:
    """The memories of any status that share the most, each with the evidence for it, from 0 to 1.

    A word's strength is the evidence that it gives if only one memory has it. `users` are whose memories count.
    """
    if not strengths:
        return {}
    parameters: dict[str, Any] = {
        "keys": [_digest(f"{organisation_id} {word}") for word in strengths],
        "strengths": list(strengths.values()),
        "owners": [_digest(user_id) for user_id in users or []],
        "common": COMMON,
        "limit": MAX_MATCHES,
    }
    owners = "true" if users is None else "word.owner = ANY(%(owners)s::bigint[])"
    with connection.cursor() as cursor:
        cursor.execute(MATCH_SQL.format(owners=owners), parameters)
        return dict(cursor.fetchall())


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
