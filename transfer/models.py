from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from accounts.models import ApiKey, Organisation, Role, User
from common.db import UUIDModel
from common.leases import Job
from conflicts.models import Scan
from memories.models import Decision
from transfer.readers import Format
from transfer.readers.dates import DateOrder


class ImportStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (ImportStatus.QUEUED, ImportStatus.RUNNING)


class Stage(models.TextChoices):
    READING = "reading", "Reading the file"
    LOADING = "loading", "Going through the rows"
    RESTORING = "restoring", "Restoring the history"
    EMBEDDING = "embedding", "Indexing the memories"


class Import(UUIDModel, Job):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="imports")
    actor_kind = models.CharField(choices=ActorKind)
    actor_name = models.CharField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    key = models.ForeignKey(ApiKey, models.PROTECT, null=True, related_name="+")

    filename = models.CharField()
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    format = models.CharField(choices=Format, blank=True)
    encoding = models.CharField(blank=True)
    date_order = models.CharField(choices=DateOrder, blank=True)
    agent = models.CharField(blank=True)
    workflow = models.CharField(blank=True)
    dry_run = models.BooleanField(default=False)

    status = models.CharField(choices=ImportStatus, default=ImportStatus.QUEUED)
    stage = models.CharField(choices=Stage, default=Stage.READING)
    progress = models.FloatField(default=0, help_text="How much of the stage is done, from 0 to 1.")
    rows = models.PositiveIntegerField(default=0, help_text="How many the file holds.")
    imported = models.PositiveIntegerField(default=0, help_text="In a dry run, how many would be.")
    known = models.PositiveIntegerField(default=0, help_text="Skipped: already stored, or earlier in the file.")
    retired = models.PositiveIntegerField(default=0, help_text="Skipped: expired, or marked as no longer current.")
    rejected = models.PositiveIntegerField(default=0, help_text="Bad rows.")
    ignored_columns = models.JSONField(default=list)
    error = models.TextField(blank=True)
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="+")
    scan = models.ForeignKey(Scan, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    attempts = models.PositiveIntegerField(default=0, help_text="Turns since the last progress.")

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=Q(status__in=UNFINISHED), name="imports_to_run")]

    def __str__(self) -> str:
        return f"import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def actor(self) -> Actor:
        return Actor(self.organisation, self.actor_kind, self.actor_name, Role.ADMIN, user=self.user, key=self.key)

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_archive(self) -> bool:
        return self.format == Format.ARCHIVE

    @property
    def is_restored(self) -> bool:
        """A history is in the append-only log by now, so the only way is forward."""
        return self.stage == Stage.EMBEDDING


class Chunk(models.Model):
    """A piece of an uploaded file. The database is the only storage that web processes and workers share."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="chunks_are_numbered")]

    def __str__(self) -> str:
        return f"chunk {self.number} of import {self.job_id}"


class StagedRow(models.Model):
    """A row that has been read and waits to be imported."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="staged_rows", db_index=False)
    number = models.PositiveIntegerField()
    line = models.PositiveIntegerField()
    # Not jsonb, which refuses the NULs and lone surrogates that a row has yet to be checked for.
    body = models.TextField(help_text="JSON.")
    problem = models.TextField(blank=True)
    table = models.CharField(blank=True, help_text="For a row of a full export.")
    key = models.UUIDField(null=True, help_text="Its id in a full export. In a dry run, a digest to spot repeats by.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="staged_rows_are_numbered")]
        indexes = [models.Index(fields=["job", "key"], condition=Q(key__isnull=False), name="staged_rows_by_key")]

    def __str__(self) -> str:
        return f"row {self.number} of import {self.job_id}"


class Problem(models.Model):
    """Why a row was not imported. It never quotes the row."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="problems")
    row = models.PositiveIntegerField(help_text="Its place among the rows, for JSON that is all on one line.")
    line = models.PositiveIntegerField()
    message = models.TextField()

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}"
