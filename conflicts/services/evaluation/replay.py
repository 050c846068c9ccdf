"""Writes a stream to a store in memory under `timestamp_wins`, with the policy's own rule and no database."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from conflicts.judges.base import Candidate, Finding, Judge, Severity
from conflicts.judges.evaluation import EARLIER, findings_of
from conflicts.models.conflict import claim_of
from conflicts.services.detection.candidates import CANDIDATES
from conflicts.services.detection.comparison import Judgement
from conflicts.services.evaluation.streams import Write
from memories.embedder import Embedder, Vectors
from memories.models import Memory
from memories.passages import split_passages
from policies.behaviours import TimestampWins


@dataclass(frozen=True)
class Check:
    write: Write
    findings: dict[int, Finding]
    """By the earlier write's place in the stream."""
    retired: frozenset[int]
    """Places. The write's own is among them if it arrived already outdated."""
    milliseconds: float
    unsupported: bool


def replay(judge: Judge, embedder: Embedder, writes: Iterable[Write]) -> Iterator[Check]:
    """Each write meets the nearest of the memories that are still active."""
    active: dict[int, tuple[Memory, Vectors]] = {}
    for place, write in enumerate(writes):
        arrival = EARLIER + timedelta(seconds=place)
        memory = Memory(content=write.text, stated_at=write.stated_at, type=write.type, created_at=arrival)
        vectors = embedder.embed(split_passages(write.text))
        similarities = {other: float((vectors @ theirs.T).max()) for other, (_, theirs) in active.items()}
        nearest = sorted(similarities, key=lambda other: -similarities[other])[:CANDIDATES]
        candidates = [Candidate(claim_of(active[other][0]), similarities[other]) for other in nearest]

        started = time.perf_counter()
        found = findings_of(judge, claim_of(memory), candidates)
        milliseconds = (time.perf_counter() - started) * 1000

        findings = {nearest[finding.index]: finding for finding in found or ()}
        clashes = [
            Judgement.between(memory, active[other][0], finding, judge="").clash
            for other, finding in findings.items()
            if finding.severity == Severity.HIGH
        ]
        fate = TimestampWins().decide(memory, clashes)
        retired = {place} if fate.loses_to else {other for other in findings if active[other][0] in fate.beats}
        active[place] = memory, vectors
        for other in retired:
            del active[other]
        yield Check(write, findings, frozenset(retired), milliseconds, unsupported=found is None)
