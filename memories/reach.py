"""Who can recall a memory: its scope and its workflow."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import TextChoices


class Scope(TextChoices):
    TEAM = "team"
    PRIVATE = "private"


@dataclass(frozen=True)
class Reach:
    scope: str
    workflow: str
    """Empty for the whole organisation."""

    def covers(self, other: "Reach") -> bool:
        """Whether everyone who could recall `other` could recall this. Two private reaches are one agent's."""
        return (self.scope == Scope.TEAM or other.scope == Scope.PRIVATE) and self.workflow in ("", other.workflow)

    @classmethod
    def spanning(cls, reaches: Iterable["Reach"]) -> "Reach":
        """The narrowest reach that covers them all."""
        scopes, workflows = zip(*((reach.scope, reach.workflow) for reach in reaches), strict=True)
        return cls(
            scope=Scope.TEAM if Scope.TEAM in scopes else Scope.PRIVATE,
            workflow=workflows[0] if len(set(workflows)) == 1 else "",
        )

    def __str__(self) -> str:
        where = f"the workflow {self.workflow}" if self.workflow else "the whole organisation"
        return f"{'every agent' if self.scope == Scope.TEAM else 'its author'} in {where}"
