"""Real threads on real connections."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from conflicts.services.detection import comparison
from conflicts.services.detection.background_checks import run_due_checks
from tests.support.team import Api, expect, run_checks_now

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(api, *calls):
    """Each call gets a client and a thread of its own."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call(Api(api.secret))
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def writing(content, **headers):
    return lambda api: api.post("/api/memories", {"content": content, "agent": "bot"}, headers=headers)


@pytest.fixture(autouse=True)
def turns_for_all(settings):
    settings.CHECKS_AT_ONCE = 8


def meet_in_the_judge(judge, writers):
    """No writer commits until all have fetched their neighbours, which is the worst order."""
    barrier, waited = threading.Barrier(writers), set()

    def wait_once(new, candidates):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            barrier.wait(30)

    judge.while_judging = wait_once


def test_eight_identical_writes_make_one_memory(api, judge):
    api.set_policy("human_in_loop")
    meet_in_the_judge(judge, 8)
    replies = at_once(api, *[writing("Invoices go out on the 5th.")] * 8)
    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [201]
    assert {reply.json()["memory"]["id"] for reply in replies} == {memory["id"] for memory in api.list("memories")}


def test_racing_retries_of_one_idempotency_key_make_one_write(api):
    replies = at_once(api, *[writing("sky is blue", **{"Idempotency-Key": "k"})] * 4)
    assert len({expect(reply, 201)["decision_id"] for reply in replies}) == 1


def test_racing_values_leave_one_active_under_timestamp_wins(api, judge):
    api.set_policy("timestamp_wins")
    api.write("The demo is in room 2.")
    meet_in_the_judge(judge, 6)
    replies = at_once(api, *(writing(f"The demo is in room {number}.") for number in range(3, 9)))
    assert {expect(reply, 201)["check"] for reply in replies} == {"done"}
    latest = max(api.list("memories"), key=lambda memory: memory["stated_at"])
    assert api.recall() == [latest["content"]]


def test_racing_values_all_reach_the_reviewer_under_human_in_loop(api, judge):
    api.set_policy("human_in_loop")
    api.write("The demo is in room 2.")
    meet_in_the_judge(judge, 2)
    at_once(api, writing("The demo is in room 6."), writing("The demo is in room 9."))
    assert len({conflict[side]["id"] for conflict in api.open_conflicts() for side in ("old", "new")}) == 3


def test_of_two_first_writes_one_is_held(api, judge):
    api.set_policy("human_in_loop")
    meet_in_the_judge(judge, 2)
    replies = at_once(api, writing("room is 6"), writing("room is 9"))
    assert sorted(reply.status_code for reply in replies) == [201, 409]


def test_of_racing_decisions_one_wins_and_the_rest_are_told(api):
    _, _, conflict = api.clash()
    actions = ["keep_old", "keep_new"] * 3
    path = f"/api/conflicts/{conflict['id']}/resolve"
    replies = at_once(api, *(lambda api, action=action: api.post(path, {"action": action}) for action in actions))

    (winner,) = [reply.json() for reply in replies if reply.status_code == 200]
    refusals = [expect(reply, 409)["error"] for reply in replies if reply.status_code != 200]
    assert all(f"admin key already chose {winner['resolution']['action']}" in refusal for refusal in refusals)
    assert len(api.recall()) == 1


def test_no_lock_or_transaction_is_held_while_the_judge_runs_and_a_vanished_rival_blocks_nothing(api, judge):
    api.set_policy("human_in_loop")
    friday = api.write("deadline is Friday")

    def delete_meanwhile(new, candidates):
        assert not connection.in_atomic_block
        at_once(api, lambda api: api.remove(friday))

    judge.while_judging = delete_meanwhile
    reply = api.write("deadline is Monday")
    assert (reply["check"], reply["conflicts"]) == ("done", [])


def test_a_write_that_is_overtaken_too_often_is_checked_later(api, judge, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_ROUNDS", 2)
    api.set_policy("human_in_loop")
    arrivals = iter(["sky is blue", "sea is green"])
    judge.while_judging = lambda new, _: new.content == "room is 2" and at_once(api, writing(next(arrivals)))

    held = api.write("room is 2", status=409)
    assert held["check"] == "pending"
    judge.reset()
    run_checks_now()
    assert api.statuses(held) == ["active"]


def test_workers_share_a_backlog_without_checking_anything_twice(api, judge):
    api.set_policy("flag_for_review")
    for number in range(6):
        api.write(f"room is {number}")
    at_once(api, *[lambda api: run_due_checks()] * 3)
    assert len(judge.calls) == 6
    assert sorted(conflict["number"] for conflict in api.open_conflicts()) == list(range(1, 16))


@pytest.mark.parametrize("policy", ["ignore", "timestamp_wins"])
def test_racing_writes_to_one_fact_key_are_all_stored_and_leave_one_active(api, policy):
    api.set_policy(policy)

    def agent(name):
        fact = {"agentId": name, "scope": "team", "factKey": "state"}
        return lambda api: [
            api.post("/v1/memory/write", fact | {"content": f"{name} {n}"}).status_code for n in range(3)
        ]

    assert at_once(api, *(agent(f"agent-{number}") for number in range(16))) == [[201] * 3] * 16
    assert (len(api.list("memories")), len(api.recall())) == (48, 1)
