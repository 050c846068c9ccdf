"""Replays past writes through a policy's decision function. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import JSONObject

from accounts.actors import Actor
from conflicts.models import Choice, Conflict
from insights.services.reviews import reviewed_conflicts
from memories.models import Action, Change, Memory, Status
from policies.models import Policy

ENOUGH_CONFLICTS = 10
LISTED_DISAGREEMENTS = 100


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
        return 0 if self.policy.behaviour.checks_writes else self.conflicts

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
    history = _history(actor, workflow)
    for _, rows in groupby(history.iterator(chunk_size=2000), key=itemgetter("new_id")):
        _replay(backtest, list(rows))
    return backtest


def _history(actor: Actor, workflow: str) -> QuerySet[Conflict, Any]:
    """The conflicts of the memories that the policy would have governed, by memory, newest first."""
    conflicts = (
        Conflict.objects.visible_to(actor)
        .high()
        .filter(new__changes__status_before="")
        .annotate(
            arrival=F("new__changes__decision__number"),
            arrived_by=F("new__changes__decision__action"),
            new_scope=F("new__changes__scope_after"),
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
    state = JSONObject(status="status_after", scope="scope_after", workflow="workflow_after")
    return (
        conflicts.annotate(
            old_state=Subquery(earlier.order_by("-decision__number").values(state=state)[:1]),
            is_reviewed=Exists(reviewed_conflicts(actor).filter(pk=OuterRef("pk"))),
        )
        .order_by("-arrival", "new", "number")
        .values(
            "pk", "number", "title", "ruling__choice", "is_reviewed", "arrived_by",
            "new_id", "new_scope", "new_workflow", "new__role", "new__stated_at", "new__created_at",
            "old_id", "old_state", "old__stated_at", "old__restated_at", "old__created_at",
        )
    )  # fmt: skip


def _replay(backtest: Backtest, rows: list[dict[str, Any]]) -> None:
    write = _write_as_it_arrived(rows[0])
    rivals = dict(_rivals_met(write, rows)) if rows[0]["arrived_by"] == Action.WRITE else {}
    backtest.not_replayed += len(rows) - len(rivals)
    if not rivals:
        return
    fate = backtest.policy.behaviour.decide(write, list(rivals))
    backtest.writes += 1
    backtest.conflicts += len(rivals)
    backtest.held_writes += fate.status == Status.HELD
    backtest.refused_writes += fate.status == Status.REMOVED
    choices = dict.fromkeys(fate.beats, Choice.KEEP_NEW) | dict.fromkeys(fate.loses_to, Choice.KEEP_OLD)
    backtest.settled += len(choices)
    for rival, choice in choices.items():
        if rivals[rival]["is_reviewed"]:
            _compare(backtest, rivals[rival], choice)


def _compare(backtest: Backtest, row: dict[str, Any], policys_choice: Choice) -> None:
    reviewers_choice = Choice(row["ruling__choice"])
    if reviewers_choice == policys_choice:
        backtest.agreed += 1
        return
    backtest.disagreed += 1
    if backtest.disagreed <= LISTED_DISAGREEMENTS:
        backtest.disagreements.append(
            Disagreement(row["pk"], row["number"], row["title"], policys_choice, reviewers_choice)
        )


def _write_as_it_arrived(row: dict[str, Any]) -> Memory:
    """A stand-in with all that a policy reads. A review may since have widened the real one, or a repeat renewed it."""
    return Memory(
        pk=row["new_id"],
        role=row["new__role"],
        scope=row["new_scope"],
        workflow=row["new_workflow"],
        stated_at=row["new__stated_at"],
        created_at=row["new__created_at"],
    )


def _rivals_met(write: Memory, rows: list[dict[str, Any]]) -> Iterator[tuple[Memory, dict[str, Any]]]:
    """Stand-ins for those that were active and in the write's reach when it arrived. Scans pair others too."""
    for row in rows:
        state, restated_at = row["old_state"], row["old__restated_at"]
        if state and state["status"] == Status.ACTIVE and state["workflow"] in ("", write.workflow):
            rival = Memory(
                pk=row["old_id"],
                stated_at=row["old__stated_at"],
                restated_at=restated_at if restated_at and restated_at <= write.created_at else None,
                created_at=row["old__created_at"],
                **state,
            )
            yield rival, row
