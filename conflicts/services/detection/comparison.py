"""Compares one memory with its neighbours without holding a lock, then takes the lock once the answer is current."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from common.errors import Unavailable
from conflicts.judges import current_judge
from conflicts.judges.base import Candidate, Claim, Finding, JudgeError, Severity, UnsupportedLanguage
from conflicts.services.detection.candidates import find_candidates
from memories import access
from memories.embedder import Vectors
from memories.models import CheckState, Memory
from memories.services import decision_log, vectors
from memories.services.vectors import Neighbour

logger = logging.getLogger(__name__)

# After this many rounds in which a new candidate arrived, the check is left to a worker.
MAX_ROUNDS = 12

T = TypeVar("T")
# Gives the memories to check against, as they are when it is called.
Rivals = Callable[[Memory], QuerySet[Memory]]


@dataclass(frozen=True)
class Judgement:
    """What a judge found between the compared memory and `other`."""

    other: Memory
    finding: Finding
    judge: str
    version: str = ""

    @property
    def is_high(self) -> bool:
        return self.finding.severity == Severity.HIGH


def rivals_of(memory: Memory) -> QuerySet[Memory]:
    """What a memory is checked against: all that it meets, less the one of its author's that it is about to replace."""
    rivals = Memory.objects.filter(access.met_by(memory)).active()
    if memory.supersedes_id and (memory.is_held or not memory.is_stored):
        return rivals.exclude(pk=memory.supersedes_id, agent=memory.agent)
    return rivals


class Comparison:
    """One memory against its nearest rivals. A failure of the models is never raised, but shows in `state`."""

    def __init__(
        self, memory: Memory, rivals: Rivals | None, *, embedded: Vectors | None = None, skipping: Iterable[UUID] = ()
    ) -> None:
        """With None for `rivals`, the memory is only embedded."""
        self.memory = memory
        self.state = CheckState.DONE if rivals else CheckState.SKIPPED
        self.vectors = embedded
        self.candidates: list[Neighbour] = []
        self._rivals = rivals
        self._judged = set(skipping)
        self._judgements: dict[UUID, Judgement] = {}
        self._searched_at: int | None = None

    @property
    def has_failed(self) -> bool:
        return self.state == CheckState.PENDING

    @property
    def needs_retry(self) -> bool:
        return self.state in (CheckState.PENDING, CheckState.DEGRADED)

    def run(self) -> None:
        """Embed the memory, find its candidates and judge them. It runs models, so hold no lock."""
        self._embed()
        self._search()
        self._judge_newcomers()

    def run_and_commit(self, commit: Callable[[], T]) -> T:
        """Call `commit` under the organisation's lock, once every candidate that there is by then has been judged."""
        self.run()
        for _ in range(MAX_ROUNDS - 1):
            with decision_log.locked(self.memory.organisation):
                if self._is_up_to_date():
                    return commit()
            self._judge_newcomers()
        with decision_log.locked(self.memory.organisation):
            if not self._is_up_to_date():
                self.state = CheckState.PENDING
            return commit()

    def judgements(self) -> list[Judgement]:
        """The findings against memories that still stand, read afresh. Call it under the lock."""
        if not (self._rivals and self._judgements):
            return []
        standing = self._rivals(self.memory).in_bulk(list(self._judgements))
        return [replace(found, other=standing[pk]) for pk, found in self._judgements.items() if pk in standing]

    @property
    def _is_judging(self) -> bool:
        return self.state in (CheckState.DONE, CheckState.DEGRADED)

    def _is_up_to_date(self) -> bool:
        self._search()
        return not (self._is_judging and self._newcomers())

    def _newcomers(self) -> list[Neighbour]:
        return [candidate for candidate in self.candidates if candidate.memory.pk not in self._judged]

    def _embed(self) -> None:
        if self.vectors is None:
            try:
                self.vectors = vectors.embed(self.memory.content)
            except Exception as error:  # Whatever the model does, the write must be kept.
                self._fail(error)

    def _search(self) -> None:
        """Find the candidates, unless no decision has been made since they were last found."""
        if not (self._is_judging and self._rivals and self.vectors is not None):
            return
        last_decision = decision_log.latest_number(self.memory.organisation)
        if last_decision != self._searched_at:
            self._searched_at = last_decision
            try:
                self.candidates = find_candidates(self.memory.content, self.vectors, self._rivals(self.memory))
            except Unavailable as error:
                self._fail(error)

    def _judge_newcomers(self) -> None:
        if not self._is_judging:
            return
        newcomers = self._newcomers()
        later = [n for n in newcomers if self.memory.is_stored and n.memory.arrival > self.memory.arrival]
        try:
            for group in self._by_owner([n for n in newcomers if n not in later]):
                self._compare(self.memory, group, others=[n.memory for n in group])
            # A judge explains a pair from old to new, so against a later arrival this memory is the candidate.
            for neighbour in later:
                self._compare(neighbour.memory, [replace(neighbour, memory=self.memory)], others=[neighbour.memory])
        except UnsupportedLanguage:
            self.state = CheckState.UNSUPPORTED
        except Exception as error:
            if newcomers:
                self._fail(error)

    def _by_owner(self, candidates: list[Neighbour]) -> Iterable[list[Neighbour]]:
        """A judge may quote any text that it was shown, so no two agents' private memories share a call.

        The first group may be empty: the judge is still asked, to learn whether it can read the memory.
        """
        author = self.memory.agent
        groups: dict[str, list[Neighbour]] = {author: []}
        for candidate in candidates:
            owner = author if access.agent_may_read(author, candidate.memory) else candidate.memory.agent
            groups.setdefault(owner, []).append(candidate)
        return groups.values()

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
