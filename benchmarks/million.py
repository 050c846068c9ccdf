"""A million memories: the large store, and nine copies of it, each said of another depot.

A copy's vector is the original's, moved as the model moves a sample of the texts for that depot, plus noise of the size
by which the sample differs from that. Queries and writes are embedded by the model.
"""

import random
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import homes, pages
from benchmarks.calls import FACTS, LARGE, patterned_writes, questions, recall, write
from benchmarks.harness import report, time_each
from benchmarks.layout import LARGE_WORKFLOW, SMALL_TOTAL, vectors_of
from memories.embedder import Vectors, load_embedder

DEPOTS = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi", "Dakar", "Porto", "Osaka"]
SAMPLE = 200
TEXTS = [fact.text for fact in FACTS[SMALL_TOTAL : SMALL_TOTAL + LARGE]]


def opening_for(depot: str) -> str:
    return f"At the {depot} depot: "


def vectors_at(depot: str, folder: Path) -> Vectors:
    originals = vectors_of(SMALL_TOTAL + LARGE, folder)[SMALL_TOTAL:]
    moves = load_embedder().embed([opening_for(depot) + text for text in TEXTS[:SAMPLE]]) - originals[:SAMPLE]
    noise = np.random.default_rng(DEPOTS.index(depot)).standard_normal(originals.shape, dtype=np.float32)
    moved = originals + moves.mean(axis=0) + noise * moves.std(axis=0)
    return moved / np.linalg.norm(moved, axis=1, keepdims=True)


def _exact_nearest(queries: list[str], folder: Path) -> list[set[str]]:
    asked = load_embedder().embed(queries)
    parts = [asked @ vectors_of(SMALL_TOTAL + LARGE, folder)[SMALL_TOTAL:].T]
    similarities = np.hstack(parts + [asked @ vectors_at(depot, folder).T for depot in DEPOTS])
    openings = ["", *map(opening_for, DEPOTS)]
    return [{openings[n // LARGE] + TEXTS[n % LARGE] for n in np.argpartition(-row, 10)[:10]} for row in similarities]


def try_a_million(folder: Path, large: Path) -> None:
    home, chance = homes.build(folder / "million", "copy_to_depots", str(folder), start_from=large), random.Random(7)
    report("A million: the store", homes.keys_of(home)["report"])
    queries = [fact.contradicted(chance) for fact in chance.sample(FACTS[SMALL_TOTAL : SMALL_TOTAL + LARGE], 100)]
    exact, found = _exact_nearest(queries, folder), homes.call_in(home, "nearest_texts", queries, LARGE_WORKFLOW)
    agreed = sum(len(right.intersection(texts)) for right, texts in zip(exact, found, strict=True))
    report("A million: ten nearest agree with exact", f"{agreed / 1000:.3f}")
    with homes.copy_of(home) as (stack, keys):
        api, browser = stack.client(keys["store"]), pages.signed_in(stack, keys["store"], "reader")
        report("A million: recall", time_each(questions(200), partial(recall, api)))
        report("A million: queue page", time_each(["/conflicts"] * 45, browser.get))
        report("A million: checked write", time_each(patterned_writes(8), partial(write, api)))
