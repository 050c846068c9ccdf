"""The same text again, the same Idempotency-Key again, and explicit updates."""

from tests.support.team import expect, run_checks_now


def keyed(api, key, content, *statuses, agent="bot"):
    body = {"content": content, "agent": agent}
    return expect(api.post("/api/memories", body, headers={"Idempotency-Key": key}), *statuses)


def test_a_repeat_returns_the_memory_and_advances_its_time_and_expiry(api):
    first = api.write(
        "Invoices go out on the 5th.", stated_at="2025-01-01T00:00:00Z", expires_at="2099-01-01T00:00:00Z"
    )
    again = api.write(
        "Invoices go out on the 5th.",
        "other",
        stated_at="2026-01-01T00:00:00Z",
        expires_at="2100-01-01T00:00:00Z",
        status=200,
    )
    assert (again["duplicate"], again["memory"]["id"]) == (True, first["memory"]["id"])
    assert [again["memory"][name][:4] for name in ("stated_at", "effective_at", "expires_at")] == [
        "2025",
        "2026",
        "2100",
    ]


def test_an_older_repeat_takes_nothing_back(api):
    first = api.write("sky is blue")["memory"]
    again = api.write("sky is blue", stated_at="2020-01-01T00:00:00Z", expires_at="2099-01-01T00:00:00Z", status=200)
    assert (again["memory"]["effective_at"], again["memory"]["expires_at"]) == (first["effective_at"], None)


def test_a_repeated_fact_beats_what_was_said_in_between(api):
    api.set_policy("timestamp_wins")
    api.write("room is 2", stated_at="2024-01-01T00:00:00Z")
    api.write("room is 2", stated_at="2026-01-01T00:00:00Z", status=200)
    api.write("room is 6", stated_at="2025-01-01T00:00:00Z")
    assert api.recall() == ["room is 2"]


def test_the_same_text_with_another_reach_is_no_repeat(api):
    reaches = [{}, {"workflow": "launch"}, {"scope": "private"}, {"scope": "private", "agent": "other"}]
    assert len({api.write("sky is blue", **reach)["memory"]["id"] for reach in reaches}) == 4


def test_a_repeat_of_a_held_write_gets_the_earlier_answer_and_makes_no_work(api, judge):
    _, held, _ = api.clash()
    judge.calls.clear()
    said_at = held["memory"]["stated_at"]
    assert api.write("deadline is Monday", "executor-bot", stated_at=said_at, status=409) == held
    assert (judge.calls, len(api.list("memories"))) == ([], 2)


def test_a_rejected_write_points_to_its_rejection_while_the_winner_stands(api):
    friday, held, conflict = api.clash()
    rejection = api.resolve(conflict, "keep_old")

    again = api.write("deadline is Monday", "executor-bot", status=409)
    assert (again["decision_id"], again["memory"]["id"]) == (rejection["decision_id"], held["memory"]["id"])
    assert api.open_conflicts() == []

    api.remove(friday)
    assert api.write("deadline is Monday", "executor-bot")["memory"]["id"] != held["memory"]["id"]


def test_an_idempotency_key_replays_the_answer_even_after_the_memory_has_moved_on(api):
    api.set_policy("timestamp_wins")
    first = keyed(api, "k1", "room is 2", 201)
    api.write("room is 6")
    replay = keyed(api, "k1", "room is 2", 201)
    assert (replay["memory"]["id"], replay["decision_id"]) == (first["memory"]["id"], first["decision_id"])
    assert api.recall() == ["room is 6"]


def test_an_idempotency_key_belongs_to_one_write_of_one_agent(api):
    keyed(api, "k1", "room is 2", 201)
    assert "different write" in keyed(api, "k1", "room is 6", 422)["error"]
    keyed(api, "k1", "sky is blue", 201, agent="other")


def test_an_author_replaces_its_own_memory_without_a_conflict(api):
    api.set_policy("human_in_loop")
    old = api.write("deadline is Friday")
    new = api.write("deadline is Monday", supersedes=old["memory"]["id"])
    assert (new["conflicts"], new["superseded"][0]["id"]) == ([], old["memory"]["id"])
    assert api.write("deadline is Monday", supersedes=old["memory"]["id"], status=200)["duplicate"]


def test_an_explicit_update_is_still_checked_and_waits_with_its_write(api):
    api.set_policy("human_in_loop")
    own = api.write("deadline is Friday")
    api.write("room is 2", "other")
    held = api.write("deadline is Monday; room is 6", supersedes=own["memory"]["id"], status=409)
    assert api.statuses(own) == ["active"]

    api.resolve(held["conflicts"][0], "keep_new")
    assert api.recall() == ["deadline is Monday; room is 6"]


def test_replacing_another_agents_memory_is_a_high_conflict(api):
    api.set_policy("human_in_loop")
    theirs = api.write("We sell kayaks.", "other")
    held = api.write("We rent out canoes.", supersedes=theirs["memory"]["id"], status=409)
    run_checks_now()
    assert held["conflicts"][0]["severity"] == "high"
    assert api.statuses(theirs, held) == ["active", "held"]


def test_under_ignore_it_just_replaces_unless_it_is_narrower(api):
    theirs = api.write("We sell kayaks.", "other")
    narrow = api.write("We sell paddles.", scope="private", supersedes=theirs["memory"]["id"])
    assert (narrow["superseded"], len(narrow["conflicts"])) == ([], 1)
    assert api.write("We rent out canoes.", supersedes=theirs["memory"]["id"])["superseded"]


def test_a_memory_that_is_gone_cannot_be_replaced(api):
    old = api.write("deadline is Friday")
    api.remove(old)
    assert "no longer active" in api.write("deadline is Monday", supersedes=old["memory"]["id"], status=409)["error"]
