"""A preview is a dry run that keeps its upload for an hour, so that it can be imported without being sent again."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common.errors import WrongState
from common.lookups import find
from transfer.models import Chunk, Excerpt, Import, ImportFile
from transfer.services import excerpts
from transfer.services.imports import list_imports, queue

OPTIONS = ("filename", "size", "agent", "workflow", "user_ids", "sync", "force")
FILE_OPTIONS = ("number", "name", "key", "folder_key", "start", "size", "encoding", "date_order")


def first_rows(job: Import) -> QuerySet[Excerpt]:
    return job.excerpts.filter(sample_of=None).order_by("id")


@transaction.atomic
def confirm_import(*, actor: Actor, import_id: UUID | str) -> Import:
    preview = find(list_imports(actor).select_for_update(no_key=True), import_id)
    if not preview.awaits_confirmation:
        raise WrongState(
            "A preview is imported once, within an hour of its end. This one may have been: see the past imports."
        )
    if preview.sync and Import.objects.newer_than(preview).exists():
        raise WrongState("These files have been imported again since this preview. Send them again as they are now.")
    job = queue(actor, **{name: getattr(preview, name) for name in OPTIONS})
    files = preview.files.filter(is_missing=False).values(*FILE_OPTIONS)
    ImportFile.objects.bulk_create(ImportFile(job=job, **file) for file in files)
    preview.chunks.update(job=job)
    preview.excerpts.all().delete()
    preview.confirm_by = None
    preview.save(update_fields=["confirm_by"])
    return job


@transaction.atomic
def discard_stale() -> None:
    stale = Import.objects.filter(confirm_by__lte=timezone.now()).select_for_update(no_key=True, skip_locked=True)
    ids = list(stale.values_list("pk", flat=True))
    Chunk.objects.filter(job__in=ids).delete()
    Import.objects.filter(pk__in=ids).update(confirm_by=None)
    excerpts.discard_stale()
