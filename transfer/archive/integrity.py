"""The invariants of the log that no single row shows. Undo, history and as-of recall rely on them."""

from datetime import timedelta

from django.db.models import Count, F, Q, Window
from django.db.models.functions import Lag
from django.utils import timezone

from accounts.models import Organisation
from common.db import Differs
from memories.models import Reversal
from memories.services import chains, decision_log
from transfer.archive.validation import damaged

# Two instances' clocks may differ, but every later decision is timed after the last one in the log.
MAX_CLOCK_DIFFERENCE = timedelta(hours=1)


def require_sound_history(organisation: Organisation) -> None:
    decisions, memories = organisation.decisions.all(), organisation.memories.all()
    timed = decisions.alias(previous=Window(Lag("created_at"), order_by="number"))
    creations = Count("changes", filter=Q(changes__status_before=""))
    faults = {
        "A decision is dated in the future.": decisions.filter(created_at__gt=timezone.now() + MAX_CLOCK_DIFFERENCE),
        "The decisions' times are out of order.": timed.filter(previous__gt=F("created_at")),
        "A decision is caused by a later one.": decisions.filter(cause__number__gte=F("number")),
        "A decision undoes a later one.": Reversal.objects.filter(
            undo__organisation=organisation, target__number__gte=F("undo__number")
        ),
        "A memory was not created exactly once.": memories.values("pk").annotate(times=creations).exclude(times=1),
        "A memory's state is not the one in its history.": decision_log.unlike_their_last_change(memories),
        "A memory is superseded by another user's.": memories.filter(
            Differs("user_id", "superseded_by__user_id"), superseded_by__isnull=False
        ),
        "A conflict joins two users.": organisation.conflicts.exclude(old__user_id=F("new__user_id")),
        "Memories supersede each other in a circle.": memories.filter(chains.in_a_cycle(organisation)),
    }
    for fault, rows in faults.items():
        if rows.exists():
            raise damaged(fault)
