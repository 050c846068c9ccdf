"""The server's replies as objects. Each keeps the whole of its JSON in `raw`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from tiebreak_client.fields import MemoryType, Provenance, Scope, Severity, Status

Json = dict[str, Any]

TIMES = ("created_at", "stated_at", "effective_at", "expires_at", "valid_from", "valid_to")


@dataclass(frozen=True)
class Memory:
    id: str
    content: str
    status: Status
    agent: str
    workflow: str | None
    user_id: str | None
    disputed: bool
    """It has an open `high` conflict."""
    score: float | None
    """Only in a recall."""
    type: MemoryType = field(repr=False)
    scope: Scope = field(repr=False)
    confidence: float = field(repr=False)
    source: str = field(repr=False)
    provenance: Provenance = field(repr=False)
    tags: list[str] = field(repr=False)
    metadata: Json = field(repr=False)
    fact_key: str | None = field(repr=False)
    superseded_by: str | None = field(repr=False)
    check: str = field(repr=False)
    created_at: datetime = field(repr=False)
    stated_at: datetime = field(repr=False)
    effective_at: datetime = field(repr=False)
    """When it was last said, counting repeats."""
    expires_at: datetime | None = field(repr=False)
    valid_from: datetime | None = field(repr=False)
    valid_to: datetime | None = field(repr=False)
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> Self:
        return cls(**_values_for(cls, raw, **{n: datetime.fromisoformat(raw[n]) for n in TIMES if raw.get(n)}))


@dataclass(frozen=True)
class Conflict:
    id: str | None
    """A dry check's conflict has no id, no new memory and no page."""
    title: str
    severity: Severity
    old: Memory
    new: Memory | None
    review_url: str | None
    kind: str = field(repr=False)
    description: str = field(repr=False)
    recommendation: str = field(repr=False)
    partial: bool = field(repr=False)
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> Self:
        return cls(**_values_for(cls, raw, **_memories_in(raw, "old", "new")))


@dataclass(frozen=True)
class Check:
    would_be: Status
    conflicts: list[Conflict]
    duplicate: bool
    check: str
    """Unless it is `done`, an empty `conflicts` does not show that there are none."""
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> Self:
        return cls(**_values_for(cls, raw, conflicts=[Conflict.read(each) for each in raw["conflicts"]]))


@dataclass(frozen=True)
class Notice:
    id: str
    reason: str
    memory: Memory
    """What the agent read or wrote."""
    replacement: Memory | None
    """What stands now, if anything does."""
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> Self:
        return cls(**_values_for(cls, raw, **_memories_in(raw, "memory", "replacement")))


class WriteReply:
    """What a write came to. One that the policy blocked is a reply too, and no error."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.memory = Memory.read(raw["memory"])
        self.conflicts = [Conflict.read(each) for each in raw["conflicts"]]
        self.superseded = [Memory.read(each) for each in raw.get("superseded", [])]
        self.decision_id: str = raw["decision_id"]
        self.is_duplicate: bool = raw.get("duplicate", False)
        self.was_blocked = "policy" in raw

    @property
    def is_active(self) -> bool:
        return self.memory.status == "active"

    @property
    def is_held(self) -> bool:
        return self.memory.status == "held"

    def __repr__(self) -> str:
        return f"<Write {self.memory.id}: {self.memory.status}, conflicts: {len(self.conflicts)}>"


def _values_for(reply: type, raw: Json, **converted: Any) -> Json:
    return {name: raw.get(name) for name in reply.__annotations__} | converted | {"raw": raw}


def _memories_in(raw: Json, *names: str) -> Json:
    return {name: Memory.read(raw[name]) for name in names if raw.get(name)}
