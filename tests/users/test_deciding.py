"""No decision widens a memory past its user, or changes another user's."""

from tests.support.database import nothing_changes
from tests.support.team import expect


def test_no_review_action_widens_a_memory_past_its_user(api):
    api.set_policy("human_in_loop")
    for action in ("keep_new", "keep_old", "keep_both", "manual"):
        api.write(f"{action} is wide", user_id="alice")
        held = api.write(f"{action} is narrow", "other", user_id="alice", scope="private", workflow="w", status=409)
        api.resolve(held["conflicts"][0], action, manual_content="manual is merged")
    wide = api.hits("keep_old is wide", user_id="alice")[0]
    expect(api.post(f"/api/memories/{wide['id']}/correct", {"content": "keep_old is corrected"}), 201)

    assert api.recall(user_id="alice") == [
        "keep_both is wide",
        "keep_new is narrow",
        "keep_old is corrected",
        "manual is merged",
    ]
    assert {memory["user_id"] for memory in api.list("memories")} == {"alice"}


def test_keep_one_refuses_the_versions_of_two_users(api, disputes):
    with nothing_changes():
        for other in ("bob", None):
            versions = {"keep": disputes[other]["new"]["id"], "retire": [disputes["alice"]["old"]["id"]]}
            assert "same user" in str(expect(api.post("/api/conflicts/keep-one", versions), 400))


def test_a_rollback_for_one_user_leaves_the_others(api):
    api.set_policy("timestamp_wins")
    for user in ("alice", "bob", None):
        api.write(f"plan is {user} basic", "good", user_id=user)
        api.write(f"plan is {user} gold", "faulty", user_id=user)

    assert len(api.roll_back(agent="faulty", user_id="alice")["reverted"]) == 1

    assert api.recall(user_id="alice") == ["plan is None gold", "plan is alice basic"]
    assert api.recall(user_id="bob") == ["plan is None gold", "plan is bob gold"]
    with nothing_changes():
        refusal = expect(api.post("/api/rollbacks", {"reviewer": "admin key", "user_id": "bob"}), 400)
        assert "only with an agent, a policy or a rule" in str(refusal)


def test_only_an_admin_erases_a_user_and_only_in_their_own_organisation(team, api, outsiders):
    keys = [team.key("reviewer"), team.key(user_id="alice")]
    api.write("plan is basic", user_id="alice")
    with nothing_changes():
        for key in keys:
            assert "Only an admin" in expect(key.post("/api/memories/erase", {"user_id": "alice"}), 403)["error"]
        assert "dry_run" in str(expect(api.post("/api/memories/erase", {"user_id": "alice", "dry_run": True}), 400))
        assert expect(outsiders.api.post("/api/memories/erase", {"user_id": "alice"}), 200)["erased"] == 0
