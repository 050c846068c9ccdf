"""A client of Tiebreak's API. It needs httpx2 and nothing of the server's."""

from tiebreak_client.async_client import AsyncTiebreak, AsyncWrite
from tiebreak_client.errors import ApiError, ClientError, NotConfigured, Unreachable
from tiebreak_client.replies import Check, Conflict, Memory, Notice
from tiebreak_client.sync_client import Tiebreak, Write

__all__ = [
    "ApiError", "AsyncTiebreak", "AsyncWrite", "Check", "ClientError", "Conflict", "Memory", "NotConfigured", "Notice",
    "Tiebreak", "Unreachable", "Write",
]  # fmt: skip
