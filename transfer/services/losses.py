"""Finds what a sync's files stored and no longer say. In any doubt, a memory is not counted as gone."""

import json
from collections import Counter, defaultdict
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


@dataclass(frozen=True)
class Loss:
    """What one file no longer says."""

    file: ImportFile
    gone: list[FileEntry]
    successors: dict[FileEntry, UUID]
    doubtful: list[FileEntry]
    """Gone, and not known to be edited, moved or made private."""
    strangers: set[FileEntry]
    """Doubtful, and of a user of whom the file has no row."""
    edited_in_vain: list[FileEntry]
    """Their new text is held or was retired."""
    lost: int
    """How many of `total` are gone with nothing in their place."""
    total: int
    """How many memories it said before, without the strangers."""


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
                "workflow": draft.workflow,
                "text": draft.content[: edits.COMPARED_CHARACTERS],
                "is_set_aside": bool((twin := batch.twin_of(draft)) and not twin.is_active),
            }
        where = {"number": row.number, "file_number": row.file_number, "line": row.line}
        yield StagedRow(job=job, key=batch.identity_of(draft) if draft else None, body=staging.as_json(body), **where)


def note_losses(job: Import) -> Successors:
    """Returns what is gone, and notes on each file what was kept, and why."""
    _add_missing_files(job)
    files = list(job.files.all())
    losses = [_loss_of(job, file) for file in files if not file.error]
    shrunken = _folders_that_lost_too_much(losses)
    partly_read = {file.folder_key for file in files if file.error or _has_gaps(file)}
    gone: Successors = {}
    for loss in losses:
        file, folder = loss.file, loss.file.folder_key
        kept = _kept_of(
            loss, force=job.force, folder_lost_too_much=folder in shrunken, may_be_renamed=folder in partly_read
        )
        with steps.step(job):
            file.remarks |= Counter(kept.values())
            file.save(update_fields=["remarks"])
        gone |= {entry: loss.successors.get(entry) for entry in loss.gone if entry not in kept}
    return gone


def _said_before(job: Import, these: FileEntryQuerySet) -> FileEntryQuerySet:
    """The entries that stood when this import was sent. What a later one has added is not its to judge."""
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


def _loss_of(job: Import, file: ImportFile) -> Loss:
    earlier = _said_before(job, entries.of_files(job, [file.key]))
    digests = dict(earlier.values_list("pk", "digest"))
    said = _said_by(job, file, known=set(digests.values()))
    missing = [pk for pk, digest in digests.items() if digest not in said.digests]
    gone = list(earlier.filter(pk__in=missing).select_related("memory").order_by("line", "pk"))
    edited = edits.by_id(gone, said.new_rows)
    explained = {*edited, *said_by_another_file(job, gone), *edits.in_another_reach(gone, said.new_rows)}
    doubtful = [entry for entry in gone if entry not in explained]
    successors = edited | edits.by_likeness(doubtful, said.new_rows)
    set_aside = {row.digest for row in said.new_rows if row.is_set_aside}
    # mem0 exports one user at a time, perhaps always to the same file.
    strangers = {e for e in doubtful if not file.is_missing and (e.user and str(e.user)) not in said.users}
    return Loss(
        file=file,
        gone=gone,
        successors=successors,
        doubtful=doubtful,
        strangers=strangers,
        edited_in_vain=[entry for entry in gone if successors.get(entry) in set_aside],
        lost=0 if _has_gaps(file) else sum(entry not in strangers and entry not in successors for entry in doubtful),
        total=len(digests) - len(strangers),
    )


def _kept_of(loss: Loss, *, force: bool, folder_lost_too_much: bool, may_be_renamed: bool) -> dict[FileEntry, Remark]:
    file = loss.file
    kept = {} if force else dict.fromkeys(loss.edited_in_vain, Remark.KEPT_FOR_REVIEW)
    if _has_gaps(file):
        return kept | dict.fromkeys(loss.doubtful, Remark.KEPT_FOR_GAPS)
    if force:
        return kept
    if file.is_missing and may_be_renamed:
        return kept | dict.fromkeys(loss.doubtful, Remark.KEPT_FOR_RENAMING)
    is_cut_short = not file.rows or _has_lost_too_much([loss]) or file.remarks.get(Remark.MAYBE_ONE_PAGE)
    if folder_lost_too_much or (is_cut_short and not file.is_missing):
        return kept | dict.fromkeys(loss.doubtful, Remark.KEPT_FOR_SIZE)
    return kept | dict.fromkeys(loss.strangers, Remark.KEPT_FOR_USER)


def said_by_another_file(job: Import, gone: Collection[FileEntry]) -> set[FileEntry]:
    said = set(job.staged_rows.filter(key__in=[entry.digest for entry in gone]).values_list("key", flat=True))
    return {entry for entry in gone if entry.digest in said}


def _folders_that_lost_too_much(losses: list[Loss]) -> set[UUID]:
    by_folder = defaultdict(list)
    for loss in losses:
        by_folder[loss.file.folder_key].append(loss)
    return {folder for folder, its in by_folder.items() if folder and _has_lost_too_much(its)}


def _has_lost_too_much(losses: list[Loss]) -> bool:
    """So much that it is more likely cut short, or another file at the same path, than edited."""
    lost, total = sum(loss.lost for loss in losses), sum(loss.total for loss in losses)
    return lost > max(MANY_LOST, total / 2) or lost == total > 1


def _has_gaps(file: ImportFile) -> bool:
    """Some of it was not read, and a memory that seems to be gone may be in that part."""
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
