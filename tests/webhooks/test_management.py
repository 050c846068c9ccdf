"""Managing webhooks, over the API and on the dashboard."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.database import nothing_changes
from tests.support.receiver import deliver_due
from tests.support.team import expect
from webhooks.models import Delivery, Webhook
from webhooks.services.subscriptions import MAX_WEBHOOKS


def test_the_secret_is_shown_once_and_the_audit_log_names_only_the_host(api, receiver, subscribe):
    webhook = subscribe(url=f"http://ann:hunter2@127.0.0.1:{receiver.port}/token")
    assert webhook["secret"].startswith("whsec_")
    assert "secret" not in api.list("webhooks")[0] | api.read(f"webhooks/{webhook['id']}")
    assert (
        api.list("admin-events")[0]["summary"]
        == f"Created the webhook {webhook['id'][:8]} to 127.0.0.1:{receiver.port}."
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "ftp://127.0.0.1/"},
        {"url": "http://[::1"},
        {"url": "http://127.0.0.1/a\r\nb"},
        {"url": 7},
        {"events": []},
        {"events": ["memory.unheard_of"]},
        {"events": "memory.written"},
        {"format": "xml"},
        {"overdue_after_minutes": 10**12},
    ],
)
def test_bad_input_is_refused_by_name(api, subscribe, fields):
    webhook = subscribe()
    created = api.post("/api/webhooks", {"url": webhook["url"], "events": ["memory.written"]} | fields)
    changed = api.patch(f"/api/webhooks/{webhook['id']}", fields)
    assert all(expect(reply, 400)["error"].startswith(*fields) for reply in (created, changed))
    assert api.list("webhooks") == [{name: value for name, value in webhook.items() if name != "secret"}]


def test_the_number_of_webhooks_is_limited(api, subscribe):
    webhook, *_ = (subscribe() for _ in range(MAX_WEBHOOKS))
    assert "Delete one first" in expect(api.post("/api/webhooks", webhook), 400)["error"]


def test_only_the_organisations_own_admins_manage_a_webhook(team, api, outsiders, subscribe):
    path = f"/api/webhooks/{subscribe()['id']}"
    delivery = f"{path}/deliveries/{expect(api.post(f'{path}/ping'), 202)['id']}"
    for client, status in [(team.key("reviewer"), 403), (outsiders.api, 404)]:
        with nothing_changes():
            replies = [client.get(url) for url in (path, f"{path}/deliveries", delivery)]
            replies += [client.post(url) for url in (f"{path}/ping", f"{path}/rotate", f"{path}/redeliver")]
            replies += [
                client.post(f"{delivery}/redeliver"),
                client.patch(path, {"active": False}),
                client.delete(path),
            ]
        assert {reply.status_code for reply in replies} == {status}
    expect(api.delete(path), 204)
    assert not Delivery.objects.exists()


def test_a_policys_url_has_a_log_but_is_changed_only_in_the_policy(api, receiver):
    api.set_policy("human_in_loop", webhook_url=receiver.url)
    api.write("deadline is Friday")
    for day in ("Monday", "Tuesday"):
        api.write(f"deadline is {day}", status=409)
    [webhook] = api.list("webhooks")
    assert len(api.list(f"webhooks/{webhook['id']}/deliveries", status="pending")) == 2
    assert "policy" in expect(api.patch(f"/api/webhooks/{webhook['id']}", {"events": ["memory.written"]}), 400)["error"]


def test_an_admin_adds_tests_edits_and_deletes_a_webhook_on_the_dashboard(team, receiver):
    admin = team.client("admin")
    form = {"url": receiver.url, "events": ["memory.written"], "overdue_after_minutes": 90}
    refused = admin.post("/webhooks/new", form | {"url": "nowhere"}).text
    assert "Give a full address" in refused
    assert 'value="memory.written" checked' in refused

    added = admin.post("/webhooks/new", form)
    webhook = Webhook.objects.get()
    page = webhook.get_absolute_url()
    assert webhook.secret in added.text
    assert webhook.secret not in admin.get(page).text + admin.get(f"{page}/edit").text

    receiver.answers(200, b"<script>thanks</script>")
    delivery = admin.post(f"{page}/ping").url
    assert "data-poll" in admin.get(delivery).text
    deliver_due()
    admin.post(f"{delivery}/redeliver")
    deliver_due()
    assert admin.get(delivery).text.count("&lt;script&gt;thanks") == 2
    assert "data-poll" not in admin.get(delivery).text

    admin.post(f"{page}/edit", form | {"format": "slack"})
    assert "Paused." in admin.post(f"{page}/pause", follow=True).text
    assert admin.post(f"{page}/rotate").context["webhook"].secret != webhook.secret
    assert list(Webhook.objects.values_list("format", "status")) == [("slack", "paused")]
    assert "No webhooks yet" in admin.post(f"{page}/delete", follow=True).text


def test_the_overview_warns_while_a_webhook_fails(team, api, receiver, subscribe):
    admin, viewer = team.client("admin"), team.client("viewer")
    webhook = subscribe("written")
    receiver.answers(503)
    api.write("first")
    deliver_due()
    assert f"127.0.0.1:{receiver.port} is failing.</strong> The receiver answered 503." in admin.get("/overview").text
    assert "1 webhook is failing" in viewer.get("/overview").text
    assert f":{receiver.port}" not in viewer.get("/overview").text

    receiver.answers(200)
    assert "Queued 1 delivery." in admin.post(f"/webhooks/{webhook['id']}/redeliver", follow=True).text
    deliver_due()
    assert "failing" not in admin.get("/overview").text


def test_the_logs_queries_do_not_grow_with_its_rows(team, api, subscribe):
    admin, webhook, counts = team.client("admin"), subscribe("written"), set()
    for n in range(3):
        api.write(f"note {n}")
        deliver_due()
        with CaptureQueriesContext(connection) as queries:
            assert admin.get(f"/webhooks/{webhook['id']}").text.count("badge done") == n + 1
            assert len(api.list(f"webhooks/{webhook['id']}/deliveries")) == n + 1
        counts.add(len(queries))
    assert len(counts) == 1
