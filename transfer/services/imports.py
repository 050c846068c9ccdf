"""Starting, following and cancelling an import."""

from typing import IO
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from accounts.actors import Actor
from accounts.services.audit import audit
from common.broker import nudge
from common.errors import Invalid, WrongState
from common.lookups import find
from memories.models import Action, Change, Decision, Reversal, Status
from memories.models.decision import REVERSING_ACTIONS
from transfer.limits import require_importable_size
from transfer.models import Import, ImportStatus
from transfer.readers.source import is_text_encoding
from transfer.services import staging, steps
from transfer.services.turns import TASK

MAX_FILENAME_LENGTH = 255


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


def get_import(actor: Actor, import_id: UUID | str) -> Import:
    return find(list_imports(actor), import_id)


def require_may_upload(actor: Actor, size: int) -> None:
    """What can be refused before a byte of the file is read."""
    actor.require_admin("import memories")
    require_importable_size(size)


@transaction.atomic
def start_import(
    *,
    actor: Actor,
    file: IO[bytes],
    size: int,
    filename: str = "",
    agent: str = "",
    workflow: str = "",
    dry_run: bool = False,
    date_order: str = "",
    encoding: str = "",
) -> Import:
    require_may_upload(actor, size)
    if size <= 0:
        raise Invalid.field("file", "The file is empty.")
    if encoding and not is_text_encoding(encoding):
        raise Invalid.field("encoding", "Name an encoding such as utf-8, windows-1250 or shift_jis.")
    job = Import.objects.create(
        organisation=actor.organisation,
        actor_kind=actor.kind,
        actor_name=actor.name,
        user=actor.user,
        key=actor.key,
        filename=filename[-MAX_FILENAME_LENGTH:] or "upload",
        size=size,
        agent=agent,
        workflow=workflow,
        dry_run=dry_run,
        date_order=date_order,
        encoding=encoding,
    )
    staging.store_file(job, file)
    if not dry_run:
        audit(actor, "import.started", f"Started to import {job.filename}.")
    nudge(TASK)
    return job


@transaction.atomic
def cancel_import(*, actor: Actor, import_id: UUID | str) -> Import:
    """Stop after the present batch. What was imported so far stays, and can be rolled back."""
    job = find(list_imports(actor).select_for_update(no_key=True), import_id)
    if job.is_finished:
        raise WrongState(f"This import has already ended: {job.status}.")
    if job.is_restored:
        raise WrongState("The history is already restored, and its memories have to be indexed to be found.")
    steps.finish(job, ImportStatus.CANCELLED)
    job.save()
    if not job.dry_run:
        audit(actor, "import.cancelled", f"Cancelled the import of {job.filename}.")
    return job
