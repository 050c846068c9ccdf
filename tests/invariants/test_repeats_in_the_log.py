"""A repeat is a decision: history, undo, as-of recall, rollback and advice all see it."""

from itertools import permutations

import pytest
from django.utils import timezone

from memories.services import history
from tests.support.team import expect, run_checks_now
from tests.transfer.conftest import json_lines, run_import


def at(year):
    return f"{year}-01-01T00:00:00Z"


def times(api, written):
    memory = api.memory(written)
    return memory["effective_at"], memory["expires_at"]


def test_a_repeat_is_in_the_history_and_can_be_undone_and_redone(api):
    written = api.write("room is 2", "author", stated_at=at(2024), expires_at=at(2099))
    repeat = api.write("room is 2", "bad", stated_at=at(2026), status=200)
    assert api.actions(written) == [("write", "author"), ("repeat", "bad")]
    (change,) = api.read(f"decisions/{repeat['decision_id']}")["changes"]
    assert (change["restated_at"], change["expires_at"]) == times(api, written) == (at(2026), None)

    undo = api.undo(repeat)
    assert (times(api, written), api.recall()) == ((at(2024), at(2099)), ["room is 2"])
    api.undo(undo)
    assert times(api, written) == (at(2026), None)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_repeats_can_be_undone_in_any_order(api, order):
    written = api.write("room is 2", stated_at=at(2020), expires_at=at(2090))
    said = {0: (at(2025), at(2095)), 1: (at(2022), at(2099)), 2: (at(2023), at(2092))}
    repeats = [api.write("room is 2", stated_at=a, expires_at=b, status=200) for a, b in said.values()]
    for place in order:
        api.undo(repeats[place])
        del said[place]
        assert times(api, written) == tuple(map(max, zip((at(2020), at(2090)), *said.values(), strict=True)))


def test_undoing_a_review_keeps_a_later_repeat(api):
    _, monday, conflict = api.clash(stated_at=at(2024))
    decision = api.resolve(conflict, "keep_new")
    api.write("deadline is Monday", stated_at=at(2025), status=200)
    api.undo(decision)
    assert (api.statuses(monday), times(api, monday)) == (["held"], (at(2025), None))


def test_as_of_recall_goes_by_the_expiry_of_that_time(api, clock):
    written = api.write("room is 2", expires_at=clock.from_now(hours=1))
    repeat = api.write("room is 2", status=200)
    clock.skip(hours=2)
    extended = timezone.now().isoformat()
    api.undo(repeat)
    assert (api.recall(), api.recall(as_of=extended)) == ([], ["room is 2"])
    assert times(api, written)[1] == written["memory"]["expires_at"]


def test_rolling_back_a_repeat_lets_the_correction_that_it_beat_through(api):
    api.set_policy("timestamp_wins")
    written = api.write("room is 2", "author", stated_at=at(2024), expires_at=at(2099))
    api.write("room is 2", "bad", stated_at=at(2026), status=200)
    correction = api.write("room is 6", "author", stated_at=at(2025))
    assert correction["memory"]["status"] == "superseded"

    assert api.roll_back(agent="bad")["judged_again"] == [correction["memory"]["id"]]
    run_checks_now()

    assert (times(api, written), api.recall(), api.open_conflicts()) == ((at(2024), at(2099)), ["room is 6"], [])


def test_what_another_agent_said_too_stays_through_a_rollback_and_an_undo(api):
    written = api.write("the valve is shut", "bad")
    repeat = api.write("the valve is shut", "safety", status=200)

    (left,) = api.roll_back(agent="bad")["left_alone"]
    assert (left["decision"], left["blocker"]) == (written["decision_id"], repeat["decision_id"])
    assert "said the same" in api.undo(written, status=409)["error"]
    assert api.recall() == ["the valve is shut"]

    api.undo(repeat)
    api.roll_back(agent="bad")
    assert api.recall() == []


def test_an_authors_own_repeats_keep_a_memory_only_from_outside_a_rollbacks_window(api):
    written = api.write("the valve is shut", "bad")
    until = timezone.now().isoformat()
    api.write("the valve is shut", "bad", status=200)
    assert api.roll_back(agent="bad", until=until)["changes"] == []

    api.undo(api.undo(written))
    api.roll_back(agent="bad")
    assert api.recall() == []


def test_a_repeat_keeps_no_reviewer_from_overturning_a_policy(api):
    api.set_policy("timestamp_wins")
    api.write("room is 2")
    conflict = api.write("room is 6")["conflicts"][0]
    api.write("room is 6", "other", status=200)
    api.resolve(conflict, "keep_old")
    assert api.recall() == ["room is 2"]


def test_an_imported_repeat_goes_with_its_import(api):
    written = api.write("room is 2", stated_at=at(2024))
    job = run_import(api, json_lines({"content": "room is 2", "agent": "notes", "stated_at": at(2025)}))
    assert times(api, written) == (at(2025), None)
    api.roll_back(**{"import": job["decision_id"]})
    assert (times(api, written), api.recall()) == ((at(2024), None), ["room is 2"])


def test_advice_follows_the_present_times(api, team):
    _, _, conflict = api.clash("build", "green", "red")

    def advice():
        now = api.read(f"conflicts/{conflict['id']}")
        return now["recommendation"], now["reason"]

    judges = advice()
    green = api.write("build is green", status=200)
    assert advice() == ("keep_old", "Counting repeats, the old memory is now the one that was said last.")
    assert "Recommended: keep old" in team.client("reviewer").get(conflict["review_url"]).text

    api.undo(green)
    assert advice() == judges

    api.write("build is green", status=200)
    api.write("build is red", status=409)
    assert advice() == judges

    api.write("build is green", status=200)
    expect(api.post("/api/conflicts/bulk", {"ids": [conflict["id"]], "action": "recommended"}), 200)
    assert api.recall() == ["build is green"]


def test_a_repeat_does_not_outweigh_better_grounds(api):
    api.set_policy("human_in_loop")
    api.write("build is green", provenance="inferred")
    conflict = api.write("build is red", status=409)["conflicts"][0]
    api.write("build is green", provenance="inferred", status=200)
    assert api.read(f"conflicts/{conflict['id']}")["recommendation"] == "keep_new"


def test_a_repeat_of_a_merged_text_keeps_no_reviewer_from_undoing_the_merge(api):
    merge = api.resolve(api.clash()[2], "manual", manual_content="deadline is Sunday")
    api.write("deadline is Sunday", "planner-bot", status=200)
    api.undo(merge)
    assert api.recall() == ["deadline is Friday"]


def test_a_history_gives_the_last_repeats_and_counts_the_rest(api, monkeypatch):
    monkeypatch.setattr(history, "MAX_REPEATS", 1)
    written = api.write("room is 2")
    for agent in ("a", "b", "c"):
        api.write("room is 2", agent, status=200)
    assert api.actions(written) == [("write", "bot"), ("repeat", "c")]
    assert api.read(f"memories/{written['memory']['id']}/history")["repeats_left_out"] == 2
