"""The two signatures on every delivery: that of Standard Webhooks, and AgentMem's."""

import hmac
from base64 import b64decode, b64encode
from collections.abc import Sequence
from secrets import token_bytes

PREFIX = "whsec_"


def new_secret() -> str:
    return PREFIX + b64encode(token_bytes(32)).decode()


def signature_headers(*, secrets: Sequence[str], message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """AgentMem's header has room for one signature, which the first secret makes."""
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = [hmac.digest(b64decode(secret.removeprefix(PREFIX)), signed, "sha256") for secret in secrets]
    agentmem = "sha256=" + hmac.digest(secrets[0].encode(), body, "sha256").hex()
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": " ".join(f"v1,{b64encode(digest).decode()}" for digest in digests),
        "X-DinoMem-Signature": agentmem,
        "X-AgentMem-Signature": agentmem,
    }
