"""The two signatures on every delivery: that of Standard Webhooks, and AgentMem's."""

import hmac
from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from secrets import token_bytes

from standardwebhooks import Webhook

PREFIX = "whsec_"


def new_secret() -> str:
    return PREFIX + b64encode(token_bytes(32)).decode()


def signature_headers(*, secrets: Sequence[str], message_id: str, sent_at: datetime, body: bytes) -> dict[str, str]:
    """Signs with every secret. AgentMem's headers have room for one signature, which the first secret makes."""
    agentmem = "sha256=" + hmac.digest(secrets[0].encode(), body, "sha256").hex()
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, sent_at, body) for secret in secrets),
        "X-DinoMem-Signature": agentmem,
        "X-AgentMem-Signature": agentmem,
    }
