"""A real HTTP server on loopback that stands where a customer's webhook receiver would."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from webhooks.models import Delivery
from webhooks.services.sending import deliver


@dataclass
class Received:
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        request = Received(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        receiver.requests.append(request)
        receiver.respond(self, request)

    def answer(self, status=200, body=b"ok", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Receiver:
    """Set `respond(handler, request)`, or call `answers`, to change how it replies."""

    def __init__(self, tls=None):
        self.requests = []
        self.port = 0
        self._tls = tls
        self._server = None
        self.answers(200)
        self.start()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}/hook"

    def answers(self, *args, **options):
        self.respond = lambda handler, request: handler.answer(*args, **options)

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.receiver = self
        self.port = self._server.server_port
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def events(self):
        return [request.json["event"] for request in self.requests]

    def payloads(self, event):
        return [request.json["payload"] for request in self.requests if request.json["event"] == event]


def deliver_due():
    """One turn of the delivery worker for each webhook that has something due."""
    for webhook_id in set(Delivery.objects.due().values_list("webhook", flat=True)):
        deliver(webhook_id)


@pytest.fixture
def start_receiver(settings):
    settings.WEBHOOK_ALLOW = ["127.0.0.1/32"]
    started = []

    def start(**options):
        started.append(Receiver(**options))
        return started[-1]

    yield start
    for receiver in started:
        receiver.stop()


@pytest.fixture
def receiver(start_receiver):
    return start_receiver()
