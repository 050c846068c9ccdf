"""What an admin does with webhooks and their deliveries."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.services.audit import audit
from common.credentials import restore_credentials
from common.errors import Invalid, WrongState
from common.links import require_http_url
from common.lookups import find
from webhooks.bodies import format_for
from webhooks.models import MAX_URL_LENGTH, PING, Delivery, Event, Webhook, WebhookQuerySet, WebhookStatus
from webhooks.services import outbox
from webhooks.signing import new_secret

MAX_WEBHOOKS = 20
ROTATION_PERIOD = timedelta(hours=24)


def list_webhooks(actor: Actor) -> WebhookQuerySet:
    actor.require_admin("manage webhooks")
    return Webhook.objects.filter(organisation=actor.organisation).order_by("created_at")


def get_webhook(actor: Actor, webhook_id: UUID | str) -> Webhook:
    return find(list_webhooks(actor), webhook_id)


def list_deliveries(actor: Actor, webhook_id: UUID | str) -> QuerySet[Delivery]:
    return get_webhook(actor, webhook_id).deliveries.prefetch_related("attempts").order_by("-created_at")


def get_delivery(actor: Actor, webhook_id: UUID | str, delivery_id: UUID | str) -> Delivery:
    return find(list_deliveries(actor, webhook_id), delivery_id)


@transaction.atomic
def create_webhook(*, actor: Actor, url: str, events: Collection[str], format: str = "", **options: Any) -> Webhook:
    """`options` are `overdue_after_minutes` and `secret`. Without a `format`, the URL decides."""
    if list_webhooks(actor).filter(for_policy=False).count() >= MAX_WEBHOOKS:
        raise Invalid(f"An organisation can have {MAX_WEBHOOKS} webhooks. Delete one first.")
    url = _checked_url(actor, url)
    webhook = actor.organisation.webhooks.create(
        url=url, events=_known_events(events), format=format or format_for(url), **options
    )
    audit(actor, "webhook.created", f"Created {webhook}.")
    return webhook


@transaction.atomic
def update_webhook(*, actor: Actor, webhook_id: UUID | str, active: bool | None = None, **fields: Any) -> Webhook:
    """`fields` are `url`, `events`, `format` and `overdue_after_minutes`."""
    webhook = find(list_webhooks(actor).locked(), webhook_id)
    if fields:
        _change(actor, webhook, fields)
    if active is not None and webhook.status != (status := WebhookStatus.ACTIVE if active else WebhookStatus.PAUSED):
        webhook.status = status
        verb = "resumed" if active else "paused"
        audit(actor, f"webhook.{verb}", f"{verb.capitalize()} {webhook}.")
        if active:
            _start_afresh(webhook)
    webhook.save()
    return webhook


def delete_webhook(*, actor: Actor, webhook_id: UUID | str) -> None:
    webhook = get_webhook(actor, webhook_id)
    # Writes wait on the lock below, so the bulk of a long log goes first.
    outbox.discard(webhook.deliveries.all())
    with transaction.atomic():
        webhook = find(list_webhooks(actor).locked(), webhook_id)
        audit(actor, "webhook.deleted", f"Deleted {webhook}.")
        webhook.delete()


@transaction.atomic
def rotate_secret(*, actor: Actor, webhook_id: UUID | str) -> Webhook:
    """The old secret goes on signing beside the new one for a while, so that the receiver can change at leisure."""
    webhook = find(list_webhooks(actor).locked(), webhook_id)
    webhook.previous_secret, webhook.secret = webhook.secret, new_secret()
    webhook.previous_secret_until = timezone.now() + ROTATION_PERIOD
    webhook.save(update_fields=["secret", "previous_secret", "previous_secret_until"])
    audit(actor, "webhook.rotated", f"Rotated the secret of {webhook}.")
    return webhook


@transaction.atomic
def ping(*, actor: Actor, webhook_id: UUID | str) -> Delivery:
    webhook = _wake_now(actor, webhook_id)
    return outbox.send_to(webhook, [outbox.Message(PING, {"webhookId": webhook.pk})])[0]


@transaction.atomic
def redeliver(*, actor: Actor, webhook_id: UUID | str, delivery_id: UUID | str) -> Delivery:
    """Send it again, with the same id and a full set of retries."""
    webhook = _wake_now(actor, webhook_id)
    delivery = find(webhook.deliveries.all(), delivery_id)
    Delivery.objects.filter(pk=delivery.pk).start_over()
    return get_delivery(actor, webhook.pk, delivery.pk)


@transaction.atomic
def redeliver_missed(*, actor: Actor, webhook_id: UUID | str) -> int:
    """Send now all that has failed or is waiting for a retry, and say how many that is."""
    return Delivery.objects.filter(webhook=_wake_now(actor, webhook_id)).missed().start_over()


def _change(actor: Actor, webhook: Webhook, fields: dict[str, Any]) -> None:
    if webhook.for_policy and fields.keys() - {"format"}:
        raise Invalid("This webhook carries a policy's direct POST. Change the policy's webhook URL instead.")
    if "url" in fields:
        fields["url"] = _checked_url(actor, fields["url"], present=webhook.url)
        if fields["url"] != webhook.url:
            _start_afresh(webhook)
    if "events" in fields:
        fields["events"] = _known_events(fields["events"])
    changed = [name.replace("_", " ") for name, value in fields.items() if getattr(webhook, name) != value]
    for name, value in fields.items():
        setattr(webhook, name, value)
    audit(actor, "webhook.changed", f"Changed {webhook}: {', '.join(changed) or 'nothing'}.")


def _checked_url(actor: Actor, url: str, *, present: str = "") -> str:
    require_http_url("url", url)
    others = list_webhooks(actor).values_list("url", flat=True)
    return restore_credentials("url", url, present=present, others=others, max_length=MAX_URL_LENGTH)


def _start_afresh(webhook: Webhook) -> None:
    """Forget past failures, which say nothing about a receiver that was repaired or replaced."""
    webhook.failing_since, webhook.last_error, webhook.resting_until = None, "", None
    webhook.deliveries.pending().start_over()
    outbox.wake(webhook.pk)


def _wake_now(actor: Actor, webhook_id: UUID | str) -> Webhook:
    """End the rest that a receiver asked for, and wake the sender: an admin who asks for a delivery means now."""
    webhook = find(list_webhooks(actor).locked(), webhook_id)
    if not webhook.is_active:
        raise WrongState("This webhook is not active. Resume it first.")
    webhook.resting_until = None
    webhook.save(update_fields=["resting_until"])
    outbox.wake(webhook.pk)
    return webhook


def _known_events(events: Collection[str]) -> list[str]:
    if not events or set(events) - set(Event.values):
        raise Invalid.field("events", f"Choose one or more of {', '.join(Event.values)}.")
    return list(dict.fromkeys(events))
