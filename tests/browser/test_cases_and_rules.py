import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def claim(page, words):
    return page.locator("#versions li", has_text=words)


def test_a_case_by_keyboard(api, open_page):
    writes = api.flag(*(f"room is {number}" for number in range(1, 6)))
    page = open_page("/conflicts", "reviewer")
    expect(page.locator(".conflict")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("5 claims about one fact")

    for key in ("ArrowDown", "o"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("4 claims about one fact")
    for key in ("ArrowDown", "t", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Kept one of 3 versions")).to_be_visible()
    assert api.statuses(*writes) == ["active", "active", "superseded", "active", "removed"]


def test_two_reviewers_on_one_case(api, open_page):
    writes = api.flag(*(f"room is {number}" for number in range(1, 5)))
    ann = open_page("/conflicts/start", "reviewer", "ann")
    bob = open_page("/conflicts/start", "reviewer", "bob")
    expect(bob.get_by_text("with ann@acme.example")).to_be_visible()
    bob.locator("[data-row]").click()
    expect(bob.get_by_text("ann@acme.example is looking at this one")).to_be_visible()

    claim(ann, "room is 1").get_by_role("button", name="Split off").click()
    expect(ann.get_by_text("3 claims about one fact")).to_be_visible()
    bob.keyboard.press("Enter")
    expect(bob.locator("main").get_by_role("alert")).to_contain_text("ann@acme.example has marked #1 as not a conflict")
    assert api.statuses(*writes) == ["active"] * 4

    ann.keyboard.press("Enter")
    expect(ann.get_by_text("Nothing needs review")).to_be_visible()
    assert api.statuses(*writes) == ["active", "superseded", "superseded", "active"]


def test_a_proposed_rule_from_its_acceptance_to_its_pause(api, open_page):
    def update(number):
        api.flag("order is packed", "order is shipped", user_id=f"customer {number}")

    for number in range(47):
        update(number)
        api.resolve(api.open_conflicts()[0], "keep_new" if number else "keep_both")
    admin = open_page("/policies")
    expect(admin.get_by_text("You kept the new one in 46 of 47 such cases")).to_be_visible()
    admin.get_by_text("1 exception").click()
    expect(admin.get_by_text("Reviewer: keep both")).to_be_visible()
    admin.get_by_role("button", name="Accept").click()
    admin.get_by_role("link", name="Change the rule").click()
    admin.get_by_label("Spot checks").fill("100")
    admin.get_by_role("button", name="Save rule").click()
    expect(admin.get_by_text("0 settled")).to_be_visible()
    expect(admin.get_by_text("Proposed")).to_have_count(0)

    for number in range(47, 51):
        update(number)
    reviewer = open_page("/conflicts", "reviewer")
    expect(reviewer.get_by_text("Nothing needs review")).to_be_visible()
    reviewer.get_by_role("link", name="Spot checks").click()
    reviewer.get_by_role("link", name="Start checking").click()
    for number, key in zip((51, 50, 49, 48), ("Enter", "1", "3", "1"), strict=True):
        expect(reviewer).to_have_title(re.compile(f"#{number} "))
        reviewer.keyboard.press(key)
    expect(reviewer.get_by_text("No spot check is waiting")).to_be_visible()

    admin.goto("/overview")
    expect(admin.get_by_text("paused itself")).to_be_visible()
    expect(admin.locator(".tiles .card", has_text="People agreed")).to_contain_text("1 of 4")
    admin.get_by_role("link", name="See the rule").click()
    admin.get_by_role("button", name="Resume").click()
    expect(admin.get_by_text("paused itself")).to_have_count(0)


def test_the_backtest_follows_the_sentence_as_it_is_built(api, open_page):
    api.flag("order is packed", "order is shipped")
    page = open_page("/policies/rules/new")
    backtest = page.get_by_role("region", name="Backtest")
    expect(backtest).to_contain_text("settled 1 alone")
    page.get_by_label("What it does").select_option("other")
    expect(backtest).to_contain_text("None of the last 1 conflict would have come to it")
    page.get_by_label("Name").fill("Others")
    page.get_by_label("Hours to wait").fill("48")
    page.get_by_role("button", name="Save rule").click()
    expect(page.locator(".rules")).to_contain_text("another agent's memory, and nobody has decided after 2 days")
