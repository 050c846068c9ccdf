from datetime import timedelta

import pytest
from django.utils import timezone

from conflicts.services.detection.background_checks import run_due_checks
from conflicts.services.effects.decisions import request_checks
from insights.services.backtest import ENOUGH_CONFLICTS
from memories.models import Memory
from tests.support.team import expect


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def backtest(api, policy, **query):
    return api.read("policies/backtest", policy=policy, **query)


def figures(result):
    return result["settled"], result["left_to_review"], result["held_writes"], result["refused_writes"]


def write_a_history(api):
    """Writes that bring out each branch of each policy. No two of the clashing ones share a subject."""
    writes = [
        {"content": "deadline is Friday"},
        {"content": "owner is Ann"},
        {"content": "deadline is Monday; owner is Bob", "role": "executor"},
        {"content": "office is Birch Road"},
        {"content": "office is Quay Street", "stated_at": days_ago(400), "role": "planner"},
        {"content": "budget is small"},
        {"content": "budget is large", "workflow": "sales", "role": "executor"},
    ]
    replies = [expect(api.post("/api/memories", {"agent": "bot", **write}), 201, 409) for write in writes]
    run_due_checks()
    return replies


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("timestamp_wins", (3, 1, 0, 0)),
        ("planner_wins", (3, 1, 0, 2)),
        ("human_in_loop", (0, 4, 3, 0)),
        ("flag_for_review", (0, 4, 0, 0)),
    ],
)
def test_a_backtest_foretells_what_the_policy_really_does(api, outsiders, policy, expected):
    api.set_policy("flag_for_review")
    write_a_history(api)
    outsiders.api.set_policy(policy)
    statuses = outsiders.api.statuses(*write_a_history(outsiders.api))
    real = [conflict["status"] for conflict in outsiders.api.list("conflicts")]

    result = backtest(api, policy)

    assert (result["writes"], result["conflicts"]) == (3, 4)
    assert figures(result) == expected
    assert expected == (real.count("resolved"), real.count("open"), statuses.count("held"), statuses.count("removed"))


def test_under_ignore_every_conflict_goes_unnoticed(api):
    api.clash()
    result = backtest(api, "ignore")
    assert (result["unnoticed"], figures(result)) == (1, (0, 0, 0, 0))


def test_it_links_to_where_it_would_have_gone_against_a_reviewer_and_changes_nothing(api):
    conflicts = {action: api.clash(action)[2] for action in ("keep_new", "keep_old", "keep_both", "undone", "open")}
    for action in ("keep_new", "keep_old", "keep_both"):
        api.resolve(conflicts[action], action)
    api.undo(api.resolve(conflicts["undone"], "keep_old"))
    before = [api.list(rows) for rows in ("decisions", "memories", "conflicts", "policies")]

    result = backtest(api, "timestamp_wins")

    assert (result["settled"], result["agreed"], result["disagreed"]) == (5, 1, 2)
    assert [(row["review_url"], row["policy_would"], row["reviewer_did"]) for row in result["disagreements"]] == [
        (conflicts[action]["review_url"], "keep_new", action) for action in ("keep_both", "keep_old")
    ]
    assert [api.list(rows) for rows in ("decisions", "memories", "conflicts", "policies")] == before


def test_an_earlier_policys_ruling_is_not_a_reviewers(api):
    api.set_policy("planner_wins")
    api.write("deadline is Friday")
    api.write("deadline is Monday", role="executor", status=409)
    result = backtest(api, "timestamp_wins")
    assert (result["settled"], result["agreed"], result["disagreed"]) == (1, 0, 0)


def test_the_organisations_backtest_leaves_out_workflows_with_their_own_policy(api, outsiders):
    for subject, workflow in [("deadline", "sales"), ("owner", "sales"), ("budget", "support"), ("office", "")]:
        api.clash(subject, workflow=workflow)
    outsiders.api.clash()
    outsiders.api.set_policy("ignore", workflow="support")
    api.set_policy("planner_wins", workflow="sales")
    assert backtest(api, "timestamp_wins")["conflicts"] == 2
    assert backtest(api, "timestamp_wins", workflow="sales")["conflicts"] == 2
    assert backtest(api, "timestamp_wins", workflow="support")["conflicts"] == 1


def test_a_write_is_replayed_with_the_reach_that_it_had_then(api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    narrow = api.write("deadline is Monday", workflow="sales", status=409)
    api.resolve(narrow["conflicts"][0], "keep_new")
    assert api.memory(narrow)["workflow"] is None
    assert figures(backtest(api, "timestamp_wins", workflow="sales")) == (0, 1, 0, 0)


def test_a_later_repeat_does_not_make_a_rival_more_recent_than_it_was(api):
    *_, conflict = api.clash()
    api.resolve(conflict, "keep_old")
    api.write("deadline is Friday", status=200)
    assert backtest(api, "timestamp_wins")["disagreed"] == 1


def test_conflicts_that_no_write_met_are_not_replayed(api, log_import):
    gone = api.write("deadline is Friday")
    api.remove(gone)
    api.write("deadline is Monday")
    api.restore(gone)
    parent, _ = log_import(["owner is Ann"], ["owner is Bob"])
    request_checks(Memory.objects.filter(agent="importer"), reason="changed", cause=parent)
    run_due_checks()
    result = backtest(api, "timestamp_wins")
    assert (result["conflicts"], result["not_replayed"]) == (0, 2)


def test_it_says_when_there_is_too_little_history(api):
    api.set_policy("timestamp_wins")
    for day in range(ENOUGH_CONFLICTS):
        api.write(f"deadline is day {day}")
    assert backtest(api, "human_in_loop")["enough_history"] is False
    api.write("deadline is never")
    assert backtest(api, "human_in_loop")["enough_history"] is True


def test_an_agent_key_and_an_unknown_policy_are_refused(api, team):
    expect(team.key().get("/api/policies/backtest", {"policy": "ignore"}), 403)
    assert "policy" in expect(api.get("/api/policies/backtest", {"policy": "coin_toss"}), 400)["fields"]
