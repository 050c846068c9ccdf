"""Compares one memory with its neighbours without holding a lock, then takes the lock once the answer is current."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import QuerySet

from common.errors import Unavailable
from conflicts.judges import current_judge
from conflicts.judges.base import Candidate, Claim, Finding, JudgeError, Severity, UnsupportedLanguage
from conflicts.services.detection.candidates import find_candidates
from memories.embedder import Vectors
from memories.models import CheckState, Memory
from memories.services import decision_log, vectors
from memories.services.vectors import Neighbour

logger = logging.getLogger(__name__)

MAX_ROUNDS = 12


@dataclass(frozen=True)
class Judgement:
    """What a judge found between the inspected memory and `other`."""

    other: Memory
    finding: Finding
    judge: str
    version: str = ""

    @property
    def is_high(self) -> bool:
        return self.finding.severity == Severity.HIGH


def rivals_of(memory: Memory) -> QuerySet[Memory]:
    """What a memory is checked against: all that it meets, less the one of its author's that it is about to replace."""
    rivals = Memory.objects.met_by(memory)
    if memory.supersedes_id and (memory.is_held or not memory.is_stored):
        return rivals.exclude(pk=memory.supersedes_id, agent=memory.agent)
    return rivals


class Comparison:
    """`rivals` gives the memories to check against, as they are when it is called. With None, nothing is judged."""

    def __init__(self, memory: Memory, rivals: Callable[[Memory], QuerySet[Memory]] | None) -> None:
        self.memory = memory
        self.state = CheckState.DONE if rivals else CheckState.SKIPPED
        self.vectors: Vectors | None = None
        self.neighbours: list[Neighbour] = []
        self._rivals = rivals
        self._judged: set[UUID] = set()
        self._judgements: dict[UUID, Judgement] = {}
        self._log_number: int | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Run the body under the organisation's lock, with every present neighbour judged or `state` saying why not."""
        self._embed()
        self._find_neighbours()
        for rounds_left in reversed(range(MAX_ROUNDS)):
            self._judge_newcomers()
            with decision_log.locked(self.memory.organisation):
                self._find_neighbours()
                if self._is_judging and self._newcomers():
                    if rounds_left:
                        continue
                    self.state = CheckState.PENDING
                yield
                return

    def judgements(self) -> list[Judgement]:
        """The findings against memories that still stand, read afresh. Call it under the lock."""
        if not (self._rivals and self._judgements):
            return []
        standing = self._rivals(self.memory).in_bulk(list(self._judgements))
        return [replace(found, other=standing[pk]) for pk, found in self._judgements.items() if pk in standing]

    @property
    def needs_retry(self) -> bool:
        return self.state in (CheckState.PENDING, CheckState.DEGRADED)

    @property
    def _is_judging(self) -> bool:
        return self.state in (CheckState.DONE, CheckState.DEGRADED)

    def _newcomers(self) -> list[Neighbour]:
        return [neighbour for neighbour in self.neighbours if neighbour.memory.pk not in self._judged]

    def _embed(self) -> None:
        try:
            self.vectors = vectors.embed(self.memory.content)
        except Exception as error:  # Whatever the model does, the write must be kept.
            self._fail(error)

    def _find_neighbours(self) -> None:
        if not (self._is_judging and self._rivals and self.vectors is not None):
            return
        log_number = decision_log.latest_number(self.memory.organisation)
        if log_number != self._log_number:
            self._log_number = log_number
            try:
                self.neighbours = find_candidates(self.memory.content, self.vectors, self._rivals(self.memory))
            except Unavailable as error:
                self._fail(error)

    def _judge_newcomers(self) -> None:
        if not self._is_judging:
            return
        newcomers = self._newcomers()
        later = [n for n in newcomers if self.memory.is_stored and n.memory.arrival > self.memory.arrival]
        earlier = [n for n in newcomers if n not in later]
        try:
            self._compare(self.memory, earlier, others=[n.memory for n in earlier])
            # A judge explains a pair from old to new, so against a later arrival this memory is the candidate.
            for neighbour in later:
                self._compare(neighbour.memory, [replace(neighbour, memory=self.memory)], others=[neighbour.memory])
        except UnsupportedLanguage:
            self.state = CheckState.UNSUPPORTED
        except Exception as error:
            if newcomers:
                self._fail(error)

    def _compare(self, new: Memory, candidates: list[Neighbour], *, others: list[Memory]) -> None:
        try:
            verdict = current_judge().compare(
                _claim(new), [Candidate(_claim(candidate.memory), candidate.similarity) for candidate in candidates]
            )
        except UnsupportedLanguage:
            if new is self.memory:
                raise
        else:
            if not all(0 <= finding.index < len(others) for finding in verdict.findings):
                raise JudgeError("The judge named a candidate that it was not given.")
            for finding in verdict.findings:
                other = others[finding.index]
                self._judgements[other.pk] = Judgement(other, finding, verdict.judge, verdict.version)
            if verdict.degraded:
                self.state = CheckState.DEGRADED
        self._judged.update(other.pk for other in others)

    def _fail(self, error: Exception) -> None:
        # Only our own errors are known not to quote a memory.
        cause = error if isinstance(error, JudgeError | Unavailable) else type(error).__name__
        logger.warning("The check of %s failed and will be repeated: %s", self.memory, cause)
        self.state = CheckState.PENDING


def _claim(memory: Memory) -> Claim:
    return Claim(memory.content, memory.effective_at, memory.confidence, memory.provenance)
