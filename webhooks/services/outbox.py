"""Queues events. Call these in the transaction of the change, so that both commit or neither does."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Organisation
from common.broker import nudge
from webhooks.bodies import format_for
from webhooks.models import Attempt, Delivery, Webhook

BATCH = 1000
# Free text goes under these keys and no others, so that erasure finds it.
TEXT_KEYS = {"content", "blockedContent", "title", "description", "span", "blockedSpan", "oldSpan", "newSpan", "userId"}


@dataclass(frozen=True)
class Message:
    event: str
    payload: dict[str, Any]
    quotes: Collection[UUID] = ()
    """The memories whose text is in the payload."""


@transaction.atomic(savepoint=False)
def emit_all(organisation: Organisation, messages: Sequence[Message]) -> bool:
    """Queue each message for every active webhook that listens for it. True if there is one."""
    events = list({message.event for message in messages})
    listeners = organisation.webhooks.active().filter(events__overlap=events).locked()
    for webhook in listeners:
        send_to(webhook, [message for message in messages if message.event in webhook.events])
    return bool(listeners)


def events_listened_for(organisation: Organisation) -> set[str]:
    """The events that an active webhook wants, so that a caller can skip building the others' payloads."""
    return {event for events in organisation.webhooks.active().values_list("events", flat=True) for event in events}


def send_to(webhook: Webhook, messages: Iterable[Message]) -> list[Delivery]:
    deliveries = [
        Delivery(webhook=webhook, event=message.event, payload=message.payload, quotes=list(set(message.quotes)))
        for message in messages
    ]
    Delivery.objects.bulk_create(deliveries, batch_size=BATCH)
    wake(webhook.pk)
    return deliveries


def send_to_policy_url(organisation: Organisation, url: str, message: Message) -> bool:
    """Queue it for the URL's own webhook, which is made on first use. False if that is not active."""
    webhooks = Webhook.objects.locked()
    webhook, _ = webhooks.get_or_create(
        organisation=organisation, url=url, for_policy=True, defaults={"format": format_for(url)}
    )
    return webhook.is_active and bool(send_to(webhook, [message]))


def wake(webhook_id: UUID) -> None:
    nudge("webhooks.tasks.deliver", str(webhook_id))


def discard(deliveries: QuerySet[Delivery]) -> None:
    while batch := list(deliveries.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            # Locked first, so that no attempt is logged between the deletion of the attempts and of the delivery.
            locked = list(Delivery.objects.filter(pk__in=batch).select_for_update().values_list("pk", flat=True))
            Delivery.objects.filter(pk__in=locked).only("pk").delete()


def redact(memory_ids: Collection[UUID]) -> None:
    """Empty all text in the payloads that quote these memories, and the replies to them, which may echo it."""
    quoting = Delivery.objects.filter(quotes__overlap=list(memory_ids))
    for delivery in quoting.select_for_update().iterator():
        delivery.payload = _without_text(delivery.payload) | {"redacted": True}
        delivery.save(update_fields=["payload"])
    Attempt.objects.filter(delivery__in=quoting).update(reply="")


def _without_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: inner and "" if key in TEXT_KEYS else _without_text(inner) for key, inner in value.items()}
    return [_without_text(inner) for inner in value] if isinstance(value, list) else value
