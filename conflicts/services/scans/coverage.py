"""What a scan, a summary or a report is about: a day or the whole store, perhaps of one workflow, agent or user."""

import datetime
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common.errors import Forbidden, Invalid
from common.filters import day_bounds
from conflicts.models import Conflict, ConflictQuerySet, Scan, Summary
from memories.models import Action, Change, Memory, MemoryQuerySet


def today() -> datetime.date:
    return timezone.now().date()


@dataclass(frozen=True)
class Coverage:
    organisation: Organisation
    date: datetime.date | None
    workflow: str = ""
    agent: str = ""
    user_id: str = ""
    viewer: Actor | None = None
    """Who will see the result, which then holds nothing from beyond their walls."""
    imported_by: UUID | None = None
    """The decision of the import whose rows are all that it covers."""

    @classmethod
    def asked_by(cls, actor: Actor, *, date: datetime.date | None, workflow: str = "", agent: str = "") -> "Coverage":
        if agent or actor.agent:
            agent = actor.as_agent(agent).agent
        elif actor.is_agent:
            raise Forbidden("An agent key may ask only about one agent's memories. Name it in `agent`.")
        return cls(actor.organisation, date, actor.choose_workflow(workflow), agent, actor.end_user, actor)

    @classmethod
    def of(cls, row: Scan | Summary, viewer: Actor | None = None) -> "Coverage":
        imported_by = row.imported_by_id if isinstance(row, Scan) else None
        return cls(row.organisation, row.date, row.workflow, row.agent, row.user_id, viewer, imported_by)

    @property
    def fields(self) -> dict[str, Any]:
        """The field values of the scan or the summary that covers this."""
        return {name: value for name, value in vars(self).items() if name not in ("viewer", "imported_by")}

    def require_begun(self) -> None:
        if self.date and self.date > today():
            raise Invalid.field("date", f"This day has not begun. Days are counted in UTC, where it is {today()}.")

    @property
    def reader(self) -> Actor:
        """What covers one agent holds only what that agent may read, whoever asked for it."""
        return replace(self.viewer or Actor.system(self.organisation), agent=self.agent)

    @property
    def narrowing(self) -> dict[str, str]:
        named = {"workflow": self.workflow, "agent": self.agent, "user_id": self.user_id}
        return {field: value for field, value in named.items() if value}

    def imported(self, field: str = "pk") -> Q:
        if not self.imported_by:
            return Q()
        stored = Change.objects.filter(decision__cause=self.imported_by, decision__action=Action.IMPORT)
        return Q(**{f"{field}__in": stored.values("memory")})

    def on_the_day(self, field: str) -> Q:
        return Q(**{f"{field}__range": day_bounds(self.date)}) if self.date else Q()

    def memories(self) -> MemoryQuerySet:
        """Whenever they arrived, and whatever their status."""
        return Memory.objects.visible_to(self.reader).filter(self.imported(), **self.narrowing)

    def arrivals(self) -> MemoryQuerySet:
        return self.memories().filter(self.on_the_day("created_at"))

    def all_conflicts(self) -> ConflictQuerySet:
        """Those whose new side arrived on the day, whether or not the agent may read the other side."""
        conflicts = Conflict.objects.filter(self.on_the_day("new__created_at"), organisation=self.organisation)
        for field, value in self.narrowing.items():
            conflicts = conflicts.filter(Q(**{f"old__{field}": value}) | Q(**{f"new__{field}": value}))
        return conflicts.filter(self.imported("old") | self.imported("new"))

    def conflicts(self) -> ConflictQuerySet:
        return self.all_conflicts().readable_by(self.reader)
