"""Tells each webhook, once, about the cases that have waited longer than its admin allows."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from conflicts.models.conflict import CASE
from conflicts.services.effects import payloads
from conflicts.services.review.cases import one_for_each_case
from memories.services import decision_log
from webhooks.models import Event, Reminder, Webhook
from webhooks.services import outbox


def announce_overdue_reviews() -> None:
    listeners = Webhook.objects.active().filter(events__contains=[Event.REVIEW_OVERDUE])
    for webhook in listeners.select_related("organisation"):
        waiting = webhook.organisation.conflicts.open().high()
        reminded = waiting.filter(Exists(webhook.reminders.filter(conflict_id=OuterRef("pk"))))
        unheard_of = waiting.alias(case_number=CASE).exclude(case_number__in=reminded.values(key=CASE))
        overdue = unheard_of.filter(created_at__lte=timezone.now() - webhook.overdue_after).order_by("number")
        if not overdue.exists():
            continue
        # The lock keeps out a second sweep, and an erasure of the text that is being copied.
        with decision_log.locked(webhook.organisation):
            ids = list(overdue.values_list("pk", flat=True))
            if ids and listeners.filter(pk=webhook.pk).locked().first():
                cases = one_for_each_case(overdue, ["number"])
                oldest = list(cases.with_sides()[: payloads.MAX_LISTED])
                message = payloads.reviews(
                    Event.REVIEW_OVERDUE, oldest, count=cases.count(), overdueAfterMinutes=webhook.overdue_after_minutes
                )
                outbox.send_to(webhook, [message])
                Reminder.objects.bulk_create((Reminder(webhook=webhook, conflict_id=pk) for pk in ids), batch_size=1000)
