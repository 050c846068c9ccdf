"""With `rediss://`, every client checks the server's certificate unless the URL says otherwise."""

import select
import socket
import ssl
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import kombu
import pytest
from django.core.cache.backends.redis import RedisCache
from django.core.exceptions import ImproperlyConfigured
from kombu.exceptions import OperationalError
from redis import RedisError

from memory_project.stack.valkey import answers_ping
from tests.support.certificates import write_certificate
from tests.support.environment import settings_from


class Relay(BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.socket(socket.AF_UNIX) as valkey,
        ):
            valkey.connect(self.server.valkey)
            while data := (source := select.select([client, valkey], [], [])[0][0]).recv(65536):
                self.server.relayed += len(data)
                (valkey if source is client else client).sendall(data)


@pytest.fixture
def listener(servers, tmp_path):
    """TLS on loopback, with a self-signed certificate, in front of the tests' Valkey."""
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.relayed = True, 0
        server.valkey = servers[1].url.removeprefix("unix://")
        server.certificate = tmp_path / "valkey.pem"
        write_certificate(server.certificate)
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(server.certificate)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def broker_connects(url):
    settings = settings_from(REDIS_URL=url)
    options = settings["CELERY_BROKER_TRANSPORT_OPTIONS"]
    with suppress(OperationalError), kombu.Connection(settings["CELERY_BROKER_URL"], transport_options=options) as link:
        return link.ensure_connection(max_retries=0).default_channel.client.ping()
    return False


def cache_connects(url):
    options = settings_from(REDIS_URL=url)["CACHES"]["default"]
    with suppress(RedisError):
        return RedisCache(options["LOCATION"], options).get("absent", True)
    return False


@pytest.mark.parametrize("connects", [broker_connects, cache_connects, answers_ping])
@pytest.mark.parametrize(
    ("host", "query", "accepted"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.1", "?ssl_cert_reqs=", False),
        ("127.0.0.1", "?ssl_cert_reqs=required", False),
        ("127.0.0.1", "?ssl_ca_certs={ca}", True),
        ("localhost", "?ssl_ca_certs={ca}", False),
        ("localhost", "?ssl_ca_certs={ca}&ssl_check_hostname=false", True),
        ("127.0.0.1", "?ssl_ca_certs={ca}&ssl_cert_reqs=CERT_REQUIRED", True),
        ("127.0.0.1", "?ssl_cert_reqs=none", True),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", True),
    ],
)
def test_nothing_is_sent_to_a_server_that_is_not_trusted(listener, connects, host, query, accepted):
    url = f"rediss://{host}:{listener.server_address[1]}/0{query.format(ca=listener.certificate)}"
    assert (connects(url), listener.relayed > 0) == (accepted, accepted)


def test_an_unknown_requirement_stops_the_start():
    with pytest.raises(ImproperlyConfigured, match="ssl_cert_reqs"):
        settings_from(REDIS_URL="rediss://127.0.0.1/0?ssl_cert_reqs=sometimes")
