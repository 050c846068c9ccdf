import pytest

from conflicts.judges.base import JudgeError
from conflicts.services.summaries import foreground
from tests.scans.support import days_ago
from tests.support.database import nothing_changes

FRIDAY, MONDAY, TUESDAY = (f"deadline is {day}" for day in ("Friday", "Monday", "Tuesday"))


@pytest.mark.parametrize(
    ("action", "named", "active", "expired"),
    [
        ("keep_old", {"deleted": 1}, [FRIDAY], []),
        ("keep_new", {"deleted": 0}, [MONDAY], []),
        ("keep_both", {}, [FRIDAY, MONDAY], []),
        ("remove_both", {"deleted_old": 0, "deleted_new": 1}, [], []),
        ("manual", {"deleted_old": 0, "deleted_new": 1}, [TUESDAY], []),
        ("expire_old", {"expired_old": 0}, [MONDAY], [FRIDAY]),
        ("expire_new", {"expired_new": 1}, [FRIDAY], [MONDAY]),
        ("expire_both", {"expired_old": 0, "expired_new": 1}, [], [FRIDAY, MONDAY]),
    ],
)
def test_each_action_does_what_it_says_and_can_be_undone(api, ann, action, named, active, expired):
    sides = ann.clash()

    reply = ann.resolve(0, action, manual_content=TUESDAY)

    assert reply.items() >= {key: sides[side] for key, side in named.items()}.items()
    assert (ann.recall(status="active"), ann.recall(status="expired"), ann.conflicts()) == (active, expired, [])
    api.undo(reply)
    assert (ann.recall(status="active"), len(ann.conflicts())) == ([FRIDAY, MONDAY], 1)


def test_manual_stores_one_corrected_memory_and_changes_nothing_if_its_text_is_bad(ann):
    ann.clash()
    for content in (" ", "x" * 10_001):
        assert ann.resolve(0, "manual", 422, manual_content=content)["detail"][0]["loc"] == ["body", "manual_content"]

    reply = ann.resolve(0, "manual", manual_content=TUESDAY, manual_type="unheard-of")

    [memory] = ann.call("recall/recent")["memories"]
    assert (memory["id"], memory["type"], memory["provenance"]) == (reply["new_memory_id"], "fact", "corrected")


def test_restoring_what_a_resolution_expired_reopens_the_conflict(ann):
    old, _ = ann.clash()
    ann.resolve(0, "expire_old")
    assert ann.call("recall/recent", status="expired")["memories"][0]["expired_by"] == "conflict-resolution"

    ann.call(f"memories/{old}/restore")

    assert [entry["index"] for entry in ann.conflicts()] == [0]


def test_an_index_never_shifts_and_a_decision_outlives_a_rescan(ann):
    ann.clash("deadline")
    ann.clash("launch")
    ann.resolve(0, "keep_both")

    ann.clash("audit")

    listed = [(entry["index"], entry["new_content"]) for entry in ann.conflicts()]
    assert listed == [(1, "launch is Monday"), (2, "audit is Monday")]
    with nothing_changes():
        assert "already chose keep_both" in ann.resolve(0, "keep_new", 409)["detail"]["message"]
        for index in (3, 10**30):
            ann.resolve(index, "keep_new", 404)
        ann.resolve(1, "keep_new", 404, date=days_ago(1))


def test_a_day_with_nothing_written_has_no_report(ann):
    ann.clash()

    assert ann.call("daily-summary", date=days_ago(1))["summary"] == {"status": "no_sessions"}
    assert ann.call("conflicts/generate", date=days_ago(-1))["conflicts"] == {"status": "no_sessions"}
    assert ann.conflicts(date=days_ago(1)) == []


def test_a_failed_check_is_an_error_and_not_an_empty_report(ann, judge):
    ann.remember(FRIDAY)
    ann.remember(MONDAY)
    judge.failure = JudgeError("Down.")

    for route in ("daily-summary", "conflicts/generate"):
        assert ann.call(route, 503)["detail"]["error"] == "MemoryOperationError"

    judge.reset()
    assert ann.call("daily-summary")["conflicts"]["conflict_count"] == 1


def test_a_scan_that_takes_too_long_says_how_far_it_is(ann, monkeypatch):
    ann.remember(FRIDAY)
    monkeypatch.setattr(foreground, "PATIENCE_SECONDS", -1)

    assert "0 of 1 memories" in ann.call("conflicts/generate", 503)["detail"]["message"]


def test_an_agent_key_neither_releases_a_held_write_nor_retires_the_teams_memory(team, api, activate):
    ann = activate(team.key())
    api.write("room is 2", "bob")
    ann.remember("room is 6")
    ann.call("conflicts/generate")
    api.set_policy("human_in_loop")
    ann.remember(FRIDAY)
    ann.call("remember", 409, content=MONDAY)

    with nothing_changes():
        for index in (0, 1):
            for action in ("keep_new", "expire_old"):
                ann.resolve(index, action, 403)

    ann = activate(api)
    ann.resolve(1, "expire_new")
    assert MONDAY not in ann.recall()


def test_what_a_policy_settled_is_not_overturned(api, ann):
    api.set_policy("timestamp_wins")
    ann.clash()

    ann.resolve(0, "keep_old", 409)

    assert (ann.conflicts(), ann.recall()) == ([], [MONDAY])
