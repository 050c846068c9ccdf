"""What a receiver gets for a delivery."""

import json
from typing import Any
from urllib.parse import urlsplit

from webhooks.models import Delivery, Format
from webhooks.slack import slack_message

SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")


def format_for(url: str) -> Format:
    return Format.SLACK if urlsplit(url).hostname in SLACK_HOSTS else Format.JSON


def body_of(delivery: Delivery) -> dict[str, Any]:
    if delivery.webhook.format == Format.SLACK:
        return slack_message(delivery.event, delivery.payload)
    return {
        "event": delivery.event,
        "orgId": str(delivery.webhook.organisation_id),
        "payload": delivery.payload,
        "timestamp": delivery.created_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }


def encode(body: dict[str, Any]) -> bytes:
    """As JavaScript's JSON.stringify writes it, for receivers that check the signature on a re-encoded body."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
