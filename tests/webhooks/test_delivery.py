import hmac
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import standardwebhooks
from django.db import connection
from django.utils import timezone

from tests.support.receiver import deliver_due
from tests.support.stack import eventually
from tests.support.team import expect
from webhooks.models import Attempt, Delivery, Webhook
from webhooks.services import sending


@pytest.fixture
def travel(monkeypatch):
    """Moves Django's clock ahead."""
    real_now, ahead = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: real_now() + sum(ahead, timedelta()))
    return lambda **span: ahead.append(timedelta(**span))


def log_of(api, webhook):
    return api.list(f"webhooks/{webhook['id']}/deliveries")[::-1]


def state_of(api, webhook):
    return api.read(f"webhooks/{webhook['id']}")


def act(api, webhook, action, status=202):
    return expect(api.post(f"/api/webhooks/{webhook['id']}/{action}"), status)


def set_active(api, webhook, active):
    return expect(api.patch(f"/api/webhooks/{webhook['id']}", {"active": active}), 200)


def verify(secret, request):
    return standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers))


def retry_until_given_up(travel):
    while delivery := Delivery.objects.pending().first():
        travel(seconds=max((delivery.due_at - timezone.now()).total_seconds(), 0))
        deliver_due()


def test_a_delivery_carries_both_signatures(team, api, receiver, subscribe):
    webhook = subscribe("written")
    api.write("the office is open", "agent-é")
    deliver_due()

    [request] = receiver.requests
    envelope = verify(webhook["secret"], request)
    assert list(envelope) == ["event", "orgId", "payload", "timestamp"]
    assert envelope["orgId"] == str(team.organisation.pk)
    assert envelope["timestamp"].endswith("Z")
    expected = "sha256=" + hmac.new(webhook["secret"].encode(), request.body, "sha256").hexdigest()
    assert request.headers["X-DinoMem-Signature"] == request.headers["X-AgentMem-Signature"] == expected
    [logged] = log_of(api, webhook)
    assert (logged["id"], logged["status"]) == (request.headers["webhook-id"], "delivered")
    assert [(a["status_code"], a["error"], a["reply"]) for a in logged["attempts"]] == [(200, None, "ok")]


def test_the_old_secret_signs_beside_the_new_for_a_day(api, receiver, subscribe):
    webhook = subscribe("written")
    rotated = act(api, webhook, "rotate", 200)
    act(api, webhook, "ping")
    deliver_due()
    assert verify(webhook["secret"], receiver.requests[0]) == verify(rotated["secret"], receiver.requests[0])

    Webhook.objects.update(previous_secret_until=timezone.now())
    act(api, webhook, "ping")
    deliver_due()
    assert verify(rotated["secret"], receiver.requests[1])["event"] == "webhook.ping"
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verify(webhook["secret"], receiver.requests[1])


def test_a_receiver_that_is_down_and_comes_back_misses_nothing(api, receiver, subscribe, travel):
    webhook = subscribe("written")
    receiver.stop()
    written = []
    for n in range(4):
        written.append(api.write(f"note {n}")["memory"]["id"])
        for _ in range(6):
            deliver_due()
            travel(hours=2)
    assert state_of(api, webhook)["last_error"] == "The connection was refused."

    receiver.start()
    written.append(api.write("the receiver is back")["memory"]["id"])
    deliver_due()
    deliver_due()
    assert sorted(payload["writeId"] for payload in receiver.payloads("memory.written")) == sorted(written)
    assert state_of(api, webhook)["failing_since"] is None


def test_three_days_of_failure_disable_a_webhook_and_an_admin_can_recover(api, receiver, subscribe, travel):
    webhook = subscribe("written")
    receiver.answers(500)
    api.write("first")
    retry_until_given_up(travel)

    attempts = list(Attempt.objects.all())
    assert len(attempts) == 11
    assert timedelta(days=3) < attempts[-1].started_at - attempts[0].started_at < timedelta(days=3.5)
    assert state_of(api, webhook)["status"] == "unreachable"
    assert api.list("admin-events")[0]["action"] == "webhook.disabled"
    assert "Resume it first" in act(api, webhook, "redeliver", 409)["error"]

    receiver.answers(204, b"")
    assert set_active(api, webhook, True)["failing_since"] is None
    assert act(api, webhook, "redeliver") == {"queued": 1}
    deliver_due()
    assert [delivery["status"] for delivery in log_of(api, webhook)] == ["delivered"]
    assert len({(request.headers["webhook-id"], request.body) for request in receiver.requests}) == 1


def test_one_event_that_the_receiver_rejects_neither_blocks_nor_disables_it(api, receiver, subscribe, travel):
    webhook = subscribe("written")
    receiver.respond = lambda handler, request: handler.answer(400 if b"odd-bot" in request.body else 200)
    api.write("first", "odd-bot")
    deliver_due()
    travel(days=2)
    api.write("second")
    retry_until_given_up(travel)
    assert [delivery["status"] for delivery in log_of(api, webhook)] == ["failed", "delivered"]
    assert state_of(api, webhook)["active"]


def test_410_disables_at_once_and_a_new_url_gets_what_was_waiting(api, receiver, start_receiver, subscribe):
    webhook = subscribe("written")
    receiver.answers(410)
    api.write("first")
    api.write("second")
    deliver_due()
    deliver_due()
    assert (len(receiver.requests), state_of(api, webhook)["status"]) == (1, "gone")

    moved = start_receiver()
    expect(api.patch(f"/api/webhooks/{webhook['id']}", {"url": moved.url, "active": True}), 200)
    deliver_due()
    assert len(moved.requests) == 2


@pytest.mark.parametrize(("asked", "rests"), [("120", True), ("9" * 400, True), ("soon", False), ("-5", False)])
def test_retry_after_rests_the_whole_webhook_for_at_most_an_hour(api, receiver, subscribe, travel, asked, rests):
    subscribe("written")
    receiver.answers(429, headers={"Retry-After": asked})
    api.write("first")
    api.write("second")
    deliver_due()
    receiver.answers(200)
    travel(seconds=100)
    deliver_due()
    assert Delivery.objects.pending().count() == (2 if rests else 0)
    travel(hours=1)
    deliver_due()
    assert not Delivery.objects.pending().exists()


def test_an_admins_redelivery_does_not_wait_out_a_rest(api, receiver, subscribe):
    webhook = subscribe("written")
    receiver.answers(503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    api.write("first")
    deliver_due()
    assert not Webhook.objects.idle().exists()
    act(api, webhook, "redeliver")
    deliver_due()
    assert len(receiver.requests) == 2


def test_a_failed_ping_is_logged_once_and_raises_no_alarm(api, receiver, subscribe):
    webhook = subscribe("written")
    receiver.answers(410, b"no\0such \xff hook")
    ping = act(api, webhook, "ping")
    deliver_due()
    logged = api.read(f"webhooks/{webhook['id']}/deliveries/{ping['id']}")
    assert (logged["status"], logged["attempts"][0]["reply"]) == ("failed", "nosuch \ufffd hook")
    assert (state_of(api, webhook)["active"], state_of(api, webhook)["failing_since"]) == (True, None)


def test_a_paused_webhook_keeps_its_backlog_and_takes_nothing_new(api, receiver, subscribe):
    webhook = subscribe("written")
    before = api.write("before")
    set_active(api, webhook, False)
    api.write("during")
    deliver_due()
    assert receiver.requests == []
    set_active(api, webhook, True)
    deliver_due()
    assert [payload["writeId"] for payload in receiver.payloads("memory.written")] == [before["memory"]["id"]]


def test_a_delivery_outlives_a_worker_that_dies_and_a_nudge_that_is_lost(api, receiver, subscribe, travel, monkeypatch):
    def die(*args, **kwargs):
        raise SystemExit

    webhook = subscribe("written")
    api.write("first")
    with monkeypatch.context() as patch:
        patch.setattr(sending, "_record", die)
        with pytest.raises(SystemExit):
            deliver_due()

    monkeypatch.setattr(sending, "wake", sending.deliver)
    sending.wake_due_webhooks()
    assert len(receiver.requests) == 1
    travel(minutes=1)
    sending.wake_due_webhooks()
    assert [request.headers["webhook-id"] for request in receiver.requests] == [log_of(api, webhook)[0]["id"]] * 2
    assert log_of(api, webhook)[0]["status"] == "delivered"


def test_a_slow_receiver_holds_one_thread_and_no_lock(transactional_db, api, receiver, start_receiver, subscribe):
    def turn():
        sending.deliver(slow["id"])
        connection.close()

    release = threading.Event()
    receiver.respond = lambda handler, request: (release.wait(30), handler.answer(body=request.body))
    quick = start_receiver()
    slow = subscribe("conflict_detected")
    subscribe("conflict_detected", url=quick.url)
    _, held, _ = api.clash()

    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(turn)
        eventually(lambda: receiver.requests)
        api.clash("budget", "small", "large")
        deliver_due()
        api.erase(held)
        assert (len(quick.requests), len(receiver.requests)) == (2, 1)
        release.set()
        stuck.result()
    assert "Monday" not in str(log_of(api, slow))


def test_the_log_is_kept_for_thirty_days(api, subscribe, travel):
    subscribe("written")
    api.write("first")
    deliver_due()
    travel(days=29)
    sending.purge_old_deliveries()
    assert Attempt.objects.count() == 1
    travel(days=2)
    sending.purge_old_deliveries()
    assert (Delivery.objects.count(), Attempt.objects.count()) == (0, 0)
