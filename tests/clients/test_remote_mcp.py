import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Template
from urllib.parse import quote

import pytest

from memory_project.mcp_server import build_server
from tests.support.database import nothing_changes
from tests.support.team import Api, expect

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def remote(site, connect):
    def remote(key, query="", **options):
        return connect(f"{site}/mcp?{query}", headers={"Authorization": f"Bearer {key.secret}"}, **options)

    return remote


def recalled(call):
    return sorted(hit["content"] for hit in call("recall", query="what?")["results"])


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_two_users_at_once_each_get_their_own(remote, team, api, mode, version):
    api.write("shop is open")
    api.set_policy("human_in_loop")
    sessions = {
        "alice": remote(team.key(agent="ada", user_id="alice"), mode=mode),
        "bob": remote(api, "agent=ada&user_id=bob", mode=mode),
    }

    def converse(user):
        call = sessions[user]
        assert call.client.protocol_version == version
        stored = call("remember", content=f"home is {user}ville")
        assert recalled(call) == [f"home is {user}ville", "shop is open"]
        held = call("remember", content=f"home is {user}town")
        assert [clash["with"]["content"] for clash in held["conflicts"]] == [f"home is {user}ville"]
        return stored["memory"]["id"]

    with ThreadPoolExecutor(2) as pool:
        alices, bobs = pool.map(converse, sessions)
    with nothing_changes():
        assert "no memory" in sessions["alice"].error("write_status", memory_id=bobs)
        assert "no memory" in sessions["bob"].error("write_status", memory_id=alices)
        assert "Leave `user_id` out" in sessions["bob"].error("recall", query="home", user_id="alice")


def test_the_tools_are_the_local_ones_and_the_model_never_names_a_user(remote, connect, api):
    api.write("home is Oslo", user_id="alice")
    api.write("diary is secret", "eve", scope="private")
    call = remote(api, "agent=ada")

    assert call.tools() == connect(build_server(None, agent="ada", user_id="anyone")).tools()
    assert recalled(call) == []
    assert "serves no end user" in call.error("recall", query="home", user_id="alice")


def test_the_address_says_who_writes_and_a_held_write_can_be_waited_on(remote, team, api, decide_while_waiting, caplog):
    caplog.set_level(logging.DEBUG)
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    call = remote(team.key(), f"agent={quote('Zoë & co')}&workflow=launch&role=planner")

    held = call("remember", content="deadline is Monday")
    assert [api.memory(held)[name] for name in ("agent", "workflow", "role")] == ["Zoë & co", "launch", "planner"]
    decide_while_waiting("keep_new")
    assert call("write_status", memory_id=held["memory"]["id"], wait=30)["memory"]["status"] == "active"

    call.error("remember", content="deadline is Monday", type="Monday")
    ours = (record for record in caplog.records if not record.name.startswith(("mcp.client", "client")))
    assert [record.name for record in ours if "Monday" in record.getMessage()] == []


@pytest.mark.parametrize(
    ("pins", "query", "status", "cause"),
    [
        ({}, "", 400, "Name the agent"),
        ({}, "agent=ada&user_id=", 400, "This is empty"),
        ({}, "agent=ada&user=bob", 400, "user"),
        ({}, "agent=ada&userId=bob", 400, "Did you mean user_id"),
        ({}, "agent=ada&user_id=bob&user_id=eve", 400, "twice"),
        ({"agent_role": "executor"}, "agent=ada&role=planner", 403, "pinned to the role"),
        ({"agent": "ada"}, "agent=eve", 403, "pinned to the agent"),
        ({"user_id": "bob"}, "agent=ada&user_id=eve", 403, "pinned to the user_id"),
        ({"workflow": "a"}, "agent=ada&workflow=b", 403, "pinned to the workflow"),
    ],
)
def test_an_address_that_is_unclear_or_against_the_key_is_refused(team, pins, query, status, cause):
    assert cause in expect(team.key(**pins).post(f"/mcp?{query}", LIST_TOOLS), status)["error"]


def test_it_needs_a_key_and_a_post_of_bounded_size(api):
    assert Api("tb_unknown").post("/mcp?agent=ada", LIST_TOOLS)["WWW-Authenticate"] == "Bearer"
    expect(api.get("/mcp?agent=ada", headers={"Accept": "text/event-stream"}), 405)
    expect(api.post("/mcp?agent=ada", {"padding": "x" * 2**20}), 413)


def test_a_header_narrows_any_key_to_one_agent(team, api):
    secret = api.write("diary is secret", "eve", scope="private")["memory"]["id"]
    api.write("home is Oslo", "ada", user_id="alice")
    api.write("shop is open")
    as_ada = {"headers": {"X-Act-As-Agent": "ada"}}

    for key in (api, team.key("reviewer")):
        assert [each["content"] for each in key.get("/api/memories", **as_ada).json()["results"]] == ["shop is open"]
        expect(key.get(f"/api/memories/{secret}", **as_ada), 404)
    expect(api.get("/api/keys", **as_ada), 403)
    expect(team.key(agent="eve").get("/api/memories", **as_ada), 403)
    expect(api.get("/api/memories", headers={"X-Act-As-Agent": ""}), 400)


def test_the_example_configuration_works(site, connect, team, api):
    text = Template(Path("examples/mcp.json").read_text()).substitute(
        TIEBREAK_URL=site, TIEBREAK_API_KEY=team.key().secret
    )
    server = json.loads(text)["mcpServers"]["tiebreak"]
    stored = connect(server["url"], headers=server["headers"])("remember", content="sky is blue")
    assert api.memory(stored)["agent"] == "coder"
