"""The `user:password@` of a URL is sent to the receiver, and shown to nobody."""

import logging
from base64 import b64encode

import pytest

from policies.models import Policy
from tests.support.receiver import deliver_due
from tests.support.routes import address_of, all_routes, furnish, is_api
from tests.support.team import expect
from webhooks.models import MAX_URL_LENGTH, Webhook

URL = "https://ann:swordfish@127.0.0.1:9/hook"
MASKED = "https://***@127.0.0.1:9/hook"
EVENTS = ["memory.written"]


@pytest.mark.slow
def test_no_page_reply_or_log_line_shows_them(team, api, receiver, caplog):
    caplog.set_level(logging.DEBUG)
    ids = furnish(team, receiver)
    url, token = receiver.url.replace("//", "//ann:swordfish@"), b64encode(b"ann:swordfish").decode()
    receiver.respond = lambda handler, request: handler.answer(500, request.headers["Authorization"].encode())
    shown = {
        "create": api.post("/v1/webhooks", {"url": url, "events": EVENTS}),
        "change": api.patch(f"/api/webhooks/{ids['webhooks']}", {"url": url}),
        "rotate": api.post(f"/api/webhooks/{ids['webhooks']}/rotate"),
        "policy": api.put("/api/policies", {"policy": "human_in_loop", "webhook_url": url}),
    }
    assert {response.status_code for response in shown.values()} == {200, 201}
    api.write("tea is hot")
    api.write("tea is cold", status=409)
    deliver_due()
    browser = team.client("admin")
    shown |= {route: (api if is_api(route) else browser).get(address_of(route, ids)) for route in all_routes()}

    texts = {name: response.getvalue().decode(errors="replace") for name, response in shown.items()}
    texts["log"] = caplog.text
    assert [name for name, text in texts.items() if "swordfish" in text or token in text] == []
    assert sum("//***@127.0.0.1" in text for text in texts.values()) >= 12
    assert receiver.requests[-1].headers["Authorization"] == f"Basic {token}"


@pytest.mark.parametrize("credentials", ["token", "token:", ":token", "ann:p@ss"])
def test_any_part_of_them_may_be_the_secret(subscribe, credentials):
    assert subscribe(url=f"https://{credentials}@127.0.0.1:9/hook?to=a@b")["url"] == f"{MASKED}?to=a@b"


@pytest.mark.parametrize(
    ("sent", "status", "stored"),
    [
        (MASKED, 200, URL),
        (MASKED.replace("***", "%2A%2A%2A"), 200, URL),
        (f"{MASKED}/v2", 200, f"{URL}/v2"),
        ("https://ann:new@127.0.0.1:9/hook", 200, "https://ann:new@127.0.0.1:9/hook"),
        ("https://127.0.0.1:9/hook", 200, "https://127.0.0.1:9/hook"),
        ("https://***@127.0.0.2:9/hook", 400, URL),
        ("https://***@127.0.0.1:10/hook", 400, URL),
        ("http://***@127.0.0.1:9/hook", 400, URL),
        ("https://bob:***@127.0.0.1:9/hook", 400, URL),
        pytest.param(MASKED.ljust(MAX_URL_LENGTH, "x"), 400, URL, id="too long"),
    ],
)
def test_the_mask_stands_for_the_stored_ones_at_the_same_server(api, subscribe, sent, status, stored):
    webhook, policy = subscribe(url=URL), api.set_policy("human_in_loop", webhook_url=URL)

    expect(api.patch(f"/api/webhooks/{webhook['id']}", webhook | {"url": sent}), status)
    expect(api.put("/api/policies", policy | {"webhook_url": sent}), status)

    assert Webhook.objects.get().url == Policy.objects.get().webhook_url == stored


def test_saving_a_form_unchanged_keeps_them(team, api, subscribe):
    webhook, browser = subscribe(url=URL), team.client("admin")
    api.set_policy("human_in_loop", webhook_url=URL)

    for path in (f"/webhooks/{webhook['id']}/edit", "/policies/edit"):
        page = browser.get(path)
        form = page.context["form"].initial
        assert MASKED in form.values()
        assert "Leave it to keep them" in page.text
        assert browser.post(path, form).status_code == 302

    assert Webhook.objects.get().url == Policy.objects.get().webhook_url == URL


def test_a_url_that_was_read_can_be_copied_within_its_organisation_only(api, outsiders, subscribe):
    subscribe(url=subscribe(url=URL)["url"])
    api.set_policy("ignore", workflow="launch", webhook_url=api.set_policy("ignore", webhook_url=URL)["webhook_url"])

    expect(outsiders.api.post("/api/webhooks", {"url": MASKED, "events": EVENTS}), 400)
    expect(outsiders.api.put("/api/policies", {"policy": "ignore", "webhook_url": MASKED}), 400)

    assert [each.url for each in Webhook.objects.all()] == [URL, URL]
    assert [each.webhook_url for each in Policy.objects.all()] == [URL, URL]


def test_a_copy_is_refused_if_it_could_stand_for_either_of_two(api, subscribe):
    subscribe(url=URL)
    subscribe(url=URL.replace("ann", "bob"))

    expect(api.post("/api/webhooks", {"url": MASKED, "events": EVENTS}), 400)
    assert Webhook.objects.count() == 2
