"""What each policy does to a contradicting write."""

import pytest

from tests.support.team import expect, run_checks_now


def test_ignore_is_the_default_and_asks_no_judge(api, judge):
    api.write("deadline is Friday")
    reply = api.write("deadline is Monday")
    run_checks_now()
    assert (reply["check"], reply["conflicts"], judge.calls) == ("skipped", [], [])
    assert api.recall() == ["deadline is Friday", "deadline is Monday"]


def test_a_workflows_policy_wins_until_it_is_deleted(api):
    api.set_policy("human_in_loop")
    own = api.set_policy("timestamp_wins", workflow="launch")
    api.write("deadline is Friday", workflow="launch")
    assert api.write("deadline is Monday", workflow="launch")["superseded"]

    expect(api.delete(f"/api/policies/{own['id']}"), 204)
    assert api.write("deadline is Sunday", workflow="launch", status=409)["policy"] == "human_in_loop"


def test_setting_a_policy_twice_keeps_one_row(api):
    first = api.set_policy("ignore", webhook_url="https://hooks.example/a")
    second = api.set_policy("planner_wins", workflow=None)
    assert (second["id"], second["workflow"], second["webhook_url"]) == (first["id"], None, None)
    assert [policy["policy"] for policy in api.list("policies")] == ["planner_wins"]


def test_only_admins_see_a_policys_webhook_url(api, team):
    api.set_policy("human_in_loop", webhook_url="https://hooks.example/secret")
    assert api.list("policies")[0]["webhook_url"] == "https://hooks.example/secret"
    assert team.key("reviewer").list("policies")[0]["webhook_url"] is None


def test_human_in_loop_holds_the_write_out_of_recall(api):
    _, reply, conflict = api.clash()
    assert reply["error"] == "Write blocked by conflict resolution policy"
    assert (reply["policy"], reply["memory"]["status"], reply["webhook_fired"]) == ("human_in_loop", "held", False)
    assert (conflict["status"], conflict["old"]["agent"], conflict["resolution"]) == ("open", "planner-bot", None)
    assert [(hit["content"], hit["disputed"]) for hit in api.hits("deadline")] == [("deadline is Friday", True)]


def test_planner_wins_refuses_an_executor_but_keeps_its_write(api):
    api.set_policy("planner_wins")
    api.write("deadline is Friday", role="planner")
    reply = api.write("deadline is Monday", role="executor", status=409)

    assert api.memory(reply)["status"] == "removed"
    resolution = reply["conflicts"][0]["resolution"]
    assert (resolution["action"], resolution["actor"]["kind"]) == ("keep_old", "policy")
    assert api.recall() == ["deadline is Friday"]


@pytest.mark.parametrize("role", ["planner", "observer", None])
def test_planner_wins_stores_anyone_else_and_opens_a_review(api, role):
    api.set_policy("planner_wins")
    api.write("deadline is Friday", role="planner")
    assert api.write("deadline is Monday", role=role)["conflicts"][0]["status"] == "open"
    assert api.recall() == ["deadline is Friday", "deadline is Monday"]


def test_a_planner_is_not_stopped_by_an_executors_refused_attempt(api):
    api.set_policy("planner_wins")
    api.write("deadline is Friday")
    api.write("deadline is Monday", role="executor", status=409)
    assert api.write("deadline is Monday", role="planner")["memory"]["status"] == "active"


def test_a_fact_that_comes_back_has_three_steps_of_history(api):
    api.set_policy("timestamp_wins")
    first, _, last = (api.write(f"Hana's editor is {editor}.") for editor in ("Vim", "Zed", "Vim"))

    assert [memory["content"] for memory in last["superseded"]] == ["Hana's editor is Zed."]
    assert api.recall() == ["Hana's editor is Vim."]
    chain = api.read(f"memories/{first['memory']['id']}/history")["chain"]
    assert [memory["status"] for memory in chain] == ["superseded", "superseded", "active"]


def test_a_backfill_never_displaces_a_newer_fact(api):
    api.set_policy("timestamp_wins")
    current = api.write("The office is on Birch Road", stated_at="2026-04-01T00:00:00Z")
    backfill = api.write("The office is on Quay Street", stated_at="2023-09-01T00:00:00Z")
    assert (backfill["memory"]["status"], backfill["memory"]["superseded_by"]) == (
        "superseded",
        current["memory"]["id"],
    )
    assert api.recall() == ["The office is on Birch Road"]


def test_a_write_that_has_already_expired_retires_nothing(api):
    api.set_policy("timestamp_wins")
    api.write("room is 2")
    api.write("room is 6", expires_at="2020-01-01T00:00:00Z")
    assert api.recall() == ["room is 2"]


def test_a_tie_goes_to_the_later_arrival(api):
    api.set_policy("timestamp_wins")
    for day in ("Friday", "Monday"):
        api.write(f"deadline is {day}", stated_at="2026-04-01T00:00:00Z")
    assert api.recall() == ["deadline is Monday"]


def test_a_write_that_loses_to_any_memory_supersedes_none(api):
    older = api.write("room is 2", stated_at="2020-01-01T00:00:00Z")
    newer = api.write("room is 6", stated_at="2026-01-01T00:00:00Z")
    api.set_policy("timestamp_wins")
    between = api.write("room is 9", stated_at="2023-01-01T00:00:00Z")
    assert api.statuses(older, between, newer) == ["active", "superseded", "active"]


def test_flag_for_review_stores_at_once_and_checks_in_the_background(api, judge):
    api.set_policy("flag_for_review")
    api.write("deadline is Friday")
    reply = api.write("deadline is Monday")
    assert (reply["check"], judge.calls) == ("pending", [])

    run_checks_now()

    (conflict,) = api.open_conflicts()
    assert (conflict["old"]["content"], conflict["new"]["check"]) == ("deadline is Friday", "done")


@pytest.mark.parametrize("policy", ["planner_wins", "timestamp_wins", "human_in_loop"])
def test_a_medium_conflict_is_listed_and_neither_blocks_nor_retires(api, policy):
    api.set_policy(policy)
    api.write("deadline is Friday")
    reply = api.write("deadline is maybe Monday", role="executor")
    assert [(c["severity"], c["status"]) for c in reply["conflicts"]] == [("medium", "open")]
    assert [hit["disputed"] for hit in api.hits("deadline")] == [False, False]


def test_check_says_what_would_happen_and_stores_nothing(api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    reply = expect(api.post("/api/check", {"content": "deadline is Monday", "agent": "bot"}), 200)
    assert [(c["old"]["content"], c["severity"]) for c in reply["conflicts"]] == [("deadline is Friday", "high")]
    assert reply["would_be"] == "held"
    assert (len(api.list("memories")), api.list("conflicts")) == (1, [])
