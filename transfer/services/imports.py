"""Starting, following and cancelling an import."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery

from accounts.actors import Actor
from accounts.services.audit import audit
from common.broker import nudge
from common.errors import Invalid, WrongState
from common.lookups import find
from memories.models import Action, Change, Decision, Reversal, Status
from memories.models.decision import REVERSING_ACTIONS
from memories.models.memory import MAX_FILE_NAME_LENGTH
from transfer.limits import require_importable_size, require_importable_sizes
from transfer.models import Import, ImportFile, ImportStatus
from transfer.readers.source import is_text_encoding
from transfer.services import chunks, steps
from transfer.services.digests import digest_of
from transfer.services.turns import TASK


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    size: int
    filename: str = ""
    origin: str = ""
    """Tells this file from every other, in each import of it."""
    folder: str = ""
    """The origin of the folder that it is in, if all of that folder's files are sent."""


def list_imports(actor: Actor) -> QuerySet[Import]:
    actor.require_admin("import memories")
    return actor.organisation.imports.order_by("-created_at")


def with_reversals(imports: QuerySet[Import]) -> QuerySet[Import]:
    """Adds `taken_back_in`: the number of the last undo or rollback that took any of it back, or None."""
    job = OuterRef(OuterRef("decision"))
    wholly = Reversal.objects.filter(target=job, in_force=True).values("undo")
    # A batch stands while a later decision depends on any of its rows, although the others are gone.
    removals = Change.objects.filter(decision__action=Action.ROLLBACK, status_after=Status.REMOVED)
    otherwise = Reversal.objects.filter(undo=OuterRef("decision"), target__changes__memory=OuterRef("memory"))
    removals = removals.exclude(Exists(otherwise.exclude(target__action=Action.IMPORT)))
    in_part = removals.filter(memory__changes__decision__cause=job).values("decision")
    reverting = Decision.objects.standing().filter(Q(pk__in=wholly) | Q(pk__in=in_part))
    reverting = reverting.filter(organisation=OuterRef("organisation"), action__in=REVERSING_ACTIONS)
    return imports.annotate(taken_back_in=Subquery(reverting.order_by("-number").values("number")[:1]))


def with_files(imports: QuerySet[Import]) -> QuerySet[Import]:
    return imports.prefetch_related(Prefetch("files", ImportFile.objects.select_related("sample")))


def get_import(actor: Actor, import_id: UUID | str) -> Import:
    return find(list_imports(actor), import_id)


def require_may_upload(actor: Actor, size: int) -> None:
    """What can be refused before a byte of the file is read."""
    actor.require_admin("import memories")
    require_importable_size(size)


def start_import(
    *, actor: Actor, file: IO[bytes], size: int, filename: str = "", origin: str = "", folder: str = "", **options: Any
) -> Import:
    """`import_files`, for one file."""
    return import_files(actor=actor, uploads=[Upload(file, size, filename, origin, folder)], **options)


@transaction.atomic
def import_files(
    *,
    actor: Actor,
    uploads: Sequence[Upload],
    agent: str = "",
    workflow: str = "",
    dry_run: bool = False,
    preview: bool = False,
    user_ids: bool = False,
    sync: bool = False,
    force: bool = False,
    date_order: str = "",
    encoding: str = "",
) -> Import:
    actor.require_admin("import memories")
    _require_importable(uploads, sync=sync, force=force)
    if encoding and not is_text_encoding(encoding):
        raise Invalid.field("encoding", "Name an encoding such as utf-8, windows-1250 or shift_jis.")
    names = [upload.filename[-MAX_FILE_NAME_LENGTH:] or "upload" for upload in uploads]
    starts = [0, *accumulate(upload.size for upload in uploads)]
    reading = {"date_order": date_order, "encoding": encoding}
    job = queue(
        actor,
        filename=f"{names[0]} and {len(names) - 1:,} more" if names[1:] else names[0],
        size=starts[-1],
        agent=agent,
        workflow=workflow,
        dry_run=dry_run or preview,
        preview=preview,
        user_ids=user_ids,
        sync=sync,
        force=force,
        **reading,
    )
    ImportFile.objects.bulk_create(
        ImportFile(
            job=job,
            number=number,
            name=names[number],
            # The same file, imported for another agent or workflow, stores other memories.
            key=digest_of(upload.origin, agent, workflow) if upload.origin else uuid4(),
            folder_key=digest_of(upload.folder, agent, workflow) if upload.folder else None,
            start=starts[number],
            size=upload.size,
            **reading,
        )
        for number, upload in enumerate(uploads)
    )
    chunks.store_files(job, ((upload.file, upload.size) for upload in uploads))
    return job


def queue(actor: Actor, **fields: Any) -> Import:
    """Create an import and call a worker to it. The caller adds its files in the same transaction."""
    job = Import.objects.create(
        organisation=actor.organisation,
        actor_kind=actor.kind,
        actor_name=actor.name,
        user=actor.user,
        key=actor.key,
        **fields,
    )
    if not job.dry_run:
        audit(actor, "import.started", f"Started to import {job.filename}.")
    nudge(TASK)
    return job


def _require_importable(uploads: Sequence[Upload], *, sync: bool, force: bool) -> None:
    require_importable_sizes([upload.size for upload in uploads])
    if force and not sync:
        raise Invalid.field("force", "This is for a sync.")
    if not force and not any(upload.size > 0 for upload in uploads):
        raise Invalid.field("file", "The files are empty." if uploads[1:] else "The file is empty.")
    origins = [upload.origin for upload in uploads if upload.origin]
    if sync and len(origins) < len(uploads):
        raise Invalid.field("origin", "A sync needs each file's origin, since two files may have one name.")
    if any(upload.folder and not upload.origin for upload in uploads):
        raise Invalid.field("origin", "A file that is sent with its folder needs its own origin too.")
    if len(set(origins)) < len(origins):
        raise Invalid.field("origin", "Two files have the same origin.")


@transaction.atomic
def cancel_import(*, actor: Actor, import_id: UUID | str) -> Import:
    """Stop after the present batch. What was imported so far stays, and can be rolled back. A preview is discarded."""
    job = find(list_imports(actor).select_for_update(no_key=True), import_id)
    if job.is_finished and not job.confirm_by:
        raise WrongState(f"This import has already ended: {job.status}.")
    if job.is_restored:
        raise WrongState("The history is already restored, and its memories have to be indexed to be found.")
    steps.finish(job, ImportStatus.CANCELLED)
    job.save()
    if job.preview:
        job.excerpts.all().delete()
    if not job.dry_run:
        audit(actor, "import.cancelled", f"Cancelled the import of {job.filename}.")
    return job
