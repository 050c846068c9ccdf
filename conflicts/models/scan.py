from datetime import timedelta
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common.db import UUIDModel, one_of
from common.leases import Job
from memories import access
from memories.models import Decision, Memory


class ScanStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNDER_WAY = (ScanStatus.QUEUED, ScanStatus.RUNNING)


class ScopedQuerySet(models.QuerySet):
    """For rows that are about one agent, workflow or user, or about all where that column is empty."""

    def visible_to(self, actor: Actor) -> Self:
        rows = self.filter(access.labelled_within_walls(actor), organisation=actor.organisation)
        if actor.agent:
            return rows.filter(agent=actor.agent)
        return rows.exclude(agent="") if actor.is_agent else rows


class Scan(UUIDModel, Job):
    """A walk through stored memories in the order of their arrival, pairing each with those that came before."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="scans", db_index=False)
    date = models.DateField(null=True, help_text="The UTC day of arrival. Null for the whole store.")
    workflow = models.CharField(max_length=200, blank=True)
    agent = models.CharField(max_length=200, blank=True)
    user_id = models.CharField(max_length=200, blank=True)
    imported_by = models.ForeignKey(
        Decision, models.PROTECT, null=True, related_name="+", db_index=False, help_text="Only this import's rows."
    )
    until = models.DateTimeField(help_text="Later arrivals are left out, so that the scan of a busy store ends.")
    started_by = models.CharField()

    status = models.CharField(choices=ScanStatus, default=ScanStatus.QUEUED)
    reached = models.ForeignKey(Memory, models.PROTECT, null=True, related_name="+", db_index=False)
    unjudged = ArrayField(models.UUIDField(), default=list, help_text="Memories passed, whose check failed.")
    attempts = models.PositiveIntegerField(default=0, help_text="Turns in a row that got nowhere.")

    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    found = models.PositiveIntegerField(default=0, help_text="Conflicts that were not known before.")
    opened = models.PositiveIntegerField(default=0, help_text="Those of them that are `high`, and so need review.")
    announced = models.PositiveIntegerField(default=0, help_text="Those opened that webhooks have been told of.")
    unsupported = models.PositiveIntegerField(default=0, help_text="Memories in a language that the judge cannot read.")
    degraded = models.PositiveIntegerField(default=0, help_text="Memories that a fallback judge read.")
    time_spent = models.DurationField(default=timedelta)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        constraints = [one_of("status", ScanStatus.values, name="scan_status_is_known")]
        indexes = [
            models.Index(fields=["organisation", "-created_at"], name="scans_by_time"),
            models.Index(fields=["due_at"], condition=Q(status__in=UNDER_WAY), name="scans_under_way"),
        ]

    def __str__(self) -> str:
        return f"scan {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("scan", args=[self.pk])

    @property
    def subject(self) -> str:
        if self.imported_by_id:
            return "an import"
        return f"{self.date.day} {self.date:%B %Y}" if self.date else "all days"

    @property
    def is_under_way(self) -> bool:
        return self.status in UNDER_WAY

    @property
    def is_done(self) -> bool:
        return self.status == ScanStatus.DONE

    @property
    def is_stopped(self) -> bool:
        return self.status in (ScanStatus.FAILED, ScanStatus.CANCELLED)

    @property
    def time_left(self) -> timedelta | None:
        """An estimate from its pace so far. None unless it is making progress."""
        if self.is_under_way and self.done and not self.error:
            return self.time_spent / self.done * (self.total - self.done)
        return None
