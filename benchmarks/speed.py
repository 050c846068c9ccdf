"""Times the real stack over HTTP, beside a release of it: python -m benchmarks.speed FOLDER --release CHECKOUT

The first run builds the stores in FOLDER. Every run works on copies of them.
Building takes about ten minutes on two cores, and a run about twenty. `--only million` first loads for half an hour.
"""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import httpx2
import numpy as np
import typer

from benchmarks import homes, jobs, pages, pressure
from benchmarks.calls import (
    FACTS,
    LARGE,
    SMALL,
    natural_streams,
    patterned_writes,
    questions,
    recall,
    write,
)
from benchmarks.harness import Installation, compare, report, set_policy, time_in_turn
from benchmarks.homes import copy_of
from benchmarks.layout import QUEUES, SMALL_TOTAL, layout, vectors_of
from benchmarks.million import try_a_million
from memories.embedder import load_embedder


class Side(NamedTuple):
    stack: Installation
    keys: dict[str, str]

    def api(self) -> httpx2.Client:
        return self.stack.client(self.keys["store"])

    def browser(self, length: int, name: str) -> httpx2.Client:
        return pages.signed_in(self.stack, self.keys[f"queue-{length}"], f"{name}-{length}")


def build(folder: Path, size: int) -> Path:
    return homes.build(folder / str(size), "fill", size, str(folder))


def natural_writes(own: Side, released: Side) -> None:
    bodies = [body for stream in natural_streams("natural")[::4] for body in stream]
    compare(
        "Checked write on natural streams", *time_in_turn(bodies, *(partial(write, s.api()) for s in (own, released)))
    )


def plain_calls(own: Side, released: Side) -> None:
    apis = own.api(), released.api()
    for api in apis:
        set_policy(api, "ignore", "unchecked")
    bodies = [body | {"workflow": "unchecked"} for stream in natural_streams("")[:2] for body in stream]
    compare("Unchecked write", *time_in_turn(bodies, *(partial(write, api, check="skipped") for api in apis)))
    compare(f"Recall among {LARGE:,}", *time_in_turn(questions(200), *(partial(recall, api) for api in apis)))
    in_a_stream = (partial(recall, api, workflow="unchecked") for api in apis)
    compare(f"Recall among {len(bodies)} natural memories", *time_in_turn(questions(200), *in_a_stream))


def decisions(own: Side, released: Side) -> None:
    for length in QUEUES:
        sessions = [(side.stack, side.browser(length, "decider")) for side in (own, released)]
        compare(f"Key press to next case, {length:,} open", *pages.decision_to_next(sessions, 45))


def scans(own: Side, released: Side) -> None:
    stream = [body | {"workflow": "scanned"} for body in natural_streams("")[1]]
    for api in own.api(), released.api():
        set_policy(api, "ignore", "scanned")
        for body in stream:
            write(api, body, check="skipped")
        jobs.scan(api, workflow="scanned", agent=_warm_up(api))
    for name, narrowing in [("a natural stream", {"workflow": "scanned"}), ("look-alikes", {"agent": "scan-small"})]:
        now, then = (jobs.scan(side.api(), **narrowing) for side in (own, released))
        report(f"Scan of {name}, for each memory", f"{now:.0f} ms against {then:.0f} ms: {now / then:.2f} times")


def _warm_up(api: httpx2.Client) -> str:
    """An agent whose scan has the worker load its models."""
    for day in ("Monday", "Tuesday"):
        write(api, {"content": f"The drill is on {day}.", "agent": "warm-up", "workflow": "scanned"}, check="skipped")
    return "warm-up"


def queue(own: Side) -> None:
    few, many = (own.browser(length, "reader") for length in QUEUES)
    timings = time_in_turn(["/conflicts"] * 60, many.get, few.get)
    compare(f"Queue page, {QUEUES[1]:,} open against {QUEUES[0]}", *timings)


def sizes(large: Side, small: Side) -> None:
    apis, against = (large.api(), small.api()), f"{LARGE:,} against {SMALL:,}"
    compare(f"Checked write, {against}", *time_in_turn(patterned_writes(15), *(partial(write, api) for api in apis)))
    compare(f"Recall, {against}", *time_in_turn(questions(200), *(partial(recall, api) for api in apis)))


def index_agreement(store: Path, folder: Path) -> None:
    """Report how far the index's ten nearest agree with an exact search in NumPy."""
    vectors, chance = vectors_of(SMALL_TOTAL + LARGE, folder), random.Random(7)
    for workflow, places in layout(LARGE).items():
        queries = [FACTS[place].contradicted(chance) for place in chance.sample(places, 100)]
        similarities = load_embedder().embed(queries) @ vectors[places.start : places.stop].T
        exact = ({FACTS[places[place]].text for place in np.argpartition(-row, 10)[:10]} for row in similarities)
        found = homes.call_in(store, "nearest_texts", queries, workflow)
        agreed = sum(len(right.intersection(texts)) for right, texts in zip(exact, found, strict=True))
        report(f"Ten nearest agree with exact, workflow of {len(places):,}", f"{agreed / 1000:.3f}")


def memory(store: Path) -> None:
    megabytes = {}
    for workers in (1, 3):
        with copy_of(store, TIEBREAK_WEB_WORKERS=str(workers)) as (stack, keys):
            pressure.throughput(stack, keys["store"], 12)
            jobs.scan(stack.client(keys["store"]), agent="scan-small")
            megabytes[workers] = stack.megabytes()
    further = (megabytes[3] - megabytes[1]) / 2
    report("The whole stack; each further web process", f"{megabytes[1]:.0f} MB; {further:.0f} MB")


BESIDE_THE_RELEASE = {"writes": natural_writes, "plain": plain_calls, "decisions": decisions, "scan": scans}
ALONE: dict[str, Callable[[Side], None]] = {
    "queue": queue,
    "alarms": lambda own: jobs.false_alarms(own.api()),
    "load": lambda own: pressure.fairness(own.stack, own.keys["store"]),
    "costliest": lambda own: pressure.costliest(own.api()),
    "import": lambda own: jobs.time_import(own.api(), 2000),
}
PARTS = ("index", *ALONE, *BESIDE_THE_RELEASE, "sizes", "memory")


def main(
    folder: Path,
    release: Annotated[Path | None, typer.Option(help="A checkout of the release to compare with.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"{', '.join(PARTS)}; or million, run only if named.")] = None,
) -> None:
    parts, folder = set(only or PARTS), folder.resolve()
    if unknown := parts - {*PARTS, "million"}:
        raise typer.BadParameter(f"There is no part named {min(unknown)}.")
    if parts & BESIDE_THE_RELEASE.keys() and not release:
        raise typer.BadParameter(f"The parts {', '.join(BESIDE_THE_RELEASE)} need --release. Give it, or use --only.")
    folder.mkdir(exist_ok=True)
    large = build(folder, LARGE)
    if "index" in parts:
        index_agreement(large, folder)
    if parts - {"index", "memory", "million"}:
        with copy_of(large) as running:
            _on_the_large_store(Side(*running), parts, folder, release and release.resolve())
    if "memory" in parts:
        memory(large)
    if "million" in parts:
        try_a_million(folder, large)


def _on_the_large_store(own: Side, parts: set[str], folder: Path, release: Path | None) -> None:
    if release and parts & BESIDE_THE_RELEASE.keys():
        with copy_of(homes.as_released(build(folder, LARGE), release), release) as released:
            for part in filter(parts.__contains__, BESIDE_THE_RELEASE):
                BESIDE_THE_RELEASE[part](own, Side(*released))
    if "sizes" in parts:
        with copy_of(build(folder, SMALL)) as small:
            sizes(own, Side(*small))
    for part in filter(parts.__contains__, ALONE):
        ALONE[part](own)


if __name__ == "__main__":
    typer.run(main)
