"""The Python client, as the command line and the MCP server use it: with replies as plain JSON."""

from typing import Any
from uuid import uuid4

import httpx2

from tiebreak_client import ApiError, ClientError, NotConfigured, Tiebreak, Unreachable
from tiebreak_client.calls import Call

__all__ = ["ApiError", "Client", "ClientError", "NotConfigured", "Unreachable"]

# As much of a key as the dashboard shows.
KEY_PREFIX = 9


class Client(Tiebreak):
    def __init__(
        self, url: str, key: str, *, label: str = "", if_rejected: str = "", retries: int = 2, **http_options: Any
    ) -> None:
        super().__init__(url, key, retries=retries, **http_options)
        self.label = label or f"{self.http.base_url.host}-{key[:KEY_PREFIX]}"
        """Tells this organisation's files from another's."""
        self._if_rejected = if_rejected

    def get(self, path: str, **options: Any) -> Any:
        return self.request("GET", path, **options)

    def post(self, path: str, json: Any = None, **options: Any) -> Any:
        return self.request("POST", path, json=json, **options)

    def put(self, path: str, json: Any = None, **options: Any) -> Any:
        return self.request("PUT", path, json=json, **options)

    def delete(self, path: str, **options: Any) -> Any:
        return self.request("DELETE", path, **options)

    def write(self, memory: dict[str, Any]) -> dict[str, Any]:
        """Write a memory, and return the reply. One that the policy blocked is no error: its reply has a `policy`."""
        options = {"json": memory, "headers": {"Idempotency-Key": uuid4().hex}}
        return self._send(Call("POST", "/api/memories", options, may_be_blocked=True)).body

    def _error(self, response: httpx2.Response) -> ApiError:
        error = super()._error(response)
        if error.status == 401 and self._if_rejected:
            return ApiError(f"{error} {self._if_rejected}", error.status, error.body)
        return error
