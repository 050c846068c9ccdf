"""Finding who decided what, on the page, in its export and in the API."""

import csv
import io

import pytest

from tests.support.pages import link_to, text_of
from tests.support.team import expect


@pytest.fixture
def history(team, api):
    """Conflict 1 is dismissed, 2 and 3 are decided in bulk and undone, and a policy decides 4."""
    api.flag("a is 1", "a is 2", "b is 1", "b is 2", "c is 1", "c is 2")
    first, *others = api.open_conflicts()
    team.key("reviewer").resolve(first, "keep_both", not_a_conflict=True, note="Two buildings.")
    bulk = {"ids": [conflict["id"] for conflict in others], "action": "keep_old"}
    api.undo(expect(api.post("/api/conflicts/bulk", bulk), 200))
    api.set_policy("timestamp_wins")
    api.write("d is 1")
    api.write("d is 2")


def found(api, **filters):
    return [
        (decision["action"], [conflict["number"] for conflict in decision["conflicts"]])
        for decision in api.list("decisions", **filters)[::-1]
    ]


def test_the_api_names_conflicts_and_filters_by_them(api, outsiders, history):
    outsiders.api.resolve(outsiders.api.clash()[2], "keep_new")
    assert found(api, conflict="#1") == found(api, q="buildings") == found(api, q="REVIEW") == [("keep_both", [1])]
    assert found(api, conflict=3) == [("bulk", [2, 3]), ("keep_old", [3]), ("undo", [2, 3])]
    assert found(api, q="D IS 1") == [("write", []), ("write", [4])]
    assert [row for row in found(api, writes="hide") if row[0] == "write"] == [("write", [4])]
    expect(api.get("/api/decisions?conflict=twenty"), 400)


def test_the_page_and_its_export_name_them_too(api, reviewer, history):
    page = reviewer.get("/audit?conflict=1")
    assert "Not a conflict reviewer key" in text_of(page)
    assert link_to(page, "#1") == f"/conflicts/{api.list('conflicts')[-1]['id']}"
    export = reviewer.get(link_to(page, "Export CSV")).getvalue().decode("utf-8-sig")
    assert [(row["conflicts"], row["not_a_conflict"]) for row in csv.DictReader(io.StringIO(export))] == [("#1", "yes")]


def test_a_history_shows_the_memorys_own_change_and_opens_the_rest(api, reviewer):
    *losers, winner = (reply["memory"]["id"] for reply in api.flag(*(f"room is {number}" for number in range(8))))
    expect(api.post("/api/conflicts/keep-one", {"keep": winner, "retire": losers}), 200)
    for number, pk in enumerate(losers):
        page = reviewer.get(f"/memories/{pk}")
        changes = text_of(page).partition("Kept one version")[2].partition("active → superseded ")[2]
        assert changes.startswith(f"room is {number}")
    assert text_of(reviewer.get(link_to(page, "and 2 more"))).count("active → superseded") == 7


def test_an_undo_is_announced_by_the_decisions_number(api, reviewer):
    reply = api.write("room is 2")
    assert "Decision 1 is undone." in reviewer.post(f"/decisions/{reply['decision_id']}/undo", follow=True).text
