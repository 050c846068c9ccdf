"""Makes the benchmarks' stores, in bulk. `benchmarks.homes` runs each of these functions in `manage.py shell`."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from pgvector import Vector

from accounts.actors import Actor
from accounts.services.organisations import create_organisation_with_key
from benchmarks import million
from benchmarks.layout import (
    LARGE_WORKFLOW,
    QUEUES,
    SCANNED_AGENTS,
    SMALL_TOTAL,
    kept_vectors,
    layout,
    user_at,
    vectors_of,
)
from benchmarks.lookalikes import lookalikes
from benchmarks.texts import Fact, facts
from conflicts.models import Conflict
from memories.models import Action, Memory
from memories.services import decision_log, vectors, word_index
from memories.services.nearest import nearest
from memories.services.pool import Pool

BATCH = 2000


def fill(size: int, folder: str) -> dict[str, str]:
    """Fill a store of `size` facts and the queues, and return each organisation's admin key by name."""
    known = facts(SMALL_TOTAL + size)
    rows = vectors_of(len(known), Path(folder))
    with _filling():
        actor, key = _organisation("store")
        keys = {"store": key}
        for workflow, places in layout(size).items():
            for start in range(0, len(places), BATCH):
                batch = places[start : start + BATCH]
                texts = [(known[n].text, _agent_at(len(known) - n)) for n in batch]
                memories = _record(actor, texts, workflow)
                vectors.store({memory: rows[n : n + 1] for memory, n in zip(memories, batch, strict=True)})
        _open_conflicts(actor, known[: QUEUES[0]])
        for length in QUEUES:
            actor, keys[f"queue-{length}"] = _organisation(f"queue-{length}")
            _open_conflicts(actor, known[:length])
    return keys


def copy_to_depots(folder: str) -> dict[str, str]:
    """Rows for search only: the copies have words and vectors, and no entries in the log."""
    columns = ", ".join(f.attname for f in Memory._meta.concrete_fields if f.name not in ("id", "content"))
    with connection.cursor() as cursor:
        cursor.execute("DROP INDEX embeddings_of_width_384")
        cursor.execute("SET synchronous_commit = off; SET maintenance_work_mem = '4GB'")
        original = Memory.objects.filter(workflow=LARGE_WORKFLOW)[0]
        for depot in million.DEPOTS:
            copies = [
                SimpleNamespace(
                    pk=pk,
                    organisation_id=original.organisation_id,
                    user_id="",
                    content=million.opening_for(depot) + text,
                )
                for pk, text in zip(sorted(uuid4() for _ in million.TEXTS), million.TEXTS, strict=True)
            ]
            cursor.execute(
                f"INSERT INTO memories_memory (id, content, {columns}) SELECT copy.pk, copy.text, {columns} "
                "FROM unnest(%s::uuid[], %s::text[]) AS copy(pk, text), memories_memory WHERE id = %s",
                [[copy.pk for copy in copies], [copy.content for copy in copies], original.pk],
            )
            word_index.add(copies)
            with cursor.copy("COPY memories_embedding (memory_id, model, vector) FROM STDIN (FORMAT BINARY)") as rows:
                rows.set_types(["uuid", "varchar", "bytea"])
                for copy, row in zip(copies, million.vectors_at(depot, Path(folder)), strict=True):
                    rows.write_row([copy.pk, vectors.embedder().name, Vector(row).to_binary()])
        started = time.perf_counter()
        vectors.ensure_index()
        minutes = (time.perf_counter() - started) / 60
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("SELECT pg_relation_size('embeddings_of_width_384'), pg_database_size(current_database())")
        index, whole = (size / 2**30 for size in cursor.fetchone())
    return {"report": f"{whole:.1f} GB, of which the vector index is {index:.1f} GB and took {minutes:.0f} minutes"}


def nearest_texts(queries: list[str], workflow: str) -> list[list[str]]:
    """The ten nearest to each by meaning alone, which recall would mix with its matches of words."""
    memories = Memory.objects.filter(organisation__name="store", workflow=workflow).current()
    pool = Pool.of(memories, organisation_id=memories[0].organisation_id)
    found = (nearest(vectors.embed(query), pool, 10) for query in queries)
    return [list(memories.filter(pk__in=list(ids)).values_list("content", flat=True)) for ids in found]


def fill_with_lookalikes(folder: str, count: int, user_id: str = "") -> dict[str, str]:
    texts = [lookalike.text for lookalike in lookalikes()[:count]]
    rows = kept_vectors(texts, Path(folder) / "lookalikes.npy") if texts else np.empty(0, np.float32)
    with _filling():
        actor, key = _organisation("store")
        for start in range(0, count, BATCH):
            memories = _record(actor, [(text, "clerk") for text in texts[start : start + BATCH]], "", user_id)
            vectors.store({memory: rows[n : n + 1] for n, memory in enumerate(memories, start)})
    return {"store": key}


def share_among_users() -> dict[str, str]:
    """Deal out a store of look-alikes, which is much quicker than filling another."""
    texts = [lookalike.text for lookalike in lookalikes()]
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE memories_memory SET user_id = name "
            "FROM unnest(%s::text[], %s::text[]) AS dealt(text, name) WHERE content = text",
            [texts, [user_at(place) for place in range(len(texts))]],
        )
        cursor.execute("VACUUM FULL memories_memory")
    index_words_again()
    return {}


def index_words_again() -> dict[str, float]:
    """What an upgrade does to a store that has no word index yet."""
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE memories_word")
        started = time.perf_counter()
        with connection.schema_editor() as editor:
            import_module("memories.migrations.0007_index_words").index_words(apps, editor)
        seconds = time.perf_counter() - started
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("SELECT count(*), pg_total_relation_size('memories_word') FROM memories_word")
        rows, size = cursor.fetchone()
    return {"seconds": seconds, "rows": rows, "megabytes": size / 2**20}


def migrate_back(source: str) -> dict[str, str]:
    """Migrate the store back to the schema of an earlier checkout."""
    for folder in Path(source).glob("*/migrations"):
        call_command("migrate", folder.parent.name, max(folder.glob("0*.py")).stem, verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    return {}


@contextmanager
def _filling() -> Iterator[None]:
    call_command("migrate", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("DROP INDEX embeddings_of_width_384")  # Building it afterwards is several times faster.
        yield
        vectors.ensure_index()
        cursor.execute("VACUUM ANALYZE")


def _agent_at(places_from_the_end: int) -> str:
    for agent, count in SCANNED_AGENTS.items():
        if places_from_the_end <= count:
            return agent
        places_from_the_end -= count
    return f"agent-{places_from_the_end % 12}"


def _organisation(name: str) -> tuple[Actor, str]:
    organisation, key = create_organisation_with_key(name=name)
    return Actor.system(organisation), key


def _record(actor: Actor, texts: list[tuple[str, str]], workflow: str, user_id: str = "") -> list[Memory]:
    memories = [
        Memory(organisation=actor.organisation, content=t, agent=agent, workflow=workflow, user_id=user_id)
        for t, agent in texts
    ]
    with decision_log.locked(actor.organisation):
        decision_log.apply(actor=actor, action=Action.IMPORT, states={memory: memory.state for memory in memories})
    return memories


def _open_conflicts(actor: Actor, about: list[Fact]) -> None:
    """A backlog for timing pages. No judge made these conflicts, and their memories have no vectors."""
    chance = random.Random(1)
    olds = _record(actor, [(fact.text, "planner") for fact in about], "backlog")
    news = _record(actor, [(fact.contradicted(chance), "executor") for fact in about], "backlog")
    shared = {"kind": "contradiction", "severity": "high", "recommendation": "keep_new", "reason": "It is newer."}
    Conflict.objects.bulk_create(
        Conflict(
            organisation=actor.organisation,
            number=number,
            old=old,
            new=new,
            title=fact.subject,
            probability=chance.uniform(0.9, 1),
            **shared,
        )
        for number, (fact, old, new) in enumerate(zip(about, olds, news, strict=True), start=1)
    )
