"""What happened does not stop having happened."""

import pytest

from tests.support.team import run_checks_now


def on_day(number, hour=9):
    return {"type": "event", "stated_at": f"2024-03-{number:02}T{hour:02}:00:00Z"}


@pytest.mark.parametrize("policy", ["timestamp_wins", "planner_wins"])
def test_no_policy_retires_an_event_for_another_days(api, policy):
    api.set_policy(policy)
    replies = [
        api.write("backup is failed", "a", role="executor", **on_day(2)),
        api.write("backup is fine", "b", role="planner", **on_day(3)),
        api.write("backup is late", "c", role="executor", **on_day(1)),
    ]
    run_checks_now()
    assert api.statuses(*replies) == ["active"] * 3
    assert [conflict["recommendation"] for conflict in api.open_conflicts()] == ["keep_both"] * 3


def test_an_event_is_corrected_on_its_own_day(api):
    api.set_policy("timestamp_wins")
    api.write("backup is failed", **on_day(2))
    api.write("backup is fine", **on_day(2, hour=10))
    assert api.recall() == ["backup is fine"]


def test_the_same_event_on_another_day_is_a_second_one(api):
    api.write("backup is fine", **on_day(1))
    api.write("backup is fine", status=200, **on_day(1, hour=23))
    api.write("backup is fine", **on_day(2, hour=0))
    # Still the 2nd in UTC.
    api.write("backup is fine", status=200, type="event", stated_at="2024-03-03T01:00:00+05:00")
    assert api.recall() == ["backup is fine"] * 2


def test_following_advice_in_bulk_does_not_carry_it_over_to_another_days_event(api):
    api.write("backup is failed", **on_day(1))
    api.write("backup is late", **on_day(2))
    api.set_policy("human_in_loop")
    conflicts = api.write("backup is fine", status=409, **on_day(2, hour=10))["conflicts"]
    [same_day] = [conflict["id"] for conflict in conflicts if conflict["recommendation"] == "keep_new"]
    reply = api.post("/api/conflicts/bulk", {"ids": [same_day], "action": "recommended"})
    assert "advice is to keep both" in reply.text
    assert api.recall() == ["backup is failed", "backup is late"]
