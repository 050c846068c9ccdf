import pytest

from memories.models import Action, Memory
from memories.services import decision_log
from tests.support.database import nothing_changes
from tests.support.team import run_checks_now


def test_a_write_and_its_policys_effects_are_one_decision(api):
    api.set_policy("timestamp_wins")
    old, new = api.write("room is 2"), api.write("room is 6")
    api.undo(new)
    assert api.statuses(old, new) == ["active", "removed"]
    assert api.list("conflicts")[0]["status"] == "obsolete"


def test_a_decision_is_undone_only_once(api):
    written = api.write("room is 2")
    undo = api.undo(written)
    assert api.undo(written, status=409)["decision_id"] == undo["id"]
    assert api.read(f"decisions/{written['decision_id']}")["undone_by"] == undo["id"]


def test_a_later_change_blocks_an_undo_and_is_named_until_it_is_undone_itself(api):
    friday, monday, conflict = api.clash()
    decision = api.resolve(conflict, "keep_new")
    deletion = api.remove(monday)

    with nothing_changes():
        refusal = api.undo(decision, status=409)
    assert refusal["decision_id"] == deletion["decision_id"]
    assert "delete by admin key" in refusal["error"]

    api.undo(deletion)
    api.undo(decision)
    assert api.statuses(friday, monday) == ["active", "held"]


def test_changes_to_other_memories_and_repeats_block_nothing(api):
    friday, monday, conflict = api.clash()
    decision = api.resolve(conflict, "keep_new")
    api.remove(api.write("room is 2"))
    api.write("deadline is Monday", status=200)
    api.write("deadline is Sunday", status=409)
    api.undo(decision)
    assert api.statuses(friday, monday) == ["active", "held"]


def test_a_follow_up_is_undone_with_its_cause(api):
    friday, monday, conflict = api.clash()
    deletion = api.remove(friday)
    run_checks_now()
    assert api.statuses(monday) == ["active"]

    assert len(api.undo(deletion)["undoes"]) == 2
    assert api.statuses(friday, monday) == ["active", "held"]
    assert [c["id"] for c in api.open_conflicts()] == [conflict["id"]]


def test_an_undo_can_be_undone_again_and_again(api):
    friday, monday, conflict = api.clash()
    latest = decision = api.resolve(conflict, "keep_new")
    for statuses, status in [(["active", "held"], "open"), (["superseded", "active"], "resolved")] * 2:
        latest = api.undo(latest)
        assert (api.statuses(friday, monday), api.list("conflicts")[0]["status"]) == (statuses, status)
    assert api.read(f"decisions/{decision['decision_id']}")["undone_by"] is None


def test_an_undo_that_would_close_a_cycle_is_refused(api, team):
    a = api.write("note a")
    b = api.write("note b", supersedes=a["memory"]["id"])
    c = api.write("note c", supersedes=b["memory"]["id"])
    restoration = api.restore(a)
    first, last = (Memory.objects.get(pk=reply["memory"]["id"]) for reply in (a, c))
    closing = decision_log.apply(
        actor=team.system, action=Action.KEEP_ONE, states={last: last.state.replaced_by(first)}
    )

    with nothing_changes():
        assert api.undo(restoration, status=409)["decision_id"] == str(closing.pk)


def test_only_an_active_memory_supersedes(api, team):
    api.clash()
    friday, monday = Memory.objects.order_by("created_at")
    with pytest.raises(ValueError, match="only by an active one"):
        decision_log.apply(actor=team.system, action=Action.KEEP_NEW, states={friday: friday.state.replaced_by(monday)})
