from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conflicts.services.detection.background_checks import run_due_checks
from conflicts.services.effects import notices
from conflicts.services.lifecycle import expire_due_memories
from memories.models import Action, Decision, Memory
from memories.services import decision_log, readings, search
from notices.models import Notice
from tests.support.team import expect

FRIDAY, MONDAY, SUNDAY = (f"deadline is {day}" for day in ("Friday", "Monday", "Sunday"))


@pytest.fixture
def friday(api):
    """Written by `planner` and recalled by `reader`, under `timestamp_wins`."""
    api.set_policy("timestamp_wins")
    reply = api.write(FRIDAY, "planner")
    api.recall()
    return reply


def test_the_author_and_the_readers_of_a_superseded_memory_are_told(api, friday, told):
    api.write(MONDAY, "executor")
    assert told("reader") == told("planner") == [("superseded", FRIDAY, MONDAY)]
    assert told("executor") == told("bystander") == []


def test_an_author_who_also_read_it_is_told_once(api, friday, told):
    api.recall(agent="planner")
    api.remove(friday)
    assert told("planner") == [("removed", FRIDAY, None)]


def test_a_notice_follows_the_chain_to_what_stands_now(api, friday, told):
    api.write(MONDAY)
    sunday = api.write(SUNDAY)
    assert told() == [("superseded", FRIDAY, SUNDAY)]
    api.remove(sunday)
    assert told() == [("removed", SUNDAY, None), ("superseded", FRIDAY, None)]


def test_an_agent_that_learnt_of_a_memory_from_a_notice_hears_when_that_changes(api, friday, told):
    api.write(MONDAY)
    [notice] = api.list("notices", agent="reader")
    api.write(SUNDAY)
    expect(api.post(f"/api/notices/{notice['id']}/acknowledge"), 200)
    assert told() == [("superseded", MONDAY, SUNDAY)]


def test_an_undo_outdates_the_earlier_notice_and_corrects_those_who_read_the_undone_write(api, friday, told):
    monday = api.write(MONDAY)
    api.recall(agent="latecomer")
    undo = api.undo(monday)
    assert told() == [("restored", FRIDAY, FRIDAY)]
    assert told("latecomer") == [("removed", MONDAY, FRIDAY)]
    assert [notice["reason"] for notice in api.list("notices", agent="reader", status="outdated")] == ["superseded"]

    api.undo(undo)
    assert told() == [("superseded", FRIDAY, MONDAY)]
    assert ("restored", MONDAY, MONDAY) in told("latecomer")


def test_undoing_a_backfill_points_its_author_to_the_memory_that_beat_it(api, friday, told):
    api.undo(api.write(MONDAY, stated_at="2020-01-01T00:00:00Z"))
    assert told("bot") == [("removed", MONDAY, FRIDAY)]
    assert told() == []


@pytest.mark.parametrize(
    ("action", "to_old_author", "to_held_author"),
    [
        ("keep_old", [], [("rejected", MONDAY, FRIDAY)]),
        ("keep_new", [("superseded", FRIDAY, MONDAY)], [("released", MONDAY, MONDAY)]),
        ("keep_both", [], [("released", MONDAY, MONDAY)]),
        ("remove_both", [("removed", FRIDAY, None)], [("rejected", MONDAY, None)]),
        ("manual", [("superseded", FRIDAY, SUNDAY)], [("superseded", MONDAY, SUNDAY)]),
    ],
)
def test_deciding_a_held_write_tells_its_author(api, told, action, to_old_author, to_held_author):
    *_, conflict = api.clash()
    assert told("executor-bot") == []
    api.resolve(conflict, action, manual_content=SUNDAY)
    assert (told("planner-bot"), told("executor-bot")) == (to_old_author, to_held_author)


def test_undoing_a_release_tells_its_readers_that_it_is_held_again(api, told):
    *_, conflict = api.clash()
    resolved = api.resolve(conflict, "keep_new")
    api.recall()
    api.undo(resolved)
    assert told() == [("held", MONDAY, FRIDAY)]


def test_a_write_that_a_background_check_releases_tells_its_author(api, told):
    old, *_ = api.clash()
    api.remove(old)
    run_due_checks()
    assert told("executor-bot") == [("released", MONDAY, MONDAY)]


def test_keeping_one_version_points_every_loser_to_it(api, told):
    first, second, third = api.flag("room is 1; floor is 1", "room is 2; desk is 2", "desk is 3")
    ids = [reply["memory"]["id"] for reply in (first, second, third)]
    expect(api.post("/api/conflicts/keep-one", {"keep": ids[0], "retire": ids[1:]}), 200)
    assert [replacement for *_, replacement in told("bot")] == ["room is 1; floor is 1"] * 2


def test_a_memory_that_was_ruled_compatible_is_no_replacement(api, told):
    _, monday = api.flag(FRIDAY, MONDAY)
    api.resolve(api.open_conflicts()[0], "keep_both")
    api.remove(monday)
    assert told("bot") == [("removed", MONDAY, None)]


def test_expiry_is_news_only_for_a_held_write(api, told, clock):
    api.clash(expires_at=(timezone.now() + timedelta(days=1)).isoformat())
    clock.skip(days=2)
    expire_due_memories()
    assert (told("planner-bot"), told("executor-bot")) == ([], [("expired", MONDAY, None)])


def test_an_agent_is_not_told_of_its_own_replacement(api, friday, told):
    api.write(MONDAY, "planner", supersedes=friday["memory"]["id"])
    assert (told("planner"), told()) == ([], [("superseded", FRIDAY, MONDAY)])


@pytest.mark.parametrize("pins", [{"agent": "planner"}, {}])
def test_an_agent_is_not_told_of_its_own_deletion(team, friday, told, pins):
    team.key(**pins).remove(friday)
    assert (told("planner"), told()) == ([], [("removed", FRIDAY, None)])


def test_an_agent_is_told_when_a_person_corrects_its_memory(team, friday, told):
    team.client("reviewer").post(f"/memories/{friday['memory']['id']}/correct", {"content": MONDAY, "type": "fact"})
    assert told("planner") == [("superseded", FRIDAY, MONDAY)]


def test_each_notice_is_a_webhook_event_that_erasure_reaches(api, friday, corrected_events):
    monday = api.write(MONDAY)
    [notice] = api.list("notices", agent="reader")
    assert {event["agentId"] for event in corrected_events()} == {"planner", "reader"}
    assert {
        "noticeId": notice["id"],
        "agentId": "reader",
        "userId": None,
        "reason": "superseded",
        "memory": {"memoryId": friday["memory"]["id"], "content": FRIDAY},
        "replacement": {"memoryId": monday["memory"]["id"], "content": MONDAY},
    } in corrected_events()
    api.erase(monday)
    assert "Monday" not in str(corrected_events())


def test_rolling_back_a_chain_points_every_version_to_the_one_that_is_left(api, friday, told):
    for content in (MONDAY, SUNDAY):
        api.write(content, "faulty")
        api.recall(agent="latecomer")
    expect(api.post("/api/rollbacks", {"agent": "faulty", "since": "2020-01-01T00:00:00Z"}), 200)
    assert told("latecomer") == [("removed", MONDAY, FRIDAY), ("removed", SUNDAY, FRIDAY)]


def test_erasure_is_announced_and_empties_earlier_notices(api, friday, told):
    monday = api.write(MONDAY)
    api.erase(friday)
    api.erase(monday)
    assert (told(), told("bot")) == ([("superseded", "", None)], [("erased", "", None)])


def test_another_agents_private_memory_is_never_named_as_the_replacement(api, friday, told):
    api.write(MONDAY, "loner", scope="private")
    api.recall(agent="loner")
    api.remove(friday)
    assert (told(), told("loner")) == ([("removed", FRIDAY, None)], [("removed", FRIDAY, MONDAY)])


def test_a_memory_that_is_private_again_is_withdrawn_without_its_text(api, friday, told, corrected_events):
    api.write(MONDAY, "loner", scope="private", tags=["Monday"])
    resolved = api.resolve(api.open_conflicts()[0], "keep_new")
    api.recall(agent="latecomer")
    api.undo(resolved)
    assert (told("latecomer"), told("loner")) == ([("removed", "", FRIDAY)], [])
    for agent in ("latecomer", "reader"):
        assert "Monday" not in str(api.list("notices", agent=agent, status="all"))
    assert "Monday" not in str([event for event in corrected_events() if event["agentId"] == "latecomer"])


def test_a_recall_that_races_a_decision_is_told_by_the_sweep(api, friday, told, monkeypatch):
    nearest = search.nearest

    def overtaken(*arguments, **options):
        hits = nearest(*arguments, **options)
        monkeypatch.undo()
        api.write(MONDAY)
        return hits

    monkeypatch.setattr(search, "nearest", overtaken)
    assert api.recall(agent="racer") == [FRIDAY]
    assert told("racer") == []
    notices.notify_late_readers()
    notices.notify_late_readers()
    assert told("racer") == told("reader") == [("superseded", FRIDAY, MONDAY)]
    assert Notice.objects.count() == 3


def test_the_sweep_sends_nothing_about_a_change_that_was_since_undone(api, friday, told):
    api.undo(api.remove(friday))
    api.recall(agent="latecomer")
    notices.notify_late_readers()
    assert (told("latecomer"), told()) == ([], [("restored", FRIDAY, FRIDAY)])


def test_a_plain_write_costs_no_query(friday, django_assert_num_queries):
    decision = Decision.objects.get(pk=friday["decision_id"])
    changes = list(decision.changes.select_related("memory"))
    with django_assert_num_queries(0):
        notices.send_notices(decision, changes)


def test_a_decision_takes_the_same_queries_for_one_memory_as_for_two_hundred(team, corrected_events):
    def queries_to_remove(count):
        memories = Memory.objects.bulk_create(
            Memory(organisation=team.organisation, agent="bot", content=f"{n} of {count}") for n in range(count)
        )
        readings.record(memories, actor=team.system.as_agent("reader"))
        states = {memory: memory.state.moved_to("removed") for memory in memories}
        decision = decision_log.apply(actor=team.system, action=Action.DELETE, states=states)
        changes = list(decision.changes.select_related("memory"))
        with CaptureQueriesContext(connection) as queries:
            notices.send_notices(decision, changes)
        return len(queries)

    assert queries_to_remove(1) == queries_to_remove(200)
    queries_to_remove(201)
    assert Notice.objects.count() == len(corrected_events()) == 2 * (1 + 200 + 201)
