"""Makes and stores memories' vectors."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet

from common import lanes
from common.errors import Unavailable
from memories.embedder import Embedder, Vectors, load_embedder
from memories.hub import ModelUnavailable
from memories.models import Embedding, Memory, Status, Word
from memories.passages import split_passages
from memories.services import word_index

REEMBED_BATCH = 256

MODELS_SQL = "SELECT min(model), max(model) FROM memories_embedding"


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
        Embedding(memory_id=memory.pk, model=model, vector=row) for memory, rows in vectors.items() for row in rows
    )


@contextmanager
def stored_ahead(drafts: Mapping[Memory, Vectors]) -> Iterator[None]:
    """A transaction that begins with `store`, ahead of any lock. It takes that back for drafts that stay unsaved."""
    with transaction.atomic() if drafts else nullcontext():
        if drafts:
            store(drafts)
        yield
        if unsaved := [draft.pk for draft in drafts if not draft.is_stored]:
            Embedding.objects.filter(memory__in=unsaved).delete()
            Word.objects.filter(memory__in=unsaved).delete()


@contextmanager
def indexed_ahead(text: str, *, replacing: Memory) -> Iterator[UUID]:
    """As `stored_ahead`, for a memory that is drafted only under the lock. Save it with the id that this gives."""
    draft = Memory(organisation_id=replacing.organisation_id, user_id=replacing.user_id, content=text)
    with lanes.UNCHECKED_WRITES.turn_for(draft.organisation_id):
        embedded = embed(text)
        with transaction.atomic():
            store({draft: embedded})
            yield draft.pk


def best_similarity(vectors: Vectors, memories: QuerySet[Memory]) -> float | None:
    """Between any of `vectors` and any passage of these few memories."""
    rows = Embedding.objects.filter(model=embedder().name, memory__in=memories).values_list("vector", flat=True)
    return float((np.array(list(rows), dtype=np.float32) @ vectors.T).max()) if rows else None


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
