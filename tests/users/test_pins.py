"""A key that is pinned to a user or a workflow."""

import pytest

from tests.support.database import nothing_changes
from tests.support.team import expect


@pytest.fixture(params=["user_id", "workflow"])
def pin(request):
    return request.param


def test_a_pin_is_filled_in_and_cannot_be_contradicted(team, api, pin):
    key = team.key(**{pin: "mine"})
    api.write("seat is shared")
    api.write("seat is theirs", **{pin: "theirs"})

    assert key.write("table is mine")["memory"][pin] == "mine"
    assert key.recall() == ["seat is shared", "table is mine"]

    body = {"content": "seat is 1", "query": "seat", "agent": "bot", pin: "theirs"}
    v1_body = body | {"agentId": "bot", "workflowId": body.get("workflow")}
    with nothing_changes():
        refusals = [key.post(f"/api/{path}", body) for path in ("memories", "check", "recall", "scans", "summaries")]
        refusals += [key.get(f"/api/{path}", body) for path in ("export/memory.md", "reports/conflicts")]
        refusals += [key.post(f"/v1/memory/{path}", v1_body) for path in ("write", "search", "conflicts")]
        assert {expect(refusal, 403)["error"] for refusal in refusals} == {f"This key is pinned to the {pin} mine."}
        (item,) = expect(key.post("/api/memories/batch", {"memories": [body]}), 200)["results"]
        assert (item["status"], item["error"]) == (403, f"This key is pinned to the {pin} mine.")


def test_a_pinned_key_cannot_change_what_everyone_shares(team, api, pin):
    key = team.key(**{pin: "mine"})
    old, _ = api.flag("seat is 1", "seat is 2", scope="private")
    (conflict,) = key.list("conflicts", agent="bot")

    with nothing_changes():
        refusals = [
            key.remove(old, status=403),
            key.write("seat is 3", supersedes=old["memory"]["id"], status=403),
            key.resolve(conflict, "keep_new", status=403),
        ]
        assert [refusal for refusal in refusals if f"pinned to a {pin}" not in refusal["error"]] == []

    api.set_policy("timestamp_wins")
    assert key.write("seat is 4", scope="private")["superseded"] == []


def test_only_an_agent_key_takes_a_pin(api, pin):
    with nothing_changes():
        refusal = expect(api.post("/api/keys", {"name": "k", "role": "reviewer", pin: "mine"}), 400)
    assert "Only an agent key" in str(refusal)
    assert expect(api.post("/api/keys", {"name": "k", "role": "agent", pin: "mine"}), 201)[pin] == "mine"
