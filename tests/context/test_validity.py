"""When a memory is true in the world, as opposed to when the store held it."""

import pytest
from django.utils import timezone

from tests.support.database import nothing_changes
from tests.support.team import expect

Y2018, Y2020, Y2022, Y2024 = (f"{year}-01-01T00:00:00Z" for year in (2018, 2020, 2022, 2024))


def period_of(memory):
    return memory["valid_from"], memory["valid_to"]


def test_recall_gives_what_is_true_now_or_at_the_time_asked(api, clock):
    api.set_policy("human_in_loop")
    api.write("home is Leeds", valid_from=Y2020, valid_to=Y2022)
    api.write("home is York", valid_from=Y2022, valid_to=clock.from_now(days=1))
    api.write("home is Hull", valid_from=clock.from_now(days=2))

    assert api.list("conflicts") == []
    assert api.recall() == ["home is York"]
    assert api.recall(valid_at=Y2018) == []
    assert api.recall(valid_at="2021-12-31") == ["home is Leeds"]
    assert api.recall(valid_at=Y2022) == ["home is York"]
    assert [memory["content"] for memory in api.list("memories", valid_at=Y2020)] == ["home is Leeds"]
    clock.skip(days=3)
    assert api.recall() == ["home is Hull"]
    assert "York" not in b"".join(api.get("/api/export/memory.md").streaming_content).decode()


def test_periods_that_overlap_do_conflict(api):
    api.set_policy("human_in_loop")
    api.write("home is Leeds", valid_from=Y2018, valid_to=Y2022)
    api.write("home is York", valid_from=Y2020, status=409)


def test_a_superseded_memory_was_true_until_its_successor_began_and_a_removed_one_never(api):
    api.set_policy("timestamp_wins")
    api.remove(api.write("car is red", stated_at=Y2018))
    api.write("home is Leeds", stated_at=Y2018)
    api.write("home is York", stated_at=Y2020)
    api.write("home is Hull", valid_from=Y2022)

    assert api.recall(valid_at="2019-06-01") == ["home is Leeds"]
    assert api.recall(valid_at="2021-06-01") == ["home is York"]
    assert api.recall(valid_at="2023-06-01") == api.recall() == ["home is Hull"]


def test_as_of_and_valid_at_combine(api):
    api.set_policy("timestamp_wins")
    api.write("home is Leeds", stated_at=Y2018)
    before_we_knew = timezone.now().isoformat()
    api.write("home is York", valid_from=Y2020)

    assert api.recall(valid_at=Y2022) == ["home is York"]
    assert api.recall(valid_at=Y2022, as_of=before_we_knew) == ["home is Leeds"]


@pytest.mark.parametrize("how", [{"fact_key": "home"}, {}], ids=["by key", "by policy"])
def test_a_change_that_lies_ahead_leaves_the_present_alone(api, clock, how):
    api.set_policy("timestamp_wins")
    old = api.write("home is Leeds", **how)
    new = api.write("home is York", valid_from=clock.from_now(days=7), **how)
    assert api.recall() == ["home is Leeds"]
    assert api.memory(old)["valid_to"] == new["memory"]["valid_from"]

    clock.skip(days=8)
    assert api.recall() == ["home is York"]
    api.undo(new)
    assert api.recall() == ["home is Leeds"]


@pytest.mark.parametrize("how", [{"fact_key": "home"}, {}], ids=["by key", "by policy"])
def test_filling_in_the_past_retires_nothing_that_is_still_true(api, how):
    api.set_policy("timestamp_wins")
    api.write("home is York", **how)
    api.write("home is Leeds", valid_from=Y2018, valid_to=Y2020, **how)
    assert api.recall() == ["home is York"]


def test_a_short_exception_does_not_retire_the_rule(api, clock):
    api.set_policy("timestamp_wins")
    api.write("desk is 4")
    api.write("desk is 9", valid_from=Y2024, valid_to=clock.from_now(days=1))
    assert [conflict["recommendation"] for conflict in api.open_conflicts()] == ["keep_both"]
    clock.skip(days=2)
    assert api.recall() == ["desk is 4"]


def test_the_same_words_for_another_period_are_no_repeat(api):
    first = api.write("home is Leeds", valid_from=Y2018, valid_to=Y2020)
    assert api.write("home is Leeds", valid_from=Y2018, valid_to=Y2020, status=200)["memory"] == api.memory(first)
    api.write("home is Leeds")
    assert api.recall() == ["home is Leeds"]


def test_keeping_both_as_a_change_ends_one_and_begins_the_other_until_undone(api):
    old, new, conflict = api.clash("home", "Leeds", "York")
    api.recall()
    decision = api.resolve(conflict, "keep_both", changed_at=Y2022)

    assert (period_of(api.memory(old)), period_of(api.memory(new))) == ((None, Y2022), (Y2022, None))
    assert (api.recall(), api.recall(valid_at=Y2020)) == (["home is York"], ["home is Leeds"])
    [notice] = api.list("notices", agent="reader")
    assert (notice["reason"], notice["replacement"]["content"]) == ("ended", "home is York")

    api.undo(decision)
    assert period_of(api.memory(old)) == period_of(api.memory(new)) == (None, None)
    assert (api.statuses(old, new), len(api.open_conflicts())) == (["active", "held"], 1)


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("keep_both", {"changed_at": Y2018}, "after the old memory begins"),
        ("keep_new", {"changed_at": Y2022}, "only with keep_both"),
        ("keep_both", {"changed_at": Y2022, "not_a_conflict": True}, "not with not_a_conflict"),
        ("manual", {"manual_content": "x", "manual_valid_from": Y2022, "manual_valid_to": Y2022}, "after the start"),
    ],
)
def test_a_resolution_with_an_impossible_time_is_refused(api, action, fields, cause):
    *_, conflict = api.clash(valid_from=Y2020)
    with nothing_changes():
        assert cause in api.resolve(conflict, action, status=400, **fields)["error"]


@pytest.mark.parametrize("end", [Y2018, Y2020])
def test_a_write_must_end_after_it_begins(api, end):
    api.recall()
    with nothing_changes():
        error = api.write("home is Leeds", valid_from=Y2020, valid_to=end, status=400)["error"]
    assert error == "valid_to: The end must be after the start."


def test_a_correction_keeps_the_period_unless_it_gives_one(api):
    memory = api.write("home is Leds", valid_from=Y2020)["memory"]
    for fields, period in (({}, (Y2020, None)), ({"valid_from": Y2022}, (Y2022, None))):
        reply = api.post(f"/api/memories/{memory['id']}/correct", {"content": "home is Leeds", **fields})
        memory = expect(reply, 200, 201)
        assert period_of(memory) == period


def test_a_correction_of_the_past_replaces_it_throughout(api):
    memory = api.write("home is Leds", valid_to=Y2022)["memory"]
    expect(api.post(f"/api/memories/{memory['id']}/correct", {"content": "home is Leeds"}), 200, 201)
    assert api.recall(valid_at=Y2020) == ["home is Leeds"]


@pytest.mark.parametrize("action", ["keep_old", "keep_both"])
def test_overturning_a_change_that_lies_ahead_takes_the_end_back(api, clock, action):
    api.set_policy("timestamp_wins")
    api.write("home is Leeds")
    api.resolve(api.write("home is York", valid_from=clock.from_now(days=7))["conflicts"][0], action)
    clock.skip(days=8)
    assert "home is Leeds" in api.recall()


@pytest.mark.parametrize("how", [{"fact_key": "home"}, {}], ids=["by key", "by policy"])
def test_speaking_of_today_leaves_a_change_that_lies_ahead(api, clock, how):
    api.set_policy("timestamp_wins")
    api.write("home is Leeds", **how)
    api.write("home is York", valid_from=clock.from_now(days=7), **how)
    api.write("home is Leeds", status=200, **how)
    api.write("home is Hull", **how)
    assert api.recall() == ["home is Hull"]
    clock.skip(days=8)
    assert api.recall() == (["home is York"] if how else ["home is Hull", "home is York"])
    assert len(api.open_conflicts()) == (0 if how else 1)


@pytest.mark.parametrize("time", ["valid_from", "stated_at"])
def test_a_backfill_under_a_key_ends_where_the_present_begins(api, time):
    api.write("home is York", fact_key="home", **{time: Y2022})
    backfill = api.write("home is Leeds", fact_key="home", stated_at=Y2018)
    assert (api.recall(), backfill["memory"]["valid_to"]) == (["home is York"], Y2022)


def test_of_a_change_the_backfill_is_the_earlier_version(api):
    api.flag("home is York")
    api.flag("home is Leeds", stated_at=Y2018)
    api.resolve(api.open_conflicts()[0], "keep_both", changed_at=Y2022)
    assert (api.recall(), api.recall(valid_at=Y2020)) == (["home is York"], ["home is Leeds"])


def test_a_write_that_was_never_released_was_never_true(api):
    *_, conflict = api.clash("home", "Leeds", "York")
    api.resolve(conflict, "manual", manual_content="home is Hull", manual_valid_from=Y2022)
    assert api.recall(valid_at=Y2020) == ["home is Leeds"]


def test_an_executor_is_refused_only_for_what_is_true_when_it_speaks(api, clock):
    api.set_policy("planner_wins")
    api.write("home is Leeds", valid_to=Y2020)
    api.write("freeze is on", valid_to=clock.from_now(days=7))
    api.write("home is York", role="executor")
    api.write("freeze is off", role="executor", status=409)


def test_the_same_words_without_their_end_outlast_it(api, clock):
    api.write("desk is 9", valid_to=clock.from_now(days=1))
    api.write("desk is 9")
    clock.skip(days=2)
    assert api.recall() == ["desk is 9"]


def test_a_second_move_leaves_the_first_where_it_was(api):
    *_, conflict = api.clash("home", "Leeds", "York")
    api.resolve(conflict, "keep_both", changed_at=Y2020)
    api.resolve(api.write("home is Hull", status=409)["conflicts"][0], "keep_both", changed_at=Y2024)
    assert [api.recall(valid_at=year) for year in (Y2018, Y2022, Y2024)] == [
        ["home is Leeds"],
        ["home is York"],
        ["home is Hull"],
    ]


def test_nothing_is_ended_for_a_write_that_stays_held(api):
    api.set_policy("human_in_loop")
    api.write("car is maybe red")
    api.write("home is Leeds")
    api.write("home is York; car is blue", status=409)
    [lesser] = api.open_conflicts(severity="medium")
    assert "stays held" in api.resolve(lesser, "keep_both", changed_at=Y2022, status=400)["error"]


def test_a_manual_text_may_lie_ahead(api, clock):
    replies = api.flag("home is Leeds", "home is York")
    ahead = clock.from_now(days=7)
    api.resolve(api.open_conflicts()[0], "manual", manual_content="home is Hull", manual_valid_from=ahead)
    assert api.statuses(*replies) == ["superseded"] * 2
