"""Keeps Tiebreak in step with a mem0 store, so that its contradictions reach the review queue. It only reads mem0.

Run it regularly, with an admin's key in TIEBREAK_API_KEY or beside a local stack:

    python examples/mem0_sync.py alice bob
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from typing import Any


def memories_of(memory: Any, user_id: str, top_k: int) -> list[dict[str, Any]]:
    """`get_all` stops at `top_k` rows and has no next page, so ask for more until fewer come back."""
    rows = memory.get_all(filters={"user_id": user_id}, top_k=top_k)["results"]
    return rows if len(rows) < top_k else memories_of(memory, user_id, top_k * 4)


def sync(memory: Any, user_ids: Iterable[str], top_k: int = 1000) -> None:
    for user_id in user_ids:
        rows = memories_of(memory, user_id, top_k)
        if not rows:  # A wrongly configured store looks just like this, so it retires nothing.
            print(f"mem0 has no memories of {user_id}.", file=sys.stderr)
            continue
        # The name tells this user's list from the others, and the count says that it is whole.
        command = ["tiebreak", "import", "-", "--sync", "--user-ids", "--name", f"mem0/{user_id}"]
        subprocess.run(command, input=json.dumps({"count": len(rows), "results": rows}), check=True, text=True)


if __name__ == "__main__":
    from mem0 import Memory

    sync(Memory(), sys.argv[1:])
