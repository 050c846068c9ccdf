"""What a caller may give with a write, a recall or a list. None is the same as leaving a field out."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, Literal, TypedDict
from uuid import UUID

MemoryType = Literal[
    "instruction", "fact", "decision", "goal", "commitment", "preference", "relationship", "context", "event",
    "learning", "observation", "artifact", "error",
]  # fmt: skip
Provenance = Literal["explicit_statement", "inferred", "corrected", "validated", "observed", "imported"]
AgentRole = Literal["planner", "executor", "observer"]
Scope = Literal["team", "private"]
Severity = Literal["high", "medium", "low"]
Status = Literal["active", "held", "superseded", "removed", "expired", "erased"]
Id = str | UUID


class Caller(TypedDict, total=False):
    agent: str | None
    workflow: str | None
    user_id: str | None


class WriteFields(Caller, total=False):
    type: MemoryType | None
    scope: Scope | None
    role: AgentRole | None
    confidence: float | None
    source: str | None
    provenance: Provenance | None
    tags: list[str] | None
    metadata: Mapping[str, Any] | None
    fact_key: str | None
    supersedes: Id | None
    stated_at: datetime | str | None
    expires_at: datetime | str | None
    valid_from: datetime | str | None
    valid_to: datetime | str | None


class _Narrowing(Caller, total=False):
    type: MemoryType | None
    scope: Scope | None
    as_of: date | str | None
    valid_at: date | str | None


class RecallFields(_Narrowing, total=False):
    limit: int | None
    tags: list[str] | None
    metadata: Mapping[str, Any] | None
    min_score: float | None


class ListFilters(_Narrowing, total=False):
    status: Status | None
    fact_key: str | None
    tag: str | None


def on_the_wire(fields: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The server ignores an unknown key, and a misspelt `user_id` would share one user's memory with all."""
    if unknown := fields.keys() - known.__annotations__.keys():
        raise TypeError(f"There is no field {min(unknown)}. The fields are {', '.join(known.__annotations__)}.")
    return {name: _plain(name, value) for name, value in fields.items() if value is not None}


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise ValueError(f"{name} has no time zone. Give it one, as in datetime.now(UTC).")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    return str(value) if isinstance(value, UUID) else value
