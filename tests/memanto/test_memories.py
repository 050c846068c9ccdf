import pytest

from tests.scans.support import backdate, days_ago
from tests.support.database import nothing_changes
from tests.support.team import expect


def test_a_memory_is_the_agents_private_one_and_comes_back_in_memantos_shape(api, ann, activate):
    content = "The launch\nis in Lisbon, on the first Monday of the month of May"
    stored = ann.remember(content, type="decision", tags=["launch", "q2"])

    [memory] = ann.call("recall", query="where is the launch?")["memories"]

    title = "The launch is in Lisbon, on the first Monday of th..."
    assert (memory["id"], memory["title"], memory["status"], memory["actor_id"]) == (stored, title, "active", "ann")
    assert memory["text"] == f"[DECISION] {title}\n\n{content}\n\nTags: launch, q2"
    assert 0.3 < memory["score"] <= 1
    assert api.read(f"memories/{stored}")["scope"] == "private"
    assert activate(api, "bob").recall() == []


def test_the_teams_memories_are_recalled_but_cannot_be_changed(api, ann):
    shared = api.write("room is 2", "bob")["memory"]["id"]

    assert ann.recall() == ["room is 2"]
    with nothing_changes():
        expect(ann.delete(f"{ann.root}/memories/{shared}"), 404)
        ann.call(f"memories/{shared}/expire", 404)


def test_recall_filters(ann):
    backdate(ann.remember("room is 2", tags=["a", "b"]), days=3)
    ann.remember("goal is growth", type="goal", tags=["a"])

    assert ann.recall(type=["goal"]) == ann.recall(created_after=days_ago(0)) == ["goal is growth"]
    assert ann.recall(tags=["a", "b"]) == ann.recall(created_before=days_ago(3)) == ["room is 2"]
    assert ann.recall(min_similarity=0.9) == []
    assert len(ann.recall("recall/recent", tags=["a", "b"])) == 2


def test_recall_by_time(ann):
    first = ann.remember("room is 2")
    [then] = [memory["created_at"] for memory in ann.call("recall/recent")["memories"]]
    ann.remember("goal is growth")

    recent = ann.call("recall/recent", limit=1)
    assert ([hit["content"] for hit in recent["memories"]], recent["total_available"]) == (["goal is growth"], 2)
    changed = ann.call("recall/changed-since", since=then)["memories"]
    assert [(memory["content"], memory["change_type"]) for memory in changed] == [("goal is growth", "created")]
    ann.call(f"memories/{first}/expire")
    past = ann.call("recall/as-of", as_of=then)
    assert [(memory["id"], memory["status"]) for memory in past["memories"]] == [(first, "active")]
    assert (past["temporal_mode"], past["as_of_date"], past["since_date"]) == ("as_of", then, None)
    assert ann.recall("recall/as-of", as_of=days_ago(0)) == ["goal is growth"]


def test_an_expired_memory_is_recalled_as_such_until_it_is_restored_or_deleted(api, ann):
    stored = ann.remember("room is 2")

    expired = ann.call(f"memories/{stored}/expire", reason="moved")
    assert expired == ann.call(f"memories/{stored}/expire")
    [memory] = ann.call("recall", query="room", status="expired")["memories"]
    assert (memory["status"], memory["expired_by"], memory["expired_at"]) == ("expired", "moved", expired["expired_at"])
    assert (ann.recall(), ann.recall(status="active"), api.recall(agent="ann")) == (["room is 2"], [], [])

    ann.call(f"memories/{stored}/restore")
    assert ann.recall(status="active") == ["room is 2"]

    ann.call(f"memories/{stored}/expire")
    expect(ann.delete(f"{ann.root}/memories/{stored}"), 200)
    assert ann.recall() == []
    ann.call(f"memories/{stored}/restore", 404)


def test_an_agent_key_may_expire_a_memory_and_only_a_reviewer_may_bring_it_back(team, api, activate):
    ann = activate(team.key())
    stored = ann.remember("room is 2")
    ann.call(f"memories/{stored}/expire")

    with nothing_changes():
        ann.call(f"memories/{stored}/restore", 403)
    api.undo({"decision_id": api.list("decisions", action="expire")[0]["id"]})

    assert ann.recall(status="active") == ["room is 2"]


@pytest.mark.parametrize(("policy", "role"), [("human_in_loop", ""), ("planner_wins", "executor")])
def test_a_write_obeys_the_policy(team, api, activate, policy, role):
    ann = activate(team.key(agent_role=role))
    api.set_policy(policy)
    ann.remember("deadline is Friday")

    refusal = ann.call("remember", 409, content="deadline is Monday")["detail"]

    assert (refusal["error"], len(refusal["details"]["review_urls"])) == ("WriteBlocked", 1)
    assert ann.recall() == ["deadline is Friday"]


def test_a_batch_says_which_items_were_not_stored(api, ann):
    api.set_policy("human_in_loop")
    items = [{"content": "room is 2"}, {"content": "room is 6"}, {"content": "goal is growth", "status": "expired"}]

    batch = ann.call("batch-remember", memories=items)

    assert (batch["total_submitted"], batch["successful"], batch["failed"]) == (3, 1, 2)
    assert [result["action"] for result in batch["results"]] == ["store", "rejected", "rejected"]
    assert ann.recall() == ["room is 2"]
