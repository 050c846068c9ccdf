"""A dry check, "Try a sentence" and the backtest foretell what the write then does."""

import pytest

from conflicts.judges.base import JudgeError
from policies.behaviours import PolicyName
from tests.support.team import expect

WRITES = {
    "a contradiction": {"content": "room is 9"},
    "a repeat of a disputed memory": {"content": "room is 2"},
    "an expired write": {"content": "room is 9", "expires_at": "2020-01-01T00:00:00Z"},
    "a backfill": {"content": "room is 9", "stated_at": "2020-01-01T00:00:00Z"},
    "a replacement": {"content": "We rent canoes.", "supersedes": True},
}


@pytest.mark.parametrize("policy", PolicyName.values)
def test_a_dry_check_foretells_the_write(api, policy):
    for name, fields in WRITES.items():
        place = {"workflow": name, "role": "executor"}
        rival = api.write("room is 2", "other", **place)["memory"]["id"]
        api.write("room is 6", "other", **place)
        api.set_policy(policy, workflow=name)
        body = {"agent": "bot", **place, **fields} | ({"supersedes": rival} if "supersedes" in fields else {})

        foretold = api.check(**body)
        written = expect(api.post("/api/memories", body), 200, 201, 409)

        assert foretold["would_be"] == written["memory"]["status"], name
        assert foretold["duplicate"] == written.get("duplicate", False), name


def test_it_foretells_the_earlier_answer_to_a_rejected_write(api):
    api.resolve(api.clash()[2], "keep_old")
    assert api.check("deadline is Monday")["would_be"] == "removed"


def test_trying_a_repeat_says_so_and_changes_nothing(api, team):
    api.flag("room is 2", "room is 6")
    api.set_policy("human_in_loop")
    decisions = api.list("decisions")
    page = team.client("admin").post("/policies", {"content": "room is 2", "agent": "trial"}).text
    assert "<strong>a repeat</strong>" in page
    assert api.list("decisions") == decisions


def test_a_backtest_knows_that_ignore_honours_a_request_to_replace(api):
    api.set_policy("flag_for_review")
    api.write("We rent canoes.", supersedes=api.write("We sell kayaks.", "other")["memory"]["id"])
    backtest = api.read("policies/backtest", policy="ignore")
    assert (backtest["settled"], backtest["unnoticed"], backtest["left_to_review"]) == (1, 0, 0)


def test_a_backtest_meets_each_rival_with_the_times_that_it_had_then(api):
    api.write("room is 2", stated_at="2024-01-01T00:00:00Z")
    api.flag("room is 6", stated_at="2025-01-01T00:00:00Z")
    api.write("room is 2", stated_at="2026-01-01T00:00:00Z", status=200)
    api.resolve(api.open_conflicts()[0], "keep_new")
    assert api.read("policies/backtest", policy="timestamp_wins")["agreed"] == 1


def test_a_repeat_is_foretold_while_the_judge_is_down(api, judge):
    api.flag("room is 2", "day is 1")
    judge.failure = JudgeError("down")
    assert api.check("room is 2")["duplicate"]
