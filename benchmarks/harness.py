"""Runs a real `tiebreak up` for a benchmark, and times calls to it."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import psutil

ROOT = Path(__file__).parents[1]
TIEBREAK = str(Path(sys.executable).with_name("tiebreak"))

T = TypeVar("T")


def report(name: str, value: object) -> None:
    print(f"{name:<58}{value}", flush=True)


def wait_for(probe: Callable[[], T], *, seconds: float = 600, every: float = 0.25) -> T:
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} seconds.")
        time.sleep(every)
    return value


@dataclass(frozen=True)
class Installation:
    url: str
    environment: dict[str, str]
    supervisor: psutil.Process

    def client(self, key: str) -> httpx2.Client:
        return httpx2.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False
        )

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([TIEBREAK, *arguments], env=self.environment, capture_output=True, text=True)

    def new_key(self, organisation: str) -> str:
        """The admin key of a new organisation."""
        return str(json.loads(self.run("org", "create", organisation, "--json").stdout)["api_key"])

    def child(self, word: str) -> psutil.Process:
        """The supervisor's one child whose command line has `word`."""
        (child,) = (child for child in self.supervisor.children() if word in " ".join(child.cmdline()))
        return child

    def megabytes(self) -> float:
        """Resident memory of all its processes, with shared pages counted once."""
        total = 0
        for process in [self.supervisor, *self.supervisor.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 2**20


def environment_for(home: Path, **variables: str) -> dict[str, str]:
    """The environment for a home, less all that could lead to the operator's own database, broker or Gemini account."""
    ours = ("TIEBREAK_", "GEMINI_", "GOOGLE_", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    # An earlier release leaves ONNX Runtime's telemetry on.
    return inherited | {"ORT_DISABLE_TELEMETRY": "1", "TIEBREAK_HOME": str(home), "PYTHONPATH": str(ROOT), **variables}


@contextmanager
def running(home: Path, source: Path = ROOT, port: int = 0, /, **variables: str) -> Iterator[Installation]:
    """Run `tiebreak up` until the block ends, with the code of the checkout `source`."""
    if not port:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    environment = environment_for(home, PYTHONPATH=str(source), **variables)
    command = [TIEBREAK, "up", f"--port={port}"]
    with subprocess.Popen(command, cwd=source, env=environment, stdout=subprocess.PIPE, text=True) as up:
        try:
            if not (up.stdout and any("is running" in line for line in up.stdout)):
                raise RuntimeError("Tiebreak did not start.")
            yield Installation(f"http://127.0.0.1:{port}", environment, psutil.Process(up.pid))
        finally:
            up.terminate()


@dataclass(frozen=True)
class Timings:
    milliseconds: list[float]

    @property
    def p50(self) -> float:
        return statistics.median(self.milliseconds)

    @property
    def p95(self) -> float:
        return statistics.quantiles(self.milliseconds, n=20, method="inclusive")[-1]

    def __str__(self) -> str:
        return f"p50 {self.p50:.0f} ms, p95 {self.p95:.0f} ms (n={len(self.milliseconds)})"


def compare(name: str, own: Timings, other: Timings) -> None:
    report(name, f"{own} against {other}: {own.p50 / other.p50:.2f} and {own.p95 / other.p95:.2f} times")


def stopwatch(call: Callable[[], httpx2.Response]) -> float:
    started = time.perf_counter()
    response = call()
    if response.status_code not in (200, 201, 409):
        raise RuntimeError(f"{response.url} answered {response.status_code}: {response.text[:200]}")
    return (time.perf_counter() - started) * 1000


def time_each(items: Iterable[T], call: Callable[[T], httpx2.Response], *, warm_up: int = 5) -> Timings:
    return Timings([stopwatch(lambda item=item: call(item)) for item in items][warm_up:])  # type: ignore[misc]


def time_in_turn(items: Iterable[T], *calls: Callable[[T], httpx2.Response], warm_up: int = 10) -> list[Timings]:
    """Each call gets each item, and they take turns to go first, so that other load falls on them alike."""
    times: list[list[float]] = [[] for _ in calls]
    turns = list(zip(calls, times, strict=True))
    for item in items:
        for call, milliseconds in turns:
            milliseconds.append(stopwatch(partial(call, item)))
        turns.reverse()
    return [Timings(milliseconds[warm_up:]) for milliseconds in times]


def set_policy(api: httpx2.Client, policy: str, workflow: str = "") -> None:
    api.put("/api/policies", json={"policy": policy, "workflow": workflow}).raise_for_status()


def everything(client: httpx2.Client, path: str, **query: str) -> Iterator[dict[str, Any]]:
    url: str | None = str(httpx2.URL(path, params={"limit": "500", **query}))
    while url:
        page = client.get(url).raise_for_status().json()
        yield from page["results"]
        url = page["next"]
