"""Replays past writes through a policy's decision function. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from accounts.actors import Actor
from conflicts.models import Choice, Conflict
from conflicts.services.detection.drafts import MAX_CLOCK_SKEW
from insights.services.reviews import reviewed_conflicts
from memories import access
from memories.models import Action, Change, Memory, Status
from policies.models import Policy

ENOUGH_CONFLICTS = 10
LISTED_DISAGREEMENTS = 100
CHUNK = 2000
# Besides its state, which comes from the log.
READ_BY_POLICIES = ("id", "agent", "user_id", "role", "type", "stated_at", "created_at", "supersedes_id")


@dataclass(frozen=True)
class Encounter:
    conflict: Conflict
    write: Memory
    rival: Memory | None
    """None if no policy saw the two meet, as with an import, or a pair that only a scan makes."""
    is_reviewed: bool


@dataclass(frozen=True)
class Disagreement:
    conflict_id: UUID
    number: int
    title: str
    policys_choice: Choice
    reviewers_choice: Choice


@dataclass
class Backtest:
    """Counts are of `high` conflicts, except those named for writes."""

    policy: Policy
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
    def unnoticed(self) -> int:
        return 0 if self.policy.behaviour.checks_writes else self.conflicts - self.settled

    @property
    def left_to_review(self) -> int:
        return self.conflicts - self.settled - self.unnoticed

    @property
    def compared(self) -> int:
        return self.agreed + self.disagreed

    @property
    def enough_history(self) -> bool:
        return self.conflicts >= ENOUGH_CONFLICTS


def run_backtest(*, actor: Actor, name: str, workflow: str = "") -> Backtest:
    """Each write meets the store as it really was, not as this policy would have left it."""
    actor.require_staff("backtest policies")
    backtest = Backtest(Policy(organisation=actor.organisation, name=name, workflow=workflow))
    for _, encounters in groupby(_encounters(_history(actor, workflow)), key=attrgetter("write.pk")):
        _replay(backtest, list(encounters))
    return backtest


def _history(actor: Actor, workflow: str) -> QuerySet[Any]:
    """The conflicts of the memories that the policy would have governed, by memory, newest first."""
    conflicts = (
        Conflict.objects.visible_to(actor)
        .high()
        .filter(new__changes__status_before="")
        .annotate(
            arrival=F("new__changes__decision__number"),
            arrived_by=F("new__changes__decision__action"),
            arrived_under=F("new__changes__decision__policy"),
            new_workflow=F("new__changes__workflow_after"),
        )
    )
    if workflow:
        conflicts = conflicts.filter(new_workflow=workflow)
    else:
        conflicts = conflicts.exclude(
            new_workflow__in=actor.organisation.policies.exclude(workflow="").values("workflow")
        )
    earlier = Change.objects.filter(memory=OuterRef("old"), decision__number__lt=OuterRef("arrival"))
    return (
        conflicts.annotate(
            creation=F("new__changes"),
            old_change=Subquery(earlier.order_by("-decision__number").values("pk")[:1]),
            is_reviewed=Exists(reviewed_conflicts(actor).filter(pk=OuterRef("pk"))),
        )
        .select_related("old", "new", "ruling")
        .defer("old__content", "new__content", "description", "reason", "merge_text", "old_span", "new_span")
        .order_by("-arrival", "new", "number")
    )


def _encounters(history: QuerySet[Any]) -> Iterator[Encounter]:
    """Each conflict with its sides as the log shows them when the new one arrived."""
    rows = history.iterator(chunk_size=CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        changes = Change.objects.in_bulk([pk for row in chunk for pk in (row.creation, row.old_change) if pk])
        for row in chunk:
            write = _as_left_by(changes[row.creation], row.new)
            rival = _as_left_by(changes[row.old_change], row.old) if row.old_change else None
            if rival and rival.restated_at and rival.restated_at > write.created_at + MAX_CLOCK_SKEW:
                rival.restated_at = None  # A repeat from before they were logged shows in all of a memory's changes.
            was_met = (
                row.arrived_by == Action.WRITE
                and row.arrived_under
                and rival
                and _was_active_for(write, rival)
                and access.meets(write, rival)
            )
            yield Encounter(row, write, rival if was_met else None, row.is_reviewed)


def _as_left_by(change: Change, memory: Memory) -> Memory:
    """An unsaved stand-in. A review may since have widened the real one, or a repeat renewed it."""
    kept = {field: getattr(memory, field) for field in READ_BY_POLICIES}
    return Memory(**kept, **change.after.as_fields())


def _was_active_for(write: Memory, rival: Memory) -> bool:
    ends = [side.expires_at for side in (write, rival) if side.expires_at]
    return rival.is_active and all(end > write.created_at for end in ends)


def _replay(backtest: Backtest, encounters: list[Encounter]) -> None:
    write = encounters[0].write
    write.expires_at = None  # It had not expired then.
    met = {encounter.rival: encounter for encounter in encounters if encounter.rival}
    backtest.not_replayed += len(encounters) - len(met)
    if not met:
        return
    named = next((rival for rival in met if rival.pk == write.supersedes_id), None)
    clashes = [replace(encounter.conflict.clash_for(write), rival=rival) for rival, encounter in met.items()]
    fate = backtest.policy.behaviour.decide(write, clashes, named=named)
    backtest.writes += 1
    backtest.conflicts += len(met)
    backtest.held_writes += fate.status == Status.HELD
    backtest.refused_writes += fate.status == Status.REMOVED
    choices = dict.fromkeys(fate.beats, Choice.KEEP_NEW) | dict.fromkeys(fate.loses_to, Choice.KEEP_OLD)
    backtest.settled += len(choices)
    for rival, choice in choices.items():
        if met[rival].is_reviewed:
            _compare(backtest, met[rival].conflict, choice)


def _compare(backtest: Backtest, conflict: Conflict, policys_choice: Choice) -> None:
    assert conflict.ruling
    reviewers_choice = Choice(conflict.ruling.choice)
    if reviewers_choice == policys_choice:
        backtest.agreed += 1
        return
    backtest.disagreed += 1
    if backtest.disagreed <= LISTED_DISAGREEMENTS:
        backtest.disagreements.append(
            Disagreement(conflict.pk, conflict.number, conflict.title, policys_choice, reviewers_choice)
        )
