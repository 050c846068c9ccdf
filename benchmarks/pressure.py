"""What one busy organisation, or one costly request, does to the others."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import httpx2

from benchmarks import pages
from benchmarks.calls import Body, natural_streams, recall, write
from benchmarks.harness import Installation, Timings, compare, report, set_policy, stopwatch, time_each
from benchmarks.texts import PROSE

MAX_CONTENT_LENGTH = 10_000
WRITERS = 60
WRITES = 240
PROBES = 60


def _busy_writes(prefix: str) -> Iterator[Body]:
    """The same work every time, in fresh workflows, and with no end."""
    for lap in itertools.count():
        streams = natural_streams(f"{prefix}-{lap}")
        yield from (body for bodies in zip(*streams[:4], strict=False) for body in bodies)


@contextmanager
def pressing(stack: Installation, key: str, writers: int, prefix: str) -> Iterator[Counter[str]]:
    """Counts the answers. A writer that is refused waits as long as it is told, and sends the same again."""
    bodies, taking, stop, answers = _busy_writes(prefix), threading.Lock(), threading.Event(), Counter[str]()

    def press(api: httpx2.Client) -> None:
        body = None
        while not stop.is_set():
            with taking:
                body = body or next(bodies)
            response = api.post("/api/memories", json={"agent": "writer", **body})
            if response.status_code == 503:
                answers["refused"] += 1
                stop.wait(int(response.headers["Retry-After"]))
            else:
                answers[response.raise_for_status().json()["check"]] += 1
                body = None

    with ThreadPoolExecutor(writers) as pool:
        pressers = [pool.submit(press, api) for api in [stack.client(key) for _ in range(writers)]]
        try:
            yield answers
        finally:
            stop.set()
    for presser in pressers:
        presser.result()  # Raises if a request went unanswered.


def throughput(stack: Installation, key: str, writers: int, prefix: str = "throughput") -> float:
    with pressing(stack, key, writers, f"{prefix}-{writers}") as answers:
        started = time.perf_counter()
        while answers.total() - answers["refused"] < WRITES and time.perf_counter() - started < 300:
            time.sleep(0.05)
        return (answers.total() - answers["refused"]) / (time.perf_counter() - started)


def fairness(stack: Installation, key: str) -> None:
    rates = {writers: throughput(stack, key, writers) for writers in (1, 3, WRITERS)}
    report("Checked writes a second, by number of writers", {n: round(rate, 1) for n, rate in rates.items()})
    report(f"{WRITERS} writers against the best", f"{rates[WRITERS] / max(rates.values()):.2f} times")

    other_key = stack.new_key("bystander")
    other, browser = stack.client(other_key), pages.signed_in(stack, other_key, "bystander")
    set_policy(other, "timestamp_wins")

    def probe(prefix: str) -> dict[str, Timings]:
        stream = natural_streams(prefix)[-1][:PROBES]
        return {
            "another's checked write": time_each(stream, partial(write, other)),
            "another's recall": time_each(PROSE[:PROBES], lambda text: recall(other, text, stream[0]["workflow"])),
            "a page": time_each(range(PROBES), lambda _: browser.get("/conflicts")),
            "health": time_each(range(PROBES), lambda _: other.get("/healthz")),
        }

    idle = probe("idle")
    with pressing(stack, key, WRITERS, "pressing") as answers:
        time.sleep(2)
        busy = probe("busy")
    for name in idle:
        compare(f"Beside {WRITERS} writers: {name}", busy[name], idle[name])
    report("The writers' answers", dict(answers))


def _filled(sentence: Callable[[int], str]) -> str:
    return " ".join(sentence(number) for number in range(MAX_CONTENT_LENGTH // 3))[:MAX_CONTENT_LENGTH]


def costly_texts(variant: int) -> dict[str, str]:
    """Texts of the greatest length, and the longest that the judge reads whole. Variants contradict each other."""
    chance = random.Random(variant)
    return {
        "564 short sentences": _filled(lambda n: f"Crate {n} is {chance.choice(['red', 'blue', 'green'])}."),
        "2,500 tiny sentences": _filled(lambda n: f"{chr(97 + n % 26)}{chr(97 + (n // 26 + variant) % 26)}."),
        "one token a character": _filled(lambda n: f"{chance.randrange(10)},{n % 10};{chance.randrange(10)}:"),
        "prose": " ".join(chance.sample(PROSE[:200], 200))[:MAX_CONTENT_LENGTH].replace("e ", "e  ", variant)[:-9],
        "600 characters of figures": ("The readings are " + _filled(lambda n: f"{chance.randrange(100)},"))[:600],
    }


def costliest(api: httpx2.Client) -> None:
    """Each text is written after three like it, beside the large store. The worker's share is not timed."""
    short = time_each(natural_streams("short")[0][:45], partial(write, api))
    short_recall = time_each(PROSE[:45], partial(recall, api))
    report("A short checked write; a short recall", f"{short}; {short_recall}")
    for place, name in enumerate(costly_texts(0)):
        workflow, texts = f"costly-{place}", [costly_texts(variant)[name] for variant in range(4)]
        set_policy(api, "ignore", workflow)
        for text in texts[1:]:
            write(api, {"content": text, "workflow": workflow}, check="skipped")
        set_policy(api, "timestamp_wins", workflow)
        recalling = stopwatch(partial(recall, api, texts[0]))
        response = api.post("/api/memories", json={"agent": "writer", "content": texts[0], "workflow": workflow})
        writing, reply = response.elapsed.total_seconds() * 1000, response.raise_for_status().json()
        api.delete(f"/api/memories/{reply['memory']['id']}")
        report(
            f"Costly: {name}",
            f"write {writing:.0f} ms, {writing / short.p50:.0f} times, check {reply['check']}; "
            f"recall {recalling:.0f} ms, {recalling / short_recall.p50:.0f} times",
        )
