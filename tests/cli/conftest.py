import json
import shlex

import pytest
from celery.contrib.testing.worker import start_worker
from typer.testing import CliRunner

from memory_project.celery import app as celery_app
from memory_project.cli import app, display


class Command:
    """Runs `tiebreak` in this process, which spares each call Python's start-up."""

    def __call__(self, arguments, *more, code=0, typing=None):
        result = CliRunner().invoke(app, [*shlex.split(arguments), *more], input=typing, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def json(self, arguments, *more, **options):
        return json.loads(self(arguments, *more, "--json", **options))


@pytest.fixture
def worker(site):
    """A real Celery worker on the test broker, in a thread."""
    with celery_app.connection_for_write() as broker:
        broker.default_channel.client.flushdb()  # The nudges of earlier tests.
    with start_worker(celery_app, perform_ping_check=False, queues=["detection"]):
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def offline(home, tmp_path, monkeypatch):
    """The command, in an empty folder and with no server to talk to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(display.console, "_width", 120)
    return Command()


@pytest.fixture
def tiebreak(offline, site, api, monkeypatch):
    """The command, pointed at a real server with the team's admin key."""
    monkeypatch.setenv("TIEBREAK_URL", site)
    monkeypatch.setenv("TIEBREAK_API_KEY", api.secret)
    return offline
