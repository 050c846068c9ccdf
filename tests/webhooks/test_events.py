from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conflicts.judges.base import JudgeError
from conflicts.models import Conflict
from conflicts.services.effects import events
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.effects.overdue import announce_overdue_reviews
from conflicts.services.lifecycle import expire_due_memories
from conflicts.services.review.undo import undo_decision
from memories.models import Action, Memory
from memories.services import decision_log
from tests.support.receiver import deliver_due
from tests.support.team import expect, run_checks_now
from webhooks.models import Delivery


@pytest.fixture
def heard(receiver):
    """Delivers, and gives the payloads of one event so far."""

    def heard(name):
        deliver_due()
        return receiver.payloads(f"memory.{name}")

    return heard


def id_of(reply):
    return reply["memory"]["id"]


def test_a_review_is_announced_when_it_opens_is_resolved_and_reopens(api, subscribe, heard):
    subscribe()
    old, new = api.flag("deadline is Friday", "deadline is Monday")
    [conflict] = api.open_conflicts()
    [opened] = heard("conflict_opened")
    assert (opened["count"], opened["conflictId"], opened["reviewUrl"]) == (1, conflict["id"], conflict["review_url"])
    assert opened["conflicts"][0]["old"] == {"memoryId": id_of(old), "content": "deadline is Friday", "agentId": "bot"}

    decision = api.resolve(conflict, "manual", manual_content="deadline is Sunday")
    [resolved] = heard("conflict_resolved")
    assert (resolved["action"], resolved["decidedBy"]) == ("manual", {"kind": "key", "name": "admin key"})
    assert resolved["replacement"]["content"] == "deadline is Sunday"
    [superseded] = heard("superseded")
    assert sorted(superseded["supersededIds"]) == sorted([id_of(old), id_of(new)])

    undo = api.undo(decision)
    assert len(heard("conflict_opened")) == 2
    assert [(p["memoryId"], p["cause"]) for p in heard("deleted")] == [(superseded["supersededBy"], "undo")]
    api.undo({"decision_id": undo["id"]})
    assert len(heard("conflict_resolved")) == 2


def test_a_lesser_conflict_opens_no_review(api, subscribe, heard):
    subscribe()
    api.flag("deadline is Friday", "deadline is maybe Monday")
    assert len(api.open_conflicts()) == 1
    assert heard("conflict_opened") == []


def test_a_held_write_counts_as_written_only_once_it_is_released(api, subscribe, heard):
    subscribe("written")
    old, held, conflict = api.clash()
    assert [payload["writeId"] for payload in heard("written")] == [id_of(old)]
    api.resolve(conflict, "keep_new")
    assert [(p["writeId"], p["cause"]) for p in heard("written")] == [(id_of(old), "write"), (id_of(held), "keep_new")]


def test_a_write_held_by_a_failed_check_is_detected_when_the_check_succeeds(api, judge, subscribe, heard):
    subscribe()
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    judge.failure = JudgeError("down")
    api.write("deadline is Monday", status=409)
    assert ([payload["conflicts"] for payload in heard("conflict_blocked")], heard("conflict_detected")) == ([[]], [])
    judge.failure = None
    run_checks_now()
    assert [payload["blockedContent"] for payload in heard("conflict_detected")] == ["deadline is Monday"]


def test_deletion_and_expiry_are_announced_once_for_each_memory(api, subscribe, heard, clock):
    subscribe("deleted", "expired")
    deleted, *fleeting = (api.write(f"note {n}", expires_at=clock.from_now(hours=1)) for n in range(3))
    api.remove(deleted)
    clock.skip(hours=2)
    expire_due_memories()
    expire_due_memories()
    assert [payload["memoryId"] for payload in heard("deleted")] == [id_of(deleted)]
    assert sorted(payload["memoryId"] for payload in heard("expired")) == sorted(map(id_of, fleeting))


def test_each_webhook_is_reminded_once_after_its_own_wait(api, subscribe, heard):
    subscribe("review_overdue", overdue_after_minutes=60)
    subscribe("review_overdue", overdue_after_minutes=600)
    *_, waiting = api.clash()
    api.resolve(api.clash("budget")[2], "keep_old")
    for hours, reminded in [(0, []), (2, [60]), (3, [60]), (11, [60, 600])]:
        Conflict.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        announce_overdue_reviews()
        assert [payload["overdueAfterMinutes"] for payload in heard("review_overdue")] == reminded
    assert {(payload["count"], payload["conflictId"]) for payload in heard("review_overdue")} == {(1, waiting["id"])}


def test_a_scan_is_announced_once_with_its_count(team, subscribe, heard):
    subscribe()
    scan_id = uuid4()
    events.scan_finished(team.organisation, scan_id=uuid4(), opened=0)
    events.scan_finished(team.organisation, scan_id=scan_id, opened=412)
    assert [(payload["scanId"], payload["count"]) for payload in heard("conflict_opened")] == [(str(scan_id), 412)]


def test_neither_an_import_nor_its_undoing_sends_an_event_for_each_row(team, subscribe):
    subscribe("written", "deleted")
    memory = Memory(organisation=team.organisation, agent="bot", content="imported")
    with decision_log.locked(team.organisation):
        decision = decision_log.apply(actor=team.system, action=Action.IMPORT, states={memory: memory.state})
        apply_effects(decision)
    undo_decision(actor=team.system, decision_id=decision.pk)
    assert not Delivery.objects.exists()


def test_a_payload_is_fixed_when_the_event_happens(api, subscribe, heard):
    subscribe("written")
    api.remove(api.write("short-lived"))
    assert [payload["status"] for payload in heard("written")] == ["active"]


def test_a_change_that_fails_leaves_no_event(api, subscribe, monkeypatch):
    subscribe()
    announce = events.decision_made
    monkeypatch.setattr(
        events, "decision_made", lambda *arguments: (announce(*arguments), Delivery.objects.get(), 1 / 0)
    )
    with pytest.raises(ZeroDivisionError):
        api.write("never stored")
    assert not Delivery.objects.exists()


def test_events_stay_within_their_organisation(outsiders, subscribe):
    subscribe()
    outsiders.api.clash()
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("format", ["json", "slack"])
def test_erasure_reaches_payloads_replies_and_redeliveries(api, receiver, subscribe, format):
    webhook = subscribe(format=format)
    path = f"webhooks/{webhook['id']}/deliveries"
    receiver.respond = lambda handler, request: handler.answer(body=request.body)
    _, held, conflict = api.clash()
    api.clash("budget", "small", "large")
    api.resolve(conflict, "keep_old")
    deliver_due()
    assert "Monday" in str(api.list(path))

    api.erase(held)
    assert "Monday" not in str(api.list(path))
    assert "budget is large" in str(api.list(path))
    receiver.requests.clear()
    for delivery in api.list(path):
        expect(api.post(f"/api/{path}/{delivery['id']}/redeliver"), 202)
    deliver_due()
    assert len(receiver.requests) == len(api.list(path))
    assert not any(b"Monday" in request.body for request in receiver.requests)


def test_without_webhooks_a_write_pays_one_query_for_them(api):
    with CaptureQueriesContext(connection) as queries:
        api.write("nobody listens")
    assert len([query for query in queries if "webhooks_" in query["sql"]]) == 1
