"""One end user's memory never reaches a model that serves another, or none, whatever the operator's key."""

import json
import os
from uuid import uuid4

import pytest
from mcp import StdioServerParameters

from memory_project.cli.connection import open_client
from memory_project.mcp_server import build_server
from tests.support.database import nothing_changes
from tests.support.stack import TIEBREAK


@pytest.fixture
def serve(tiebreak, connect, team, monkeypatch):
    def serve(role="admin", pins=(), **options):
        monkeypatch.setenv("TIEBREAK_API_KEY", team.key(role, **dict(pins)).secret)
        return connect(build_server(open_client, agent="ada", **options))

    return serve


@pytest.fixture
def writes(api):
    """For Alice, Bob and nobody, a memory of Ada's that a reviewer has replaced, so that she has a notice of it."""
    ids = {}
    for user, old, new in (("alice", "Oslo", "Bergen"), ("bob", "Rome", "Milan"), (None, "Here", "There")):
        ids[user] = api.flag(f"home is {old}", agent="ada", user_id=user)[0]["memory"]["id"]
        api.flag(f"home is {new}", user_id=user)
        api.resolve(api.open_conflicts()[0], "keep_new")
    return ids


def places(*results):
    return {place for place in ("Oslo", "Bergen", "Rome", "Milan", "Here", "There") if place in json.dumps(results)}


@pytest.mark.parametrize(
    ("role", "named_by"),
    [*((role, by) for role in ("admin", "agent") for by in ("operator", "model")), ("agent", "key")],
)
def test_a_model_that_serves_alice_gets_hers_and_what_all_share(serve, writes, api, role, named_by):
    alice = {"user_id": "alice"}
    call = serve(role, alice if named_by == "key" else {}, **(alice if named_by == "operator" else {}))
    user = alice if named_by == "model" else {}
    [bobs_notice] = api.list("notices", memory=writes["bob"], agent="ada", user_id="bob")

    assert places(call("recall", query="home", **user)) == {"Bergen", "There"}
    assert places(call("check", content="home is Paris", **user)) == {"Bergen"}
    for owner, expected in (("alice", {"Oslo", "Bergen"}), (None, {"Here", "There"})):
        status = call("write_status", memory_id=writes[owner], **user)
        assert (places(status), len(status["conflicts"]), bool(status["replacement"])) == (expected, 1, True)
    notices = call("notices", **user)["results"]
    assert [notice["memory"]["content"] for notice in notices] == ["home is Here", "home is Oslo"]

    with nothing_changes():
        missing = call.error("write_status", memory_id=str(uuid4()), **user)
        assert call.error("write_status", memory_id=writes["bob"], **user) == missing
        assert "no memory with this id" in call.error("remember", content="x", supersedes=writes["bob"], **user)
        assert "no notice" in call.error("acknowledge_notices", notice_ids=[bobs_notice["id"]], **user)
    assert call("acknowledge_notices", notice_ids=[notice["id"] for notice in notices], **user) == {"acknowledged": 2}

    api.set_policy("human_in_loop")
    blocked = call("remember", content="home is Paris", **user)
    assert (blocked["memory"]["user_id"], places(blocked)) == ("alice", {"Bergen"})


@pytest.mark.parametrize("role", ["reviewer", "agent"])
def test_a_model_that_serves_nobody_gets_only_what_all_share(serve, writes, api, role):
    call = serve(role)
    [alices_notice] = api.list("notices", memory=writes["alice"], agent="ada", user_id="alice")
    api.set_policy("human_in_loop")

    seen = [
        call("recall", query="home"),
        call("recall", query="home", valid_at="2099-01-01", as_of="2099-01-01"),
        call("check", content="home is Paris"),
        call("remember", content="home is Paris"),
        call("write_status", memory_id=writes[None]),
        notices := call("notices"),
    ]

    assert places(*seen) == {"Here", "There"}
    with nothing_changes():
        missing = call.error("write_status", memory_id=str(uuid4()))
        assert call.error("write_status", memory_id=writes["alice"]) == missing
        assert "no notice" in call.error("acknowledge_notices", notice_ids=[alices_notice["id"]])
    ids = [notice["id"] for notice in notices["results"]]
    assert [call("acknowledge_notices", notice_ids=ids)["acknowledged"] for _ in range(2)] == [1, 0]


def calls(memory_id):
    return {
        "remember": {"content": "x"},
        "recall": {"query": "x"},
        "check": {"content": "x"},
        "write_status": {"memory_id": memory_id},
        "notices": {},
        "acknowledge_notices": {"notice_ids": [str(uuid4())]},
    }.items()


def test_the_model_is_not_offered_the_operators_user_and_cannot_choose_another(tiebreak, connect, writes):
    arguments = ["mcp", "--agent", "ada", "--user-id", "alice"]
    call = connect(StdioServerParameters(command=TIEBREAK, args=arguments, env=dict(os.environ)))

    tools = call.portal.call(call.client.list_tools).tools
    assert not any("user_id" in tool.input_schema["properties"] for tool in tools)
    assert {tool.name for tool in tools} == dict(calls("")).keys()
    assert places(call("recall", query="home", user_id=None)) == {"Bergen", "There"}
    with nothing_changes():
        for tool, given in calls(writes["bob"]):
            for other in ("bob", ""):
                assert "serves one end user" in call.error(tool, user_id=other, **given)


def test_an_empty_misspelt_or_unpinned_user_is_an_error_in_every_tool(serve, writes):
    call = serve("agent", {"user_id": "alice"})
    with nothing_changes():
        for tool, given in calls(writes[None]):
            assert "user_id: This is empty" in call.error(tool, user_id="", **given)
            assert "Did you mean `user_id`" in call.error(tool, userId="alice", **given)
            assert "pinned to the user_id alice" in call.error(tool, user_id="bob", **given)


def test_a_users_notices_and_the_shared_ones_make_one_page(serve, writes, monkeypatch):
    call = serve(user_id="alice")
    monkeypatch.setattr("memory_project.mcp_tools.MAX_NOTICES", 1)

    page = call("notices")

    assert (places(page), page["more"]) == ({"Here", "There"}, True)
