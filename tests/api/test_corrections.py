"""A reviewer's correction is the reviewer's decision."""

import pytest

from tests.support.team import expect, run_checks_now


def correct(api, written, status=201, **body):
    return expect(api.post(f"/api/memories/{written['memory']['id']}/correct", body), status)


@pytest.mark.parametrize("policy", ["planner_wins", "human_in_loop", "timestamp_wins"])
def test_no_policy_overrules_it_and_its_clash_opens_a_review(api, team, policy):
    api.set_policy(policy)
    api.write("deadline is Friday", "planner-bot", role="planner")
    theirs = api.write("room is 2", "executor-bot", role="executor")

    page = f"/memories/{theirs['memory']['id']}/correct"
    assert team.client("reviewer").post(page, {"content": "deadline is Monday", "type": "fact"}).status_code == 302
    run_checks_now()

    assert api.recall() == ["deadline is Friday", "deadline is Monday"]
    assert api.list("decisions")[0]["actor"] == {"kind": "person", "name": "reviewer@acme.example", "agent": None}
    assert len(api.open_conflicts(severity="high")) == 1


def test_the_type_alone_can_be_corrected_and_the_rest_carries_over(api):
    context = {"workflow": "launch", "tags": ["a"], "expires_at": "2099-01-01T00:00:00Z", "scope": "private"}
    written = api.write("we ship on Friday", **context)
    assert "already" in correct(api, written, 400, content="we ship on Friday")["error"]

    corrected = correct(api, written, content="we ship on Friday", type="decision")

    assert corrected.items() >= (context | {"type": "decision", "agent": "bot", "provenance": "corrected"}).items()
    assert api.memory(written)["superseded_by"] == corrected["id"]
    assert [notice["reason"] for notice in api.list("notices", agent="bot")] == ["superseded"]
    assert "superseded by now" in correct(api, written, 409, content="again")["error"]


def test_an_agent_cannot_correct_its_way_round_a_policy(api, team):
    written = api.write("room is 2")
    correct(team.key(agent="bot"), written, 403, content="room is 6")
    assert api.recall() == ["room is 2"]
