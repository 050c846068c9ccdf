"""Writes a whole store in order, in memory, and counts the local judge's false alarms.

STORE is a text file with one memory a line, all of them true together, or a .jsonl file whose lines hold `text` and
`conflicts_with`, the places of the earlier lines that it replaces. Nothing is retired, so every write meets the ten
nearest of all that came before.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from conflicts.judges.base import Candidate, Claim, Finding, Judge, Severity, UnsupportedLanguage
from conflicts.judges.evaluation import EARLIER
from conflicts.judges.local import LocalJudge
from memories.embedder import Vectors, load_embedder
from memories.passages import split_passages
from training.untuned import UntunedJudge

NEAREST = 10


@dataclass(frozen=True)
class Write:
    text: str
    conflicts_with: Sequence[int] = ()


@dataclass(frozen=True)
class Check:
    write: Write
    findings: dict[int, Finding]
    """By the place in the store of the earlier memory."""
    milliseconds: float
    unsupported: bool


def read_store(path: Path) -> list[Write]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    if path.suffix == ".jsonl":
        return [Write(row["text"], row["conflicts_with"]) for row in map(json.loads, lines)]
    return [Write(line) for line in lines]


def replay(judge: Judge, writes: Sequence[Write]) -> Iterator[Check]:
    embedder = load_embedder()
    claims = [Claim(write.text, EARLIER + timedelta(minutes=place)) for place, write in enumerate(writes)]
    stored: list[Vectors] = []
    for write, claim in zip(writes, claims, strict=True):
        vectors = embedder.embed(split_passages(write.text))
        similarities = np.array([(vectors @ earlier.T).max() for earlier in stored])
        nearest = np.argsort(-similarities)[:NEAREST].tolist()
        candidates = [Candidate(claims[place], float(similarities[place])) for place in nearest]
        started = time.perf_counter()
        try:
            findings, unsupported = judge.compare(claim, candidates).findings, False
        except UnsupportedLanguage:
            findings, unsupported = [], True
        milliseconds = (time.perf_counter() - started) * 1000
        stored.append(vectors)
        yield Check(write, {nearest[finding.index]: finding for finding in findings}, milliseconds, unsupported)


def report(checks: Sequence[Check], *, verbose: bool) -> None:
    false_alarms: Counter[Severity] = Counter()
    found = 0
    for check in checks:
        for place, finding in check.findings.items():
            if place in check.write.conflicts_with:
                found += finding.severity == Severity.HIGH
                continue
            false_alarms[finding.severity] += 1
            if verbose:
                print(f"{finding.severity} {finding.probability:.2f}: {checks[place].write.text} | {check.write.text}")
    print(f"Writes: {len(checks)}, of which unsupported: {sum(check.unsupported for check in checks)}")
    for severity in Severity:
        count = false_alarms[severity]
        print(f"False {severity}: {count}, or {100 * count / len(checks):.1f} per 100 writes")
    if conflicts := sum(len(check.write.conflicts_with) for check in checks):
        print(f"Conflicts found as high: {found} of {conflicts}")
    times = sorted(check.milliseconds for check in checks)
    print(f"Judging a write: median {statistics.median(times):.0f} ms, p95 {times[int(0.95 * len(times))]:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, metavar="STORE")
    parser.add_argument("--limit", type=int, help="stop after this many writes")
    parser.add_argument("--untuned", action="store_true", help="use the base model as it was published")
    parser.add_argument("--float32", action="store_true", help="do not quantise the model")
    parser.add_argument("--unscreened", action="store_true", help="read all ten candidates with the large model")
    parser.add_argument("--verbose", action="store_true", help="print each false alarm")
    options = parser.parse_args()
    try:
        writes = read_store(options.store)[: options.limit]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"could not read {options.store}: {error!r}")
    if not writes:
        parser.error(f"{options.store} holds no memories")
    cache_dir = user_cache_path("tiebreak") / "models"
    if options.untuned:
        judge: Judge = UntunedJudge()
    else:
        judge = LocalJudge(cache_dir=cache_dir, int8=not options.float32, screened=not options.unscreened)
    judge.prepare()
    print(judge.label)
    report(list(replay(judge, writes)), verbose=options.verbose)


if __name__ == "__main__":
    main()
