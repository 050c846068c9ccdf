"""The few rows that an import's result quotes. They are kept for an hour, and any erasure deletes them."""

import re
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from memories.models import Memory
from transfer.models import Excerpt, Import, ImportFile
from transfer.readers.source import Row

KEPT_FOR = timedelta(hours=1)
PREVIEWED_ROWS = 20
PREVIEWED_FIELDS = ("agent", "workflow", "user_id", "scope", "type", "tags", "metadata")
PREVIEWED_TIMES = ("stated_at", "expires_at", "valid_from", "valid_to")
ACCENTED = re.compile(r"[^\x00-\x7f\ud800-\udfff]")
UNSTORABLE = re.compile(r"[\s\x00\ud800-\udfff]+")


def keep_first_rows(job: Import, drafts: Sequence[Memory]) -> None:
    Excerpt.objects.bulk_create(
        Excerpt(
            job=job,
            file=draft.file,
            line=draft.line or 1,
            content=draft.content,
            details={name: getattr(draft, name) for name in (*PREVIEWED_FIELDS, *PREVIEWED_TIMES)},
        )
        for draft in drafts[: max(PREVIEWED_ROWS - job.imported, 0)]
    )


def accented_sample(file: ImportFile, row: Row) -> Excerpt | None:
    """Shows whether a guessed encoding was the right one."""
    for text in row.cells.values():
        if isinstance(text, str) and (found := ACCENTED.search(text)):
            content = UNSTORABLE.sub(" ", text[max(found.start() - 40, 0) : found.start() + 80])
            place = {"file": file.name, "line": row.line}
            return Excerpt(job=file.job, sample_of=file, content=content, **place)
    return None


def discard_stale() -> None:
    Excerpt.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
