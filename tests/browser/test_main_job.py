from playwright.sync_api import expect


def test_a_contradiction_is_held_reviewed_and_undone(api, open_page, real_judge):
    friday, monday, conflict = api.clash("deadline", "Friday", "Monday")
    assert api.recall("when is the deadline?") == ["deadline is Friday"]

    page = open_page("/", "reviewer")
    page.get_by_role("link", name="deadline is Monday").click()
    expect(page).to_have_url(conflict["review_url"])
    expect(page.get_by_role("region", name="Old")).to_contain_text("planner-bot")
    expect(page.get_by_role("region", name="New")).to_contain_text("held")
    expect(page.locator("del")).to_have_text("Friday")
    expect(page.locator("ins")).to_have_text("Monday")

    page.get_by_role("button", name="Keep new").click()
    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    assert api.recall("when is the deadline?") == ["deadline is Monday"]

    history = api.read(f"memories/{friday['memory']['id']}/history")
    assert [(m["content"], m["status"]) for m in history["chain"]] == [
        ("deadline is Friday", "superseded"),
        ("deadline is Monday", "active"),
    ]
    decision = history["decisions"][-1]
    assert (decision["action"], decision["actor"]["name"]) == ("keep_new", "reviewer@acme.example")

    page.goto(f"/memories/{friday['memory']['id']}")
    entry = page.get_by_role("listitem").filter(has_text="Kept new")
    expect(entry).to_contain_text("reviewer@acme.example")
    expect(entry).to_contain_text("active → superseded")
    assert entry.locator("time").get_attribute("datetime")[:19] == decision["created_at"][:19]

    entry.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(conflict["review_url"])
    assert api.statuses(friday, monday) == ["active", "held"]
    assert api.recall("when is the deadline?") == ["deadline is Friday"]
    assert [c["id"] for c in api.open_conflicts()] == [conflict["id"]]
