from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from conflicts.models import Conflict
from conflicts.services.effects.events import scan_finished
from conflicts.services.effects.overdue import announce_overdue_reviews
from tests.support.receiver import deliver_due
from webhooks.bodies import format_for
from webhooks.models import Delivery


def texts(request, kind):
    parts = [part for block in request.json["blocks"] for part in block.get("fields") or [block["text"]]]
    return [part["text"] for part in parts if part["type"] == kind]


def test_a_slack_url_gets_the_slack_format():
    assert format_for("https://hooks.slack.com/services/T0/B0/x") == "slack"
    assert format_for("https://hooks.slack.com.example/services") == "json"


def test_a_message_shows_both_memories_as_plain_text_and_links_to_the_review(api, receiver, subscribe):
    subscribe("conflict_opened", "conflict_detected", format="slack")
    *_, conflict = api.clash(new="<!channel> *Monday*")
    deliver_due()
    assert len(receiver.requests) == 2
    for request in receiver.requests:
        plain, markup = "\n".join(texts(request, "plain_text")), [request.json["text"], *texts(request, "mrkdwn")]
        assert "by planner-bot:\ndeadline is Friday" in plain
        assert "by executor-bot:\ndeadline is <!channel> *Monday*" in plain
        assert markup[-1] == f"<{conflict['review_url']}|Open the review>"
        assert "channel" not in str(markup)


def test_messages_stay_within_slacks_limits(team, api, receiver, subscribe):
    webhook = subscribe(format="slack")
    conflicts = [api.clash(f"topic {n}", new="long " * (1900 if n == 0 else 1))[2] for n in range(7)]
    Conflict.objects.update(created_at=timezone.now() - timedelta(days=2))
    announce_overdue_reviews()
    api.hits("topic 0", limit=100)
    api.resolve(conflicts[0], "manual", manual_content="topic 0 is settled")
    scan_finished(team.organisation, scan_id=uuid4(), opened=1200)
    api.post(f"/api/webhooks/{webhook['id']}/ping")
    deliver_due()
    deliver_due()

    headlines = {request.json["text"] for request in receiver.requests}
    assert headlines >= {
        "7 reviews are overdue",
        "A scan found 1,200 conflicts to review",
        "A recalled memory was corrected",
    }
    for request in receiver.requests:
        assert len(request.json["blocks"]) <= 50
        assert all(0 < len(text) <= 2000 for text in texts(request, "plain_text") + texts(request, "mrkdwn"))


@pytest.mark.parametrize(
    ("format", "answer", "status", "delivery", "error"),
    [
        ("slack", (404, b"no_service"), "gone", "pending", "Slack answered 404 no_service."),
        ("slack", (403, b"invalid_token\n"), "gone", "pending", "Slack answered 403 invalid_token."),
        ("slack", (400, b"invalid_payload"), "active", "failed", "Slack answered 400 invalid_payload."),
        ("slack", (404, b"something else"), "active", "pending", "The receiver answered 404."),
        ("slack", (503, b"no_service"), "active", "pending", "The receiver answered 503."),
        ("json", (404, b"no_service"), "active", "pending", "The receiver answered 404."),
    ],
)
def test_a_lasting_error_of_slacks_is_not_retried(api, receiver, subscribe, format, answer, status, delivery, error):
    webhook = subscribe("written", format=format)
    receiver.answers(*answer)
    api.write("first")
    deliver_due()
    state = api.read(f"webhooks/{webhook['id']}")
    assert (state["status"], Delivery.objects.get().status, state["last_error"]) == (status, delivery, error)
