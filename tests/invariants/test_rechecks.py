"""A pair has one conflict row, and no change of status leaves a memory unchecked or a held write stranded."""

from conflicts.models import PendingCheck
from tests.support.team import run_checks_now


def test_a_new_check_neither_reopens_nor_renumbers_a_resolved_pair(api):
    _, monday, conflict = api.clash()
    api.resolve(conflict, "keep_both")
    api.remove(monday)
    api.restore(monday)
    run_checks_now()
    assert [(c["number"], c["status"]) for c in api.list("conflicts")] == [(conflict["number"], "resolved")]


def test_a_conflict_whose_sides_are_deleted_is_obsolete_until_both_are_back(api):
    sides = api.flag("deadline is Friday", "deadline is Monday")
    (conflict,) = api.open_conflicts()
    for side in sides:
        api.remove(side)
    assert api.list("conflicts")[0]["status"] == "obsolete"
    assert "obsolete" in api.resolve(conflict, "keep_new", status=409)["error"]

    for side in sides:
        assert api.open_conflicts() == []
        api.restore(side)
    assert [c["id"] for c in api.open_conflicts()] == [conflict["id"]]


def test_restoring_a_loser_opens_the_question_again(api):
    friday, _, conflict = api.clash()
    api.resolve(conflict, "keep_new")
    restoration = api.restore(friday)
    assert len(api.open_conflicts()) == 1

    api.undo(restoration)
    assert api.list("conflicts")[0]["resolution"]["action"] == "keep_new"


def test_a_restored_memory_is_checked_against_what_arrived_meanwhile_and_no_policy_overrules_it(api):
    api.set_policy("timestamp_wins")
    friday = api.write("deadline is Friday")
    api.remove(friday)
    monday = api.write("deadline is Monday")
    api.restore(friday)
    run_checks_now()

    (conflict,) = api.open_conflicts()
    assert conflict["description"] == "“Friday” became “Monday”."
    assert api.statuses(friday, monday) == ["active", "active"]


def test_a_second_held_write_goes_on_to_face_the_winner(api):
    _, six, conflict = api.clash("room", "2", "6")
    nine = api.write("room is 9", status=409)
    api.resolve(conflict, "keep_new")
    assert PendingCheck.objects.filter(memory=nine["memory"]["id"]).exists()

    run_checks_now()
    (waiting,) = api.open_conflicts()
    assert (waiting["old"]["id"], waiting["new"]["status"]) == (six["memory"]["id"], "held")


def test_a_held_write_may_be_the_older_side(api):
    _, six, _ = api.clash("room", "2", "6")
    api.resolve(api.write("room is 9", status=409)["conflicts"][0], "keep_new")
    run_checks_now()

    (waiting,) = api.open_conflicts()
    assert waiting["old"]["id"] == six["memory"]["id"]
    api.resolve(waiting, "keep_old")
    assert api.recall() == ["room is 6"]


def test_a_manual_replacement_is_checked_too(api):
    api.write("room is 2")
    api.resolve(api.clash()[2], "manual", manual_content="deadline is Sunday; room is 6")
    run_checks_now()
    assert api.open_conflicts()[0]["old"]["content"] == "room is 2"
