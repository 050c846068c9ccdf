import json
import os
from contextlib import ExitStack
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from memory_project.cli.connection import open_client
from memory_project.mcp_server import build_server
from tests.support.stack import TIEBREAK


class Session:
    """The SDK's client, on an event loop in another thread so that the test can use the database."""

    def __init__(self, server, cleanup):
        self.portal = cleanup.enter_context(start_blocking_portal())
        self.client = cleanup.enter_context(self.portal.wrap_async_context_manager(Client(server)))

    def __call__(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def connect():
    with ExitStack() as cleanup:
        yield partial(Session, cleanup=cleanup)


@pytest.fixture
def ada(tiebreak, connect):
    return connect(build_server(open_client, agent="ada", role="executor"))


def test_the_command_serves_its_tools_over_standard_input_and_output(tiebreak, connect, team, api):
    environment = os.environ | {"TIEBREAK_API_KEY": team.key(agent="ada").secret}
    arguments = ["mcp", "--agent", "ada", "--workflow", "launch", "--role", "planner"]
    call = connect(StdioServerParameters(command=TIEBREAK, args=arguments, env=environment))

    tools = call.portal.call(call.client.list_tools).tools
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "recall": True, "check": True, "write_status": True, "notices": True,
        "remember": False, "acknowledge_notices": False,
    }  # fmt: skip
    stored = call("remember", content="deadline is Friday", type="decision")
    assert stored["outcome"] == "stored"
    assert call("remember", content="deadline is Friday")["outcome"] == "duplicate"
    assert [hit["content"] for hit in call("recall", query="when?")["results"]] == ["deadline is Friday"]
    memory = api.memory(stored)
    assert [memory[name] for name in ("agent", "workflow", "role", "type")] == ["ada", "launch", "planner", "decision"]


def test_a_held_write_is_a_result_that_the_agent_can_follow_to_its_decision(ada, api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    foreseen = ada("check", content="deadline is Monday")
    assert (foreseen["would_be"], foreseen["conflicts"][0]["with"]["content"]) == ("held", "deadline is Friday")
    assert len(api.list("memories")) == 1

    blocked = ada("remember", content="deadline is Monday")
    assert (blocked["outcome"], blocked["policy"]) == ("blocked", "human_in_loop")
    assert [clash["with"]["content"] for clash in blocked["conflicts"]] == ["deadline is Friday"]
    assert "until a reviewer decides" in blocked["message"]
    assert "write_status" in blocked["message"]
    ada("remember", content="room is 2")
    ada("remember", content="room is 6")
    assert ada("write_status", memory_id=blocked["memory"]["id"])["memory"]["status"] == "held"

    api.resolve(api.open_conflicts()[0], "manual", manual_content="deadline is Tuesday")
    decided = ada("write_status", memory_id=blocked["memory"]["id"])
    assert [clash["resolution"] for clash in decided["conflicts"]] == ["manual"]
    assert (decided["memory"]["status"], decided["replacement"]["content"]) == ("superseded", "deadline is Tuesday")


def test_a_refused_executor_is_told_what_stands(ada, api):
    api.set_policy("planner_wins")
    api.write("deadline is Friday", role="planner")

    blocked = ada("remember", content="deadline is Monday")

    assert (blocked["outcome"], blocked["memory"]["status"]) == ("blocked", "removed")
    assert "Go by the memories that it clashed with" in blocked["message"]


def test_an_agent_hears_of_a_correction_until_it_acknowledges_it(ada, api):
    api.set_policy("timestamp_wins")
    api.write("deadline is Friday")
    ada("recall", query="deadline")
    api.write("deadline is Monday")

    [notice] = ada("notices")["results"]
    assert (notice["memory"]["content"], notice["replacement"]["content"]) == (
        "deadline is Friday",
        "deadline is Monday",
    )
    assert ada("acknowledge_notices", notice_ids=[notice["id"]]) == {"acknowledged": 1}
    assert ada("notices") == {"results": [], "more": False}


def test_even_an_admin_key_shows_the_agent_no_private_text_of_another(ada, api):
    api.set_policy("flag_for_review")
    mine = ada("remember", content="code is 1111")
    [secret] = api.flag("code is 4242", agent="bob", scope="private")
    assert len(api.open_conflicts()) == 1

    assert "no memory with this id" in ada.error("write_status", memory_id=secret["memory"]["id"])
    seen = [
        ada("write_status", memory_id=mine["memory"]["id"]),
        ada("recall", query="code"),
        ada("check", content="code is 9"),
        ada("notices"),
    ]
    assert "is 4242" not in json.dumps(seen)


def test_the_agent_must_be_named(offline):
    assert "--agent" in offline("mcp", code=2)
    assert "--agent" in offline("mcp --agent ' '", code=2)


def test_failures_are_errors_in_words_and_the_server_carries_on(ada, monkeypatch, site):
    assert "content: This field may not be blank" in ada.error("remember", content=" ")
    assert "memory_id" in ada.error("write_status", memory_id="../keys")

    monkeypatch.delenv("TIEBREAK_URL")
    assert "Start `tiebreak up`" in ada.error("recall", query="x")
    monkeypatch.setenv("TIEBREAK_URL", site)
    assert ada("recall", query="x") == {"results": []}
