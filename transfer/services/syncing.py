"""The end of a sync: retires what its files no longer say, unless another source still does."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from conflicts.services.effects.decisions import apply_effects
from memories.models import Action, FileEntry, Memory, Repeat, State, Status
from memories.models.decision import stands
from memories.services import decision_log
from transfer.models import Import, ImportFile, StagedRow
from transfer.readers.remarks import Remark
from transfer.services import entries, losses, staging, steps
from transfer.services.losses import Successors

MANY_ROWS = 1000


def retire_what_is_gone(job: Import) -> None:
    if job.rows > MANY_ROWS:
        staging.refresh_statistics(Memory, FileEntry, StagedRow)
    gone = losses.note_losses(job)
    files = {file.key: file for file in job.files.all()}
    by_memory = defaultdict(list)
    for entry in gone:
        by_memory[entry.memory_id].append(entry)
    for ids in staging.in_batches(by_memory, lambda _: 0):
        with decision_log.locked(job.organisation), steps.step(job):
            kept = _settle(job, {entry: gone[entry] for pk in ids for entry in by_memory[pk]})
            for entry in kept:
                files[entry.file_key].count(Remark.KEPT_FOR_OTHERS)
            ImportFile.objects.bulk_update({files[entry.file_key] for entry in kept}, ["remarks"])


def _settle(job: Import, gone: Successors) -> list[FileEntry]:
    """Drop these entries, and retire the memories that nobody else says. Returns the entries of those that stay."""
    memories = job.organisation.memories.active().in_bulk({entry.memory_id for entry in gone})
    gone = {entry: digest for entry, digest in gone.items() if entry.memory_id in memories}
    others = FileEntry.objects.standing().filter(memory__in=memories).exclude(pk__in=[entry.pk for entry in gone])
    heirs = {entry.memory_id: entry for entry in others.select_related("memory").order_by("-pk")}
    repeats = Repeat.objects.filter(stands("decision"), memory__in=memories)
    repeated = set(repeats.exclude(decision__cause__action=Action.IMPORT).values_list("memory", flat=True))
    moved = losses.said_by_another_file(job, gone)  # A dry run has recorded no entries for its own rows.
    sources = [entry for entry in gone if entry.is_source]
    retiring = {
        memories[entry.memory_id]: entry
        for entry in sources
        if not (entry.memory_id in heirs or entry.memory_id in repeated or entry in moved)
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
