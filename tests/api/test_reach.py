"""Which memories meet, and what a narrower one may do to a wider one."""

import pytest

NARROWER = [{"scope": "private"}, {"workflow": "launch"}]


def test_workflows_do_not_meet_each_other(api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday", workflow="launch")
    assert api.write("deadline is Monday", workflow="audit")["conflicts"] == []


def test_recall_covers_its_workflow_and_the_organisation_or_else_everything(api):
    for workflow in ("launch", "audit", None):
        api.write(f"note of {workflow}", workflow=workflow)
    assert api.recall(workflow="launch") == ["note of None", "note of launch"]
    assert len(api.recall()) == 3


def test_two_agents_private_memories_are_never_paired(api):
    api.flag("deadline is Friday", agent="ann", scope="private")
    api.flag("deadline is Monday", agent="bob", scope="private")
    assert api.list("conflicts") == []


@pytest.mark.parametrize("narrower", NARROWER)
def test_a_policy_never_lets_the_narrower_retire_the_wider(api, narrower):
    api.set_policy("timestamp_wins")
    wide = api.write("deadline is Friday")
    narrow = api.write("deadline is Monday", **narrower)
    assert api.statuses(wide, narrow) == ["active", "active"]
    assert narrow["conflicts"][0]["status"] == "open"


def test_nor_does_a_later_private_memory_retire_a_team_backfill(api):
    api.set_policy("timestamp_wins")
    narrow = api.write("deadline is Monday", scope="private")
    wide = api.write("deadline is Friday", stated_at="2020-01-01T00:00:00Z")
    assert api.statuses(wide, narrow) == ["active", "active"]


@pytest.mark.parametrize("narrower", NARROWER)
def test_a_narrower_winner_takes_the_wider_reach_until_undone(api, narrower):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    narrow = api.write("deadline is Monday", status=409, **narrower)

    decision = api.resolve(narrow["conflicts"][0], "keep_new")
    assert api.recall(agent="someone-else", workflow="elsewhere") == ["deadline is Monday"]

    api.undo(decision)
    assert narrower.items() <= api.memory(narrow).items()


def test_a_merge_takes_the_wider_reach(api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    narrow = api.write("deadline is Monday", scope="private", workflow="launch", status=409)
    api.resolve(narrow["conflicts"][0], "manual", manual_content="deadline is Sunday")
    assert api.recall(agent="someone-else", workflow="elsewhere") == ["deadline is Sunday"]


def test_rejecting_a_held_team_write_does_not_publish_the_private_memory_that_beat_it(api):
    api.set_policy("human_in_loop")
    private = api.write("deadline is Friday", scope="private")
    api.resolve(api.write("deadline is Monday", status=409)["conflicts"][0], "keep_old")
    assert api.memory(private)["scope"] == "private"
