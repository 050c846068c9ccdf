"""A check that failed never reads as "no conflict"."""

import pytest

from conflicts.judges.base import JudgeError, UnsupportedLanguage
from conflicts.models import PendingCheck
from conflicts.services.detection.background_checks import ATTEMPTS_BEFORE_REVIEW, run_due_checks
from memories.services import vectors
from tests.support.team import expect, run_checks_now


def write_while_failing(api, judge, policy, content="deadline is Monday", **fields):
    old = api.write("deadline is Friday")
    api.set_policy(policy)
    judge.failure = JudgeError("out of order")
    return old, expect(api.post("/api/memories", {"content": content, "agent": "bot", **fields}), 201, 409)


@pytest.mark.parametrize(
    ("policy", "role", "at_first", "in_the_end"),
    [
        ("human_in_loop", "planner", "held", ["active", "held"]),
        ("planner_wins", "executor", "held", ["active", "removed"]),
        ("planner_wins", "planner", "active", ["active", "active"]),
        ("timestamp_wins", "executor", "active", ["superseded", "active"]),
        ("flag_for_review", "executor", "active", ["active", "active"]),
    ],
)
def test_the_write_is_kept_and_its_policy_applied_later(api, judge, policy, role, at_first, in_the_end):
    old, new = write_while_failing(api, judge, policy, role=role)
    run_checks_now()
    assert (api.memory(new)["check"], api.memory(new)["status"]) == ("pending", at_first)

    judge.failure = None
    run_checks_now()
    assert (api.memory(new)["check"], api.statuses(old, new)) == ("done", in_the_end)
    assert len(api.list("conflicts")) == 1


@pytest.mark.parametrize(("rival", "in_the_end"), [("room is 2", "held"), ("cake is lemon", "active")])
def test_a_rule_that_passes_one_conflict_does_not_let_an_unchecked_write_through(api, judge, rival, in_the_end):
    api.write(rival, "other")
    named = api.write("Lunch at noon", "planner")
    api.set_policy("human_in_loop")
    api.add_rule("keep_both", kind="update")
    judge.failure = JudgeError("out of order")

    new = api.write("room is 6", supersedes=named["memory"]["id"], status=409)

    judge.failure = None
    run_checks_now()
    assert (api.memory(new)["check"], api.statuses(named, new)) == ("done", ["active", in_the_end])


def test_an_innocent_held_write_is_released_once_checked(api, judge):
    _, new = write_while_failing(api, judge, "human_in_loop", "room is 2")
    judge.failure = None
    run_checks_now()
    assert api.statuses(new) == ["active"]


def test_a_retry_waits_its_turn(api, judge):
    write_while_failing(api, judge, "timestamp_wins")
    run_due_checks()
    judge.calls.clear()
    run_due_checks()
    assert judge.calls == []


def test_after_bounded_retries_a_held_write_goes_to_a_reviewer(api, judge):
    _, new = write_while_failing(api, judge, "human_in_loop", "room is 2")
    for _ in range(ATTEMPTS_BEFORE_REVIEW):
        assert api.open_conflicts() == []
        run_checks_now()

    (review,) = api.open_conflicts(severity="high")
    assert "could not be checked" in review["title"]
    assert not PendingCheck.objects.exists()

    judge.failure = None
    api.resolve(review, "keep_both")
    run_checks_now()
    assert (api.memory(new)["status"], api.memory(new)["check"]) == ("active", "done")


def test_an_unexpected_error_is_logged_without_the_text(api, judge, caplog):
    api.write("deadline is Friday")
    api.set_policy("timestamp_wins")
    judge.failure = KeyError("deadline is Monday")
    assert api.write("deadline is Monday")["check"] == "pending"
    assert "KeyError" in caplog.text
    assert "Monday" not in caplog.text


@pytest.mark.parametrize(("policy", "check"), [("ignore", "skipped"), ("timestamp_wins", "done")])
def test_a_write_survives_a_broken_embedder(api, monkeypatch, policy, check):
    api.set_policy(policy)
    with monkeypatch.context() as broken:
        broken.setattr(vectors, "embed", lambda text: 1 / 0)
        reply = api.write("deadline is Friday")
    assert reply["check"] == "pending"
    run_checks_now()
    assert (api.memory(reply)["check"], api.recall()) == (check, ["deadline is Friday"])


def test_unreadable_text_is_stored_and_marked(api, judge):
    api.set_policy("human_in_loop")
    judge.failure = UnsupportedLanguage()
    reply = api.write("仓库周日不营业")
    assert (reply["check"], reply["memory"]["status"]) == ("unsupported", "active")


def test_a_dry_check_that_fails_says_so(api, judge):
    write_while_failing(api, judge, "ignore")
    assert (
        "check failed" in expect(api.post("/api/check", {"content": "deadline is Sunday", "agent": "b"}), 503)["error"]
    )
