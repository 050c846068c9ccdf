import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_backtest_appears_below_the_unsaved_policy_form(api, open_page):
    api.resolve(api.clash()[2], "keep_old")
    page = open_page("/policies/edit")
    page.get_by_label("Timestamp wins").check()
    page.get_by_role("button", name="Backtest").click()

    expect(page.locator("#backtest")).to_contain_text("gone against your reviewers 1 time")
    expect(page.get_by_label("Timestamp wins")).to_be_checked()
    assert [policy["policy"] for policy in api.list("policies")] == ["human_in_loop"]
