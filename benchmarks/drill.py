"""The fault drill: python -m benchmarks.drill"""

import itertools
import json
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx2
import psutil
import typer

from benchmarks.harness import ROOT, Installation, everything, running, set_policy, wait_for
from benchmarks.texts import facts

VICTIMS = {
    "supervisor": "",
    "web server": "gunicorn",
    "beat": "celery.beat",
    "detection worker": "=detection",
    "delivery worker": "=delivery",
    "broker, with its data": "valkey-server",
    "database": "bin/postgres",
}
POLICIES = ["flag_for_review", "human_in_loop", "timestamp_wins"]
FACTS_PER_WRITER = 2000
WRITES, KILLS = 1000, 25


@dataclass
class Ledger:
    """What the server acknowledged, and what the receiver got."""

    memories: dict[str, str] = field(default_factory=dict)
    stored: set[str] = field(default_factory=set)
    decisions: set[str] = field(default_factory=set)
    resolved: set[str] = field(default_factory=set)
    delivered: set[tuple[str, str]] = field(default_factory=set)
    surprises: list[str] = field(default_factory=list)
    retries: int = 0

    def has_writes(self, count: int) -> bool:
        return len(self.memories) >= count

    def undelivered(self) -> set[tuple[str, str]]:
        due = {("memory.written", pk) for pk in set(self.stored)}
        return (due | {("memory.conflict_resolved", pk) for pk in set(self.resolved)}) - set(self.delivered)


class Load:
    def __init__(self, api: httpx2.Client, ledger: Ledger) -> None:
        self.api, self.ledger, self.stop = api, ledger, threading.Event()

    def write(self, number: int, policy: str) -> None:
        chance = random.Random(number)
        for place, fact in enumerate(facts(FACTS_PER_WRITER)):
            for turn, text in enumerate([fact.text, fact.contradicted(chance)]):
                body = {"content": text, "agent": f"writer-{number}", "workflow": policy}
                reply = self._send("POST", "/api/memories", json=body, headers={"Idempotency-Key": f"{place}-{turn}"})
                self.ledger.memories[reply["memory"]["id"]] = text
                self.ledger.decisions.add(reply["decision_id"])
                if "error" not in reply and reply["memory"]["status"] == "active":
                    self.ledger.stored.add(reply["memory"]["id"])
            if self.stop.wait(0.1):
                return

    def review(self) -> None:
        while not self.stop.wait(0.2):
            for conflict in self._send("GET", "/api/conflicts?status=open&severity=high&limit=5")["results"]:
                reply = self._send("POST", f"/api/conflicts/{conflict['id']}/resolve", json={"action": "keep_new"})
                if "error" not in reply:
                    self.ledger.decisions.add(reply["decision_id"])
                    self.ledger.resolved.add(conflict["id"])

    def _send(self, method: str, path: str, **options: Any) -> Any:
        """As a careful client would: again after a broken connection or a 503."""

        def attempt() -> httpx2.Response | None:
            with suppress(httpx2.TransportError):
                response = self.api.request(method, path, **options)
                if response.status_code in (200, 201, 409):
                    return response
                if response.status_code != 503:
                    self.ledger.surprises.append(f"{response.status_code} from {method} {path}")
            self.ledger.retries += 1
            return None

        return wait_for(attempt, seconds=120).json()  # type: ignore[union-attr]


def start_receiver(ledger: Ledger) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(ValueError, OSError):  # The sender may be killed halfway.
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                payload = message["payload"]
                ledger.delivered.add((message["event"], payload.get("writeId") or payload["conflictId"]))
                self.send_response(204)
                self.end_headers()

        def log_message(self, *arguments: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def kill(stack: Installation, word: str) -> None:
    victim = stack.child(word)
    for process in [victim, *victim.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def within(seconds: float, probe: Callable[[], object]) -> bool:
    with suppress(TimeoutError):
        return bool(wait_for(probe, seconds=seconds, every=2))
    return False


def drill(start: Callable[[int], Installation]) -> dict[str, bool]:
    """`start` runs `tiebreak up` on a port, or for 0 on any."""
    ledger, stack = Ledger(), start(0)
    api = stack.client(stack.new_key("drill"))
    events = ["memory.written", "memory.conflict_resolved"]
    api.post("/api/webhooks", json={"url": start_receiver(ledger), "events": events}).raise_for_status()
    for policy in POLICIES:
        set_policy(api, policy, workflow=policy)

    load = Load(api, ledger)
    threads = [threading.Thread(target=load.write, args=writer, daemon=True) for writer in enumerate(POLICIES)]
    threads.append(threading.Thread(target=load.review, daemon=True))
    for thread in threads:
        thread.start()
    for name, word in itertools.islice(itertools.cycle(VICTIMS.items()), KILLS):
        time.sleep(random.random())
        if word:
            kill(stack, word)
        else:  # Alone, so that its children must notice. It is started again at once, as a service manager would.
            stack.supervisor.kill()
            stack = start(api.base_url.port or 0)
        enough = len(ledger.memories) + WRITES // KILLS
        wait_for(partial(ledger.has_writes, enough), seconds=180)
        print(f"Killed the {name}; writes go on.", flush=True)
    kept_going = all(thread.is_alive() for thread in threads)
    load.stop.set()
    for thread in threads:
        thread.join()

    print(
        f"Acknowledged {len(ledger.memories)} writes and {len(ledger.resolved)} resolutions, "
        f"with {ledger.retries} requests repeated. Waiting for the sweeps...",
        flush=True,
    )
    delivered = within(300, lambda: not ledger.undelivered())
    checked = within(300, lambda: "Checks pending: 0" in stack.run("doctor").stdout)
    memories = {memory["id"]: memory["content"] for memory in everything(api, "/api/memories")}
    return {
        "The load ran throughout, and resolved conflicts": kept_going and bool(ledger.resolved),
        "Every acknowledged write is there": ledger.memories.items() <= memories.items(),
        "No repeated request wrote twice": len(memories) == len(ledger.memories),
        "Every acknowledged decision is there": ledger.decisions
        <= {d["id"] for d in everything(api, "/api/decisions")},
        "Every due webhook arrived": delivered,
        "No check is pending": checked,
        "The doctor finds the invariants intact": stack.run("doctor").returncode == 0,
        f"No reply was a 500 or otherwise unexpected {ledger.surprises[:3] or ''}": not ledger.surprises,
    }


def main() -> None:
    """Kill each part of a real stack in turn, under load, and check that nothing is lost.

    Three writers, each under another policy, and one reviewer retry as a careful client would.
    It runs for about seven minutes on two idle cores, and exits with 1 if any check fails.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stacks:
        allow = {"TIEBREAK_WEBHOOK_ALLOW": "127.0.0.1/32"}
        verdicts = drill(lambda port: stacks.enter_context(running(Path(folder), ROOT, port, **allow)))
    for claim, holds in verdicts.items():
        print("ok    " if holds else "FAILED", claim)
    sys.exit(not all(verdicts.values()))


if __name__ == "__main__":
    typer.run(main)
