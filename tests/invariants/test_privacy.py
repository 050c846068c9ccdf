"""Nothing crosses organisations, and no agent sees another's private text."""

from tests.support.database import nothing_changes
from tests.support.team import expect, run_checks_now


def test_organisations_neither_meet_nor_repeat_each_other(api, outsiders, judge):
    api.write("deadline is Friday")
    outsiders.api.set_policy("human_in_loop")
    outsiders.api.write("deadline is Monday")
    assert judge.calls == [("deadline is Monday", [])]
    assert outsiders.api.recall() == ["deadline is Monday"]
    outsiders.api.write("deadline is Friday", status=409)


def test_the_key_decides_the_owner_whatever_the_body_says(api, outsiders):
    rival = str(outsiders.organisation.pk)
    api.write("sky is blue", organisation=rival, organisation_id=rival, org_id=rival)
    assert (api.recall(), outsiders.api.recall()) == (["sky is blue"], [])


def test_a_foreign_or_private_memory_cannot_be_named_in_a_write(api, outsiders):
    private = api.write("sky is blue", "ann", scope="private")["memory"]["id"]
    with nothing_changes():
        outsiders.api.write("sky is red", "ann", supersedes=private, status=404)
        api.write("sky is red", "bob", supersedes=private, status=404)


def test_private_text_reaches_no_other_agent(api, team, judge):
    api.set_policy("timestamp_wins")
    public = api.write("code is 1111", "bob")
    private = api.write("code is Secret", "ann", scope="private")
    api.resolve(private["conflicts"][0], "keep_both", note="Secret is fine.")
    successor = api.write("code is 2222", "ann")
    api.write("door is Secret", "ann", scope="private")
    api.set_policy("human_in_loop")
    api.write("door is blue", "ann", status=409)
    run_checks_now()
    judge.calls.clear()

    bob = team.key(agent="bob")
    seen = [
        bob.hits("code", "bob"),
        bob.list("memories"),
        bob.list("memories", agent="ann"),
        bob.list("conflicts"),
        team.key().list("memories"),
        team.key().list("conflicts"),
        team.key().list("conflicts", agent="bob"),
        bob.read(f"memories/{public['memory']['id']}/history"),
        bob.read(f"memories/{successor['memory']['id']}/history"),
        bob.write("door is blue", "bob", status=409),
        api.write("code is 3333", "bob", status=409),
        expect(bob.post("/api/check", {"content": "door is red"}), 200),
        judge.calls,
    ]
    assert "Secret" not in str(seen)
    assert "Secret" in str(team.key(agent="ann").read(f"memories/{successor['memory']['id']}/history"))
    expect(bob.get(f"/api/memories/{private['memory']['id']}"), 404)
    expect(bob.get(f"/api/conflicts/{private['conflicts'][0]['id']}"), 404)


def test_a_private_dispute_is_not_given_away_by_the_flag(api):
    api.flag("code is 1111", agent="bob")
    api.flag("code is Secret", agent="ann", scope="private")
    assert [hit["disputed"] for hit in api.hits("code", "bob")] == [False]
    assert [hit["disputed"] for hit in api.hits("code", "ann")] == [True, True]
