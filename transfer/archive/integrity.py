"""The invariants of the log that no single row shows. Undo, history and as-of recall rely on them."""

from datetime import timedelta

from django.db import connection
from django.db.models import Count, F, OuterRef, Q, Subquery, Window
from django.db.models.functions import Lag
from django.utils import timezone

from accounts.models import Organisation
from memories.models import Change, Reversal
from transfer.archive.validation import damaged

# Two instances' clocks may differ, but every later decision is timed after the last one in the log.
MAX_CLOCK_DIFFERENCE = timedelta(hours=1)

# Walks back from the memories that nothing supersedes. A cycle is never reached that way.
CHAINED_SQL = """
    WITH RECURSIVE chained(id) AS (
        SELECT id FROM memories_memory WHERE organisation_id = %s AND superseded_by_id IS NULL
        UNION ALL
        SELECT memory.id FROM memories_memory memory JOIN chained ON memory.superseded_by_id = chained.id
    )
    SELECT count(*) FROM chained
"""


def require_sound_history(organisation: Organisation) -> None:
    decisions, memories = organisation.decisions.all(), organisation.memories.all()
    timed = decisions.alias(previous=Window(Lag("created_at"), order_by="number"))
    changes = Change.objects.filter(memory=OuterRef("pk"))
    last_status = Subquery(changes.order_by("-decision__number").values("status_after")[:1])
    creations = Count("changes", filter=Q(changes__status_before=""))
    faults = {
        "A decision is dated in the future.": decisions.filter(created_at__gt=timezone.now() + MAX_CLOCK_DIFFERENCE),
        "The decisions' times are out of order.": timed.filter(previous__gt=F("created_at")),
        "A decision is caused by a later one.": decisions.filter(cause__number__gte=F("number")),
        "A decision undoes a later one.": Reversal.objects.filter(
            undo__organisation=organisation, target__number__gte=F("undo__number")
        ),
        "A memory was not created exactly once.": memories.values("pk").annotate(times=creations).exclude(times=1),
        "A memory's status is not the one in its history.": memories.exclude(status=last_status),
    }
    for fault, rows in faults.items():
        if rows.exists():
            raise damaged(fault)
    with connection.cursor() as cursor:
        cursor.execute(CHAINED_SQL, [organisation.pk])
        if cursor.fetchone()[0] != memories.count():
            raise damaged("Memories supersede each other in a circle.")
