"""Runs the real `tiebreak` command."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

TIEBREAK = str(Path(sys.executable).with_name("tiebreak"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(probe, seconds=60):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"{probe} stayed false for {seconds} seconds"
        time.sleep(0.1)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_up(url):
    try:
        return httpx2.get(f"{url}/healthz", trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False


class Stack:
    def __init__(self, folder, **variables):
        self.home = folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = folder / "output"
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"TIEBREAK_HOME": str(self.home), **variables}

    @property
    def output(self):
        return self._log.read_text()

    def start(self, *options, **variables):
        with self._log.open("w") as log:
            command = [TIEBREAK, "up", "--port", str(self.port), *options]
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=self.environment | variables, cwd=self._log.parent
            )
        eventually(lambda: "Tiebreak is running" in self.output or self.process.poll() is not None, seconds=600)
        assert self.process.poll() is None, self.output
        return self

    def stop(self, stop_signal=signal.SIGINT):
        self.process.send_signal(stop_signal)
        return self.process.wait(60)

    @contextmanager
    def running(self, *options, **variables):
        try:
            yield self.start(*options, **variables)
        finally:
            self.stop()

    def printed(self, name):
        """A row of what `tiebreak up` printed."""
        return re.search(rf"^  {name} +(\S+)", self.output, re.M)[1]

    def new_key(self, organisation):
        created = self.run("org", "create", organisation, "--json")
        assert created.returncode == 0, created.stderr
        return json.loads(created.stdout)["api_key"]

    def client(self, key, url=None, **options):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx2.Client(base_url=url or self.url, headers=headers, trust_env=False, timeout=60, **options)

    def run(self, *arguments, **variables):
        return subprocess.run(
            [TIEBREAK, *arguments], env=self.environment | variables, capture_output=True, text=True, timeout=300
        )
