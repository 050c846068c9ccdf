"""A small client of the HTTP API, for the command line and the MCP server."""

import math
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

# A write can wait for a hosted judge and its retries.
TIMEOUT = httpx2.Timeout(120, connect=5)
LOOPBACK = ("127.0.0.1", "::1", "localhost")
# As much of a key as the dashboard shows.
KEY_PREFIX = 9
# The most seconds that the server lets one request wait.
LONGEST_WAIT = 30


class ClientError(Exception):
    """Its text is written for users."""

    is_temporary = False


class NotConfigured(ClientError):
    """There is no telling which server, key or organisation is meant."""


class Unreachable(ClientError):
    is_temporary = True


class ApiError(ClientError):
    """The server said no."""

    def __init__(self, message: str, status: int, body: dict[str, Any]) -> None:
        super().__init__(message)
        self.status = status
        self.body = body
        self.is_temporary = status in (429, 502, 503, 504)


class Client:
    """Paths start with `/api/`. Options are those of httpx2, and `params` that are None are left out."""

    def __init__(self, url: str, key: str, *, label: str = "", if_rejected: str = "") -> None:
        if not (key.isascii() and key.isprintable()):
            raise NotConfigured("The API key has characters that no key has. Copy it again.")
        address = _address(url)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.label = label or f"{address.host}-{key[:KEY_PREFIX]}"
        """Tells this organisation's files from another's."""
        self._if_rejected = if_rejected
        self.http = httpx2.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=TIMEOUT,
            # Plain HTTP is spared loading the trusted certificates, which takes longer than most requests.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if address.scheme == "http" else True,
            # A proxy from the environment has no business seeing a key for this machine.
            trust_env=address.host not in LOOPBACK,
        )

    def close(self) -> None:
        self.http.close()

    def get(self, path: str, **options: Any) -> Any:
        return self.request("GET", path, **options)

    def post(self, path: str, json: Any = None, **options: Any) -> Any:
        return self.request("POST", path, json=json, **options)

    def put(self, path: str, json: Any = None, **options: Any) -> Any:
        return self.request("PUT", path, json=json, **options)

    def delete(self, path: str, **options: Any) -> Any:
        return self.request("DELETE", path, **options)

    def write(self, memory: dict[str, Any]) -> dict[str, Any]:
        """A write that the policy blocked is an answer too: its reply has a `policy`."""
        try:
            return self.post("/api/memories", memory)
        except ApiError as error:
            if error.status == 409 and "policy" in error.body:
                return error.body
            raise

    def wait_for_decision(self, memory_id: object, seconds: int, *, user_id: str | None = None) -> dict[str, Any]:
        """The memory, as soon as it is no longer held or when the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            wait = min(max(math.ceil(deadline - time.monotonic()), 0), LONGEST_WAIT)
            with self.stream(
                "GET", f"/api/memories/{memory_id}", params={"wait": wait, "user_id": user_id}
            ) as response:
                response.read()
            memory: dict[str, Any] = response.json()
            if memory["status"] != "held" or (left := deadline - time.monotonic()) <= 0:
                return memory
            time.sleep(min(int(response.headers.get("Retry-After", 1)), left))

    def request(self, method: str, path: str, **options: Any) -> Any:
        """The parsed reply, or None for an empty one."""
        with self.stream(method, path, **options) as response:
            if not response.read():
                return None
            try:
                return response.json()
            except ValueError:
                raise self._error(response) from None

    def each(self, path: str, **params: Any) -> Iterator[Any]:
        """Every row of a list, fetched a page at a time."""
        while True:
            page = self.get(path, params=params)
            yield from page["results"]
            if not page["next"]:
                return
            # Only the query: behind a proxy the link can name another host, which must not get the key.
            params = dict(httpx2.URL(page["next"]).params)

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        """A successful response whose body is still to be read."""
        params = {name: value for name, value in options.pop("params", {}).items() if value is not None}
        try:
            with self.http.stream(method, path, params=params, **options) as response:
                if not response.is_success and response.status_code != httpx2.codes.NOT_MODIFIED:
                    response.read()
                    raise self._error(response)
                yield response
        except httpx2.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unreachable(f"No answer from Tiebreak at {self.url}: {cause}.") from error
        except UnicodeEncodeError:
            raise ClientError("The text is not valid UTF-8.") from None

    def _error(self, response: httpx2.Response) -> ApiError:
        status = response.status_code
        try:
            body = response.json()
            message = str(body["error"])
        except (ValueError, TypeError, KeyError):
            body, message = {}, f"{self.url} did not answer as Tiebreak's API does (HTTP {status})."
            if response.has_redirect_location:
                message += f" It redirects to {response.headers['Location']}."
        if status == 401 and self._if_rejected:
            message += f" {self._if_rejected}"
        return ApiError(message, status, body)


def _address(url: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise NotConfigured(f"{url} is not an address like https://tiebreak.example.com.")
