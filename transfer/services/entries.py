"""Keeps the record of which file says which memory, and at which line."""

from collections.abc import Iterable
from uuid import UUID

from memories.models import FileEntry, Memory
from memories.models.file_entry import FileEntryQuerySet
from transfer.models import Import
from transfer.services.drafting import Batch


def of_files(job: Import, keys: Iterable[UUID]) -> FileEntryQuerySet:
    return FileEntry.objects.filter(file_key__in=keys, memory__organisation=job.organisation)


def of_folder(job: Import, key: UUID) -> FileEntryQuerySet:
    return FileEntry.objects.filter(folder_key=key, memory__organisation=job.organisation)


def of_rows(job: Import, batch: Batch) -> FileEntryQuerySet:
    entries = of_files(job, {position.file.key for position in batch.positions.values()})
    return entries.filter(digest__in=[batch.identity_of(draft) for draft in batch.drafts]).select_related("memory")


def record(job: Import, batch: Batch) -> None:
    """Note which stored memory each row says, which is its twin by now. The caller holds the lock."""
    earlier = {(entry.file_key, entry.digest, entry.memory_id): entry for entry in of_rows(job, batch)}
    dropped = set(of_rows(job, batch).dropped())
    entries: dict[tuple[UUID, UUID, UUID], FileEntry] = {}
    for draft, row in batch.drafts.items():
        position, digest = batch.position_of(draft), batch.identity_of(draft)
        if memory := batch.twins.get(digest):
            before = earlier.get(key := (position.file.key, digest, memory.pk))
            entry = FileEntry(
                memory=memory,
                file_key=position.file.key,
                folder_key=position.file.folder_key or (before.folder_key if before else None),
                file=position.file.name,
                line=row.line,
                digest=digest,
                ref=position.ref,
                user=position.user,
                is_source=before.is_source if before else memory is draft,
                read_at=before.read_at if before and before not in dropped else job.created_at,
            )
            entries.setdefault(key, entry)
    FileEntry.objects.bulk_create(
        entries.values(),
        update_conflicts=True,
        unique_fields=["file_key", "digest", "memory"],
        update_fields=["folder_key", "file", "line", "ref", "user", "read_at", "dropped_by"],
    )
    point_memories_at(entry for entry in entries.values() if entry.is_source)


def point_memories_at(entries: Iterable[FileEntry]) -> None:
    """Give each memory the file and line of its entry."""
    moved = []
    for entry in entries:
        if (entry.memory.file, entry.memory.line) != (entry.file, entry.line):
            entry.memory.file, entry.memory.line = entry.file, entry.line
            moved.append(entry.memory)
    Memory.objects.bulk_update(moved, ["file", "line"])
