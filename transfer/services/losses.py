"""Finds what a sync's files stored and no longer say. In any doubt, a memory is not counted as gone."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from memories.models import FileEntry
from memories.models.file_entry import FileEntryQuerySet
from transfer.models import Import, ImportFile, StagedRow
from transfer.readers.remarks import Remark
from transfer.services import edits, entries, staging, steps
from transfer.services.drafting import Batch

MANY_LOST = 10

Successors = dict[FileEntry, UUID | None]
"""Entries that their files no longer have, each with the digest of the row that replaces it, if any."""


@dataclass
class Said:
    """What a file says now."""

    digests: set[UUID] = field(default_factory=set)
    users: set[str | None] = field(default_factory=set)
    new_rows: list[edits.NewRow] = field(default_factory=list)


def traces_of(job: Import, batch: Batch) -> Iterator[StagedRow]:
    """What stays of each row until the import ends: a digest, and for a sync what tells an edit from a deletion."""
    drafts = {row: draft for draft, row in batch.drafts.items()}
    for row, position in batch.positions.items():
        draft = drafts.get(row)
        body: dict[str, object] = {"user": position.user}
        if draft and job.sync:
            body |= {
                "ref": position.ref,
                "reach": edits.reach_of(draft),
                "text": draft.content[: edits.COMPARED_CHARACTERS],
                "is_set_aside": bool((twin := batch.twin_of(draft)) and not twin.is_active),
            }
        where = {"number": row.number, "file_number": row.file_number, "line": row.line}
        yield StagedRow(job=job, key=batch.identity_of(draft) if draft else None, body=staging.as_json(body), **where)


def gone_from_files(job: Import) -> Successors:
    """Notes on each file what was kept, and why."""
    _add_missing_files(job)
    files = list(job.files.filter(error=""))
    folders = {file.folder_key for file in files if file.is_missing and file.folder_key}
    unlike = {folder for folder in folders if _folder_is_unlike(job, folder)}
    gone: Successors = {}
    for file in files:
        gone |= _gone_from(job, file, folder_is_unlike=file.folder_key in unlike)
    return gone


def _said_before(job: Import, these: FileEntryQuerySet) -> FileEntryQuerySet:
    """What a later import has added meanwhile is not this one's to judge."""
    return these.standing().of_active_memories().filter(read_at__lt=job.created_at)


def _add_missing_files(job: Import) -> None:
    """A file that has left its folder is synced as one that says nothing."""
    files = list(job.files.all())
    missing = {
        key: ImportFile(job=job, key=key, folder_key=folder, name=name, start=job.size, size=0, is_missing=True)
        for folder in {file.folder_key for file in files if file.folder_key}
        for key, name in _said_before(job, entries.of_folder(job, folder))
        .exclude(file_key__in=[file.key for file in files])
        .values_list("file_key", "file")
        .order_by("file")
        .distinct()
    }
    for number, file in enumerate(missing.values(), start=len(files)):
        file.number = number
        file.count(Remark.MISSING)
    with steps.step(job):
        ImportFile.objects.bulk_create(missing.values())


def _gone_from(job: Import, file: ImportFile, *, folder_is_unlike: bool) -> Successors:
    earlier = _said_before(job, entries.of_files(job, [file.key]))
    digests = dict(earlier.values_list("pk", "digest"))
    said = _said_by(job, file, known=set(digests.values()))
    missing = [pk for pk, digest in digests.items() if digest not in said.digests]
    gone = list(earlier.filter(pk__in=missing).select_related("memory").order_by("line", "pk"))
    edited = edits.by_id(gone, said.new_rows)
    explained = {*edited, *said_by_another_file(job, gone), *edits.in_another_reach(gone, said.new_rows)}
    doubtful = [entry for entry in gone if entry not in explained]
    successors = edited | edits.by_likeness(doubtful, said.new_rows)

    kept: dict[Remark, list[FileEntry]] = {}
    if _has_gaps(file):
        kept[Remark.KEPT_FOR_GAPS] = doubtful
    elif file.is_missing:
        kept[Remark.KEPT_FOR_SIZE] = doubtful if folder_is_unlike and not job.force else []
    elif not job.force:
        # mem0 exports one user at a time, perhaps always to the same file.
        strangers = {entry for entry in doubtful if (entry.user and str(entry.user)) not in said.users}
        lost = [entry for entry in doubtful if entry not in strangers and entry not in successors]
        is_unlike = _has_lost_too_much(lost=len(lost), of=len(digests) - len(strangers))
        if not file.rows or is_unlike or file.remarks.get(Remark.MAYBE_ONE_PAGE):
            kept[Remark.KEPT_FOR_SIZE] = doubtful
        else:
            kept[Remark.KEPT_FOR_USER] = list(strangers)
    staying = {entry for held in kept.values() for entry in held}
    set_aside = set() if job.force else {row.digest for row in said.new_rows if row.is_set_aside}
    kept[Remark.KEPT_FOR_REVIEW] = [e for e in gone if e not in staying and successors.get(e) in set_aside]
    staying.update(kept[Remark.KEPT_FOR_REVIEW])
    with steps.step(job):
        file.remarks |= {remark: len(held) for remark, held in kept.items() if held}
        file.save(update_fields=["remarks"])
    return {entry: successors.get(entry) for entry in gone if entry not in staying}


def said_by_another_file(job: Import, gone: Collection[FileEntry]) -> set[FileEntry]:
    said = set(job.staged_rows.filter(key__in=[entry.digest for entry in gone]).values_list("key", flat=True))
    return {entry for entry in gone if entry.digest in said}


def _folder_is_unlike(job: Import, key: UUID) -> bool:
    earlier = _said_before(job, entries.of_folder(job, key))
    lost = earlier.filter(file_key__in=job.files.filter(is_missing=True).values("key"))
    lost = lost.exclude(digest__in=job.staged_rows.exclude(key=None).values("key"))
    return _has_lost_too_much(lost=lost.count(), of=earlier.count())


def _has_lost_too_much(*, lost: int, of: int) -> bool:
    """Then it is more likely cut short, or another file at the same path, than edited."""
    return lost > max(MANY_LOST, of / 2) or lost == of > 1


def _has_gaps(file: ImportFile) -> bool:
    """A memory that seems to be gone may be in the part that was not read."""
    is_not_understood = not file.rows and Remark.JSON_VALUE in file.remarks
    is_partial = any(file.remarks.get(remark) for remark in (Remark.ONE_PAGE, Remark.UNCLOSED))
    return file.has_rejected_rows or is_partial or is_not_understood


def _said_by(job: Import, file: ImportFile, *, known: Collection[UUID]) -> Said:
    said = Said()
    traces = job.staged_rows.filter(file_number=file.number).order_by("number").values_list("key", "line", "body")
    for digest, line, body in traces.iterator():
        trace = json.loads(body)
        said.users.add(trace["user"])
        if digest:
            said.digests.add(digest)
            if known and digest not in known:
                said.new_rows.append(edits.NewRow(digest, line, **trace))
    return said
