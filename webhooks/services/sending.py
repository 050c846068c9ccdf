"""Empties the outbox. A webhook has one sender at a time, so a slow receiver ties up one thread and no more."""

import random
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.http import parse_http_date

from accounts.actors import Actor
from accounts.services.audit import audit
from common.admission import Places
from common.leases import lease_next
from webhooks import slack, transport
from webhooks.bodies import body_of, encode
from webhooks.models import RETRY_PERIOD, Attempt, Delivery, DeliveryStatus, Format, Webhook, WebhookStatus
from webhooks.services.outbox import discard, wake
from webhooks.signing import signature_headers
from webhooks.transport import Reply

RETRY_DELAYS = [
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (1, 5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]
LONGEST_REST = timedelta(hours=1)
TURN_SECONDS = 5
RETENTION = timedelta(days=30)
# As many as the delivery worker has threads.
SENDERS = Places(16)


def wake_due_webhooks() -> None:
    for webhook_id in _waiting().values_list("pk", flat=True):
        wake(webhook_id)


def deliver(webhook_id: UUID) -> None:
    """Give the webhook a turn, unless its organisation already has its share of the senders."""
    if not (organisation := Webhook.objects.filter(pk=webhook_id).values_list("organisation", flat=True).first()):
        return
    with SENDERS.one_for(organisation) as has_place:
        took_turn = has_place and _take_turn(webhook_id)
    # A failing webhook is left to the sweep, which spares a struggling receiver its whole backlog at once.
    if took_turn and (following := _waiting().filter(organisation=organisation, failing_since=None).first()):
        wake(following.pk)


def _waiting() -> QuerySet[Webhook]:
    """Those with something to send, and first the one whose last turn is longest ago."""
    return Webhook.objects.idle().filter(pk__in=Delivery.objects.due().values("webhook")).order_by("due_at")


def _take_turn(webhook_id: UUID) -> bool:
    """Send what is due, oldest first, until the turn is over or the receiver fails. False if it is not idle."""
    outbox = Delivery.objects.filter(webhook=webhook_id, webhook__status=WebhookStatus.ACTIVE)
    with lease_next(Webhook.objects.idle().filter(pk=webhook_id)) as webhook:
        if not webhook:
            return False
        turn_ends = time.monotonic() + TURN_SECONDS
        reply = Reply()
        while not reply.error and time.monotonic() < turn_ends:
            if not (delivery := outbox.due().select_related("webhook").order_by("due_at", "created_at").first()):
                break
            reply = _attempt(delivery)
        webhook.release(resting_until=_rest_asked_for(reply))
    return True


def purge_old_deliveries() -> None:
    discard(Delivery.objects.filter(created_at__lt=timezone.now() - RETENTION))


def _attempt(delivery: Delivery) -> Reply:
    body = encode(body_of(delivery))
    started_at, clock = timezone.now(), time.monotonic()
    signatures = signature_headers(
        secrets=delivery.webhook.secrets, message_id=str(delivery.pk), sent_at=started_at, body=body
    )
    headers = {"Content-Type": "application/json", "User-Agent": "Tiebreak", **signatures}
    reply = transport.post(delivery.webhook.url, body, headers)
    if code := _lasting_slack_error(delivery.webhook, reply):
        reply = replace(reply, error=f"Slack answered {reply.status} {code}.")
    _record(delivery, reply, started_at=started_at, duration_ms=round((time.monotonic() - clock) * 1000))
    return reply


@transaction.atomic
def _record(sent: Delivery, reply: Reply, *, started_at: datetime, duration_ms: int) -> None:
    # Read afresh: while the receiver was answering, either may have been changed or deleted.
    webhook = Webhook.objects.locked().filter(pk=sent.webhook_id).first()
    delivery = Delivery.objects.select_for_update().filter(pk=sent.pk).first()
    if not (webhook and delivery):
        return
    Attempt.objects.create(
        delivery=delivery,
        started_at=started_at,
        duration_ms=duration_ms,
        status_code=reply.status,
        error=reply.error,
        reply="" if delivery.is_redacted else reply.text,
    )
    if not reply.error:
        _note_success(webhook, delivery)
    elif delivery.is_ping:
        delivery.status = DeliveryStatus.FAILED  # A test is tried once and counts against nothing.
    elif webhook.url == sent.webhook.url:
        _note_failure(webhook, delivery, reply)
    delivery.save(update_fields=["status", "failures", "due_at"])
    webhook.save(update_fields=["status", "failing_since", "last_error", "last_success_at"])


def _note_success(webhook: Webhook, delivery: Delivery) -> None:
    delivery.status = DeliveryStatus.DELIVERED
    if webhook.failing_since:
        # The receiver is back, so its backlog need not sit out its delays. The bound is for an event that it rejects.
        backlog = webhook.deliveries.pending().filter(failures__range=(1, len(RETRY_DELAYS) - 1))
        backlog.filter(pk__in=backlog.select_for_update(skip_locked=True)).update(due_at=F("created_at"))
    webhook.failing_since, webhook.last_error, webhook.last_success_at = None, "", timezone.now()


def _note_failure(webhook: Webhook, delivery: Delivery, reply: Reply) -> None:
    now = timezone.now()
    webhook.failing_since, webhook.last_error = webhook.failing_since or now, reply.error
    delay = RETRY_DELAYS[min(delivery.failures, len(RETRY_DELAYS) - 1)]
    delivery.due_at = now + delay * random.uniform(1, 1.1)
    delivery.failures += 1
    slack_error = _lasting_slack_error(webhook, reply)
    if reply.status == HTTPStatus.GONE or slack_error in slack.DEAD_URL_ERRORS:
        _disable(webhook, WebhookStatus.GONE)
    elif slack_error in slack.BAD_MESSAGE_ERRORS:
        delivery.status = DeliveryStatus.FAILED
    elif now >= delivery.retry_until and delivery.failures > 1:  # Even one that was first tried late gets a retry.
        delivery.status = DeliveryStatus.FAILED
        if not webhook.last_success_at or webhook.last_success_at < now - RETRY_PERIOD:
            _disable(webhook, WebhookStatus.UNREACHABLE)


def _lasting_slack_error(webhook: Webhook, reply: Reply) -> str:
    return slack.lasting_error(reply.status, reply.text) if webhook.format == Format.SLACK else ""


def _disable(webhook: Webhook, status: WebhookStatus) -> None:
    webhook.status = status
    audit(Actor.system(webhook.organisation), "webhook.disabled", f"Disabled {webhook}. {webhook.last_error}")


def _rest_asked_for(reply: Reply) -> datetime | None:
    """Until when a failing receiver's Retry-After, in seconds or as a date, asks to be left alone."""
    if reply.error:
        with suppress(ValueError):
            asked = reply.retry_after.strip()
            seconds = int(asked) if asked.isdecimal() else parse_http_date(asked) - time.time()
            return timezone.now() + timedelta(seconds=min(seconds, LONGEST_REST.total_seconds()))
    return None
