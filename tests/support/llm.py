"""Loopback servers that speak each provider's protocol, for the real clients to talk to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Clients are shared by their settings, so a new key gives each test a fresh circuit breaker.
        self.key = f"dummy-{uuid4()}"
        self.requests = []
        self.refused_options = []
        self.spaces = 0
        """How many to send before the reply, one every 20 ms."""
        self.closing = threading.Event()
        self.say({"findings": []})

    def answer(self, body, *, status=200, headers=None, hang=False):
        """What every request gets from now on."""
        self.reply = body if isinstance(body, bytes) else json.dumps(body).encode(), status, headers or {}, hang

    def say(self, text, *, cut_off=False, hang=False):
        """What the model writes from now on."""
        self.answer(self.completion(text if isinstance(text, str) else json.dumps(text), cut_off), hang=hang)

    def reply_to(self, sent):
        if refused := [name for name in self.refused_options if name in sent]:
            return json.dumps({"error": {"param": refused[0]}}).encode(), 400, {}, False
        return self.reply

    @property
    def prompts(self):
        return [self.parts_of(request["body"])["data"] for request in self.requests]


class GeminiServer(ModelServer):
    provider = "gemini"

    def configure(self, settings):
        settings.GEMINI_API_KEY, settings.GEMINI_BASE_URL = self.key, self.url

    def completion(self, text, cut_off):
        content = {"role": "model", "parts": [{"text": text}]}
        candidate = {"finishReason": "MAX_TOKENS" if cut_off else "STOP", "content": content}
        return {"candidates": [candidate], "modelVersion": "test-001"}

    def refuse(self):
        self.answer({"promptFeedback": {"blockReason": "SAFETY"}})

    def parts_of(self, body):
        return {
            "instruction": body["systemInstruction"]["parts"][0]["text"],
            "data": body["contents"][0]["parts"][0]["text"],
            "schema": body["generationConfig"]["responseJsonSchema"],
        }


class OpenAIServer(ModelServer):
    provider = "openai"

    def configure(self, settings):
        settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL, settings.OPENAI_MODEL = self.key, f"{self.url}/v1", "tiny"

    def completion(self, text, cut_off):
        choice = {"finish_reason": "length" if cut_off else "stop", "message": {"role": "assistant", "content": text}}
        return {"choices": [choice], "model": "test-001"}

    def refuse(self):
        self.answer({"choices": [{"finish_reason": "stop", "message": {"content": None, "refusal": "No deadline."}}]})

    def parts_of(self, body):
        instruction, data = (message["content"] for message in body["messages"])
        return {"instruction": instruction, "data": data, "schema": body["response_format"]["json_schema"]["schema"]}


class TokenServer(ModelServer):
    """Where a Google service account signs in. Its key file, not a setting, gives the address."""

    def configure(self, settings):
        pass

    def completion(self, text, cut_off):
        return {"access_token": "a-token", "expires_in": 3600}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        sent = json.loads(content) if self.headers.get_content_type() == "application/json" else content
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": sent})
        body, status, headers, hang = self.server.reply_to(sent)
        if hang:
            self.server.closing.wait(30)
        with suppress(OSError):
            self.send_response(status)
            length = self.server.spaces + len(body)
            for name, value in {"Content-Type": "application/json", "Content-Length": length, **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            for _ in range(self.server.spaces):
                self.wfile.write(b" ")
                self.server.closing.wait(0.02)
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def on_loopback(server_class, settings):
    """Points the provider's client at a new server. Choosing it as the judge or writer is up to the test."""
    with server_class() as server:
        threading.Thread(target=server.serve_forever, args=[0.002], daemon=True).start()
        server.configure(settings)
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
