"""Times the real stack over HTTP at 10,000 and 100,000 memories: python -m benchmarks.speed FOLDER

The first run builds the stores in FOLDER. Every run works on copies of them.
"""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import httpx2
import numpy as np
import typer

from benchmarks import homes, pages
from benchmarks.harness import (
    ROOT,
    Installation,
    Timings,
    everything,
    report,
    sampling,
    stopwatch,
    time_each,
    wait_for,
)
from benchmarks.homes import copy_of
from benchmarks.layout import LARGE_WORKFLOW, QUEUES, SCANNED_AGENTS, SMALL_TOTAL, layout, vectors_of
from benchmarks.texts import facts
from memories.embedder import load_embedder

SMALL, LARGE = 10_000, 100_000
WRITES = 150
WRITERS = 16
FACTS = facts(SMALL_TOTAL + LARGE + 2000)
NATURAL = (ROOT / "benchmarks/data/compatible_store.txt").read_text(encoding="utf-8").splitlines()
PARTS = ("writes", "baseline", "index", "decisions", "concurrency", "scan", "import")


def build(folder: Path, size: int) -> Path:
    return homes.build(folder / str(size), "fill", size, str(folder))


def sentences(size: int, count: int, *, batch: int = 0) -> list[str]:
    """Of every ten writes: six new facts like the stored ones, three pieces of free prose and one contradiction."""
    chance = random.Random(batch)
    stored, unstored = FACTS[SMALL_TOTAL : SMALL_TOTAL + size], FACTS[SMALL_TOTAL + size :]
    tenth, offset = count // 10, batch * WRITES // 10
    texts = [fact.text for fact in unstored[6 * offset :][: 6 * tenth]] + NATURAL[3 * offset :][: 3 * tenth]
    texts += [fact.contradicted(chance) for fact in chance.sample(stored, tenth)]
    return chance.sample(texts, len(texts))


def write(api: httpx2.Client, text: str) -> httpx2.Response:
    response = api.post("/api/memories", json={"content": text, "agent": "writer", "workflow": LARGE_WORKFLOW})
    if response.json().get("check") != "done":
        raise RuntimeError(f"A write was not checked: {response.text[:300]}")
    return response


def recall(api: httpx2.Client, query: str, workflow: str = LARGE_WORKFLOW) -> httpx2.Response:
    return api.post("/api/recall", json={"query": query, "agent": "reader", "workflow": workflow})


def single_calls(stack: Installation, key: str, size: int) -> dict[str, Timings]:
    api, browser = stack.client(key), pages.signed_in(stack, key, "single")
    questions = [
        f"What do we know about {fact.subject}?" for fact in FACTS[SMALL_TOTAL : SMALL_TOTAL + size : size // 100]
    ]
    timings = {
        "Checked write": time_each(sentences(size, WRITES), lambda text: write(api, text)),
        "Recall": time_each(questions, lambda question: recall(api, question)),
        "Queue page": time_each(range(55), lambda _: browser.get("/conflicts")),
    }
    for name, timing in timings.items():
        report(f"{name}, {size:,} memories", timing)
    return timings


def index_agreement(api: httpx2.Client, folder: Path) -> None:
    """Against an exact search in NumPy. It runs before anything is written."""
    vectors, chance = vectors_of(SMALL_TOTAL + LARGE, folder), random.Random(7)
    for workflow, places in layout(LARGE).items():
        queries = [FACTS[place].contradicted(chance) for place in chance.sample(places, 100)]
        similarities = load_embedder().embed(queries) @ vectors[places.start : places.stop].T
        agreed = 0
        for query, row in zip(queries, similarities, strict=True):
            exact = {FACTS[places[place]].text for place in np.argpartition(-row, 10)[:10]}
            agreed += len(exact & {hit["content"] for hit in recall(api, query, workflow).json()["results"]})
        report(f"Ten nearest agree with exact, workflow of {len(places):,}", f"{agreed / 1000:.3f}")


def concurrent_writes(stack: Installation, key: str) -> None:
    api, texts = stack.client(key), sentences(LARGE, WRITES, batch=1)
    started = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as pool:
        timings = Timings(list(pool.map(lambda text: stopwatch(lambda: write(api, text)), texts)))
    report(f"{WRITERS} concurrent writers", f"{timings}, {len(texts) / (time.perf_counter() - started):.1f} writes/s")


def scans(stack: Installation, key: str) -> None:
    """No two stored facts conflict, so whatever a scan opens between them is a false alarm."""
    api, browser, worker = stack.client(key), pages.signed_in(stack, key, "scan"), stack.child("=detection")
    stored = {fact.text for fact in FACTS[: SMALL_TOTAL + LARGE]}
    for agent, count in reversed(SCANNED_AGENTS.items()):
        started, page_times = time.perf_counter(), []
        with sampling(lambda: worker.memory_info().rss / 2**20) as megabytes:
            scan = api.post("/api/scans", json={"all": True, "agent": agent}).json()
            while api.get(f"/api/scans/{scan['id']}").json()["status"] in ("queued", "running"):
                page_times.append(stopwatch(lambda: browser.get("/conflicts")))
                time.sleep(0.5)
        each = (time.perf_counter() - started) * 1000 / count
        report(f"Scan of {count:,} against the store", f"{each:.0f} ms each, worker at most {max(megabytes):.0f} MB")
    report("Queue page while the scan runs", Timings(page_times))
    opened = list(everything(api, "/api/conflicts", agent=agent, severity="high", status="open"))
    false = [conflict for conflict in opened if {conflict["old"]["content"], conflict["new"]["content"]} <= stored]
    alarmed = len({conflict["new"]["id"] for conflict in false})
    report(
        f"High conflicts from the scan of {count:,}",
        f"{len(opened)}, of which {len(false)} false, on {alarmed} memories",
    )
    for conflict in false[:: len(false) // 6 + 1]:
        print(f"    {conflict['old']['content']} / {conflict['new']['content']}")


def imports(stack: Installation, key: str) -> None:
    api, worker = stack.client(key), stack.child("=detection")
    for count in (500, 5000):
        rows = "\n".join(json.dumps({"content": fact.text, "workflow": f"import-{count}"}) for fact in FACTS[:count])
        started = time.perf_counter()
        with sampling(lambda: worker.memory_info().rss / 2**20) as megabytes:
            path = "/api/imports/" + api.post("/api/imports", content=rows).raise_for_status().json()["id"]
            job = wait_for(partial(_finished, api, path))
        each = (time.perf_counter() - started) * 1000 / job["imported"]
        report(f"Import of {job['imported']:,}", f"{each:.1f} ms each, worker at most {max(megabytes):.0f} MB")
        for scan in everything(api, "/api/scans"):
            api.post(f"/api/scans/{scan['id']}/cancel")


def _finished(api: httpx2.Client, path: str) -> dict[str, Any]:
    job = api.get(path).json()
    return {} if job["status"] in ("queued", "running") else job


def main(folder: Path, only: Annotated[list[str] | None, typer.Option(help=", ".join(PARTS))] = None) -> None:
    parts, folder = only or PARTS, folder.resolve()
    folder.mkdir(exist_ok=True)
    large = build(folder, LARGE)
    with copy_of(large) as (stack, keys):
        if "index" in parts:
            index_agreement(stack.client(keys["store"]), folder)
        if "writes" in parts:
            at_large = single_calls(stack, keys["store"], LARGE)
        if "decisions" in parts:
            for length in QUEUES:
                session = pages.signed_in(stack, keys[f"queue-{length}"], f"queue-{length}")
                report(f"Decision to next on screen, {length:,} open", pages.decision_to_next(stack, session, 45))
                report(f"Queue page, {length:,} open", time_each(range(25), lambda _: session.get("/conflicts")))  # noqa: B023
        if "concurrency" in parts:
            concurrent_writes(stack, keys["store"])
        if "scan" in parts:
            scans(stack, keys["store"])
        if "import" in parts:
            imports(stack, keys["store"])
        report("The whole stack, resident", f"{stack.megabytes():.0f} MB")
    if "writes" in parts:
        with copy_of(build(folder, SMALL)) as (stack, keys):
            for name, timing in single_calls(stack, keys["store"], SMALL).items():
                report(f"{name}, {LARGE:,} against {SMALL:,}", f"{at_large[name].p50 / timing.p50:.2f} times")
    if "baseline" in parts:
        with copy_of(large, TIEBREAK_JUDGE="benchmarks.baseline.TextbookJudge") as (stack, keys):
            api = stack.client(keys["store"])
            report(
                "Baseline write, 100,000 memories",
                time_each(sentences(LARGE, WRITES)[:30], lambda text: write(api, text)),
            )


if __name__ == "__main__":
    typer.run(main)
