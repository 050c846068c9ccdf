"""An expired memory retires nothing and vouches for nothing, whether or not the sweep has come round."""

import pytest
from django.utils import timezone

from conflicts.judges.base import JudgeError
from conflicts.tasks import expire_due_memories
from tests.support.team import expect, run_checks_now

PAST = "2020-01-01T00:00:00Z"


@pytest.mark.parametrize("author", ["bot", "other"])
@pytest.mark.parametrize("policy", ["ignore", "flag_for_review", "timestamp_wins", "human_in_loop"])
def test_a_write_that_has_already_expired_replaces_nothing(api, policy, author):
    api.set_policy(policy)
    old = api.write("room is 2")
    new = api.write("room is 6", author, supersedes=old["memory"]["id"], expires_at=PAST)
    run_checks_now()
    assert (api.statuses(old, new), api.list("conflicts")) == (["active", "expired"], [])
    api.undo(new)


@pytest.mark.parametrize("action", ["keep_new", "keep_both"])
def test_a_held_write_that_lapsed_before_the_sweep_cannot_be_kept(api, clock, action):
    api.set_policy("human_in_loop")
    api.write("room is 2")
    held = api.write("room is 6", "other", expires_at=clock.from_now(hours=1), status=409)
    clock.skip(hours=2)

    assert "expired" in api.resolve(held["conflicts"][0], action, status=409)["error"]
    body = {"keep": held["memory"]["id"], "retire": [held["conflicts"][0]["old"]["id"]]}
    assert "expired" in expect(api.post("/api/conflicts/keep-one", body), 409)["error"]
    assert api.recall() == ["room is 2"]


def test_a_policy_is_not_overturned_for_a_memory_that_has_expired_since(api, clock):
    api.set_policy("timestamp_wins")
    api.write("room is 2", expires_at=clock.from_now(hours=1))
    conflict = api.write("room is 6")["conflicts"][0]
    clock.skip(hours=2)
    assert "expired" in api.resolve(conflict, "keep_old", status=409)["error"]
    assert api.recall() == ["room is 6"]


def test_a_write_that_lapses_before_its_retry_retires_nothing(api, judge, clock):
    api.set_policy("timestamp_wins")
    api.write("room is 2")
    judge.failure = JudgeError("down")
    api.write("room is 6", expires_at=clock.from_now(hours=1))
    judge.failure = None
    clock.skip(hours=2)
    run_checks_now()
    assert api.recall() == ["room is 2"]


def test_repeating_an_expired_contradiction_is_checked_and_held(api):
    api.set_policy("human_in_loop")
    api.write("room is 2")
    api.write("room is 6", expires_at=PAST)
    assert api.write("room is 6", status=409)["conflicts"][0]["old"]["content"] == "room is 2"
    assert api.recall() == ["room is 2"]


def test_a_memory_that_lapsed_before_the_sweep_is_not_revived_unchecked(api, clock):
    api.set_policy("human_in_loop")
    api.write("room is 6", expires_at=clock.from_now(hours=1))
    clock.skip(hours=2)
    api.write("room is 2")
    api.write("room is 6", status=409)
    assert api.recall() == ["room is 2"]


def test_a_restore_clears_the_expiry_from_then_on_and_its_undo_brings_it_back(api, clock):
    written = api.write("room is 2", expires_at=clock.from_now(hours=1))
    clock.skip(hours=2)
    lapsed = timezone.now().isoformat()
    expire_due_memories()

    restoration = api.restore(written)
    assert (api.recall(), api.recall(as_of=lapsed)) == (["room is 2"], [])

    api.undo(restoration)
    assert api.memory(written) == written["memory"] | {"status": "expired"}


def test_a_redo_does_not_let_an_expired_memory_replace_one(api, team, clock):
    old = api.write("room is 2")
    new = api.write("room is 6", supersedes=old["memory"]["id"], expires_at=clock.from_now(hours=1))
    undo = team.key("reviewer").undo(new)
    clock.skip(hours=2)
    assert "expired" in api.undo(undo, status=409)["error"]
    assert len(api.roll_back(reviewer="reviewer key")["left_alone"]) == 1
    assert api.recall() == ["room is 2"]


def test_an_expired_write_is_no_repeat(api):
    api.set_policy("timestamp_wins")
    api.write("room is 2", stated_at="2024-01-01T00:00:00Z")
    api.write("room is 2", "other", expires_at=PAST)
    api.write("room is 6", stated_at="2025-01-01T00:00:00Z")
    assert api.recall() == ["room is 6"]


def test_a_repeat_that_has_expired_keeps_nothing_from_a_rollback(api, clock):
    api.write("the valve is shut", "bad")
    api.write("the valve is shut", "safety", expires_at=clock.from_now(hours=1), status=200)
    clock.skip(hours=2)
    api.roll_back(agent="bad")
    assert api.recall() == []


def test_bringing_back_a_repeat_brings_back_what_expired_for_want_of_it(api, clock):
    api.write("room is 2", expires_at=clock.from_now(hours=1))
    api.write("room is 2", "good", status=200)
    clock.skip(hours=2)
    rollback = api.roll_back(agent="good")
    expire_due_memories()
    api.undo(rollback)
    assert api.recall() == ["room is 2"]
