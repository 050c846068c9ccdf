"""Writes the FactConsolidation stream through the API under flag_for_review, and counts what the worker opens.

TIEBREAK_URL=... TIEBREAK_API_KEY=... python -m benchmarks.api_stream factconsolidation_stream.jsonl
"""

import json
import os
from pathlib import Path

import httpx2
import typer

from benchmarks.harness import everything, set_policy, wait_for

WORKFLOW = "factconsolidation"


def main(stream: Path) -> None:
    headers = {"Authorization": f"Bearer {os.environ['TIEBREAK_API_KEY']}"}
    api = httpx2.Client(base_url=os.environ["TIEBREAK_URL"], headers=headers, timeout=120)
    set_policy(api, "flag_for_review", WORKFLOW)

    facts = [json.loads(line) for line in stream.read_text(encoding="utf-8").splitlines()]
    ids = {}
    for fact in facts:
        reply = api.post("/api/memories", json={"content": fact["text"], "agent": "reader", "workflow": WORKFLOW})
        ids[fact["i"]] = reply.raise_for_status().json()["memory"]["id"]
    wait_for(lambda: not any(everything(api, "/api/memories", workflow=WORKFLOW, check="pending")), every=2)

    edits = {(ids[earlier], ids[fact["i"]]) for fact in facts for earlier in fact["conflicts_with"]}
    print(f"{len(facts)} facts with {len(edits)} edits")
    for severity in ("high", "medium", "low"):
        conflicts = everything(api, "/api/conflicts", workflow=WORKFLOW, severity=severity)
        pairs = {(conflict["old"]["id"], conflict["new"]["id"]) for conflict in conflicts}
        print(f"{severity}: {len(pairs & edits)} edits found, {len(pairs - edits)} false conflicts")


if __name__ == "__main__":
    typer.run(main)
