from types import SimpleNamespace

import pytest

from conflicts.services import waiting
from tiebreak_client import Tiebreak


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", "http://127.0.0.1:1")


@pytest.fixture
def client(site, team):
    with Tiebreak(site, team.key().secret, agent="ada") as client:
        yield client


@pytest.fixture
def decide_while_waiting(site, api, monkeypatch):
    """A reviewer decides the open conflict once a request is waiting for that."""

    def arrange(action, **fields):
        def decide(seconds):
            with Tiebreak(site, api.secret) as reviewer:
                (conflict,) = reviewer.each("/api/conflicts", status="open")
                reviewer.request("POST", f"/api/conflicts/{conflict['id']}/resolve", json={"action": action, **fields})

        monkeypatch.setattr(waiting, "time", SimpleNamespace(sleep=decide, monotonic=waiting.time.monotonic))

    return arrange
