import pytest

from tests.support.database import nothing_changes
from tests.support.team import expect, run_checks_now


@pytest.mark.parametrize(
    ("action", "statuses", "recalled"),
    [
        ("keep_old", ["active", "removed"], ["deadline is Friday"]),
        ("keep_new", ["superseded", "active"], ["deadline is Monday"]),
        ("keep_both", ["active", "active"], ["deadline is Friday", "deadline is Monday"]),
        ("remove_both", ["removed", "removed"], []),
        ("manual", ["superseded", "superseded"], ["deadline is Sunday"]),
    ],
)
def test_each_action_and_its_undo(api, action, statuses, recalled):
    old, new, conflict = api.clash()

    reply = api.resolve(conflict, action, manual_content="deadline is Sunday", note="Asked the client.")
    run_checks_now()
    assert (reply["status"], reply["resolution"]["action"]) == ("resolved", action)
    assert reply["resolution"]["note"] == "Asked the client."
    assert (api.statuses(old, new), api.recall(), api.open_conflicts()) == (statuses, recalled, [])

    undo = api.undo(reply)
    run_checks_now()
    assert (undo["action"], undo["undoes"]) == ("undo", [reply["decision_id"]])
    assert (api.statuses(old, new), api.recall()) == (["active", "held"], ["deadline is Friday"])
    assert [(c["id"], c["resolution"]) for c in api.open_conflicts()] == [(conflict["id"], None)]


@pytest.mark.parametrize(("fields", "type"), [({}, "commitment"), ({"manual_type": "decision"}, "decision")])
def test_a_manual_replacement_takes_the_new_memorys_type_unless_told(api, fields, type):
    _, _, conflict = api.clash(type="commitment")
    api.resolve(conflict, "manual", manual_content="deadline is Sunday", **fields)
    (hit,) = api.hits("deadline")
    assert (hit["type"], hit["provenance"]) == (type, "corrected")


@pytest.mark.parametrize("text", [None, " ", "x" * 10_001])
def test_manual_without_a_usable_text_changes_nothing(api, text):
    old, new, conflict = api.clash()
    assert "manual_content" in api.resolve(conflict, "manual", manual_content=text, status=400)["fields"]
    assert api.statuses(old, new) == ["active", "held"]


def test_the_second_decision_is_told_who_decided_what(api, team):
    _, _, conflict = api.clash()
    first = team.key("reviewer").resolve(conflict, "keep_old")
    with nothing_changes():
        refusal = api.resolve(conflict, "keep_new", status=409)
    assert "reviewer key already chose keep_old" in refusal["error"]
    assert refusal["decision_id"] == first["decision_id"]


@pytest.fixture
def double_clash(api):
    api.set_policy("human_in_loop")
    deadline, room = api.write("deadline is Friday"), api.write("room is 2")
    held = api.write("deadline is Monday; room is 6", status=409)
    by_old = {conflict["old"]["content"]: conflict for conflict in held["conflicts"]}
    return (deadline, room, held), by_old["deadline is Friday"], by_old["room is 2"]


def test_a_held_write_with_several_conflicts_is_one_review(api, double_clash):
    memories, on_deadline, _ = double_clash
    api.resolve(on_deadline, "keep_new")
    assert api.statuses(*memories) == ["superseded", "superseded", "active"]
    assert [conflict["status"] for conflict in api.list("conflicts")] == ["resolved", "resolved"]


def test_actions_may_differ_as_long_as_they_agree_about_the_write(api, double_clash):
    memories, on_deadline, on_room = double_clash
    assert "disagree" in api.resolve(on_deadline, "keep_new", actions={on_room["id"]: "keep_old"}, status=400)["error"]
    api.resolve(on_deadline, "keep_new", actions={on_room["id"]: "keep_both"})
    assert api.statuses(*memories) == ["superseded", "active", "active"]


def test_a_medium_conflict_never_releases_a_held_write(api):
    api.write("room is maybe 2")
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    held = api.write("deadline is Monday; room is 6", status=409)
    medium = held["conflicts"][1]

    with nothing_changes():
        api.resolve(medium, "keep_new", status=409)
    api.resolve(medium, "keep_both")
    assert api.statuses(held) == ["held"]


@pytest.mark.parametrize(
    ("policy", "action", "standing"), [("planner_wins", "keep_new", "Monday"), ("timestamp_wins", "keep_old", "Friday")]
)
def test_a_reviewer_overturns_a_policy_and_can_take_that_back(api, policy, action, standing):
    api.set_policy(policy)
    api.write("deadline is Friday")
    body = {"content": "deadline is Monday", "agent": "bot", "role": "executor"}
    (conflict,) = expect(api.post("/api/memories", body), 201, 409)["conflicts"]
    before = api.recall()

    overturned = api.resolve(conflict, action)
    assert api.recall() == [f"deadline is {standing}"] != before

    api.undo(overturned)
    assert api.recall() == before
    assert api.read(f"conflicts/{conflict['id']}")["resolution"] == conflict["resolution"]


def test_a_policy_cannot_be_overturned_once_its_winner_has_moved_on(api):
    api.set_policy("timestamp_wins")
    _, second, third = (api.write(f"room is {number}") for number in (2, 6, 9))
    with nothing_changes():
        assert api.resolve(second["conflicts"][0], "keep_old", status=409)["decision_id"] == third["decision_id"]


def test_six_versions_of_a_fact_take_one_decision(api):
    versions = api.flag(*(f"room is {number}" for number in range(6)))
    ids = [reply["memory"]["id"] for reply in versions]

    decision = expect(api.post("/api/conflicts/keep-one", {"keep": ids[3], "retire": ids}), 200)
    assert api.statuses(*versions) == ["superseded"] * 3 + ["active"] + ["removed"] * 2
    assert api.open_conflicts() == []
    with nothing_changes():
        expect(api.post("/api/conflicts/keep-one", {"keep": ids[0], "retire": ids}), 409)

    api.undo(decision)
    assert len(api.open_conflicts()) == 15


def test_a_bulk_action_previews_reports_each_item_and_undoes_as_one(api):
    api.flag("a is 1", "a is 2", "b is 1", "b is 2", "c is 1", "c is merge")
    request = {"ids": [conflict["id"] for conflict in api.open_conflicts()], "action": "recommended"}

    preview = expect(api.post("/api/conflicts/bulk", request | {"preview": True}), 200)
    assert (preview["decision_id"], len(api.open_conflicts())) == (None, 3)

    report = expect(api.post("/api/conflicts/bulk", request), 200)
    assert report["results"] == preview["results"]
    assert [(len(item["changes"]), "merge" in item["error"]) for item in report["results"]] == [
        (1, False),
        (1, False),
        (0, True),
    ]
    assert len(api.open_conflicts()) == 1

    api.undo(report)
    assert len(api.open_conflicts()) == 3


def test_conflicts_can_be_filtered(api):
    api.flag("a is 1", "a is 2", workflow="launch", agent="ann")
    api.flag("b is 1", "b is maybe 2", agent="bob")

    def found(**filters):
        return [conflict["old"]["content"] for conflict in api.list("conflicts", **filters)]

    assert found(workflow="launch") == found(agent="ann") == found(severity="high") == found(q="A IS") == ["a is 1"]
    assert found(date=api.list("memories")[0]["created_at"][:10]) == ["b is 1", "a is 1"]
    assert found(number=2) == ["b is 1"]
    api.recall("a", workflow="launch", limit=1)
    assert found(sort="readers") == ["a is 1", "b is 1"]
    assert found(date="2020-01-01") == found(kind="duplicate") == found(status="resolved") == []
