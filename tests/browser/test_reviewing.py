import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.support.team import PASSWORD, run_checks_now

pytestmark = pytest.mark.slow

THINGS = "van boat door roof logo sofa kite bike lamp tent gate desk flag sign coat mug rug pen hat fence"


def conflicts(api, count):
    api.flag(*(f"The {thing} is {colour}" for thing in THINGS.split()[:count] for colour in ("red", "green")))


def showing(page, number):
    expect(page).to_have_title(re.compile(rf"^Conflict #{number} "))


def actions(api):
    return [conflict["resolution"] and conflict["resolution"]["action"] for conflict in api.list("conflicts")[::-1]]


def test_twenty_conflicts_by_keyboard_with_an_undo(api, open_page):
    conflicts(api, 20)
    page = open_page("/conflicts", "reviewer")
    page.evaluate("window.neverReloaded = true")
    keys = ["1", "2", "3", "4", "Enter", "x"] * 3 + ["5", "2"]

    page.keyboard.press("Enter")
    for number, key in enumerate(keys, start=1):
        showing(page, number)
        if number == 10:
            page.keyboard.press("u")
            showing(page, 9)
            assert actions(api)[8] is None
            page.keyboard.press("3")
            showing(page, 10)
        page.keyboard.press(key)
        if key == "5":
            page.keyboard.type(" or 1 of 2, just ask")
            page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    round_of_six = ["keep_old", "keep_new", "keep_both", "remove_both", "keep_new", "keep_both"]
    assert actions(api) == round_of_six * 3 + ["manual", "keep_new"]
    assert "The hat is green or 1 of 2, just ask" in api.recall()
    assert page.evaluate("window.neverReloaded")


def test_moving_help_notes_and_a_held_key(api, open_page):
    conflicts(api, 4)
    page = open_page("/conflicts/start", "reviewer")
    for key, number in [("j", 2), ("s", 3), ("k", 2), ("k", 1)]:
        page.keyboard.press(key)
        showing(page, number)

    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard")).to_be_visible()
    page.keyboard.press("4")
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    page.keyboard.type("1 or 4?")
    page.keyboard.press("Escape")
    page.keyboard.down("2")
    showing(page, 3)
    page.keyboard.down("2")  # The same press, repeating.
    page.keyboard.up("2")
    page.keyboard.press("j")
    showing(page, 4)

    assert actions(api) == ["keep_new", None, None, None]
    assert api.list("conflicts")[-1]["resolution"]["note"] == "1 or 4?"


def test_enter_on_a_merge_opens_the_editor(api, open_page):
    conflict = api.clash(new="merge me")[2]
    page = open_page(conflict["review_url"], "reviewer")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Replace both with")).to_be_focused()
    assert actions(api) == [None]


def test_two_reviewers_get_different_items_and_a_stale_page_says_who_decided(api, open_page):
    conflicts(api, 3)
    ann, bob = (open_page("/conflicts/start", "reviewer", name) for name in ("ann", "bob"))
    showing(ann, 1)
    showing(bob, 2)

    bob.keyboard.press("k")
    expect(bob.get_by_text("ann@acme.example is looking at this one")).to_be_visible()
    ann.keyboard.press("1")
    showing(ann, 2)
    bob.keyboard.press("2")

    expect(bob.locator("main").get_by_role("alert")).to_contain_text("ann@acme.example has chosen “keep old” on #1")
    assert actions(api) == ["keep_old", None, None]


def test_a_bulk_action_previews_reports_and_undoes_as_one(api, open_page):
    conflicts(api, 3)
    page = open_page("/conflicts", "reviewer")
    page.get_by_label("Select all").check()
    page.get_by_label("Select conflict 2").uncheck()
    page.get_by_label("Action for the selected").select_option("keep_old")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("active → removed")).to_have_count(2)
    page.reload()
    expect(page.get_by_text("active → removed")).to_have_count(2)
    assert actions(api) == [None] * 3

    page.get_by_role("button", name="Decide 2 conflicts").click()
    expect(page.get_by_text("Decided 2 of 2")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("would decide 0 of 2")).to_be_visible()
    page.go_forward()
    expect(page.get_by_text("Decided 2 of 2")).to_be_visible()
    assert actions(api) == ["keep_old", None, "keep_old"]

    page.get_by_role("button", name="Undo all").click()
    expect(page.locator(".conflict")).to_have_count(3)


def test_six_versions_take_one_click(api, open_page):
    api.flag(*(f"room is {number}" for number in range(6)))
    page = open_page("/conflicts/start", "reviewer")
    page.locator("#versions li", has_text="room is 4").get_by_role("button", name="Keep this one").click()
    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    assert api.recall() == ["room is 4"]


def test_a_policys_decision_is_overturned_from_its_tab(api, open_page):
    api.set_policy("timestamp_wins")
    api.write("room is 2")
    api.write("room is 6")
    page = open_page("/conflicts?tab=policy", "reviewer")
    page.get_by_role("button", name="Overturn").click()
    expect(page.get_by_role("status")).to_contain_text("Kept old")
    assert api.recall() == ["room is 2"]


def test_filters_live_in_the_address_and_arrivals_move_nothing(api, open_page):
    conflicts(api, 2)
    page = open_page("/conflicts", "reviewer")
    page.get_by_placeholder("Search").fill("boat")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?tab=review&q=boat$"))
    row = page.locator(".conflict", has_text="#2")
    place = row.bounding_box()

    api.clash("The boat trip")
    run_checks_now()
    expect(page.locator(".conflict")).to_have_count(2)
    expect(page.get_by_role("link", name="Needs review")).to_contain_text("2")
    expect(page.get_by_role("link", name="1 new")).to_be_visible()
    assert row.bounding_box() == place


@pytest.fixture
def editing(api, open_page):
    page = open_page(api.clash()[2]["review_url"], "reviewer")
    page.keyboard.press("5")
    page.get_by_label("Replace both with").fill("deadline is Sunday")
    return page


def save(page):
    page.get_by_role("button", name="Replace both").click()


@pytest.mark.parametrize("leave", ["history.back()", "location.reload()"])
def test_back_and_reload_ask_before_they_drop_a_note(api, open_page, leave):
    conflicts(api, 2)
    page = open_page("/conflicts/start", "reviewer")
    page.keyboard.press("j")
    showing(page, 2)
    page.get_by_label("Note").click()
    page.keyboard.type("Asked Ada.")
    page.on("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.evaluate(f"setTimeout(() => {leave})")

    page.get_by_role("button", name="Keep new").click()
    showing(page, 1)
    assert actions(api) == [None, "keep_new"]
    assert api.list("conflicts")[0]["resolution"]["note"] == "Asked Ada."


def test_typed_text_is_never_dropped_without_asking(api, editing):
    questions = []
    editing.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    editing.keyboard.press("Escape")
    editing.keyboard.press("Enter")
    expect(editing.get_by_label("Replace both with")).to_be_focused()
    editing.get_by_role("button", name="Keep new").click()
    editing.get_by_role("button", name="Cancel").click()
    editing.get_by_label("Note").fill("Asked Ada.")
    editing.get_by_role("link", name="Next").click()
    assert [question.split()[-4] for question in questions] == ["replacement", "note"]
    assert actions(api) == [None]

    editing.get_by_role("button", name="Keep new").click()
    expect(editing.get_by_text("Nothing needs review")).to_be_visible()
    assert api.list("conflicts")[0]["resolution"]["note"] == "Asked Ada."


def test_an_open_queue_gains_its_controls_and_shows_what_others_settle(api, open_page):
    api.flag("Something to start with.")
    page = open_page("/conflicts", "reviewer")
    start = page.get_by_role("link", name="Start reviewing")
    expect(start).to_be_hidden()
    conflict = api.clash()[2]
    expect(start).to_be_visible()
    expect(page.get_by_label("Select all")).to_be_visible()

    api.resolve(conflict, "keep_new")
    expect(page.locator(".conflict")).to_contain_text("Keep new · admin key")
    expect(page.get_by_label("Select conflict 1")).to_be_disabled()
    expect(start).to_be_hidden()


def test_a_laptop_shows_both_memories_the_advice_and_every_action(api, open_page):
    conflict = api.clash("The deadline for the Hamburg warehouse's stock count", workflow="launch", tags=["q3"])[2]
    api.recall()
    page = open_page(conflict["review_url"], "reviewer", viewport={"width": 1280, "height": 800})
    for part in [*page.locator(".side, .recommendation, .option").all()]:
        expect(part).to_be_in_viewport(ratio=1)


def test_names_are_offered_times_are_local_and_an_export_follows_what_is_typed(api, open_page):
    api.write("room is 2", "planner")
    api.write("tea is green", "scraper")
    page = open_page("/audit", "reviewer", timezone_id="Asia/Tokyo")
    page.reload()
    expect(page.locator("main time").first).to_contain_text("JST")
    page.get_by_placeholder("Agent").fill("scraper")
    expect(page.locator("#known-names option")).to_have_attribute("value", "scraper")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    export = download.value.path().read_text()
    assert ("tea is green" in export, "room is 2" in export) == (True, False)


def test_a_lost_connection_is_explained_and_can_be_retried(api, editing):
    editing.context.set_offline(True)
    save(editing)
    expect(editing.get_by_role("alert")).to_contain_text("cannot be reached")

    editing.context.set_offline(False)
    save(editing)
    expect(editing.get_by_text("Nothing needs review")).to_be_visible()
    assert api.recall() == ["deadline is Sunday"]


def test_an_expired_sign_in_is_explained_and_loses_nothing(api, editing):
    Session.objects.all().delete()
    save(editing)
    expect(editing.get_by_role("alert")).to_contain_text("sign-in has expired")

    with editing.context.expect_page() as opened:
        editing.get_by_role("link", name="Sign in in a new tab").click()
    opened.value.get_by_label("Email").fill("reviewer@acme.example")
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    expect(opened.value.get_by_role("heading", name="Queue")).to_be_visible()

    save(editing)
    expect(editing.get_by_text("Nothing needs review")).to_be_visible()
    assert api.recall() == ["deadline is Sunday"]


def test_reviewing_works_without_javascript(api, open_page):
    page = open_page(api.clash()[2]["review_url"], "reviewer", java_script_enabled=False)
    page.get_by_role("button", name="Manual").click()
    page.get_by_label("Replace both with").fill("deadline is Sunday")
    save(page)
    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    assert api.recall() == ["deadline is Sunday"]


def test_it_changed_on_a_day_by_keyboard(api, open_page):
    old, _, conflict = api.clash(stated_at="2024-03-05T10:00:00Z")
    page = open_page(f"/conflicts/{conflict['id']}")
    page.keyboard.press("c")
    day = page.get_by_label("It changed on")
    expect(day).to_have_value("2024-03-05")
    day.fill("2024-02-01")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Kept both on #1.")).to_be_visible()
    assert api.memory(old)["valid_to"] == "2024-02-01T00:00:00Z"


def test_a_decision_changes_the_case_the_address_and_the_count_in_one_request(api, open_page):
    conflicts(api, 3)
    page = open_page("/conflicts/start", "reviewer", viewport={"width": 900, "height": 400})
    requests = []
    page.on("request", lambda request: request.resource_type == "xhr" and requests.append(request.method))
    page.evaluate("document.querySelector('.sidebar').wasKept = true; scrollTo(0, 200)")

    page.keyboard.press("2")
    showing(page, 2)
    expect(page.locator("#waiting-count")).to_have_text("2")
    expect(page.get_by_role("status")).to_contain_text("Kept new on #1.")
    expect(page.locator("#main")).to_be_focused()
    assert page.evaluate("[document.querySelector('.sidebar').wasKept, scrollY]") == [True, 0]
    assert (requests, page.url.endswith(api.list("conflicts", number=2)[0]["id"])) == (["POST"], True)

    page.go_back()
    showing(page, 1)
    expect(page.locator("#resolution")).to_contain_text("keep new")
