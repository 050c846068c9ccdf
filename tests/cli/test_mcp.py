import json
import os

import pytest
from mcp import StdioServerParameters

from memory_project.cli.connection import open_client
from memory_project.mcp_server import build_server
from tests.support.database import nothing_changes
from tests.support.stack import TIEBREAK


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


def test_recall_gives_what_a_model_weighs_and_context_only_where_there_is_one(ada, api):
    api.write("shop is open", source="crm", provenance="observed", stated_at="2026-01-02T03:04:00Z")
    context = {
        "user_id": "alice", "fact_key": "home", "tags": ["address"], "metadata": {"ticket": 7},
        "valid_from": "2020-01-01T00:00:00Z", "valid_to": "2099-01-01T00:00:00Z",
    }  # fmt: skip
    ada("remember", content="home is Oslo", **context)

    home, shop = ada("recall", query="home", user_id="alice")["results"]

    assert context.items() <= home.items()
    assert (shop["source"], shop["provenance"], shop["stated_at"]) == ("crm", "observed", "2026-01-02T03:04:00Z")
    assert not shop.keys() & {*context, "effective_at"}
    api.write("shop is open", status=200)
    assert ada("recall", query="shop")["results"][0]["effective_at"] > shop["stated_at"]


def test_periods_fact_keys_and_filters_reach_the_api(ada, api):
    api.set_policy("human_in_loop")
    past = ada("remember", content="home is Oslo", valid_to="2025-03-01")
    assert "not valid now" in past["message"]
    assert ada("check", content="home is Rome")["would_be"] == "held"
    assert ada("check", content="home is Rome", valid_from="2025-03-01")["would_be"] == "active"
    ada("remember", content="home is Rome", valid_from="2025-03-01", fact_key="home")
    move = {"content": "home is Bern", "valid_from": "2026-01-01", "fact_key": "home", "metadata": {"ticket": 7}}
    assert ada("check", **move)["would_be"] == "active"
    moved = ada("remember", type="preference", tags=["address"], **move)
    assert [memory["content"] for memory in moved["superseded"]] == ["home is Rome"]
    ada("remember", content="The boiler broke", valid_from="2026-01-01")

    def recalled(**filters):
        return [hit["content"] for hit in ada("recall", query="home is Bern", **filters)["results"]]

    assert recalled() == ["home is Bern", "The boiler broke"]
    assert (recalled(valid_at="2024-01-01"), recalled(valid_at="2025-06-01")) == (["home is Oslo"], ["home is Rome"])
    for filters in ({"type": "preference"}, {"tags": ["address"]}, {"metadata": {"ticket": 7}}, {"min_score": 0.9}):
        assert recalled(**filters) == ["home is Bern"]


def test_bad_context_is_named(ada):
    with nothing_changes():
        assert "must be after" in ada.error("remember", content="x", valid_from="2025-02-01", valid_to="2025-01-01")
        assert "the limit is 8,192" in ada.error("remember", content="x", metadata={"a": "x" * 9000})
        assert "metadata" in ada.error("remember", content="x", metadata=[1])
        assert "Out of range" in ada.error("recall", query="x", metadata='{"a": NaN}')
        assert "valid_at:" in ada.error("recall", query="x", valid_at="yesterday")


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


def test_a_refused_write_learns_which_of_its_words_clashed(ada, api):
    api.set_policy("planner_wins")
    api.write("home is York; car is red")
    refused = ada("remember", content="home is Leeds; diet is vegan")
    words = {"partial": True, "its_disputed_words": "home is York", "your_disputed_words": "home is Leeds"}
    assert refused["conflicts"][0].items() >= words.items()
    assert "remember its other facts" in refused["message"]
