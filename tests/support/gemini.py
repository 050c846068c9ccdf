"""A loopback server that speaks Gemini's generateContent, for the real SDK to talk to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish_reason="STOP"):
    content = {"role": "model", "parts": [{"text": text if isinstance(text, str) else json.dumps(text)}]}
    return {"candidates": [{"finishReason": finish_reason, "content": content}], "modelVersion": "gemini-test-001"}


class GeminiServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.closing = threading.Event()
        self.answer(completion({"findings": []}))

    def answer(self, body, *, status=200, headers=None, hang=False):
        """What every request gets from now on."""
        self.reply = body if isinstance(body, bytes) else json.dumps(body).encode(), status, headers or {}, hang

    @property
    def prompts(self):
        return [request["body"]["contents"][0]["parts"][0]["text"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": sent})
        body, status, headers, hang = self.server.reply
        if hang:
            self.server.closing.wait(30)
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def gemini_on_loopback(settings):
    """Configures a key and points the SDK at the server. Choosing Gemini as the judge is up to the test."""
    with GeminiServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        # Clients are shared by their settings, so a new key gives each test a fresh circuit breaker.
        settings.GEMINI_API_KEY = f"dummy-{id(server)}-{server.server_port}"
        settings.GEMINI_BASE_URL = f"http://127.0.0.1:{server.server_port}"
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
