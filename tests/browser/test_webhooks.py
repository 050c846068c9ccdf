import pytest
from playwright.sync_api import expect

from tests.support.receiver import deliver_due

pytestmark = pytest.mark.slow


def test_an_admin_adds_a_webhook_and_watches_a_test_arrive(open_page, receiver):
    page = open_page("/webhooks")
    page.get_by_role("link", name="Add a webhook").click()
    page.get_by_label("URL", exact=True).fill(receiver.url)
    page.get_by_role("button", name="Add webhook").click()
    expect(page.get_by_label("Signing secret")).to_contain_text("whsec_")

    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("Sending…")).to_be_visible()
    deliver_due()
    expect(page.get_by_text("Delivered.")).to_be_visible()
    assert receiver.events == ["webhook.ping"]
