"""All that the two clients share: which call each operation makes, and what a response means."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

import httpx2

from tiebreak_client.calls import Answer, Call, Waiting, acting_as, retry_after
from tiebreak_client.errors import ApiError, ClientError, NotConfigured, Unreachable
from tiebreak_client.fields import Id, ListFilters, RecallFields, WriteFields, on_the_wire

# A write can wait for a hosted judge and its retries.
TIMEOUT = httpx2.Timeout(120, connect=5)
LOOPBACK = ("127.0.0.1", "::1", "localhost")


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        agent: str | None = None,
        workflow: str | None = None,
        user_id: str | None = None,
        retries: int = 4,
        **http_options: Any,
    ) -> None:
        """`agent`, `workflow` and `user_id` serve for a call that names none. `http_options` go to httpx2."""
        address, key = _address(_given_or_set(url, "TIEBREAK_URL")), _given_or_set(api_key, "TIEBREAK_API_KEY")
        if not (key.isascii() and key.isprintable()):
            raise NotConfigured("The API key has characters that no key has. Copy it again.")
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.agent, self.workflow, self.user_id, self.retries = agent, workflow, user_id, retries
        options = {
            "base_url": self.url,
            "timeout": TIMEOUT,
            # Plain HTTP is spared loading the trusted certificates, which takes longer than most requests.
            "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if address.scheme == "http"
            else httpx2.create_ssl_context(),
            # A proxy from the environment has no business seeing a key for this machine.
            "trust_env": address.host not in LOOPBACK,
            **http_options,
        }
        self._open(options | {"headers": {**http_options.get("headers", {}), "Authorization": f"Bearer {key}"}})

    def _open(self, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def _remembering(self, content: str, idempotency_key: str | None, fields: WriteFields) -> Call:
        call = self._posting("/api/memories", on_the_wire(fields, WriteFields) | {"content": content})
        call.options["headers"]["Idempotency-Key"] = idempotency_key or uuid4().hex
        return replace(call, may_be_blocked=True)

    def _checking(self, content: str, fields: WriteFields) -> Call:
        return self._posting("/api/check", on_the_wire(fields, WriteFields) | {"content": content})

    def _recalling(self, query: str, fields: RecallFields) -> Call:
        return self._posting("/api/recall", on_the_wire(fields, RecallFields) | {"query": query})

    def _listing(self, filters: ListFilters) -> Call:
        return self._call("GET", "/api/memories", None, None).with_params(**on_the_wire(filters, ListFilters))

    def _forgetting(self, memory_id: Id, agent: str | None, user_id: str | None) -> Call:
        return self._call("DELETE", _path_of(memory_id), agent, user_id)

    def _waiting(self, memory_id: Id, agent: str | None, user_id: str | None, seconds: float) -> Waiting:
        return Waiting(self._call("GET", _path_of(memory_id), agent, user_id), seconds)

    def _listing_notices(self, agent: str | None, user_id: str | None) -> Call:
        return self._call("GET", "/api/notices", agent, user_id)

    def _acknowledging(self, notice_ids: tuple[Id, ...], agent: str | None, user_id: str | None) -> Call:
        return self._call("POST", "/api/notices/acknowledge", agent, user_id, json={"ids": list(map(str, notice_ids))})

    def _posting(self, path: str, fields: dict[str, Any]) -> Call:
        body = {"agent": self.agent, "workflow": self.workflow, "user_id": self.user_id} | fields
        return Call("POST", path, {"json": body, "headers": acting_as(body["agent"])})

    def _call(self, method: str, path: str, agent: str | None, user_id: str | None, **options: Any) -> Call:
        params = {"user_id": self.user_id if user_id is None else user_id}
        return Call(method, path, {"params": params, "headers": acting_as(agent or self.agent), **options})

    @contextmanager
    def _sending(self, call: Call) -> Iterator[dict[str, Any]]:
        """Gives httpx2's arguments for the call, and turns its errors into ours."""
        given = {name: value for name, value in call.options.get("params", {}).items() if value is not None}
        try:
            params = httpx2.URL(call.path).params.merge(given)  # httpx2 would drop the path's own query for them.
            yield call.options | {"method": call.method, "url": call.path, "params": params or None}
        except httpx2.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unreachable(f"No answer from Tiebreak at {self.url}: {cause}.") from error
        except UnicodeEncodeError:
            raise ClientError("The text is not valid UTF-8.") from None

    def _answer_in(self, call: Call, response: httpx2.Response) -> Answer:
        """Raises for a refusal, and for what is not JSON."""
        try:
            body = response.json() if response.content else None
        except ValueError:
            raise self._error(response) from None
        if response.is_success or (call.may_be_blocked and response.status_code == 409 and "policy" in (body or {})):
            return Answer(body, retry_after(response))
        raise self._error(response)

    def _pause_after(self, call: Call, error: ClientError, attempt: int) -> float:
        """Raises the error if the call is not to be sent again."""
        if attempt >= self.retries or (pause := call.pause_after(error, attempt)) is None:
            raise error
        return pause

    def _error(self, response: httpx2.Response) -> ApiError:
        status = response.status_code
        try:
            body = response.json()
            message = str(body["error"])
        except (ValueError, TypeError, KeyError):
            body, message = {}, f"{self.url} did not answer as Tiebreak's API does (HTTP {status})."
            if response.has_redirect_location:
                message += f" It redirects to {response.headers['Location']}."
        return ApiError(message, status, body, retry_after(response))


def _given_or_set(given: str | None, variable: str) -> str:
    if value := (os.environ.get(variable, "") if given is None else given).strip():
        return value
    raise NotConfigured(f"Give the server's address and an API key, or set {variable}.")


def _address(url: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise NotConfigured(f"{url} is not an address like https://tiebreak.example.com.")


def _path_of(memory_id: Id) -> str:
    """An id may come from a model, and any other text could lead to another route."""
    try:
        return f"/api/memories/{UUID(str(memory_id))}"
    except ValueError:
        raise ClientError(f"{memory_id!r} is not the id of a memory.") from None
