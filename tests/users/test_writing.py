"""Two memories meet, repeat or replace each other only if they are about the same user, or both about none."""

from tests.support.database import nothing_changes
from tests.support.team import expect, run_checks_now

KEY = {"Idempotency-Key": "turn-1"}


def test_no_policy_shows_the_judge_another_users_memory(api, judge):
    api.write("contact is post")
    api.write("contact is email", user_id="alice", role="planner")
    for policy in ("human_in_loop", "timestamp_wins", "planner_wins", "flag_for_review"):
        api.set_policy(policy)
        api.write(f"contact is {policy}", user_id=policy, role="executor")
    run_checks_now()

    assert [shown for _, shown in judge.calls] == [[]] * 4
    assert [memory["status"] for memory in api.list("memories")] == ["active"] * 6


def test_a_409_and_a_dry_check_quote_only_the_users_own(agent, disputes):
    for user in disputes:
        checked = agent.check("contact is pigeon", user_id=user)
        blocked = agent.write("contact is pigeon", user_id=user, status=409)
        for reply in (checked, blocked):
            assert [found["old"]["content"] for found in reply["conflicts"]] == [f"contact is {user or 'shared'} email"]
    assert agent.check("contact is pigeon", user_id="carol")["would_be"] == "active"


def test_a_repeat_and_a_fact_key_stay_with_their_user(agent):
    firsts = [agent.write("plan is basic", user_id=user, fact_key="plan") for user in ("alice", "bob", None)]
    assert agent.write("plan is basic", user_id="bob", status=200)["memory"]["id"] == firsts[1]["memory"]["id"]

    assert [old["user_id"] for old in agent.write("plan is gold", user_id="bob", fact_key="plan")["superseded"]] == [
        "bob"
    ]
    assert agent.recall(user_id="alice") == ["plan is basic"] * 2


def test_supersedes_cannot_cross_the_wall_even_for_an_admin(api):
    alices, shared = (api.write("plan is basic", user_id=user)["memory"]["id"] for user in ("alice", None))
    with nothing_changes():
        api.write("plan is gold", supersedes=alices, user_id="bob", status=404)
        api.write("plan is gold", supersedes=alices, status=404)
        assert "no user_id" in str(api.write("plan is gold", supersedes=shared, user_id="bob", status=400))


def test_each_item_of_a_batch_has_its_own_user(api, agent):
    def batch(*users, **fields):
        items = [{"content": f"seat is {n}", "agent": "bot", "user_id": user} for n, user in enumerate(users)]
        results = expect(agent.post("/api/memories/batch", {"memories": items, **fields}), 200)["results"]
        return [(result["status"], result.get("memory", {}).get("user_id")) for result in results]

    api.set_policy("human_in_loop")
    assert batch("alice", "bob", None, "alice", "") == [
        (201, "alice"),
        (201, "bob"),
        (201, None),
        (409, "alice"),
        (400, None),
    ]
    assert batch(None, "dave", user_id="carol") == [(201, "carol"), (400, None)]


def test_an_idempotency_key_replays_nothing_across_workflows(team):
    one, other = (team.key(workflow=name) for name in ("one", "other"))
    body = {"content": "seat is 1", "agent": "bot", "workflow": ""}
    first = expect(one.post("/api/memories", body, headers=KEY), 201)

    with nothing_changes():
        assert "different write" in expect(other.post("/api/memories", body, headers=KEY), 422)["error"]
        assert expect(one.post("/api/memories", body, headers=KEY), 201) == first


def test_each_user_has_idempotency_keys_of_their_own(team):
    body = {"content": "seat is 1", "agent": "bot"}
    apps = [team.key(user_id="alice"), team.key(user_id="bob"), team.key()]

    firsts = [expect(app.post("/api/memories", body, headers=KEY), 201) for app in apps]

    assert [first["memory"]["user_id"] for first in firsts] == ["alice", "bob", None]
    with nothing_changes():
        assert [expect(app.post("/api/memories", body, headers=KEY), 201) for app in apps] == firsts
        other = body | {"content": "seat is 2", "user_id": "alice"}
        assert "different write" in expect(apps[2].post("/api/memories", other, headers=KEY), 422)["error"]


def test_a_batchs_idempotency_key_is_taken_only_for_its_own_users(agent):
    def batch(*users, status=200):
        items = [{"content": "seat is 1", "agent": "bot", "user_id": user} for user in users]
        return expect(agent.post("/api/memories/batch", {"memories": items}, headers=KEY), status)

    first = batch("alice", "bob")

    assert [(item["status"], item["memory"]["user_id"]) for item in batch("carol")["results"]] == [(201, "carol")]
    with nothing_changes():
        assert batch("alice", "bob") == first
        assert "different write" in batch("dave", "alice", status=422)["error"]


def test_an_erased_users_idempotency_key_is_refused_only_for_them(api, agent):
    def write(user, status):
        body = {"content": "seat is 1", "agent": "bot", "user_id": user}
        return expect(agent.post("/api/memories", body, headers=KEY), status)

    for user in ("alice", "bob"):
        write(user, 201)
        expect(api.post("/api/memories/erase", {"user_id": user}), 200)

    with nothing_changes():
        assert "erased" in write("alice", 422)["error"]
    write("carol", 201)


def test_an_empty_or_doubtful_user_id_is_refused(api):
    write = {"content": "seat is 1", "agent": "bot", "agentId": "bot", "query": "seat"}
    api.write("seat is 2")
    with nothing_changes():
        for path in ("/api/memories", "/api/recall", "/api/scans", "/api/rollbacks", "/v1/memory/write"):
            assert "empty" in str(expect(api.post(path, write | {"user_id": ""}), 400)), path
        for path in ("memories", "conflicts", "notices", "export/memory.md", "export/user"):
            assert "empty" in str(expect(api.get(f"/api/{path}?user_id=%20"), 400)), path
        for user in ("", None, ["alice"], True, "x" * 201):
            assert "user_id" in str(expect(api.post("/api/memories/erase", {"user_id": user}), 400))
        assert "two different" in str(expect(api.post("/api/memories?user_id=bob", write | {"user_id": "alice"}), 400))
        assert "Did you mean user_id" in str(api.write("seat is 1", userId="alice", status=400))
