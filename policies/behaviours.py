"""What each policy does. `decide` is pure: it reads the clock and the memories that it is given, and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from django.db.models import TextChoices

from accounts.models import AgentRole
from memories.models import Memory, Status

if TYPE_CHECKING:
    from policies.models import TriageRule


class PolicyName(TextChoices):
    IGNORE = "ignore", "Ignore"
    FLAG_FOR_REVIEW = "flag_for_review", "Flag for review"
    HUMAN_IN_LOOP = "human_in_loop", "Human in the loop"
    TIMESTAMP_WINS = "timestamp_wins", "Timestamp wins"
    PLANNER_WINS = "planner_wins", "Planner wins"


@dataclass(frozen=True)
class Clash:
    """A write's `high` conflict with an active memory. A side that says more also states facts that are undisputed."""

    rival: Memory
    rival_says_more: bool
    write_says_more: bool
    kind: str = ""
    recommendation: str = ""
    """With the write as the new memory."""
    partial: bool = False
    is_judged: bool = True
    """False if the rival is only the nearest memory to a write that could not be checked."""
    is_only_requested: bool = False
    """The write asks to replace the rival, and no judge has said how much of either is in dispute."""


@dataclass(frozen=True)
class Fate:
    """What becomes of a write. A rival that it neither beats nor loses to is left for a reviewer."""

    status: Status = Status.ACTIVE
    beats: Sequence[Memory] = ()
    loses_to: Sequence[Memory] = ()
    """Strongest first."""
    by_request: bool = False
    """One replaces the other because an author asked for it, and not by a verdict of the policy's."""
    stands_beside: Sequence[Memory] = ()
    """The rivals of which a rule has said to keep both."""
    rule: "TriageRule | None" = None
    """The one that the outcome is credited to, in the policy's place."""
    rules: "Mapping[Memory, TriageRule]" = field(default_factory=dict)
    """For each rival that a rule dealt with, which one."""

    @property
    def rule_name(self) -> str:
        return self.rule.name if self.rule else ""

    @property
    def is_blocked(self) -> bool:
        return self.status in (Status.HELD, Status.REMOVED)

    @property
    def settles_a_conflict(self) -> bool:
        return bool(self.beats or self.loses_to or self.stands_beside) and not self.by_request


class Behaviour:
    """Unless a policy says otherwise, a write waits for the judge and is stored, and its conflicts open reviews."""

    explanation: str
    checks_at_once = True
    checks_in_background = False
    picks_winners = False
    posts_to_policy_url = False

    @property
    def checks_writes(self) -> bool:
        return self.checks_at_once or self.checks_in_background

    def may_block(self, write: Memory) -> bool:
        return False

    def decide(self, write: Memory, clashes: Sequence[Clash], *, named: Memory | None = None) -> Fate:
        """The policy's part in `Triage.decide`. `named` is the memory that the write asks to replace."""
        rivals = [clash.rival for clash in clashes]
        if named and named in rivals and not self.checks_writes and write.reach.covers(named.reach):
            return Fate(beats=[named], by_request=True)
        return self.against(write, clashes) if clashes else Fate()

    def against(self, write: Memory, clashes: Sequence[Clash]) -> Fate:
        return Fate()


class Ignore(Behaviour):
    explanation = "Writes are not checked. Contradictions stay side by side until a scan finds them."
    checks_at_once = False


class FlagForReview(Behaviour):
    explanation = "Every write is stored at once and checked in the background. Conflicts come to the queue."
    checks_at_once = False
    checks_in_background = True


class HumanInLoop(Behaviour):
    explanation = "A write that contradicts a memory is held, out of recall, until a reviewer decides."
    posts_to_policy_url = True

    def may_block(self, write: Memory) -> bool:
        return True

    def against(self, write: Memory, clashes: Sequence[Clash]) -> Fate:
        return Fate(Status.HELD)


class TimestampWins(Behaviour):
    explanation = (
        "Whichever was said later supersedes the other, if all of that is disputed. A reviewer can overturn it."
    )
    picks_winners = True

    def against(self, write: Memory, clashes: Sequence[Clash]) -> Fate:
        later = [clash for clash in clashes if was_said_later(clash.rival, than=write)]
        stronger = [c.rival for c in later if may_retire(c.rival, write, loser_says_more=c.write_says_more)]
        if winners := [rival for rival in stronger if not rival.is_yet_to_begin]:
            return Fate(Status.SUPERSEDED, loses_to=sorted(winners, key=_recency, reverse=True))
        if later:
            return Fate()
        return Fate(beats=[c.rival for c in clashes if may_retire(write, c.rival, loser_says_more=c.rival_says_more)])


class PlannerWins(Behaviour):
    explanation = "An executor's contradicting write is refused. Anyone else's is stored and comes to the queue."
    picks_winners = True

    def may_block(self, write: Memory) -> bool:
        return write.role == AgentRole.EXECUTOR

    def against(self, write: Memory, clashes: Sequence[Clash]) -> Fate:
        """A write that says more is refused too: nothing stored is lost, and its author is told what clashed."""
        begins, rivals = write.valid_from or write.effective_at, [clash.rival for clash in clashes]
        winners = [r for r in rivals if r.period.contains(begins) and not r.is_another_days_event(write)]
        return Fate(Status.REMOVED, loses_to=winners) if winners and self.may_block(write) else Fate()


BEHAVIOURS: dict[PolicyName, Behaviour] = {
    PolicyName.IGNORE: Ignore(),
    PolicyName.FLAG_FOR_REVIEW: FlagForReview(),
    PolicyName.HUMAN_IN_LOOP: HumanInLoop(),
    PolicyName.TIMESTAMP_WINS: TimestampWins(),
    PolicyName.PLANNER_WINS: PlannerWins(),
}


def may_retire(winner: Memory, loser: Memory, *, loser_says_more: bool) -> bool:
    """Whether all of the loser has stopped being true, for all who could recall it. Another day's event has not."""
    return (
        not loser_says_more
        and winner.reach.covers(loser.reach)
        and winner.speaks_for_all_of(loser)
        and not winner.is_another_days_event(loser)
    )


def was_said_later(memory: Memory, *, than: Memory) -> bool:
    return _recency(memory) > _recency(than)


def _recency(memory: Memory) -> tuple[datetime, bool, datetime]:
    """Ties go to the later arrival, and a write that is not stored yet arrives last."""
    return memory.effective_at, not memory.is_stored, memory.created_at
