"""Which memories a scan compares."""

import pytest

from conflicts.judges.base import UnsupportedLanguage
from memories.services import vectors
from tests.scans.support import days_ago, open_pairs, scan, start, write_earlier
from tests.support.database import nothing_changes


def test_a_day_is_compared_with_what_came_before_and_with_itself_but_old_never_with_old(api):
    write_earlier(api, "office is Oslo", days=3)
    write_earlier(api, "office is Lima", days=2)
    write_earlier(api, "deadline is Friday", days=2)
    for content in ["deadline is Monday", "room is 2", "room is 6"]:
        api.write(content)

    result = scan(api)

    assert open_pairs(api) == [("deadline is Friday", "deadline is Monday"), ("room is 2", "room is 6")]
    assert (result["status"], result["found"], result["opened"]) == ("done", 2, 2)
    assert result["progress"] == {"done": 3, "total": 3, "seconds_left": None}
    assert len(api.recall()) == 6


def test_a_past_day_leaves_out_later_arrivals_and_all_covers_everything(api):
    write_earlier(api, "office is Oslo", days=3)
    write_earlier(api, "office is Lima", days=2)
    api.write("office is Rome")

    assert scan(api, date=days_ago(2))["found"] == 1
    assert scan(api, all=True)["found"] == 2


def test_a_scan_applies_no_policy(api):
    replies = api.write("deadline is Friday"), api.write("deadline is Monday")
    api.set_policy("timestamp_wins")

    assert scan(api)["opened"] == 1
    assert api.statuses(*replies) == ["active", "active"]


def test_scanning_again_keeps_decisions_and_numbers_and_neither_embeds_nor_rejudges(api, judge, monkeypatch):
    for content in ["deadline is Friday", "deadline is Monday", "room is 2", "room is maybe 6"]:
        api.write(content)
    assert (scan(api)["opened"], len(api.open_conflicts())) == (1, 2)
    api.resolve(api.open_conflicts()[0], "keep_both")
    before = api.list("conflicts")
    judge.calls.clear()
    monkeypatch.setattr(vectors, "embed", None)

    again = scan(api)

    assert (again["status"], again["found"]) == ("done", 0)
    assert api.list("conflicts") == before
    judged = {(candidate, new) for new, candidates in judge.calls for candidate in candidates}
    assert ("deadline is Friday", "room is 2") in judged
    assert ("deadline is Friday", "deadline is Monday") not in judged


PRIVATE = {"scope": "private"}


@pytest.mark.parametrize(
    ("old", "new", "paired"),
    [
        ({"workflow": "a"}, {}, True),
        ({}, {"workflow": "a"}, True),
        ({"workflow": "a"}, {"workflow": "b"}, False),
        ({"agent": "ann", **PRIVATE}, {"agent": "bob"}, True),
        ({"agent": "ann"}, {"agent": "bob", **PRIVATE}, True),
        ({"agent": "ann", **PRIVATE}, {"agent": "ann", **PRIVATE}, True),
        ({"agent": "ann", **PRIVATE}, {"agent": "bob", **PRIVATE}, False),
        ({"agent": "ann", "workflow": "a", **PRIVATE}, {"agent": "bob", "workflow": "b"}, False),
    ],
)
def test_two_memories_are_paired_if_some_agent_could_recall_both(api, old, new, paired):
    api.write("deadline is Friday", **old)
    api.write("deadline is Monday", **new)

    assert scan(api)["found"] == paired


def test_no_call_to_the_judge_holds_the_private_text_of_two_agents(api, judge):
    api.write("deadline is ann's secret", "ann", **PRIVATE)
    api.write("deadline is bob's secret", "bob", **PRIVATE)
    api.write("deadline is Friday", "cy")
    api.write("deadline is Monday", "cy")

    assert scan(api)["found"] == 5
    assert all(len(candidates) == 1 for _, candidates in judge.calls if "secret" in str(candidates))


def test_the_scan_of_a_workflow_also_meets_wider_memories_that_came_later(api):
    api.write("deadline is Friday", workflow="a")
    api.write("deadline is Monday")
    api.write("room is 2", workflow="b")
    api.write("room is 6", workflow="b")

    assert scan(api, workflow="a")["progress"]["total"] == 1
    assert open_pairs(api) == [("deadline is Friday", "deadline is Monday")]


def test_an_agent_key_scans_only_its_own_memories_against_what_it_may_read(team, api, judge):
    ann = team.key(agent="ann")
    api.write("deadline is bob's secret", "bob", **PRIVATE)
    api.write("deadline is Friday", "bob")
    ann.write("deadline is Monday", "ann")
    everyones = start(api, date=days_ago(1))

    own = scan(ann)

    assert (own["agent"], own["found"]) == ("ann", 1)
    assert "secret" not in str(judge.calls)
    assert [listed["id"] for listed in ann.list("scans")] == [own["id"]]
    assert ann.get(f"/api/scans/{everyones['id']}").status_code == 404
    shared = team.key()
    with nothing_changes():
        start(ann, agent="bob", status=403)
        start(shared, status=403)


def test_a_language_that_the_judge_cannot_read_is_counted(api, judge):
    api.write("仓库周日不营业")
    judge.failure = UnsupportedLanguage()

    result = scan(api)

    assert (result["status"], result["unsupported"]) == ("done", 1)


@pytest.mark.parametrize(
    "fields", [{"date": "2026-13-45"}, {"date": "9999-12-31"}, {"date": 5}, {"date": "2026-01-01", "all": True}]
)
def test_a_bad_day_is_refused(api, fields):
    assert start(api, status=400, **fields)["fields"].keys() <= {"date", "all"}
    assert api.list("scans") == []


def test_two_workflows_memories_never_share_a_call_to_the_judge(api, judge):
    for content, workflow in (("room is 1", "a"), ("room is 2", "b"), ("room is 3", None)):
        api.write(content, workflow=workflow)
    scan(api)
    calls = [candidates for new, candidates in judge.calls if new == "room is 3" and candidates]
    assert sorted(calls) == [["room is 1"], ["room is 2"]]
