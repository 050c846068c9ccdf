import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conflicts.judges.base import JudgeError
from conflicts.models import PendingCheck
from conflicts.services.detection.background_checks import run_due_checks
from memories.models import Action, Memory
from memories.services import decision_log
from tests.support.team import expect
from tests.transfer.conftest import json_lines, run_import

RIGHT = ["budget is right", "deadline is right", "owner is right"]
WRONG = ["budget is wrong", "deadline is wrong", "owner is wrong"]


def made_at(api, reply):
    return api.read(f"decisions/{reply['decision_id']}")["created_at"]


def blockers(rollback):
    return {entry["decision"]: entry["blocker"] for entry in rollback["left_alone"]}


def test_rolling_back_an_agent_brings_back_what_it_retired_and_can_be_undone(api, overwritten, roll_back):
    true, wrong = overwritten
    rollback = roll_back(agent="bad-bot", note="Deploy 81")

    assert api.recall() == RIGHT
    assert api.statuses(*wrong) == ["removed"] * 3
    assert rollback["reverted"] == [reply["decision_id"] for reply in reversed(wrong)]
    logged = api.read(f"decisions/{rollback['decision_id']}")
    assert (logged["action"], logged["note"]) == ("rollback", "Deploy 81")

    api.undo(rollback)
    assert api.recall() == WRONG
    assert api.memory(true[0])["superseded_by"] == wrong[0]["memory"]["id"]
    assert {conflict["status"] for conflict in api.list("conflicts")} == {"resolved"}
    assert len(roll_back(agent="bad-bot")["reverted"]) == 3


def test_a_preview_changes_nothing_and_says_what_the_rollback_then_does(api, overwritten, roll_back):
    preview = roll_back(agent="bad-bot", preview=True)
    assert preview["decision_id"] is None
    assert api.recall() == WRONG

    rollback = roll_back(agent="bad-bot", token=preview["token"])
    logged = api.read(f"decisions/{rollback['decision_id']}")["changes"]
    assert len(logged) == 6
    assert preview["changes"] == logged[::-1]


def test_an_agent_that_overwrote_one_fact_again_and_again_is_rolled_back_to_the_start(api, overwritten, roll_back):
    api.write("deadline is worse", "bad-bot")
    api.write("deadline is worst", "bad-bot")
    roll_back(agent="bad-bot")
    assert api.recall() == RIGHT


def test_an_agents_deletions_and_held_writes_go_too(api, team, roll_back):
    own = api.write("colour is red", "executor-bot")
    _, held, _ = api.clash()
    team.key(agent="executor-bot").remove(own)
    roll_back(agent="executor-bot", since=made_at(api, held))
    assert api.statuses(own, held) == ["active", "removed"]
    assert api.open_conflicts() == []


def test_the_window_includes_both_of_its_ends(api, overwritten, roll_back):
    moment = made_at(api, overwritten[1][1])
    roll_back(agent="bad-bot", since=moment, until=moment)
    assert api.recall() == ["budget is wrong", "deadline is wrong", "owner is right"]


def test_a_follow_up_goes_with_its_cause_even_from_outside_the_window(api, judge, roll_back):
    api.set_policy("timestamp_wins")
    api.write("deadline is right", "good-bot")
    judge.failure = JudgeError("down")
    wrong = api.write("deadline is wrong", "bad-bot")
    judge.failure = None
    run_due_checks()
    assert api.recall() == ["deadline is wrong"]

    assert len(roll_back(agent="bad-bot", until=made_at(api, wrong))["reverted"]) == 2
    assert api.recall() == ["deadline is right"]


def test_what_a_later_decision_depends_on_is_left_alone_and_blocks_earlier_ones(api, overwritten, roll_back):
    first = overwritten[1][0]
    second = api.write("deadline is worse", "bad-bot")
    fix = api.write("deadline is fixed", "good-bot")

    rollback = roll_back(agent="bad-bot")

    assert api.recall() == ["budget is right", "deadline is fixed", "owner is right"]
    assert blockers(rollback) == {
        second["decision_id"]: fix["decision_id"],
        first["decision_id"]: second["decision_id"],
    }


def test_a_write_after_the_blocker_is_still_reverted(api, overwritten, roll_back):
    fix = api.write("deadline is fixed", "good-bot")
    api.write("deadline is worse", "bad-bot")
    assert list(blockers(roll_back(agent="bad-bot")).values()) == [fix["decision_id"]]
    assert "deadline is fixed" in api.recall()


def test_a_later_decision_that_was_undone_blocks_nothing(api, overwritten, roll_back):
    api.undo(api.write("deadline is fixed", "good-bot"))
    assert roll_back(agent="bad-bot")["left_alone"] == []
    assert api.recall() == RIGHT


def test_an_erased_memory_stays_erased(api, overwritten, roll_back):
    true, wrong = overwritten
    erasure = api.erase(true[0])
    assert blockers(roll_back(agent="bad-bot")) == {wrong[0]["decision_id"]: erasure["decision_id"]}
    assert api.statuses(*true) == ["erased", "active", "active"]


def test_a_decision_whose_reversal_would_close_a_cycle_is_left_alone(api, team, overwritten, roll_back):
    true, wrong = overwritten
    reviewer = team.key("reviewer")
    restore = reviewer.restore(true[0])
    reviewer.remove(wrong[1])
    with decision_log.locked(team.organisation):
        winner, loser = (Memory.objects.get(pk=reply["memory"]["id"]) for reply in (true[0], wrong[0]))
        swap = decision_log.apply(
            actor=team.system, action=Action.KEEP_ONE, states={loser: loser.state.replaced_by(winner)}
        )

    assert blockers(roll_back(reviewer="reviewer key")) == {restore["decision_id"]: str(swap.pk)}
    assert api.statuses(true[0], wrong[1]) == ["active", "active"]
    assert api.undo(restore, status=409)["decision_id"] == str(swap.pk)


def test_rolling_back_a_policy_spares_the_writes_that_it_only_let_through(api, overwritten, roll_back):
    api.write("colour is red", "bad-bot")
    roll_back(policy="timestamp_wins")
    assert api.recall() == sorted([*RIGHT, "colour is red"])


def test_a_policy_can_be_rolled_back_in_one_workflow(api, roll_back):
    api.set_policy("timestamp_wins")
    for workflow in ("sales", "support"):
        api.write(f"{workflow} lead is Ann", workflow=workflow)
        api.write(f"{workflow} lead is Bob", workflow=workflow)
    roll_back(policy="timestamp_wins", workflow="sales")
    assert api.recall() == ["sales lead is Ann", "support lead is Bob"]


def test_rolling_back_a_reviewer_reopens_their_reviews_and_spares_their_writes(api, team, roll_back):
    reviewer = team.key("reviewer")
    old, new, theirs = api.clash("deadline")
    *_, anothers = api.clash("owner")
    reviewer.resolve(theirs, "keep_new")
    api.resolve(anothers, "keep_new")
    written = reviewer.write("colour is red")

    roll_back(reviewer="Reviewer Key")

    assert api.statuses(old, new, written) == ["active", "held", "active"]
    assert [conflict["id"] for conflict in api.open_conflicts()] == [theirs["id"]]


def test_a_reviewers_undo_is_reverted_unless_it_undid_their_own_decision(api, team, roll_back):
    reviewer = team.key("reviewer")
    anothers, regretted, redone = (api.write(f"{subject} is set") for subject in ("deadline", "owner", "budget"))
    reviewer.undo(anothers)
    reviewer.undo(reviewer.remove(regretted))
    reviewer.undo(api.undo(reviewer.remove(redone)))

    roll_back(reviewer="reviewer key")

    assert api.statuses(anothers, regretted, redone) == ["active"] * 3


def test_one_blocked_item_of_a_bulk_action_keeps_no_other(api, team, roll_back):
    (_, kept, first), (_, reopened, second) = api.clash("deadline"), api.clash("owner")
    body = {"ids": [first["id"], second["id"]], "action": "keep_new"}
    bulk = expect(team.key("reviewer").post("/api/conflicts/bulk", body), 200)
    api.remove(kept)

    rollback = roll_back(reviewer="reviewer key")

    assert api.statuses(kept, reopened) == ["removed", "held"]
    assert len(rollback["left_alone"]) == 1
    assert bulk["decision_id"] not in rollback["reverted"]


def test_an_import_is_rolled_back_with_all_its_batches(api, log_import, roll_back):
    parent, _ = log_import(["a is 1", "b is 2"], ["c is 3"])
    log_import(["d is 4"])
    rollback = roll_back(**{"import": str(parent.pk)})
    assert api.recall() == ["d is 4"]
    assert rollback["reverted"][-1] == str(parent.pk)

    api.undo(rollback)
    assert len(api.recall()) == 4


def test_an_uploaded_file_can_be_rolled_back_and_imported_again(api, roll_back):
    rows = json_lines("a is 1", "b is 2")
    roll_back(**{"import": run_import(api, rows, agent="notes")["decision_id"]})
    assert api.recall() == []
    run_import(api, rows, agent="notes")
    assert api.recall() == ["a is 1", "b is 2"]


def test_an_imported_memory_that_was_changed_since_keeps_no_other_of_its_batch(api, log_import, roll_back):
    parent, rows = log_import(["a is 1", "b is 2"], ["c is 3"])
    selection = {"import": str(parent.pk)}
    api.set_policy("timestamp_wins")
    update = api.write("a is 9")

    rollback = roll_back(**selection)
    assert api.statuses(*rows.values()) == ["superseded", "removed", "removed"]
    assert [entry["memory"] for entry in rollback["left_alone"]] == [rows["a is 1"]["memory"]["id"]]
    assert roll_back(**selection)["left_alone"] == rollback["left_alone"]

    api.undo(update)
    assert roll_back(**selection)["left_alone"] == []
    assert api.recall() == []


def test_a_token_keeps_out_what_arrived_after_the_preview(api, overwritten, roll_back):
    preview = roll_back(agent="bad-bot", preview=True)
    api.write("colour is red", "bad-bot")
    roll_back(agent="bad-bot", token=preview["token"])
    assert api.recall() == sorted([*RIGHT, "colour is red"])


def test_a_token_refuses_when_more_would_be_reverted_than_was_previewed(api, overwritten, roll_back):
    fix = api.write("deadline is fixed", "good-bot")
    preview = roll_back(agent="bad-bot", preview=True)
    api.undo(fix)
    assert "since the preview" in roll_back(agent="bad-bot", token=preview["token"], status=409)["error"]
    assert api.recall() == WRONG


def test_a_rollback_of_nothing_logs_nothing(api, overwritten, roll_back):
    roll_back(agent="bad-bot")
    decisions = api.list("decisions")
    assert roll_back(agent="bad-bot")["decision_id"] is None
    assert api.list("decisions") == decisions


def test_what_comes_back_is_checked_against_what_is_active_now(overwritten, roll_back):
    roll_back(agent="bad-bot")
    assert sorted(PendingCheck.objects.values_list("memory__content", flat=True)) == RIGHT


def test_redoing_an_undo_is_refused_if_its_target_was_undone_again_since(api):
    api.flag("deadline is Friday", "deadline is Monday")
    kept_both = api.resolve(api.open_conflicts()[0], "keep_both")
    redo = api.undo(api.undo(kept_both))
    again = api.undo(kept_both)
    assert api.undo(redo, status=409)["decision_id"] == again["decision_id"]


def test_a_preview_takes_as_many_queries_for_many_decisions_as_for_few(api, overwritten, roll_back):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            roll_back(agent="bad-bot", preview=True)
        return len(captured)

    few = queries()
    for number in range(5):
        api.write(f"deadline is day {number}", "bad-bot")
    assert queries() == few


def test_undoing_the_rollback_of_a_long_chain_takes_as_many_queries_as_for_a_short_one(api, roll_back):
    def queries(agent, length):
        chain = [api.write("version 0", agent, workflow=agent)]
        for number in range(1, length):
            chain.append(api.write(f"version {number}", agent, workflow=agent, supersedes=chain[-1]["memory"]["id"]))
        rollback = roll_back(agent=agent)
        with CaptureQueriesContext(connection) as captured:
            api.undo(rollback)
        count = len(captured)
        ids = [reply["memory"]["id"] for reply in chain]
        assert [api.memory(reply)["superseded_by"] for reply in chain] == [*ids[1:], None]
        return count

    assert queries("short", 2) == queries("long", 6)


def test_only_an_admin_of_the_organisation_rolls_back(api, team, outsiders, overwritten, log_import):
    for role in ("agent", "reviewer"):
        expect(team.key(role).post("/api/rollbacks", {"agent": "bad-bot", "preview": True}), 403)
    assert expect(outsiders.api.post("/api/rollbacks", {"agent": "bad-bot"}), 200)["reverted"] == []
    assert api.recall() == WRONG
    expect(outsiders.api.post("/api/rollbacks", {"import": str(log_import(["a is 1"])[0].pk)}), 404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "exactly one"),
        ({"agent": "bot", "policy": "timestamp_wins"}, "exactly one"),
        ({"policy": "coin_toss"}, "policy:"),
        ({"import": "latest"}, "import:"),
        ({"reviewer": "ann", "workflow": "sales"}, "workflow:"),
        ({"agent": "bot", "since": "2026-02-30T00:00Z"}, "since:"),
        ({"agent": "bot", "since": "2026-02-02T00:00Z", "until": "2026-02-01T00:00Z"}, "ends before"),
        ({"agent": "bot", "token": "9" * 40}, "token:"),
        ({"agent": "bot", "token": ""}, "token:"),
    ],
)
def test_bad_input_names_its_cause(roll_back, body, cause):
    assert cause in roll_back(**body, status=400)["error"]
