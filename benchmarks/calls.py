"""The requests that the speed benchmark makes, and the texts that it sends."""

import random
from itertools import groupby
from operator import itemgetter
from typing import Any

import httpx2

from benchmarks.layout import LARGE_WORKFLOW, SMALL_TOTAL
from benchmarks.texts import PROSE, facts
from training.streams import stream_rows

SMALL, LARGE = 10_000, 100_000
FACTS = facts(SMALL_TOTAL + LARGE + 2000)

Body = dict[str, Any]


def natural_streams(prefix: str) -> list[list[Body]]:
    """Diaries, agents' logs and notes that the judge was not trained on, each in a workflow of its own."""
    return [
        [
            {"content": row["text"], "stated_at": row["stated_at"], "type": row["type"], "workflow": f"{prefix}-{name}"}
            for row in rows
        ]
        for name, rows in groupby(stream_rows("test"), key=itemgetter("stream"))
    ]


def patterned_writes(tens: int) -> list[Body]:
    """Of every ten: six new facts like the stored ones, three pieces of free prose and one contradiction."""
    chance = random.Random(0)
    texts = [fact.text for fact in FACTS[SMALL_TOTAL + LARGE :][: 6 * tens]] + PROSE[: 3 * tens]
    texts += [fact.contradicted(chance) for fact in chance.sample(FACTS[SMALL_TOTAL : SMALL_TOTAL + SMALL], tens)]
    return [{"content": text, "workflow": LARGE_WORKFLOW} for text in chance.sample(texts, len(texts))]


def questions(count: int) -> list[str]:
    """Half name something in the store, and half are free prose."""
    named = [f"What do we know about {fact.subject}?" for fact in FACTS[SMALL_TOTAL : SMALL_TOTAL + SMALL : 50]]
    return [text for pair in zip(named, PROSE, strict=False) for text in pair][:count]


def write(api: httpx2.Client, body: Body, *, check: str = "done") -> httpx2.Response:
    response = api.post("/api/memories", json={"agent": "writer", **body})
    reply = response.json()
    if (check, reply.get("check")) == ("done", "pending"):
        print(f"    Left to a worker after {len(reply['conflicts'])} conflicts: {body['content'][:80]}")
    elif reply.get("check") != check and not reply.get("duplicate"):
        raise RuntimeError(f"A write's check is not {check}: {response.text[:300]}")
    return response


def recall(api: httpx2.Client, query: str, workflow: str = LARGE_WORKFLOW) -> httpx2.Response:
    return api.post("/api/recall", json={"query": query, "agent": "reader", "workflow": workflow})
