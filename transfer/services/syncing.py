"""The end of a sync: retires what a file stored and no longer says. In any doubt, a memory stays."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from conflicts.services.effects.decisions import apply_effects
from memories.models import Action, FileEntry, Memory, Repeat, State, Status
from memories.models.decision import stands
from memories.services import decision_log
from transfer.models import Import, ImportFile, StagedRow
from transfer.readers.remarks import Remark
from transfer.services import edits, entries, staging, steps
from transfer.services.drafting import Batch

MANY_LOST = 10
MANY_ROWS = 1000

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
            }
        where = {"number": row.number, "file_number": row.file_number, "line": row.line}
        yield StagedRow(job=job, key=batch.identity_of(draft) if draft else None, body=staging.as_json(body), **where)


def retire_what_is_gone(job: Import) -> None:
    if job.rows > MANY_ROWS:
        staging.refresh_statistics(Memory, FileEntry, StagedRow)
    files = {file.key: file for file in job.files.filter(error="")}
    gone: Successors = {}
    for file in files.values():
        gone |= _gone_from(job, file)
    by_memory = defaultdict(list)
    for entry in gone:
        by_memory[entry.memory_id].append(entry)
    for ids in staging.in_batches(by_memory, lambda _: 0):
        with decision_log.locked(job.organisation), steps.step(job):
            kept = _settle(job, {entry: gone[entry] for pk in ids for entry in by_memory[pk]})
            for entry in kept:
                files[entry.file_key].count(Remark.KEPT_FOR_OTHERS)
            ImportFile.objects.bulk_update({files[entry.file_key] for entry in kept}, ["remarks"])


def _gone_from(job: Import, file: ImportFile) -> Successors:
    # What a later import of the file has added meanwhile is not this one's to judge.
    earlier = entries.of_files(job, [file.key]).standing().of_active_memories().filter(read_at__lt=job.created_at)
    digests = dict(earlier.values_list("pk", "digest"))
    said = _said_by(job, file, known=set(digests.values()))
    missing = [pk for pk, digest in digests.items() if digest not in said.digests]
    gone = list(earlier.filter(pk__in=missing).select_related("memory").order_by("line", "pk"))
    edited = edits.by_id(gone, said.new_rows)
    doubtful = [entry for entry in gone if entry not in edited]
    alike = edits.by_likeness(doubtful, said.new_rows)

    kept: dict[Remark, list[FileEntry]] = {}
    if _has_gaps(file):
        kept[Remark.KEPT_FOR_GAPS] = doubtful
    elif not job.force:
        # mem0 exports one user at a time, perhaps always to the same file.
        strangers = {entry for entry in doubtful if (entry.user and str(entry.user)) not in said.users}
        theirs = [entry for entry in doubtful if entry not in strangers]
        is_unlike = _has_lost_too_much(lost=len(theirs) - len(alike), of=len(digests) - len(strangers))
        if not file.rows or is_unlike or file.remarks.get(Remark.MAYBE_ONE_PAGE):
            kept[Remark.KEPT_FOR_SIZE] = doubtful
        else:
            kept[Remark.KEPT_FOR_USER] = list(strangers)
    with steps.step(job):
        file.remarks |= {remark: len(held) for remark, held in kept.items() if held}
        file.save(update_fields=["remarks"])
    staying = {entry for held in kept.values() for entry in held}
    return {entry: edited.get(entry) or alike.get(entry) for entry in gone if entry not in staying}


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
        said.users.add(trace.pop("user"))
        if digest:
            said.digests.add(digest)
            if known and digest not in known:
                said.new_rows.append(edits.NewRow(digest, line, **trace))
    return said


def _settle(job: Import, gone: Successors) -> list[FileEntry]:
    """Drop these entries, and retire the memories that nobody else says. Returns the entries of those that stay."""
    memories = job.organisation.memories.active().in_bulk({entry.memory_id for entry in gone})
    gone = {entry: digest for entry, digest in gone.items() if entry.memory_id in memories}
    others = FileEntry.objects.standing().filter(memory__in=memories).exclude(pk__in=[entry.pk for entry in gone])
    heirs = {entry.memory_id: entry for entry in others.select_related("memory").order_by("-pk")}
    repeats = Repeat.objects.filter(stands("decision"), memory__in=memories)
    repeated = set(repeats.exclude(decision__cause__action=Action.IMPORT).values_list("memory", flat=True))
    # A dry run has recorded no entries for its own rows.
    moved = set(job.staged_rows.filter(key__in=[entry.digest for entry in gone]).values_list("key", flat=True))
    sources = [entry for entry in gone if entry.is_source]
    retiring = {
        memories[entry.memory_id]: entry
        for entry in sources
        if not (entry.memory_id in heirs or entry.memory_id in repeated or entry.digest in moved)
    }
    if job.dry_run:
        replaced = sum(gone[entry] is not None for entry in retiring.values())
    else:
        states = _retired_states(job, retiring, gone)
        _log(job, gone, states)
        _hand_over({entry: heirs[entry.memory_id] for entry in sources if entry.memory_id in heirs})
        replaced = sum(state.status == Status.SUPERSEDED for state in states.values())
    job.replaced += replaced
    job.removed += len(retiring) - replaced
    return [entry for entry in gone if memories[entry.memory_id] not in retiring]


def _retired_states(job: Import, retiring: dict[Memory, FileEntry], gone: Successors) -> dict[Memory, State]:
    rows = entries.of_files(job, {entry.file_key for entry in gone}).of_active_memories()
    rows = rows.filter(digest__in=[digest for digest in gone.values() if digest])
    successors: dict[tuple[UUID, UUID | None], Memory] = {
        (row.file_key, row.digest): row.memory for row in rows.select_related("memory") if row.memory not in retiring
    }
    return {
        memory: memory.state.superseded_at_once_by(successor)
        if (successor := successors.get((entry.file_key, gone[entry])))
        else memory.state.moved_to(Status.REMOVED)
        for memory, entry in retiring.items()
    }


def _log(job: Import, gone: Collection[FileEntry], states: dict[Memory, State]) -> None:
    if gone:
        cause = steps.parent_decision(job)
        FileEntry.objects.filter(pk__in=[entry.pk for entry in gone]).update(dropped_by=cause)
        if states:
            apply_effects(decision_log.apply(actor=job.actor, action=Action.IMPORT, states=states, cause=cause))


def _hand_over(heirs: dict[FileEntry, FileEntry]) -> None:
    """A memory that another file says too is that file's from now on."""
    FileEntry.objects.filter(pk__in=[entry.pk for entry in heirs]).update(is_source=False)
    FileEntry.objects.filter(pk__in=[heir.pk for heir in heirs.values()]).update(is_source=True)
    entries.point_memories_at(heirs.values())
