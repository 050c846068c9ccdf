"""What the benchmarks' stores hold."""

from pathlib import Path

import numpy as np

from benchmarks.texts import facts
from memories.embedder import Vectors, load_embedder

LARGE_WORKFLOW = "operations"
# These share the index with the large one.
SMALL_WORKFLOWS = {"tiny": 200, "small": 2000}
SMALL_TOTAL = sum(SMALL_WORKFLOWS.values())
# The last memories belong to agents of their own, so that a scan can be limited to them.
SCANNED_AGENTS = {"scan-large": 1000, "scan-small": 100}
QUEUES = (100, 10_000)
MEMORIES_PER_USER = 10


def layout(size: int) -> dict[str, range]:
    """Which of `facts()` each workflow holds."""
    ranges, start = {}, 0
    for workflow, count in {**SMALL_WORKFLOWS, LARGE_WORKFLOW: size}.items():
        ranges[workflow] = range(start, start + count)
        start += count
    return ranges


def user_at(place: int) -> str:
    return f"user-{place // MEMORIES_PER_USER}"


def vectors_of(count: int, folder: Path) -> Vectors:
    """The vectors of the first `count` facts."""
    return kept_vectors([fact.text for fact in facts(count)], folder / "vectors.npy")


def kept_vectors(texts: list[str], path: Path) -> Vectors:
    """The texts' vectors, which take minutes and so are kept at `path`. That serves for any start of the same list."""
    if not path.exists() or len(np.load(path, mmap_mode="r")) < len(texts):
        np.save(path, load_embedder().embed(texts))
    return np.load(path, mmap_mode="r")[: len(texts)]
