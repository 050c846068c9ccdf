"""The command and the MCP tool wait for a decision that is made on another connection."""

from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from common.errors import Unavailable
from conflicts.services import waiting
from memory_project.cli.connection import open_client
from memory_project.mcp_server import build_server


@pytest.fixture
def decide_while_waiting(api, monkeypatch):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")

    def arrange(action):
        def decide(seconds):
            with closing(open_client()) as client:
                (conflict,) = client.each("/api/conflicts")
                client.post(f"/api/conflicts/{conflict['id']}/resolve", {"action": action})

        monkeypatch.setattr(waiting, "time", SimpleNamespace(sleep=decide, monotonic=waiting.time.monotonic))

    return arrange


@pytest.mark.parametrize(("action", "code", "status"), [("keep_new", 0, "active"), ("keep_old", 3, "removed")])
def test_remember_exits_by_the_decision(tiebreak, decide_while_waiting, action, code, status):
    decide_while_waiting(action)
    assert tiebreak.json("remember 'deadline is Monday' --wait 90", code=code)["memory"]["status"] == status


def test_remember_says_that_nobody_decided(tiebreak, decide_while_waiting):
    assert "Nobody decided within 1 s" in tiebreak("remember 'deadline is Monday' --wait 1", code=3)


def test_write_status_waits(tiebreak, connect, decide_while_waiting):
    ada = connect(build_server(open_client, agent="ada"))
    held = ada("remember", content="deadline is Monday")["memory"]
    decide_while_waiting("keep_new")
    decided = ada("write_status", memory_id=held["id"], wait=30)
    assert (decided["memory"]["status"], decided["conflicts"][0]["resolution"]) == ("active", "keep_new")


def test_a_failure_while_waiting_still_gives_the_writes_reply(tiebreak, decide_while_waiting, monkeypatch):
    monkeypatch.setattr(waiting, "wait_for_decision", Mock(side_effect=Unavailable("The server is restarting.")))
    output = tiebreak("remember 'deadline is Monday' --wait 5 --json", code=3)
    assert ("Stopped waiting. The server is restarting." in output, '"status": "held"' in output) == (True, True)
