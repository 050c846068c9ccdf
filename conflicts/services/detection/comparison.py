"""Compares one memory with its neighbours without holding a lock, then takes the lock once the answer is current."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from common.db import release_connection
from common.errors import Unavailable
from conflicts.extents import Extent, extents_of
from conflicts.judges import current_judge
from conflicts.judges.advice import Advice, sparing_undisputed
from conflicts.judges.base import Candidate, Finding, JudgeError, Kind, LastingFailure, Severity, UnsupportedLanguage
from conflicts.judges.budget import OverBudget
from conflicts.models.conflict import EXPLICIT, UNCHECKED, claim_of
from conflicts.services.detection.candidates import CANDIDATES, MIN_SIMILARITY, find_candidates
from conflicts.services.detection.replacing import without_own_targets
from memories import access
from memories.embedder import Vectors
from memories.models import CheckState, Memory
from memories.services import decision_log, vectors
from memories.services.search import Hit
from policies.behaviours import Clash

logger = logging.getLogger(__name__)

# After this many rounds in which a new candidate arrived, the check is left to a worker.
MAX_ROUNDS = 12
MAX_CANDIDATES = 100
# With this many memories changed since a search, it is simply made again.
MAX_CHANGES = 100

T = TypeVar("T")
# Gives the memories to check against, as they are when it is called.
Rivals = Callable[[Memory], QuerySet[Memory]]


@dataclass(frozen=True)
class Judgement:
    """What a judge found between the compared memory and `other`."""

    other: Memory
    finding: Finding
    judge: str
    version: str
    new_was_later: bool
    """Which of the two had been said last when the judge gave its advice."""
    own_extent: Extent
    other_extent: Extent

    @classmethod
    def between(cls, memory: Memory, other: Memory, finding: Finding, *, judge: str, version: str = "") -> "Judgement":
        old, new = (memory, other) if _arrived_later(other, than=memory) else (other, memory)
        of_old, of_new = extents_of(finding, old.content, new.content)
        extents = (of_old, of_new) if old is memory else (of_new, of_old)
        return cls(other, finding, judge, version, new.effective_at >= old.effective_at, *extents)

    @property
    def is_high(self) -> bool:
        return self.finding.severity == Severity.HIGH

    @property
    def clash(self) -> Clash:
        """The finding as triage sees it. Only for a write that is being made, which is the new memory."""
        return Clash(
            self.other,
            rival_says_more=self.other_extent.says_more,
            write_says_more=self.own_extent.says_more,
            kind=self.finding.kind,
            recommendation=self.advice.recommendation,
            partial=self.advice.partial,
            is_judged=self.judge != UNCHECKED,
            is_only_requested=self.judge == EXPLICIT,
        )

    @property
    def advice(self) -> Advice:
        """The judge's advice, sparing what is undisputed. Only where the compared memory is the new one."""
        found = self.finding
        given = Advice(found.recommendation, found.reason, found.merge_text, found.partial)
        return sparing_undisputed(
            given, old_says_more=self.other_extent.says_more, new_says_more=self.own_extent.says_more
        )


def _arrived_later(other: Memory, *, than: Memory) -> bool:
    """A write that is not stored yet arrives last."""
    return than.is_stored and other.arrival > than.arrival


def rivals_of(memory: Memory) -> QuerySet[Memory]:
    """What a memory is checked against: all that it meets, less what it is about to replace of its author's."""
    return without_own_targets(Memory.objects.filter(access.met_by(memory)).active(), memory)


class Comparison:
    """One memory against its nearest rivals. A failure of the models is never raised, but shows in `state`."""

    def __init__(
        self, memory: Memory, rivals: Rivals | None, *, embedded: Vectors | None = None, skipping: Iterable[UUID] = ()
    ) -> None:
        """With None for `rivals`, the memory is only embedded."""
        self.memory = memory
        self.state = CheckState.DONE if rivals else CheckState.SKIPPED
        self.is_cut_short = False
        self.retries: int | None = None
        """How many attempts a check that needs a retry is worth. None means until it works."""
        self.vectors = embedded
        self.candidates: list[Hit] = []
        self._rivals = rivals
        self._judged = set(skipping)
        self._judgements: dict[UUID, Judgement] = {}
        self._wanted = CANDIDATES
        self._searched_at: int | None = None

    @property
    def has_failed(self) -> bool:
        return self.state == CheckState.PENDING

    @property
    def needs_retry(self) -> bool:
        return self.state in (CheckState.PENDING, CheckState.DEGRADED)

    def accept_refusal(self) -> None:
        """For a caller that holds no write: text that a judge has refused for good counts as unreadable."""
        if self.has_failed and self.retries == 0:
            self.state = CheckState.UNSUPPORTED

    def run(self) -> None:
        """Embed the memory, find its candidates and judge them. It runs models, so hold no lock."""
        self._embed()
        self._search()
        self._judge()

    def run_and_commit(self, commit: Callable[[], T], *, storing_vectors: bool = False) -> T:
        """Call `commit` under the organisation's lock, once every candidate that there is by then has been judged.

        With `storing_vectors`, a draft that `commit` saves can be found from then on.
        """
        self.run()
        ahead = {self.memory: self.vectors} if storing_vectors and self.vectors is not None else {}
        for rounds_left in reversed(range(MAX_ROUNDS)):
            with vectors.stored_ahead(ahead), decision_log.locked(self.memory.organisation):
                if self._is_up_to_date():
                    return commit()
                if not rounds_left:
                    self.state = CheckState.PENDING
                    return commit()
                transaction.set_rollback(True)  # Lets go of the lock before the vectors are taken back.
            self._search()
            self._judge()
        raise AssertionError("The last round commits.")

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
        """Whether every present candidate is judged. It runs under the lock, so a long text is not searched again."""
        if self._is_judging and self.vectors is not None and len(self.vectors) > 1:
            return not self._may_have_other_candidates(self.vectors)
        self._search()
        return not (self._is_judging and self._newcomers())

    def _may_have_other_candidates(self, embedded: Vectors) -> bool:
        """Whether, since the search, a candidate has changed or a rival has come near enough to be one."""
        if not self._rivals or self._searched_at is None:
            return False
        changed = decision_log.changed_since(self.memory.organisation, self._searched_at, limit=MAX_CHANGES)
        if len(changed) == MAX_CHANGES or any(candidate.memory.pk in changed for candidate in self.candidates):
            return True
        nearest = vectors.best_similarity(embedded, self._rivals(self.memory).filter(pk__in=changed))
        if nearest is None:
            return False
        # Down to MIN_SIMILARITY, its words may win it a place.
        near_enough = min([MIN_SIMILARITY, *(hit.similarity for hit in self.candidates)])
        return len(self.candidates) < self._wanted or nearest >= near_enough

    def _newcomers(self) -> list[Hit]:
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
                self.candidates = find_candidates(self.memory, self.vectors, self._rivals(self.memory), self._wanted)
            except Unavailable as error:
                self._fail(error)

    def _judge(self) -> None:
        """Judge the candidates, and further ones for as long as the farthest still clash."""
        self._judge_newcomers()
        while self._is_judging and self._may_have_more_rivals():
            if self._wanted >= MAX_CANDIDATES:
                self.state, self.is_cut_short = CheckState.PENDING, True  # A worker goes on from here.
                return
            self._wanted, self._searched_at = self._wanted + CANDIDATES, None
            self._search()
            self._judge_newcomers()

    def _may_have_more_rivals(self) -> bool:
        farthest = (self._judgements.get(hit.memory.pk) for hit in self.candidates[-CANDIDATES // 2 :])
        return len(self.candidates) == self._wanted and any(found and found.is_high for found in farthest)

    def _judge_newcomers(self) -> None:
        if not self._is_judging:
            return
        newcomers = self._newcomers()
        later = [hit for hit in newcomers if _arrived_later(hit.memory, than=self.memory)]
        try:
            for group in self._by_owner([hit for hit in newcomers if hit not in later]):
                self._compare(self.memory, group, others=[hit.memory for hit in group])
            # A judge explains a pair from old to new, so against a later arrival this memory is the candidate.
            for neighbour in later:
                self._compare(neighbour.memory, [replace(neighbour, memory=self.memory)], others=[neighbour.memory])
        except UnsupportedLanguage:
            self.state = CheckState.UNSUPPORTED
        except OverBudget:
            self.state, self.is_cut_short = CheckState.PENDING, True
        except Exception as error:
            if newcomers:
                self._fail(error)

    def _by_owner(self, candidates: list[Hit]) -> Iterable[list[Hit]]:
        """A judge may quote any text that it was shown, so no two agents' or workflows' own memories share a call.

        The very first group may be empty: the judge is still asked, to learn whether it can read the memory.
        """
        author, workflow = self.memory.agent, self.memory.workflow
        groups: dict[tuple[str, str], list[Hit]] = {} if self._judged else {(author, workflow): []}
        for candidate in candidates:
            owner = author if access.agent_may_read(author, candidate.memory) else candidate.memory.agent
            groups.setdefault((owner, candidate.memory.workflow or workflow), []).append(candidate)
        return groups.values()

    def _compare(self, new: Memory, candidates: list[Hit], *, others: list[Memory]) -> None:
        release_connection()
        try:
            verdict = current_judge().compare(
                claim_of(new), [Candidate(claim_of(candidate.memory), candidate.similarity) for candidate in candidates]
            )
        except UnsupportedLanguage:
            if new is self.memory:
                raise
        else:
            if not all(0 <= finding.index < len(others) for finding in verdict.findings):
                raise JudgeError("The judge named a candidate that it was not given.")
            # Of several findings for one candidate, the gravest is the one that stays.
            for finding in sorted(verdict.findings, key=lambda found: -Severity.values.index(found.severity)):
                other = others[finding.index]
                if finding.kind == Kind.DUPLICATE and self.memory.is_another_days_event(other):
                    continue  # It happened again.
                self._judgements[other.pk] = Judgement.between(
                    self.memory, other, finding, judge=verdict.judge, version=verdict.version
                )
            if verdict.degraded:
                self.state, self.retries = CheckState.DEGRADED, verdict.retries
        self._judged.update(other.pk for other in others)

    def _fail(self, error: Exception) -> None:
        # Only our own errors are known not to quote a memory.
        cause = error if isinstance(error, JudgeError | Unavailable) else type(error).__name__
        logger.warning("The check of %s failed: %s", self.memory, cause)
        self.state = CheckState.PENDING
        self.retries = error.retries if isinstance(error, LastingFailure) else None
