from typing import Self
from uuid import uuid4

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Exists, OuterRef, Q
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
from transfer.readers.remarks import Remark, count_left_out, in_words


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


class ImportQuerySet(models.QuerySet["Import"]):
    def discard_quotations(self) -> None:
        """For an erasure. Nothing links previews' uploads, or the rows that results quote, to their memories."""
        previews = self.filter(Q(status__in=UNFINISHED) | Q(confirm_by__isnull=False), preview=True)
        ids = list(previews.select_for_update(no_key=True).values_list("pk", flat=True))
        self.filter(pk__in=ids).update(
            status=ImportStatus.CANCELLED,
            error="Something was erased meanwhile, which discards all previews. Send the files again.",
            lease=None,
            confirm_by=None,
            finished_at=timezone.now(),
        )
        Chunk.objects.filter(job__in=ids).delete()
        StagedRow.objects.filter(job__in=ids).delete()
        Excerpt.objects.filter(job__in=self.all()).delete()

    def newer_than(self, job: "Import") -> Self:
        """Later imports of any of its files or folders, which store or have stored."""
        same = Q(files__key__in=job.files.values("key")) | Q(files__folder_key__in=job.files.values("folder_key"))
        later = self.filter(same, organisation=job.organisation_id, created_at__gt=job.created_at, dry_run=False)
        return later.filter(status__in=[*UNFINISHED, ImportStatus.DONE])

    def not_waiting_for_another(self) -> Self:
        """Imports of one file or folder run in the order of their arrival, or an older text could win a sync."""
        earlier = ImportFile.objects.filter(
            job__organisation=OuterRef(OuterRef("organisation")),
            job__created_at__lt=OuterRef(OuterRef("created_at")),
            job__status__in=UNFINISHED,
            job__dry_run=False,
        )
        same = earlier.filter(Q(key=OuterRef("key")) | Q(folder_key=OuterRef("folder_key")))
        return self.exclude(Exists(ImportFile.objects.filter(Exists(same), job=OuterRef("pk"))))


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
    preview = models.BooleanField(default=False, help_text="A dry run that keeps its upload, to be confirmed.")
    user_ids = models.BooleanField(default=False, help_text="A `user_id` column stays the `user_id`.")
    sync = models.BooleanField(default=False, help_text="It retires what its files stored and no longer say.")
    force = models.BooleanField(default=False, help_text="It syncs even a file that may be cut short.")

    status = models.CharField(choices=ImportStatus, default=ImportStatus.QUEUED)
    stage = models.CharField(choices=Stage, default=Stage.READING)
    progress = models.FloatField(default=0, help_text="How much of the stage is done, from 0 to 1.")
    rows = models.PositiveIntegerField(default=0, help_text="How many the file holds.")
    imported = models.PositiveIntegerField(default=0, help_text="In a dry run, how many would be.")
    known = models.PositiveIntegerField(default=0, help_text="Skipped: already stored, or earlier in the file.")
    retired = models.PositiveIntegerField(default=0, help_text="Skipped: expired, or marked as no longer current.")
    rejected = models.PositiveIntegerField(default=0, help_text="Bad rows.")
    unreadable = models.PositiveIntegerField(default=0, help_text="Files that were passed over, of several.")
    replaced = models.PositiveIntegerField(default=0, help_text="Memories that a sync superseded by their edits.")
    removed = models.PositiveIntegerField(default=0, help_text="Memories that a sync removed.")
    ignored_columns = models.JSONField(default=list)
    error = models.TextField(blank=True)
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="+")
    scan = models.ForeignKey(Scan, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    confirm_by = models.DateTimeField(null=True, help_text="Until when a preview's upload is kept.")

    attempts = models.PositiveIntegerField(default=0, help_text="Turns since the last progress.")

    objects = ImportQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(status__in=UNFINISHED), name="imports_to_run"),
            models.Index(fields=["confirm_by"], condition=Q(confirm_by__isnull=False), name="imports_to_confirm"),
        ]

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
    def awaits_confirmation(self) -> bool:
        return bool(self.confirm_by and self.confirm_by > timezone.now())

    @property
    def is_partly_done(self) -> bool:
        return self.status == ImportStatus.DONE and bool(self.rejected or self.unreadable)

    @property
    def is_archive(self) -> bool:
        return self.format == Format.ARCHIVE

    @property
    def is_restored(self) -> bool:
        """A history is in the append-only log by now, so the only way is forward."""
        return self.stage == Stage.EMBEDDING


class ImportFile(models.Model):
    """One of an import's files, and what came of reading it."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="files", db_index=False)
    number = models.PositiveIntegerField()
    name = models.CharField()
    key = models.UUIDField(default=uuid4, help_text="The same in each import of this file, if its origin is known.")
    folder_key = models.UUIDField(null=True, help_text="The same for all the files of a folder that is imported whole.")
    start = models.PositiveBigIntegerField(help_text="Its place in the upload, in bytes.")
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    format = models.CharField(choices=Format, blank=True)
    encoding = models.CharField(blank=True)
    date_order = models.CharField(choices=DateOrder, blank=True)
    rows = models.PositiveIntegerField(default=0)
    is_read = models.BooleanField(default=False)
    is_missing = models.BooleanField(default=False, help_text="Its folder was synced, and no longer has it.")
    has_rejected_rows = models.BooleanField(default=False)
    remarks = models.JSONField(default=dict, help_text="How often each of `transfer.readers.remarks` applies.")
    error = models.TextField(blank=True, help_text="Why it was passed over.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="import_files_are_numbered")]

    def __str__(self) -> str:
        return f"file {self.number} of import {self.job_id}"

    def count(self, remark: Remark, times: int = 1) -> None:
        self.remarks[remark] = self.remarks.get(remark, 0) + times

    @property
    def left_out(self) -> int:
        return count_left_out(self.remarks)

    @property
    def warnings(self) -> list[str]:
        return list(in_words(self.remarks))


class Excerpt(models.Model):
    """A row that an import's result quotes: in a preview, or to show how a file's accents were read."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="excerpts")
    sample_of = models.OneToOneField(ImportFile, models.CASCADE, null=True, related_name="sample")
    file = models.CharField()
    line = models.PositiveIntegerField()
    content = models.TextField()
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"an excerpt of import {self.job_id}"


class Chunk(models.Model):
    """A piece of an upload. The database is the only storage that web processes and workers share."""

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
    file_number = models.PositiveIntegerField(default=0)
    line = models.PositiveIntegerField()
    sheet_row = models.PositiveIntegerField(null=True)
    # Not jsonb, which refuses the NULs and lone surrogates that a row has yet to be checked for.
    body = models.TextField(help_text="JSON.")
    problem = models.TextField(blank=True)
    table = models.CharField(blank=True, help_text="For a row of a full export.")
    key = models.UUIDField(null=True, help_text="Its id in a full export. In a dry run or a sync, its digest.")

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
    sheet_row = models.PositiveIntegerField(null=True, help_text="Its row as a spreadsheet numbers it.")
    file = models.CharField(blank=True)
    place = models.CharField(blank=True, help_text="Where to look, in words.")
    message = models.TextField()

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}"
