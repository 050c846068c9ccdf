"""The memory pages and the overview."""

from datetime import timedelta

import pytest
from django.utils import timezone

from common.tasks import record_heartbeat
from conflicts.services.review import overview


@pytest.fixture
def admin(team):
    return team.client("admin")


def test_search_goes_by_meaning_within_the_filters(api, admin):
    api.write("Invoices go out on the 5th.")
    api.write("The cat sleeps on the sofa.")
    api.remove(api.write("Bills are sent monthly."))
    page = admin.get("/memories", {"q": "when do we charge customers", "status": "active"}).text
    assert page.index("Invoices") < page.index("The cat")
    assert "Bills" not in page


def test_the_store_can_be_seen_as_of_any_time(api, admin):
    conflict = api.clash()[2]
    then = timezone.now()
    api.resolve(conflict, "keep_new")
    page = admin.get("/memories", {"as_of": then.isoformat()}).text
    assert ("deadline is Friday" in page, "now superseded" in page, "deadline is Monday" in page) == (True, True, False)
    assert "Give a real time" in admin.get("/memories", {"as_of": "0001-01-01T00:00+14:00x"}).text


def test_a_correction_supersedes_and_keeps_the_reach(api, admin):
    old = api.write("deadline is Friday", "ann", scope="private", workflow="launch")["memory"]
    page = admin.post(
        f"/memories/{old['id']}/correct", {"content": "deadline is\r\nMonday", "type": "fact"}, follow=True
    )
    (new,) = api.list("memories", status="active")
    assert [new[name] for name in ("content", "agent", "scope", "workflow")] == [
        "deadline is\nMonday",
        "ann",
        "private",
        "launch",
    ]
    assert "deadline is Friday" in page.text


def test_an_added_memory_meets_the_policy(api, admin):
    api.clash()
    form = {"content": "deadline is Sunday", "type": "fact", "agent": "dashboard", "scope": "team"}
    assert "left it held" in admin.post("/memories/new", form, follow=True).text


def test_delete_restore_and_erase(api, admin):
    written = api.write("sky is blue")
    for action, status in [("delete", "removed"), ("restore", "active"), ("erase", "erased")]:
        page = admin.post(f"/memories/{written['memory']['id']}/{action}", follow=True)
        assert api.statuses(written) == [status]
    assert "sky is blue" not in page.text


def test_the_overview_counts_what_happened(api):
    api.resolve(api.clash(workflow="launch")[2], "keep_new")
    api.clash("room", workflow="launch")
    api.set_policy("timestamp_wins")
    api.write("a is 1")
    api.write("a is 2")

    figures = api.read("overview")
    assert [figures[name] for name in ("open", "held_writes", "settled_by_policy")] == [1, 1, 1]
    assert [sum(day[name] for day in figures["days"]) for name in ("opened", "resolved")] == [3, 2]
    assert figures["backlog_ages"]["Under 10 minutes"] == figures["decision_times"]["Under 10 minutes"] == 1
    assert figures["agents"][0] == {"agents": ["executor-bot", "planner-bot"], "conflicts": 2}
    assert figures["workflows"] == [{"workflow": "launch", "conflicts": 2}, {"workflow": None, "conflicts": 1}]


def test_the_overview_warns_until_things_are_well(api, admin, monkeypatch):
    warnings = ["Nothing is being checked", "worker is silent", "for a check"]
    monkeypatch.setattr(overview, "OVERDUE_AFTER", timedelta())
    written = api.write("sky is blue")
    api.remove(written)
    api.restore(written)
    assert all(warning in admin.get("/overview").text for warning in warnings)

    api.flag()
    record_heartbeat()
    assert not any(warning in admin.get("/overview").text for warning in warnings)
