"""What a policy turned away only for a write that is then reverted gets another hearing."""

import pytest

from tests.support.team import run_checks_now


@pytest.fixture
def prices(api):
    api.set_policy("timestamp_wins")
    return (
        api.write("price is $49", "sales", stated_at="2024-01-01T00:00:00Z"),
        api.write("price is $1", "bad", stated_at="2026-01-01T00:00:00Z"),
        api.write("price is $59", "billing", stated_at="2025-01-01T00:00:00Z"),
    )


def test_a_rollback_lists_it_and_has_it_judged_and_its_undo_takes_all_back(api, team, prices):
    preview = api.roll_back(agent="bad", preview=True)
    assert preview["judged_again"] == [prices[2]["memory"]["id"]]
    assert "will be judged again" in team.client("admin").get("/rollback?agent=bad").text

    rollback = api.roll_back(agent="bad", token=preview["token"])
    run_checks_now()
    assert api.statuses(*prices) == ["superseded", "removed", "active"]

    api.undo(rollback)
    assert api.statuses(*prices) == ["superseded", "active", "superseded"]


def test_so_does_an_undo(api, prices):
    api.undo(prices[1])
    run_checks_now()
    assert api.recall() == ["price is $59"]


def test_a_write_that_planner_wins_refused_comes_in(api):
    api.set_policy("planner_wins")
    api.write("price is $1", "bad", role="planner")
    api.write("price is $59", "billing", role="executor", status=409)
    api.roll_back(agent="bad")
    run_checks_now()
    assert api.recall() == ["price is $59"]


def test_what_also_lost_to_a_memory_that_stays_is_left(api):
    api.write("price is $1", "bad")
    api.write("price is $49", "sales")
    api.set_policy("planner_wins")
    refused = api.write("price is $59", "billing", role="executor", status=409)
    assert api.roll_back(agent="bad")["judged_again"] == []
    assert api.statuses(refused) == ["removed"]


def test_what_a_reviewer_rejected_is_left(api):
    _, held, conflict = api.clash()
    api.resolve(conflict, "keep_old")
    assert api.roll_back(agent="planner-bot")["judged_again"] == []
    assert api.statuses(held) == ["removed"]


def test_deleting_a_winner_again_by_undoing_an_undo_is_only_a_deletion(api, prices):
    api.undo(api.undo(api.remove(prices[1])))
    assert api.statuses(*prices) == ["superseded", "removed", "superseded"]


def test_its_winners_may_go_one_at_a_time(api):
    api.set_policy("timestamp_wins")
    api.write("price is $1", "bad")
    api.write("price is $1.", "worse")
    api.write("price is $59", "billing", stated_at="2025-01-01T00:00:00Z")
    assert [len(api.roll_back(agent=agent)["judged_again"]) for agent in ("bad", "worse")] == [0, 1]
    run_checks_now()
    assert api.recall() == ["price is $59"]


def test_a_winner_that_lasted_only_through_a_repeat_has_not_won(api, clock):
    api.set_policy("planner_wins")
    api.write("room is 2", "planner", expires_at=clock.from_now(hours=1))
    api.write("room is 2", "bad", status=200)
    clock.skip(hours=2)
    api.write("room is 6", role="executor", status=409)
    api.roll_back(agent="bad")
    run_checks_now()
    assert api.recall() == ["room is 6"]


def test_a_text_that_lost_several_times_comes_back_once(api, prices):
    api.write("price is $59", "billing", stated_at="2025-02-01T00:00:00Z")
    api.roll_back(agent="bad")
    run_checks_now()
    assert api.recall() == ["price is $59"]
