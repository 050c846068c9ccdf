"""The second stage: staged rows become memories, a batch to a decision. No policy applies; a scan follows."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.utils import timezone
from rest_framework.exceptions import ValidationError
from rest_framework.serializers import ChoiceField

from common.api.errors import as_refusal
from common.errors import Invalid, WrongState
from conflicts.services.detection.drafts import draft_memory
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.scans.control import scan_import
from memories import access
from memories.models import Action, Change, Decision, Memory, Status
from memories.models.decision import REVERSING_ACTIONS
from memories.serializers import WriteSerializer
from memories.services import decision_log, vectors
from memories.services.restating import restate
from transfer.models import Import, ImportStatus, Problem, StagedRow
from transfer.readers.values import as_write, is_retired
from transfer.services import staging, steps

MAX_LISTED_PROBLEMS = 10_000


@dataclass
class Batch:
    rows: list[StagedRow]
    drafts: dict[Memory, StagedRow] = field(default_factory=dict)
    dated: set[Memory] = field(default_factory=set)
    """The drafts whose time is the file's own."""
    problems: list[Problem] = field(default_factory=list)

    def identity_of(self, draft: Memory) -> UUID:
        """An event without a date may be any day's, or importing its file again tomorrow would double it."""
        return _identity(draft, draft.event_day if draft in self.dated else None)

    def first_of_each(self, drafts: Iterable[Memory], *, unless: Container[UUID | None]) -> list[Memory]:
        firsts: dict[UUID, Memory] = {}
        for draft in drafts:
            firsts.setdefault(self.identity_of(draft), draft)
        return [draft for identity, draft in firsts.items() if identity not in unless]


def load_rows(job: Import) -> Iterator[None]:
    serializer = _write_serializer()
    while rows := _next_rows(job):
        batch = _drafted(job, rows, serializer)
        if job.dry_run:
            _rehearse(job, batch)
        else:
            _commit(job, batch)
        yield
    with decision_log.locked(job.organisation), steps.step(job):
        steps.finish(job, ImportStatus.DONE)
        if job.decision:
            job.scan = scan_import(actor=job.actor, decision=job.decision)


def _next_rows(job: Import) -> list[StagedRow]:
    done = job.imported + job.known + job.retired + job.rejected
    waiting = job.staged_rows.filter(number__gt=done, number__lte=done + staging.BATCH_ROWS).order_by("number")
    return next(staging.in_batches(waiting, lambda row: len(row.body)), [])


def _write_serializer() -> WriteSerializer:
    """The API's own, but for the one message that would quote the row."""
    serializer = WriteSerializer()
    for serializer_field in serializer.fields.values():
        if isinstance(serializer_field, ChoiceField):
            serializer_field.error_messages = {
                **serializer_field.error_messages,
                "invalid_choice": f"Must be one of: {', '.join(serializer_field.choices)}.",
            }
    return serializer


def _drafted(job: Import, rows: list[StagedRow], serializer: WriteSerializer) -> Batch:
    batch = Batch(rows)
    for row in rows:
        try:
            _draft_into(batch, job, row, serializer)
        except (Invalid, ValidationError) as error:
            refusal = as_refusal(error)
            batch.problems.append(Problem(job=job, row=row.number, line=row.line, message=refusal.message[:1000]))
    return batch


def _draft_into(batch: Batch, job: Import, row: StagedRow, serializer: WriteSerializer) -> None:
    if row.problem:
        raise Invalid(row.problem)
    fields = json.loads(row.body)
    if is_retired(fields):
        return
    write = serializer.run_validation(
        as_write(fields, agent=job.agent, workflow=job.workflow, date_order=job.date_order)
    )
    _, draft = draft_memory(job.actor, **write)
    if not draft.expires_at or draft.expires_at > timezone.now():
        batch.drafts[draft] = row
        if "stated_at" in write:
            batch.dated.add(draft)


def _commit(job: Import, batch: Batch) -> None:
    drafts, embedded = list(batch.drafts), {}
    if new := batch.first_of_each(drafts, unless=_twins(job, drafts)):
        vectors.require_one_model()
        embedded = dict(zip(new, vectors.embed_each([draft.content for draft in new]), strict=True))
    with vectors.stored_ahead(embedded), decision_log.locked(job.organisation), steps.step(job):
        twins = _twins(job, drafts)  # An agent may have written one while the model ran.
        if new := batch.first_of_each(new, unless=twins):
            states = {draft: draft.state for draft in new}
            decision = decision_log.apply(actor=job.actor, action=Action.IMPORT, states=states, cause=_parent(job))
            apply_effects(decision, already_checked=new)
        twins |= {batch.identity_of(memory): memory for memory in new}
        if repeats := list(_said_later(batch, twins)):
            restate(actor=job.actor, pairs=repeats, cause=_parent(job))
        job.staged_rows.filter(pk__in=[row.pk for row in batch.rows]).delete()
        _count(job, batch, imported=len(new))


def _said_later(batch: Batch, twins: dict[UUID, Memory]) -> Iterator[tuple[Memory, Memory]]:
    """Only a row with a later date counts as a repeat, so that importing a file twice changes nothing."""
    for draft in filter(batch.dated.__contains__, batch.drafts):
        twin = twins.get(batch.identity_of(draft))
        if twin and twin.is_active and not twin.has_lapsed and draft.stated_at > twin.effective_at:
            yield twin, draft


def _rehearse(job: Import, batch: Batch) -> None:
    drafts = list(batch.drafts)
    earlier = job.staged_rows.filter(key__in=map(batch.identity_of, drafts)).values_list("key", flat=True)
    new = batch.first_of_each(drafts, unless={*_twins(job, drafts), *earlier})
    digests = [
        StagedRow(
            job=job, number=batch.drafts[draft].number, line=batch.drafts[draft].line, key=batch.identity_of(draft)
        )
        for draft in new
    ]
    with steps.step(job):
        job.staged_rows.filter(pk__in=[row.pk for row in batch.rows]).delete()
        StagedRow.objects.bulk_create(digests)
        _count(job, batch, imported=len(new))


def _count(job: Import, batch: Batch, *, imported: int) -> None:
    Problem.objects.bulk_create(batch.problems[: max(MAX_LISTED_PROBLEMS - job.rejected, 0)])
    job.imported += imported
    job.known += len(batch.drafts) - imported
    job.retired += len(batch.rows) - len(batch.drafts) - len(batch.problems)
    job.rejected += len(batch.problems)
    job.progress = batch.rows[-1].number / job.rows


def _parent(job: Import) -> Decision:
    """The decision whose undo takes back every batch."""
    if not job.decision:
        job.decision = decision_log.apply(actor=job.actor, action=Action.IMPORT, states={}, note=job.filename)
    elif undo := job.decision.undone_by:
        raise WrongState(f"The import stopped, because it was undone by {undo}.")
    return job.decision


def _identity(memory: Memory, day: date | None) -> UUID:
    """Equal for two memories that repeat each other. A batch needs it as a key, since its rows are not stored."""
    bounds = [moment and moment.timestamp() for moment in (memory.valid_from, memory.valid_to)]
    parts = json.dumps([memory.content, access.place_of(memory), bounds, str(day)])
    return UUID(bytes=hashlib.sha256(parts.encode()).digest()[:16])


def _twins(job: Import, drafts: list[Memory]) -> dict[UUID, Memory]:
    """Retired memories count, or a second run would bring back what reviewers rejected. Undone ones do not."""
    changes = Change.objects.effective().filter(memory=OuterRef("pk")).order_by("-decision__number")
    stored = (
        job.organisation.memories.saying(*(draft.content for draft in drafts))
        .alias(last=Subquery(changes.values("decision__action")[:1]))
        .filter(workflow__in={draft.workflow for draft in drafts})
        .exclude(status=Status.REMOVED, last__in=REVERSING_ACTIONS)
    )
    active_last = sorted(stored, key=lambda memory: memory.is_active)
    return {_identity(memory, day): memory for memory in active_last for day in (memory.event_day, None)}
