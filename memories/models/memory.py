import hashlib
from datetime import UTC, date, datetime
from typing import Self
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, HashIndex
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import MD5
from django.urls import reverse
from django.utils import timezone
from pgvector.django import VectorField

from accounts.actors import Actor
from accounts.models import AgentRole, Organisation
from common.db import UUIDModel, one_of
from memories import access
from memories.confidence import CONFIDENCE_GAP
from memories.models.state import LIVE, State, Status, Times
from memories.period import Period, valid_at
from memories.reach import Reach, Scope

MAX_CONTENT_LENGTH = 10_000
MAX_BATCH = 100
MAX_FACT_KEY_LENGTH = 1000
MAX_FILE_NAME_LENGTH = 255
MAX_TAG_LENGTH = 64
MAX_TAGS = 20


class CheckState(models.TextChoices):
    DONE = "done"
    SKIPPED = "skipped"
    PENDING = "pending"
    DEGRADED = "degraded"
    UNSUPPORTED = "unsupported"


class MemoryType(models.TextChoices):
    INSTRUCTION = "instruction"
    FACT = "fact"
    DECISION = "decision"
    GOAL = "goal"
    COMMITMENT = "commitment"
    PREFERENCE = "preference"
    RELATIONSHIP = "relationship"
    CONTEXT = "context"
    EVENT = "event"
    LEARNING = "learning"
    OBSERVATION = "observation"
    ARTIFACT = "artifact"
    ERROR = "error"


class Provenance(models.TextChoices):
    EXPLICIT_STATEMENT = "explicit_statement", "Stated"
    INFERRED = "inferred"
    CORRECTED = "corrected"
    VALIDATED = "validated"
    OBSERVED = "observed"
    IMPORTED = "imported"


STATED = (Provenance.EXPLICIT_STATEMENT, Provenance.CORRECTED, Provenance.VALIDATED)


def is_unexpired(through: str = "") -> Q:
    """Expiry counts from its moment, not from the sweep that records it."""
    return Q((f"{through}expires_at", None)) | Q((f"{through}expires_at__gt", timezone.now()))


class MemoryQuerySet(models.QuerySet["Memory"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(access.readable_by(actor), organisation=actor.organisation)

    def active(self) -> Self:
        return self.filter(status=Status.ACTIVE).unexpired()

    def unexpired(self) -> Self:
        return self.filter(is_unexpired())

    def current(self) -> Self:
        """What recall returns: the active ones that are valid now."""
        return self.active().filter(valid_at(timezone.now()))

    def saying(self, *texts: str) -> Self:
        """Those with exactly one of these texts. The digest is what is indexed."""
        digests = [hashlib.md5(text.encode(), usedforsecurity=False).hexdigest() for text in texts]
        return self.alias(digest=MD5("content")).filter(digest__in=digests, content__in=texts)


class Memory(UUIDModel):
    """Something an agent said. Its state changes only through `memories.services.decision_log.apply`."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="memories", db_index=False)
    content = models.TextField(max_length=MAX_CONTENT_LENGTH)
    agent = models.CharField(max_length=200)
    workflow = models.CharField(max_length=200, blank=True)
    user_id = models.CharField(max_length=200, blank=True, help_text="The end user whom it is about.")
    had_user = models.BooleanField(default=False, help_text="Its user was erased. It stays out of other users' sight.")
    role = models.CharField(choices=AgentRole, blank=True)
    scope = models.CharField(choices=Scope, default=Scope.TEAM)
    type = models.CharField(choices=MemoryType, default=MemoryType.FACT)
    confidence = models.FloatField(default=0.8)
    source = models.CharField(max_length=200, default="agent")
    provenance = models.CharField(choices=Provenance, default=Provenance.EXPLICIT_STATEMENT)
    tags = ArrayField(models.CharField(max_length=MAX_TAG_LENGTH), default=list, blank=True)
    fact_key = models.CharField(max_length=MAX_FACT_KEY_LENGTH, blank=True, help_text="The caller's name for the fact.")
    metadata = models.JSONField(default=dict, blank=True, help_text="The caller's own. No judge sees it.")
    file = models.CharField(max_length=MAX_FILE_NAME_LENGTH, blank=True, help_text="The file it was imported from.")
    line = models.PositiveIntegerField(null=True, help_text="Its line there, or its row in a workbook.")

    stated_at = models.DateTimeField(default=timezone.now, help_text="When it was first said.")
    restated_at = models.DateTimeField(null=True, help_text="When it was last repeated, if that was later.")
    created_at = models.DateTimeField(default=timezone.now, help_text="When it arrived.")
    expires_at = models.DateTimeField(null=True, blank=True)
    valid_from = models.DateTimeField(null=True, blank=True)
    valid_to = models.DateTimeField(null=True, blank=True, help_text="The first moment at which it is no longer true.")

    status = models.CharField(choices=Status, default=Status.ACTIVE)
    superseded_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="predecessors")
    supersedes = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="What its author asked it to replace."
    )
    check_state = models.CharField(choices=CheckState, default=CheckState.SKIPPED)

    objects = MemoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "memories"
        constraints = [
            one_of("status", Status.values, name="memory_status_is_known"),
            one_of("scope", Scope.values, name="memory_scope_is_known"),
            models.CheckConstraint(condition=Q(confidence__range=(0, 1)), name="confidence_is_a_fraction"),
            models.CheckConstraint(
                condition=Q(status=Status.ERASED, content="") | (~Q(status=Status.ERASED) & ~Q(content="")),
                name="only_erasure_empties_a_memory",
            ),
            # An erased memory keeps its link, so that the chain around it stays whole.
            models.CheckConstraint(
                condition=Q(status=Status.ERASED)
                | Q(status=Status.SUPERSEDED, superseded_by__isnull=False)
                | (~Q(status=Status.SUPERSEDED) & Q(superseded_by=None)),
                name="superseded_means_linked",
            ),
            models.CheckConstraint(condition=~Q(superseded_by=F("id")), name="no_memory_supersedes_itself"),
            models.CheckConstraint(condition=Q(valid_to__gt=F("valid_from")), name="validity_ends_after_it_begins"),
        ]
        indexes = [
            models.Index(fields=["organisation", "-created_at"], name="memories_by_arrival"),
            models.Index(fields=["organisation", "workflow", "status"], name="memories_by_workflow"),
            models.Index(fields=["organisation", "agent"], name="memories_by_agent"),
            models.Index(fields=["organisation", "user_id"], name="memories_by_user"),
            models.Index(MD5("content"), name="memories_by_text"),
            HashIndex(fields=["fact_key"], condition=~Q(fact_key=""), name="memories_by_fact_key"),
            GinIndex(fields=["tags"], name="memories_by_tag", fastupdate=False),
            models.Index(
                fields=["expires_at"], condition=Q(status__in=LIVE, expires_at__isnull=False), name="memories_to_expire"
            ),
        ]

    def __str__(self) -> str:
        # No text: this reaches logs and tracebacks.
        return f"memory {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("memory", args=[self.pk])

    @property
    def reach(self) -> Reach:
        return Reach(self.scope, self.workflow)

    @property
    def period(self) -> Period:
        return Period(self.valid_from, self.valid_to)

    @property
    def stated_on(self) -> date:
        return self.stated_at.astimezone(UTC).date()

    @property
    def event_day(self) -> date | None:
        return self.stated_on if self.type == MemoryType.EVENT else None

    def is_another_days_event(self, other: "Memory") -> bool:
        return bool(self.event_day and other.event_day) and self.event_day != other.event_day

    @property
    def is_a_persons_correction(self) -> bool:
        return self.provenance == Provenance.CORRECTED and self.source == "user"

    def is_weaker_than(self, other: "Memory") -> bool:
        """It is a guess against a statement, or clearly less confident."""
        is_a_guess = self.provenance == Provenance.INFERRED and other.provenance in STATED
        return is_a_guess or other.confidence - self.confidence >= CONFIDENCE_GAP

    def speaks_for_all_of(self, other: "Memory") -> bool:
        """Whether nothing of `other` lies after this one's end, or ahead of the time that this one is about."""
        is_about_earlier = other.period.begins_after(self.valid_from or self.effective_at)
        return self.period.lasts_as_long_as(other.period) and not is_about_earlier

    @property
    def takes_over_at(self) -> datetime | None:
        """When it begins, as another's successor. One that was over when it was said replaces the other throughout."""
        return self.valid_from or (None if self.period.has_ended_by(self.stated_at) else self.stated_at)

    @property
    def has_ended(self) -> bool:
        return self.period.has_ended_by(timezone.now())

    @property
    def is_yet_to_begin(self) -> bool:
        return self.period.begins_after(timezone.now())

    @property
    def state(self) -> State:
        return State.of(self)

    @property
    def effective_at(self) -> datetime:
        return self.restated_at or self.stated_at

    def effective_at_with(self, times: Times) -> datetime:
        return times.restated_at or self.stated_at

    @property
    def arrival(self) -> tuple[datetime, datetime, UUID]:
        """Orders memories from old to new. An import's arrive together, and get their ids in the file's order."""
        return self.created_at, self.stated_at, self.pk

    @property
    def is_stored(self) -> bool:
        return not self._state.adding

    @property
    def is_active(self) -> bool:
        return self.status == Status.ACTIVE

    @property
    def is_held(self) -> bool:
        return self.status == Status.HELD

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def has_lapsed(self) -> bool:
        return Times(expires_at=self.expires_at).have_lapsed

    @property
    def is_erased(self) -> bool:
        return self.status == Status.ERASED


class Embedding(models.Model):
    """The vector of one passage of a memory. `memories.services.vectors` keeps an HNSW index for each width."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embeddings")
    model = models.CharField(db_index=True)
    vector = VectorField()

    def __str__(self) -> str:
        return f"{self.model} vector of memory {self.memory_id}"
