"""What a judge is given and what it answers. Judges know nothing of the database."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from django.db.models import TextChoices

MAX_TEXT_LENGTH = 50_000


class Kind(TextChoices):
    CONTRADICTION = "contradiction"
    UPDATE = "update"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"


class Severity(TextChoices):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Recommendation(TextChoices):
    KEEP_OLD = "keep_old"
    KEEP_NEW = "keep_new"
    MERGE = "merge"
    REMOVE_BOTH = "remove_both"


@dataclass(frozen=True)
class Claim:
    """All that a judge may know of a memory."""

    content: str
    stated_at: datetime
    confidence: float = 0.8
    provenance: str = "explicit_statement"
    type: str = "fact"


@dataclass(frozen=True)
class Candidate:
    claim: Claim
    similarity: float
    """The cosine between the closest passages of this memory and the new one."""


@dataclass(frozen=True)
class Finding:
    index: int
    """The candidate's place in the list that the judge was given."""
    kind: Kind
    severity: Severity
    probability: float
    title: str
    description: str
    """What differs between the two memories."""
    recommendation: Recommendation
    reason: str
    """Why the recommendation follows."""
    merge_text: str = ""
    partial: bool = False
    """The memory that would lose also states independent facts that are not in dispute."""
    old_span: str = ""
    """The words of the old memory that are in dispute, quoted exactly. Empty unless it also states other facts."""
    new_span: str = ""
    """The same for the new memory."""

    def __post_init__(self) -> None:
        """Whatever judge made it, a finding is fit to be stored. One that cannot be made so fails the check."""
        kind = Kind(self.kind)
        if not math.isfinite(self.probability):
            raise JudgeError("The judge gave a probability that is not a number.")
        texts = ("title", "description", "reason", "merge_text", "old_span", "new_span")
        _normalise(
            self,
            kind=kind,
            severity=Severity.LOW
            if kind == Kind.DUPLICATE and self.severity == Severity.HIGH
            else Severity(self.severity),
            probability=min(max(float(self.probability), 0.0), 1.0),
            recommendation=Recommendation(self.recommendation),
            partial=bool(self.partial) and kind != Kind.DUPLICATE,
            **{name: storable(getattr(self, name)) for name in texts},
        )


@dataclass(frozen=True)
class Verdict:
    findings: Sequence[Finding]
    """At most one for each candidate; none for a candidate that is compatible."""
    judge: str
    version: str
    degraded: bool = False
    """A fallback answered in place of the configured judge."""
    retries: int | None = None
    """If it is degraded, as for `LastingFailure`. None means until the configured judge answers."""

    def __post_init__(self) -> None:
        _normalise(self, judge=storable(self.judge), version=storable(self.version))


def storable(text: object) -> str:
    """The text without NULs or halves of surrogate pairs, which JSON can carry and PostgreSQL cannot store."""
    return str(text or "").replace("\0", "").encode(errors="replace").decode().strip()[:MAX_TEXT_LENGTH]


def _normalise(frozen: object, **values: object) -> None:
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


class JudgeError(Exception):
    """The check failed and may work later. It never means "no conflict"."""


class LastingFailure(JudgeError):
    """A failure that will not pass by itself, so the check is worth only so many more attempts."""

    def __init__(self, message: str, *, retries: int) -> None:
        super().__init__(message)
        self.retries = retries


class UnsupportedLanguage(Exception):
    """The judge cannot read the new memory, so trying again would not help."""


class Judge(Protocol):
    @property
    def label(self) -> str:
        """The judge and its model, for people."""

    def prepare(self) -> None:
        """Download, build and load whatever the first comparison would otherwise wait for."""

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        """Finds how `new` clashes with or repeats the candidates, which arrived before it and come nearest first.

        Several threads may call it at once.
        """
