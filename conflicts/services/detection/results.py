from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from django.db.models import F, Q, Value

from accounts.actors import Actor, ActorKind
from common.db import Differs
from conflicts.judges.base import Severity
from conflicts.models import Conflict, ConflictQuerySet
from conflicts.services.detection.comparison import Judgement
from conflicts.services.detection.planning import Plan
from memories.models import CheckState, Decision, Memory
from policies.models import Policy

LISTED_FOR_A_REPEAT = 20


class Outcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Decider:
    kind: str
    name: str

    @classmethod
    def of(cls, *, policy: str, rule: str) -> "Decider":
        return cls(ActorKind.RULE, rule) if rule else cls(ActorKind.POLICY, policy)


@dataclass
class WriteResult:
    """How a write ended, as its author may see it."""

    outcome: Outcome
    memory: Memory
    decision: Decision
    author: Actor
    policy: str
    webhook_fired: bool = False
    touches_others: bool = True
    """False if it is known to have no conflict and to have replaced nothing, which spares looking."""

    @property
    def is_duplicate(self) -> bool:
        return self.outcome == Outcome.DUPLICATE

    @property
    def decided_by(self) -> Decider:
        return Decider.of(policy=self.policy, rule=self.decision.rule)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """The memory's conflicts, `high` ones first. A repeat lists only a few, since they can pile up for ever."""
        if not self.touches_others:
            return []
        conflicts = self._conflicts().with_sides().order_by(Differs(F("severity"), Value(Severity.HIGH)), "number")
        return list(conflicts[:LISTED_FOR_A_REPEAT] if self.is_duplicate else conflicts)

    @property
    def conflict_count(self) -> int:
        is_cut = self.is_duplicate and len(self.conflicts) == LISTED_FOR_A_REPEAT
        return self._conflicts().count() if is_cut else len(self.conflicts)

    def _conflicts(self) -> ConflictQuerySet:
        conflicts = Conflict.objects.readable_by(self.author).involving([self.memory])
        return conflicts.open() if self.is_duplicate else conflicts

    @cached_property
    def superseded(self) -> list[Memory]:
        if self.outcome != Outcome.STORED or not self.touches_others:
            return []
        # One that only ends when this begins has no link to it.
        replaced = Q(superseded_by_after=self.memory) | Q(Differs("valid_to_before", "valid_to_after"))
        changes = self.decision.changes.filter(replaced).select_related("memory")
        return [change.memory for change in changes]


@dataclass(frozen=True)
class CheckResult:
    """What a write would run into, and what the policy in force would do about it."""

    check: CheckState
    conflicts: list[Judgement]
    policy: Policy
    plan: Plan

    @property
    def decided_by(self) -> Decider:
        blocked_by = self.plan.twin and self.plan.twin.blocked_by
        return Decider.of(policy=self.policy.name, rule=blocked_by.rule if blocked_by else self.plan.fate.rule_name)

    @property
    def has_high_conflict(self) -> bool:
        return any(judgement.is_high for judgement in self.conflicts)
