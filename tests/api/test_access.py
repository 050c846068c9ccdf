"""What each kind of key may do."""

import pytest

from accounts.models import ApiKey
from tests.support.database import nothing_changes
from tests.support.team import Api, expect


def test_no_key_a_wrong_key_and_a_revoked_key_are_all_401(api, client):
    created = expect(api.post("/api/keys", {"name": "bot", "role": "agent"}), 201)
    key = Api(created["key"])
    key.write("sky is blue")
    expect(api.delete(f"/api/keys/{created['id']}"), 200)

    for caller in (client, Api("tb_wrong"), key):
        assert "key" in expect(caller.get("/api/memories"), 401)["error"]
        with nothing_changes():
            expect(caller.post("/api/memories", {"content": "sea is green", "agent": "bot"}), 401)


def test_a_dashboard_session_is_no_api_key(team):
    expect(team.client("admin").get("/api/memories"), 401)


def test_a_key_is_stored_hashed_and_shown_once(api):
    assert api.secret not in str(list(ApiKey.objects.values()))
    assert api.secret not in str(api.list("keys"))


def test_a_pinned_key_writes_only_as_its_agent_and_role(team):
    key = team.key(agent="ann", agent_role="executor")
    memory = key.write("sky is blue", agent=None)["memory"]
    assert (memory["agent"], memory["role"]) == ("ann", "executor")
    with nothing_changes():
        assert "pinned to the agent ann" in key.write("sea is green", "bob", status=403)["error"]
        assert "pinned to the role executor" in key.write("sea is green", "ann", role="planner", status=403)["error"]
        refusal = expect(key.post("/api/recall", {"query": "sky", "agent": "bob"}), 403)
        assert "pinned to the agent ann" in refusal["error"]


def test_an_agent_deletes_only_its_own_memories(api, team):
    ann = team.key(agent="ann")
    bobs, own = api.write("sky is blue", "bob"), ann.write("sea is green", "ann")
    with nothing_changes():
        assert "only its own memories" in ann.remove(bobs, status=403)["error"]
    assert ann.remove(own)["status"] == "removed"
    assert api.statuses(bobs, own) == ["active", "removed"]


def test_an_agent_may_withdraw_its_held_write_but_not_clear_the_way_for_anothers(api, team):
    friday, monday, _ = api.clash()
    planner, executor = team.key(agent="planner-bot"), team.key(agent="executor-bot")
    with nothing_changes():
        assert "held write waits" in planner.remove(friday, status=403)["error"]

    assert executor.memory(monday)["status"] == "held"
    executor.remove(monday)
    assert api.statuses(friday, monday) == ["active", "removed"]
    assert api.open_conflicts() == []


@pytest.mark.parametrize("pins", [{"agent": "executor-bot"}, {}])
@pytest.mark.parametrize("scope", ["team", "private"])
def test_an_agent_cannot_release_its_own_held_write(api, team, pins, scope):
    api.set_policy("human_in_loop")
    old = api.write("deadline is Friday", "executor-bot", scope=scope)
    held = api.write("deadline is Monday", "executor-bot", scope=scope, status=409)
    key = team.key(**pins)
    with nothing_changes():
        assert "with neither held" in key.resolve(held["conflicts"][0], "keep_new", status=403)["error"]
        assert "Only a reviewer or an admin may undo" in key.undo(held, status=403)["error"]
        assert "Only a reviewer or an admin may restore" in key.restore(held, status=403)["error"]
    assert api.statuses(old, held) == ["active", "held"]


def test_an_agent_resolves_between_its_own_private_memories(api, team):
    sides = api.flag("deadline is Friday", "deadline is Monday", agent="ann", scope="private")
    (conflict,) = api.open_conflicts()
    ann, bob = team.key(agent="ann"), team.key(agent="bob")
    with nothing_changes():
        bob.resolve(conflict, "keep_new", status=404)

    ann.resolve(conflict, "keep_new")
    assert api.statuses(*sides) == ["superseded", "active"]
    assert (api.open_conflicts(), ann.recall(agent="ann")) == ([], ["deadline is Monday"])


def test_a_reviewer_key_decides_but_neither_configures_nor_erases(api, team):
    friday, monday, conflict = api.clash()
    reviewer = team.key("reviewer")
    decision = reviewer.resolve(conflict, "keep_new")
    assert api.statuses(friday, monday) == ["superseded", "active"]
    reviewer.undo(decision)
    assert api.statuses(friday, monday) == ["active", "held"]

    with nothing_changes():
        assert "Only an admin" in reviewer.erase(friday, status=403)["error"]
        assert "Only an admin" in expect(reviewer.put("/api/policies", {"policy": "ignore"}), 403)["error"]
        assert "Only an admin" in expect(reviewer.post("/api/keys", {"name": "mine", "role": "admin"}), 403)["error"]


def test_the_last_admin_cannot_be_demoted_or_removed(api, team):
    member = team.member("admin")
    path = f"/api/members/{member.pk}"
    with nothing_changes():
        assert "only admin" in expect(api.patch(path, {"role": "viewer"}), 409)["error"]
        assert "only admin" in expect(api.delete(path), 409)["error"]
    team.member("admin", "second")
    assert expect(api.patch(path, {"role": "viewer"}), 200)["role"] == "viewer"
    assert team.organisation.memberships.get(pk=member.pk).role == "viewer"
    assert api.list("admin-events")[0]["summary"] == "Changed admin@acme.example from admin to viewer."
