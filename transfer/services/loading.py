"""The second stage: staged rows become memories, a batch to a decision. No policy applies; a scan follows."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, Subquery

from conflicts.services.effects.decisions import apply_effects
from conflicts.services.scans.control import scan_import
from memories.models import Action, Change, FileEntry, Memory, Status
from memories.models.decision import REVERSING_ACTIONS
from memories.models.state import LIVE
from memories.services import decision_log, vectors
from memories.services.restating import restate
from transfer.models import Import, ImportFile, ImportStatus, Problem, StagedRow
from transfer.readers.remarks import Remark
from transfer.services import entries, excerpts, losses, staging, steps, syncing
from transfer.services.digests import identity_of
from transfer.services.drafting import Batch, Drafter

MAX_LISTED_PROBLEMS = 10_000
DETAILS = ("type", "tags", "metadata", "confidence", "expires_at")


def load_rows(job: Import) -> Iterator[None]:
    drafter = Drafter(job)
    while rows := _next_rows(job):
        batch = drafter.batch_of(rows)
        if job.dry_run:
            _count_without_storing(job, batch)
        else:
            _commit(job, batch)
        yield
    if job.sync:
        syncing.retire_what_is_gone(job)
    with decision_log.locked(job.organisation), steps.step(job):
        if job.rows and job.rejected == job.rows:
            steps.finish(job, ImportStatus.FAILED, "Every row was rejected.")
        else:
            steps.finish(job, ImportStatus.DONE)
        if job.decision and (job.imported or not job.sync):
            job.scan = scan_import(actor=job.actor, decision=job.decision)


def _next_rows(job: Import) -> list[StagedRow]:
    done = job.imported + job.known + job.retired + job.rejected
    waiting = job.staged_rows.filter(number__gt=done, number__lte=done + staging.BATCH_ROWS).order_by("number")
    return next(staging.in_batches(waiting, lambda row: len(row.body)), [])


def _commit(job: Import, batch: Batch) -> None:
    embedded = {}
    if new := batch.first_of_each(batch.drafts, unless=_twins(job, batch)):
        vectors.require_one_model()
        embedded = dict(zip(new, vectors.embed_each([draft.content for draft in new]), strict=True))
    with vectors.stored_ahead(embedded), decision_log.locked(job.organisation), steps.step(job):
        batch.twins = _twins(job, batch)  # An agent may have written one while the model ran.
        if new := batch.first_of_each(new, unless=batch.twins):
            states, cause = {draft: draft.state for draft in new}, steps.parent_decision(job)
            decision = decision_log.apply(actor=job.actor, action=Action.IMPORT, states=states, cause=cause)
            apply_effects(decision, already_checked=new)
        batch.twins |= {batch.identity_of(memory): memory for memory in new}
        if repeats := list(_said_later(batch)):
            restate(actor=job.actor, pairs=repeats, cause=steps.parent_decision(job))
        entries.record(job, batch)
        _finish_batch(job, batch, imported=len(new))


def _said_later(batch: Batch) -> Iterator[tuple[Memory, Memory]]:
    """Only a row with a later date counts as a repeat, so that importing a file twice changes nothing."""
    for draft in filter(batch.dated.__contains__, batch.drafts):
        twin = batch.twin_of(draft)
        if twin and twin.is_active and not twin.has_lapsed and draft.stated_at > twin.effective_at:
            yield twin, draft


def _count_without_storing(job: Import, batch: Batch) -> None:
    earlier = job.staged_rows.filter(key__in=map(batch.identity_of, batch.drafts)).values_list("key", flat=True)
    batch.twins = _twins(job, batch)
    new = batch.first_of_each(batch.drafts, unless={*batch.twins, *earlier})
    with steps.step(job):
        if job.preview:
            excerpts.keep_first_rows(job, new)
        _finish_batch(job, batch, imported=len(new))


def _finish_batch(job: Import, batch: Batch, *, imported: int) -> None:
    job.staged_rows.filter(pk__in=[row.pk for row in batch.rows]).delete()
    if job.dry_run or job.sync:
        StagedRow.objects.bulk_create(losses.traces_of(job, batch))
    if job.sync:
        _count_unfollowed_edits(batch)
    Problem.objects.bulk_create(batch.problems[: max(MAX_LISTED_PROBLEMS - job.rejected, 0)])
    rejected = {problem.row for problem in batch.problems}
    positions = (batch.positions[row] for row in batch.rows if row.number in rejected)
    job.files.filter(pk__in={position.file.pk for position in positions}).update(has_rejected_rows=True)
    job.imported += imported
    job.known += len(batch.drafts) - imported
    job.retired += len(batch.rows) - len(batch.drafts) - len(batch.problems)
    job.rejected += len(batch.problems)
    job.progress = batch.rows[-1].number / job.rows


def _count_unfollowed_edits(batch: Batch) -> None:
    """A stored memory's details never change, so an edit of those alone can only be reported."""
    files = set()
    for draft in batch.drafts:
        twin = batch.twin_of(draft)
        if twin and twin.is_active and any(getattr(twin, name) != getattr(draft, name) for name in DETAILS):
            file = batch.position_of(draft).file
            file.count(Remark.OTHER_DETAILS)
            files.add(file)
    ImportFile.objects.bulk_update(files, ["remarks"])


def _twins(job: Import, batch: Batch) -> dict[UUID, Memory]:
    """The stored memories that the batch's rows repeat, by identity.

    Retired memories count, or a second run would bring back what reviewers rejected. Those that were undone do not,
    and nor do those that a sync retired, since a file may come to say them again.
    """
    changes = Change.objects.effective().filter(memory=OuterRef("pk")).order_by("-decision__number")
    was_dropped = Exists(FileEntry.objects.dropped().filter(memory=OuterRef("pk")))
    is_withdrawn = Q(last=Action.IMPORT) | Q(Q(status=Status.REMOVED) | was_dropped, last__in=REVERSING_ACTIONS)
    counting = job.organisation.memories.alias(last=Subquery(changes.values("decision__action")[:1])).filter(
        Q(status__in=LIVE) | ~is_withdrawn
    )
    stored = counting.saying(*(draft.content for draft in batch.drafts)).filter(
        workflow__in={draft.workflow for draft in batch.drafts}
    )
    found: list[tuple[UUID, Memory]] = [
        (identity_of(memory, day), memory) for memory in stored for day in (memory.event_day, None)
    ]
    # A reviewer may since have given a row's memory another reach or period.
    recorded = list(entries.of_rows(job, batch))
    still_counting = set(counting.filter(pk__in=[entry.memory_id for entry in recorded]).values_list("pk", flat=True))
    found += [(entry.digest, entry.memory) for entry in recorded if entry.memory_id in still_counting]
    return dict(sorted(found, key=lambda twin: twin[1].is_active))
