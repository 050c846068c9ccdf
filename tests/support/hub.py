"""A model hub on loopback, for the real client to download from."""

import hashlib
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memories import hub


class HubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.revisions = {}
        self.main = ""
        self.requests = []

    def publish(self, files):
        """Commits them to the main branch of every repository, and gives the revision."""
        self.main = f"{len(self.revisions) + 1:040x}"
        self.revisions[self.main] = files
        return self.main


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        revision, _, filename = self.path.partition("/resolve/")[2].partition("/")
        revision = self.server.main if revision == "main" else revision
        content = self.server.revisions.get(revision, {}).get(filename, b"")
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("Content-Length", str(len(content)))
        if content:
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@contextmanager
def hub_on_loopback(folder):
    """Downloads and built models go into `folder`, as on a machine that has none yet."""
    with HubServer() as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=[0.002], daemon=True).start()
        options = {"endpoint": f"http://127.0.0.1:{server.server_port}", "token": False, "cache_dir": folder / "hub"}
        patch.setattr(hub, "hf_hub_download", partial(hub.hf_hub_download, **options))
        patch.setattr(hub, "try_to_load_from_cache", partial(hub.try_to_load_from_cache, cache_dir=folder / "hub"))
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        try:
            yield server
        finally:
            server.shutdown()
