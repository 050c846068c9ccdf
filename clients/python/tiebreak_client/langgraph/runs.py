"""A node that is resumed or retried starts again from its top. This recognises the writes that it has already made."""

import hashlib
import json
import threading
from collections import Counter
from functools import lru_cache

from langgraph.runtime import get_runtime

from tiebreak_client import Memory
from tiebreak_client.langgraph.items import Draft

REMEMBERED_RUNS = 10_000

_lock = threading.Lock()


class Run:
    """One pass through one node. Each pass of the same task gives its writes the same names, in any process."""

    def __init__(self, task_id: str) -> None:
        self.tag = f"langgraph:{_digest(task_id)}"
        self._times_written: Counter[str] = Counter()
        self._names: set[str] = set()

    def name_for(self, draft: Draft) -> str:
        """Tools such as LangMem's make up another key on each pass."""
        key = "" if draft.has_generated_key else draft.fact_key
        write = _digest([draft.user_id, key, draft.content, draft.metadata])
        with _lock:
            self._times_written[write] += 1
            name = f"{self.tag}:{write}:{self._times_written[write]}"
            self._names.add(name)
        return name

    def has_yet_to_write(self, memory: Memory) -> bool:
        """Whether an earlier pass wrote it, further on than this one has come."""
        return any(tag.startswith(f"{self.tag}:") and tag not in self._names for tag in memory.tags)


def current_run() -> Run | None:
    """None outside a graph that has a thread, since only that can be resumed."""
    try:
        runtime = get_runtime()
    except (RuntimeError, KeyError):
        return None
    info = runtime and runtime.execution_info
    if not (info and info.thread_id):
        return None
    with _lock:
        return _run(info.task_id, info.node_first_attempt_time, info.node_attempt)


@lru_cache(REMEMBERED_RUNS)
def _run(task_id: str, *which_pass: object) -> Run:
    return Run(task_id)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]
