from typing import Self

from django.db import models
from django.db.models import Q

from memories.models.decision import Decision, stands
from memories.models.memory import MAX_FILE_NAME_LENGTH, Memory, is_unexpired
from memories.models.state import Status


class FileEntryQuerySet(models.QuerySet["FileEntry"]):
    def standing(self) -> Self:
        """What the files still say, as far as any sync that has not been undone knows."""
        return self.filter(Q(dropped_by=None) | ~stands("dropped_by"))

    def of_active_memories(self) -> Self:
        return self.filter(is_unexpired("memory__"), memory__status=Status.ACTIVE)

    def dropped(self) -> Self:
        return self.filter(stands("dropped_by"), dropped_by__isnull=False)


class FileEntry(models.Model):
    """An imported file says a memory. A sync goes by these, and erasure deletes them."""

    memory = models.ForeignKey(Memory, models.PROTECT, related_name="file_entries")
    file_key = models.UUIDField(help_text="A digest of where the file is, and of the import's agent and workflow.")
    folder_key = models.UUIDField(null=True, db_index=True, help_text="The same, of the folder that it came with.")
    file = models.CharField(max_length=MAX_FILE_NAME_LENGTH)
    line = models.PositiveIntegerField()
    digest = models.UUIDField(help_text="Of the row's text, reach, user and period.")
    ref = models.UUIDField(null=True, help_text="A digest of the row's id, if it has one that outlasts an edit.")
    user = models.UUIDField(null=True, help_text="A digest of the user whom the row names.")
    is_source = models.BooleanField(help_text="This file stored the memory, or took it over from the one that did.")
    read_at = models.DateTimeField(help_text="The start of the import since which the file has said it.")
    dropped_by = models.ForeignKey(
        Decision, models.PROTECT, null=True, related_name="+", db_index=False, help_text="The sync that missed it."
    )

    objects = FileEntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "file entries"
        constraints = [models.UniqueConstraint(fields=["file_key", "digest", "memory"], name="one_entry_per_row")]

    def __str__(self) -> str:
        return f"a file's entry for memory {self.memory_id}"
