from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memories.models import Reading
from notices.models import Notice

RETENTION = timedelta(days=90)
BATCH = 5000


def forget_old_rows() -> None:
    cutoff = timezone.now() - RETENTION
    for old in (Reading.objects.filter(last_at__lt=cutoff), Notice.objects.filter(created_at__lt=cutoff)):
        while _delete_some(old):
            pass


@transaction.atomic
def _delete_some(rows: QuerySet[Any]) -> int:
    # Passing over rows that are in use means never waiting, so no recall or decision can deadlock with this.
    free = list(rows.select_for_update(skip_locked=True).values_list("pk", flat=True)[:BATCH])
    return rows.filter(pk__in=free).delete()[0]
