"""Times scans and imports."""

import json
import time
from functools import partial
from typing import Any

import httpx2

from benchmarks.calls import FACTS, LARGE
from benchmarks.harness import everything, report, wait_for
from benchmarks.layout import SCANNED_AGENTS, SMALL_TOTAL


def scan(api: httpx2.Client, **narrowing: str) -> float:
    """Run a scan, and return the milliseconds that it took for each memory."""
    started = time.perf_counter()
    path = "/api/scans/" + api.post("/api/scans", json={"all": True, **narrowing}).raise_for_status().json()["id"]
    done = wait_for(partial(_finished, api, path), seconds=1800)["progress"]["done"]
    return float((time.perf_counter() - started) * 1000 / done)


def false_alarms(api: httpx2.Client) -> None:
    """No two stored facts conflict, so whatever a scan opens between them is a false alarm."""
    stored, agent = {fact.text for fact in FACTS[: SMALL_TOTAL + LARGE]}, "scan-large"
    each = scan(api, agent=agent)
    opened = everything(api, "/api/conflicts", agent=agent, severity="high", status="open")
    false = [conflict for conflict in opened if {conflict["old"]["content"], conflict["new"]["content"]} <= stored]
    report(f"Scan of {SCANNED_AGENTS[agent]:,} against the store", f"{each:.0f} ms each, {len(false)} false alarms")
    for conflict in false[:: len(false) // 6 + 1]:
        print(f"    {conflict['old']['content']} / {conflict['new']['content']}")


def time_import(api: httpx2.Client, count: int) -> None:
    rows = "\n".join(json.dumps({"content": fact.text, "workflow": "import"}) for fact in FACTS[:count])
    started = time.perf_counter()
    path = "/api/imports/" + api.post("/api/imports", content=rows).raise_for_status().json()["id"]
    job = wait_for(partial(_finished, api, path))
    report(f"Import of {job['imported']:,}", f"{(time.perf_counter() - started) * 1000 / job['imported']:.1f} ms each")
    api.post(f"/api/scans/{job['scan_id']}/cancel").raise_for_status()


def _finished(api: httpx2.Client, path: str) -> dict[str, Any]:
    job = api.get(path).json()
    return {} if job["status"] in ("queued", "running") else job
