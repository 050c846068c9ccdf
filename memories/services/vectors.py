"""Stores memories' vectors and finds the nearest ones."""

from collections.abc import Collection, Iterator, Mapping
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Func, IntegerField, Min, QuerySet
from django.db.models.functions import Cast
from pgvector.django import CosineDistance, VectorField

from common.errors import Unavailable
from memories.embedder import Embedder, Vectors, load_embedder
from memories.hub import ModelUnavailable
from memories.models import Embedding, Memory, Status
from memories.passages import split_passages
from memories.services import word_index
from memories.services.pool import Pool

# Up to this many memories, comparing with each is exact, and faster than picking them out of an index that they share
# with a large workflow.
EXACT_SEARCH_LIMIT = 4000
# A long memory may take several places among the nearest passages.
SPARE_PASSAGES = 40
REEMBED_BATCH = 256

# Nearly every search runs these two, and the ORM would take longer to write them than PostgreSQL to answer.
MODELS_SQL = "SELECT min(model), max(model) FROM memories_embedding"
DISTANCES_SQL = """
    SELECT memory_id, min(vector <=> asked) FROM memories_embedding, unnest(%s::vector[]) AS asked
    WHERE model = %s AND memory_id = ANY(%s::uuid[]) GROUP BY memory_id
"""


def embedder() -> Embedder:
    try:
        return load_embedder(settings.EMBEDDING_MODEL)
    except ModelUnavailable as error:
        raise Unavailable(str(error)) from error


def embed(text: str) -> Vectors:
    return embedder().embed(split_passages(text))


def embed_each(texts: list[str]) -> list[Vectors]:
    """As `embed`, in shared batches."""
    passages = [split_passages(text) for text in texts]
    rows = embedder().embed([passage for group in passages for passage in group])
    vectors, start = [], 0
    for group in passages:
        vectors.append(rows[start : start + len(group)])
        start += len(group)
    return vectors


def store(vectors: Mapping[Memory, Vectors]) -> None:
    """Make these memories findable, by their vectors and by their words."""
    word_index.add(vectors)
    model = embedder().name
    Embedding.objects.bulk_create(
        Embedding(memory=memory, model=model, vector=row) for memory, rows in vectors.items() for row in rows
    )


def stored_for(memory: Memory) -> Vectors | None:
    rows = [embedding.vector for embedding in memory.embeddings.all()]
    return np.array(rows, dtype=np.float32) if rows else None


def require_one_model() -> None:
    """Searching while some memories have another model's vectors would silently miss them."""
    current = embedder().name
    with connection.cursor() as cursor:
        cursor.execute(MODELS_SQL)
        others = set(cursor.fetchone()) - {current, None}
    if others:
        raise Unavailable(
            f"The stored vectors were made by {others.pop()}, but the embedding model is now {current}. "
            "Run `tiebreak reembed`, or set TIEBREAK_EMBEDDING_MODEL back."
        )


def pool_of(memories: QuerySet[Memory]) -> Pool:
    return Pool.of(memories, count_up_to=EXACT_SEARCH_LIMIT)


def nearest(vectors: Vectors, pool: Pool, limit: int, *, also: Collection[UUID] = ()) -> dict[UUID, float]:
    """The memories whose closest passage is closest to any of `vectors`, nearest first, with their similarities.

    Those that are named in `also`, which must be in the pool, are given too, however far off.
    """
    require_one_model()
    if pool.size == 0:
        return {}
    passages = Embedding.objects.filter(model=embedder().name, memory__in=pool.ids)
    distances: dict[UUID, float] = {}
    for vector in vectors:
        found = _search_index(vector, passages, limit) if pool.size is None else {}
        # The index gives up when the filter turns away most of what it finds.
        if len(found) < limit:
            found = _search_exactly(vector, passages, limit)
        for pk, distance in found.items():
            distances[pk] = min(distance, distances.get(pk, distance))
    if unmeasured := set(also) - distances.keys():
        distances |= _distances(vectors, unmeasured)
    ranked = sorted(distances, key=distances.__getitem__)
    return {pk: 1 - distances[pk] for place, pk in enumerate(ranked) if place < limit or pk in also}


def _search_exactly(vector: Vectors, passages: QuerySet[Embedding], limit: int) -> dict[UUID, float]:
    closest = passages.values("memory").annotate(distance=Min(CosineDistance("vector", vector)))
    return dict(closest.order_by("distance").values_list("memory", "distance")[:limit])


def _distances(vectors: Vectors, ids: Collection[UUID]) -> dict[UUID, float]:
    with connection.cursor() as cursor:
        cursor.execute(DISTANCES_SQL, [[str(row) for row in vectors.tolist()], embedder().name, list(ids)])
        return dict(cursor.fetchall())


def _search_index(vector: Vectors, passages: QuerySet[Embedding], limit: int) -> dict[UUID, float]:
    # The cast and the width filter repeat the index's definition, which is what lets PostgreSQL use it.
    width = len(vector)
    ranked = (
        passages.alias(width=Func(F("vector"), function="vector_dims", output_field=IntegerField()))
        .filter(width=width)
        .annotate(distance=CosineDistance(Cast("vector", VectorField(dimensions=width)), vector))
        .order_by("distance")
        .values_list("memory", "distance")
    )
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100")
        rows = list(ranked[: limit + SPARE_PASSAGES])
    return dict(sorted(rows, key=lambda row: -row[1]))


def reembed() -> Iterator[int]:
    """Replace other models' vectors with the present one's, yielding the size of each batch. Safe to interrupt."""
    ensure_index()
    remaining = memories_to_reembed().order_by("pk")
    batch = list(remaining[:REEMBED_BATCH])
    while batch:
        vectors = dict(zip(batch, embed_each([memory.content for memory in batch]), strict=True))
        with transaction.atomic():
            # One may have been erased while the model ran.
            kept = Memory.objects.filter(pk__in=[memory.pk for memory in batch]).exclude(status=Status.ERASED)
            Embedding.objects.filter(memory__in=batch).delete()
            store({memory: vectors[memory] for memory in kept.select_for_update(no_key=True)})
        yield len(batch)
        batch = list(remaining.filter(pk__gt=batch[-1].pk)[:REEMBED_BATCH])
    Embedding.objects.exclude(model=embedder().name).delete()


def memories_to_reembed() -> QuerySet[Memory]:
    return Memory.objects.exclude(status=Status.ERASED).exclude(embeddings__model=embedder().name)


def ensure_index() -> None:
    """An HNSW index needs a fixed width, so each width gets a partial index of its own."""
    width = embed("any text").shape[1]
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE INDEX IF NOT EXISTS embeddings_of_width_{width:d} ON memories_embedding "
            f"USING hnsw ((vector::vector({width:d})) vector_cosine_ops) WHERE vector_dims(vector) = {width:d}"
        )
