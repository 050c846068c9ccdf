"""Nothing is retired without a person unless all of it has stopped being true."""

import pytest

from conflicts.judges.base import JudgeError
from tests.support.team import run_checks_now

MORE, LESS = "home is Leeds; diet is vegan", "home is York"
BACKFILL = {"stated_at": "2020-01-01T00:00:00Z"}


@pytest.fixture(autouse=True)
def timestamp_wins(api):
    api.set_policy("timestamp_wins")


@pytest.mark.parametrize(
    ("old", "new", "fields", "statuses"),
    [
        (MORE, LESS, {}, ["active", "active"]),
        (LESS, MORE, BACKFILL, ["active", "active"]),
        (LESS, MORE, {}, ["superseded", "active"]),
        (MORE, LESS, BACKFILL, ["active", "superseded"]),
    ],
)
def test_only_a_whole_loser_is_retired_as_the_dry_check_and_the_backtest_say(api, old, new, fields, statuses):
    first = api.write(old)
    assert api.check(new, **fields)["would_be"] == statuses[1]
    second = api.write(new, **fields)
    assert api.statuses(first, second) == statuses
    settled = statuses.count("superseded")
    assert len(api.open_conflicts()) == 1 - settled
    api.erase(first)
    assert api.read("policies/backtest", policy="timestamp_wins")["settled"] == settled


@pytest.mark.parametrize(("old", "new", "fields"), [(MORE, LESS, {}), (LESS, MORE, BACKFILL)])
def test_a_retried_check_spares_it_too(api, judge, old, new, fields):
    first = api.write(old)
    judge.failure = JudgeError("down")
    second = api.write(new, **fields)
    judge.failure = None
    run_checks_now()
    assert (api.statuses(first, second), len(api.open_conflicts())) == (["active", "active"], 1)


def test_a_write_retires_one_rival_and_leaves_another_to_a_reviewer(api):
    replies = [api.write(text) for text in (MORE, "car is red", "home is York; car is blue")]
    assert api.statuses(*replies) == ["active", "superseded", "active"]


@pytest.mark.parametrize(
    ("finding", "fields"),
    [({"partial": True}, {}), ({"partial": True}, BACKFILL), ({"old_span": "not in the text"}, {})],
)
def test_a_judge_that_quotes_nothing_or_misquotes_still_protects_the_memory(api, alter_findings, finding, fields):
    alter_findings(**finding)
    api.write("home is Leeds")
    [foreseen], [conflict] = api.check(LESS, **fields)["conflicts"], api.write(LESS, **fields)["conflicts"]
    for found in (foreseen, conflict):
        assert (found["partial"], found["old_span"], found["recommendation"]) == (True, "", "merge")
    assert (conflict["status"], conflict["merge_needs_editing"]) == ("open", True)


@pytest.mark.parametrize(
    ("agent", "text", "status"),
    [("bot", LESS, "superseded"), ("other", LESS, "active"), ("other", "home is maybe York", "active")],
)
def test_only_its_author_replaces_all_of_it_by_asking(api, agent, text, status):
    first = api.write(MORE, "bot", fact_key="home")
    api.write(text, agent, fact_key="home")
    assert api.statuses(first) == [status]


def test_planner_wins_refuses_a_write_that_says_more_and_quotes_what_clashed(api):
    api.set_policy("planner_wins")
    api.write(LESS, role="planner")
    refused = api.write(MORE, role="executor", status=409)
    assert (refused["memory"]["status"], refused["conflicts"][0]["new_span"]) == ("removed", "home is Leeds")
