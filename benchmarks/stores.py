"""Fills an empty database with a large store, in bulk. The speed benchmark runs it in `manage.py shell`."""

import random
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from accounts.actors import Actor
from accounts.services.organisations import create_organisation_with_key
from benchmarks.layout import QUEUES, SCANNED_AGENTS, SMALL_TOTAL, layout, vectors_of
from benchmarks.texts import Fact, facts
from conflicts.models import Conflict
from memories.models import Action, Memory
from memories.services import decision_log, vectors

BATCH = 2000


def fill(size: int, folder: Path) -> dict[str, str]:
    """Each organisation's admin key, by name."""
    call_command("migrate", verbosity=0)
    known = facts(SMALL_TOTAL + size)
    rows = vectors_of(len(known), folder)
    with connection.cursor() as cursor:
        cursor.execute("DROP INDEX embeddings_of_width_384")  # Building it afterwards is several times faster.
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
        vectors.ensure_index()
        cursor.execute("VACUUM ANALYZE")
    return keys


def _agent_at(places_from_the_end: int) -> str:
    for agent, count in SCANNED_AGENTS.items():
        if places_from_the_end <= count:
            return agent
        places_from_the_end -= count
    return f"agent-{places_from_the_end % 12}"


def _organisation(name: str) -> tuple[Actor, str]:
    organisation, key = create_organisation_with_key(name=name)
    return Actor.system(organisation), key


def _record(actor: Actor, texts: list[tuple[str, str]], workflow: str) -> list[Memory]:
    memories = [
        Memory(organisation=actor.organisation, content=t, agent=agent, workflow=workflow) for t, agent in texts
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
