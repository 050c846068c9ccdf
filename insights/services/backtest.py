"""Replays past writes through the function that decides live ones. It changes nothing."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from accounts.actors import Actor
from conflicts.models import Choice
from insights.services.encounters import Encounter, encounters_in, past_conflicts
from memories.models import Memory, Status
from policies.behaviours import Fate
from policies.models import Policy
from policies.rules import list_rules
from policies.triage import Triage

ENOUGH_CONFLICTS = 10
LISTED_DISAGREEMENTS = 100


@dataclass(frozen=True)
class Disagreement:
    conflict_id: UUID
    number: int
    title: str
    replayed_choice: Choice
    reviewers_choice: Choice

    @classmethod
    def on(cls, encounter: Encounter, choice: Choice) -> "Disagreement":
        assert encounter.choice
        conflict = encounter.conflict
        return cls(conflict.pk, conflict.number, conflict.title, choice, encounter.choice)


@dataclass(kw_only=True)
class ReplayCounts:
    """What a replay came to. Counts are of `high` conflicts, except those named for writes."""

    writes: int = 0
    conflicts: int = 0
    not_replayed: int = 0
    settled: int = 0
    held_writes: int = 0
    refused_writes: int = 0
    agreed: int = 0
    disagreed: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)
    """The newest ones."""

    @property
    def blocked_writes(self) -> int:
        return self.held_writes + self.refused_writes

    @property
    def left_to_review(self) -> int:
        return self.conflicts - self.settled

    @property
    def compared(self) -> int:
        return self.agreed + self.disagreed

    def count_as_settled(self, encounter: Encounter, choice: Choice) -> None:
        self.settled += 1
        if not (encounter.is_reviewed and encounter.choice):
            return
        if encounter.choice == choice:
            self.agreed += 1
            return
        self.disagreed += 1
        if self.disagreed <= LISTED_DISAGREEMENTS:
            self.disagreements.append(Disagreement.on(encounter, choice))


@dataclass
class Backtest(ReplayCounts):
    policy: Policy

    @property
    def unnoticed(self) -> int:
        return 0 if self.policy.behaviour.checks_writes else self.conflicts - self.settled

    @property
    def left_to_review(self) -> int:
        return super().left_to_review - self.unnoticed

    @property
    def enough_history(self) -> bool:
        return self.conflicts >= ENOUGH_CONFLICTS


def run_backtest(*, actor: Actor, name: str, workflow: str = "") -> Backtest:
    """Replay past writes under a policy. Each meets the store as it was, not as this policy would have left it."""
    actor.require_staff("backtest policies")
    backtest = Backtest(Policy(organisation=actor.organisation, name=name, workflow=workflow))
    triage = Triage.of(backtest.policy, list_rules(actor).in_force())
    for _, encounters in groupby(encounters_in(_history(actor, workflow)), key=attrgetter("write.pk")):
        _replay(backtest, triage, list(encounters))
    return backtest


def _history(actor: Actor, workflow: str) -> QuerySet[Any]:
    """The conflicts of the memories that the policy would have governed."""
    if workflow:
        return past_conflicts(actor).filter(new_workflow=workflow)
    own = actor.organisation.policies.exclude(workflow="").values("workflow")
    return past_conflicts(actor).exclude(new_workflow__in=own)


def _replay(backtest: Backtest, triage: Triage, encounters: list[Encounter]) -> None:
    write = encounters[0].write
    met = {encounter.rival: encounter for encounter in encounters if encounter.rival}
    backtest.not_replayed += len(encounters) - len(met)
    if not met:
        return
    named = next((rival for rival in met if rival.pk == write.supersedes_id), None)
    clashes = [encounter.clash for encounter in met.values()]
    fate = triage.decide(write, clashes, named=named)
    backtest.writes += 1
    backtest.conflicts += len(met)
    backtest.held_writes += fate.status == Status.HELD
    backtest.refused_writes += fate.status == Status.REMOVED
    for rival, choice in choices_under(fate).items():
        backtest.count_as_settled(met[rival], choice)


def choices_under(fate: Fate) -> dict[Memory, Choice]:
    rivals = {Choice.KEEP_NEW: fate.beats, Choice.KEEP_OLD: fate.loses_to, Choice.KEEP_BOTH: fate.stands_beside}
    return {rival: choice for choice, some in rivals.items() for rival in some}
