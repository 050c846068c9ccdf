"""One POST to a receiver. It opens the socket itself, so that the address it checked is the one it talks to."""

import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection, HTTPException

import httpx2
from django.conf import settings

from common.credentials import MASK
from webhooks.addresses import is_allowed

# The least that Standard Webhooks advises.
TIMEOUT_SECONDS = 15.0
MAX_REPLY_BYTES = 1024
DEFAULT_PORTS = {"http": 80, "https": 443}
# By OpenSSL's number for the fault.
CERTIFICATE_FAULTS = {
    9: "is not valid yet.",
    10: "has expired.",
    **dict.fromkeys([18, 19, 20, 21], "is not from a trusted authority. The operator can add one to SSL_CERT_FILE."),
    **dict.fromkeys([62, 64], "names another host."),
}


@dataclass(frozen=True)
class Reply:
    status: int | None = None
    text: str = ""
    retry_after: str = ""
    error: str = ""
    """Empty for a success. It quotes neither the URL's path nor anything that the receiver sent."""


class Refused(Exception):
    pass


def post(url: str, body: bytes, headers: dict[str, str]) -> Reply:
    """Sends the body and reports any failure in the reply. It follows no redirect and uses no proxy."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    try:
        return _exchange(httpx2.URL(url), body, headers, deadline)
    except Refused as refusal:
        return Reply(error=str(refusal))
    except (OSError, HTTPException, ValueError, OverflowError, httpx2.InvalidURL) as error:
        too_slow = time.monotonic() >= deadline or isinstance(error, TimeoutError)
        return Reply(error=f"No answer within {TIMEOUT_SECONDS:g} seconds." if too_slow else _explain(error))


def _exchange(url: httpx2.URL, body: bytes, headers: dict[str, str], deadline: float) -> Reply:
    host = url.raw_host.decode()
    port = url.port or DEFAULT_PORTS[url.scheme]
    headers = {"Host": url.netloc.decode(), "Connection": "close", **headers}
    if url.userinfo:
        headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(closing(HTTPConnection(host, port)))
        connection.sock = _connect(_allowed_addresses(host, port), port, deadline)
        cleanup.enter_context(_cut_off_at(deadline, connection.sock))
        if url.scheme == "https":
            connection.sock = _tls_context().wrap_socket(connection.sock, server_hostname=host)
        connection.request("POST", url.raw_path.decode(), body, headers)
        response = cleanup.enter_context(connection.getresponse())
        if time.monotonic() >= deadline:
            raise TimeoutError  # Headers that were cut off look complete to the parser.
        text = ""
        with suppress(OSError, HTTPException):  # The status is the answer, whatever becomes of the body.
            text = response.read(MAX_REPLY_BYTES).decode(errors="replace").replace("\0", "")
        if url.userinfo:  # Some receivers echo the request's headers, and the reply is shown in the log.
            text = text.replace(headers["Authorization"].removeprefix("Basic "), MASK)
        return Reply(response.status, text, response.getheader("Retry-After", ""), _objection_to(response.status))


def _allowed_addresses(host: str, port: int) -> list[str]:
    found = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    try:
        allowed = [address for address in found if is_allowed(address, settings.WEBHOOK_ALLOW)]
    except ValueError:
        raise Refused("TIEBREAK_WEBHOOK_ALLOW must list networks, such as 10.0.0.0/8, with commas between.") from None
    if not allowed:
        raise Refused("The address is private. The operator can list its network in TIEBREAK_WEBHOOK_ALLOW.")
    return allowed


def _connect(addresses: list[str], port: int, deadline: float) -> socket.socket:
    # Each address gets its share of the time, so that a dead first one does not hide the others.
    share = max((deadline - time.monotonic()) / len(addresses), 0.01)
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), timeout=share)
    return socket.create_connection((addresses[-1], port), timeout=share)


@contextmanager
def _cut_off_at(deadline: float, connected: socket.socket) -> Iterator[None]:
    """Shuts the socket at the deadline. Its own time-out starts again with every byte of a dripping reply."""
    connected.settimeout(TIMEOUT_SECONDS)
    with connected.dup() as twin:  # TLS takes over the original.

        def cut_off() -> None:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(deadline - time.monotonic(), cut_off)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@cache
def _tls_context() -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise Refused("SSL_CERT_FILE must name a readable file of PEM certificates.") from None


def _objection_to(status: int) -> str:
    if 200 <= status < 300:
        return ""
    return f"The receiver answered {status}{', and redirects are not followed' if 300 <= status < 400 else ''}."


def _explain(error: Exception) -> str:
    match error:
        case socket.gaierror():
            return "The host name could not be resolved."
        case ssl.SSLCertVerificationError():
            # macOS checks certificates itself, and has other numbers.
            fault = CERTIFICATE_FAULTS.get(error.verify_code, "is not trusted, has expired or names another host.")
            return f"The receiver's TLS certificate {fault}"
        case ssl.SSLError():
            return "The TLS handshake failed."
        case ConnectionRefusedError():
            return "The connection was refused."
        case OSError():
            return f"The connection failed: {error.strerror or 'it closed without an answer'}."
        case HTTPException():
            return "The answer was not HTTP."
    return "The URL is not valid."
