"""A reviewer's last decisions. Every review page lists them, so only the columns that it shows are read."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from accounts.actors import Actor
from conflicts.models import Ruling
from memories.models import Action, Change, Decision
from memories.models.decision import REVERSING_ACTIONS

RECENT_DECISIONS = 10


@dataclass(frozen=True)
class RecentDecision:
    pk: UUID
    action: Action
    created_at: datetime
    subject: str = ""
    """The title of its first conflict, or else the text of its first memory."""
    conflict_id: UUID | None = None
    conflict_number: int | None = None
    not_a_conflict: bool = False


def recent_decisions(actor: Actor) -> list[RecentDecision]:
    """The reviewer's last decisions that can still be undone, newest first."""
    decisions = Decision.objects.standing().filter(organisation=actor.organisation, user=actor.user, cause=None)
    # An import is rolled back on its own page, which shows how much that takes away. Here one key would do it.
    undoable = decisions.exclude(action__in=[*REVERSING_ACTIONS, Action.ERASE, Action.IMPORT]).order_by("-number")
    rows = undoable.values_list("pk", "action", "created_at")[:RECENT_DECISIONS]
    ids = {pk for pk, _, _ in rows}
    subjects = _first_of_each(Ruling, ids, "conflict__title", "conflict", "conflict__number", "not_a_conflict")
    subjects |= _first_of_each(Change, ids - subjects.keys(), "memory__content")
    return [RecentDecision(pk, Action(action), made, *subjects.get(pk, ())) for pk, action, made in rows]


def _first_of_each(model: type[Ruling | Change], decisions: set[UUID], *fields: str) -> dict[UUID, list[Any]]:
    if not decisions:
        return {}
    firsts = model.objects.filter(decision__in=decisions).order_by("decision_id", "pk").distinct("decision_id")
    return {decision: values for decision, *values in firsts.values_list("decision_id", *fields)}
