"""Users, periods and metadata in the dashboard, as a browser without JavaScript sees them."""

import json
import re
from urllib.parse import urlencode

import pytest

from memories.models import Memory
from memories.period import Period
from memories.services.history import history_of
from memories.timeline import timeline_of
from tests.support.database import nothing_changes, whole_database
from tests.transfer.conftest import json_lines, run_import

ODD_ID = "a/b?c=<i>&d #é"


@pytest.fixture
def admin(team):
    return team.client("admin")


def test_a_users_page_holds_their_memories_and_conflicts_alone(api, admin):
    api.clash("home", "Leeds", "York", user_id=ODD_ID)
    api.clash("home", "Hull", "Bath", user_id="bob")

    [link] = re.findall(r'href="(/users/one[^"]+)"', admin.get("/users", {"q": "A/B"}).text)
    page = admin.get(link).text
    assert [word in page for word in ("Leeds or York", "home is York", "Hull", "<i>")] == [True, True, False, False]
    lines = b"".join(admin.get("/users/export", {"user_id": ODD_ID}).streaming_content).splitlines()
    assert [json.loads(line)["content"] for line in lines] == ["home is Leeds", "home is York"]
    for listing in ("/memories", "/conflicts", "/audit"):
        page = admin.get(listing, {"user_id": "bob"}).text
        assert ("Bath" in page, "York" in page) == (True, False)


def test_only_an_admin_erases_a_user_and_nothing_names_them_afterwards(api, team, admin):
    api.write("home is Leeds", user_id="ann-4471")
    reviewer = team.client("reviewer")
    with nothing_changes():
        assert reviewer.post("/users/erase", {"user_id": "ann-4471"}).status_code == 403
        assert admin.post("/users/erase", {"user_id": " "}).status_code == 400

    admin.post("/users/erase", {"user_id": "ann-4471"})
    assert "ann-4471" not in whole_database()
    assert "erased, with 1 memory." in admin.get("/users").text
    assert admin.get("/users/one", {"user_id": "ann-4471"}).status_code == 404


def test_it_changed_on_a_day(api, admin):
    old, new, conflict = api.clash("home", "Leeds", "York", valid_from="2020-01-01T00:00:00Z")
    page = f"/conflicts/{conflict['id']}"
    for day, cause in (("", "Give the day"), ("2019-01-01", "after the old memory begins"), ("x", "real day")):
        refused = admin.post(page, {"is_a_change": "on", "changed_at": day}).text
        assert (cause in refused, 'id="change" hidden' in refused) == (True, False)

    admin.post(page, {"is_a_change": "on", "changed_at": "2022-05-01"})
    assert api.memory(old)["valid_to"] == api.memory(new)["valid_from"] == "2022-05-01T00:00:00Z"
    assert "York" not in admin.get("/memories", {"valid_at": "2022-04-30"}).text


def test_the_panels_days_matter_only_to_their_own_action(api, admin):
    *_, conflict = api.clash()
    days = {"changed_at": "2022-05-01", "manual_valid_from": "2024-01-01", "manual_valid_to": "2020-01-01"}
    admin.post(f"/conflicts/{conflict['id']}", {"action": "keep_both", **days})
    assert len(api.recall()) == 2


def test_a_form_that_shows_a_day_keeps_the_hour(api, admin):
    *_, conflict = api.clash(valid_from="2020-01-01T09:30:00Z")
    days = {"manual_valid_from": "2020-01-01", "manual_valid_to": "2090-01-01"}
    admin.post(f"/conflicts/{conflict['id']}", {"action": "manual", "manual_content": "soon", **days})
    [merged] = api.hits("soon")
    assert (merged["valid_from"], merged["valid_to"]) == ("2020-01-01T09:30:00Z", "2090-01-01T00:00:00Z")

    admin.post(f"/memories/{merged['id']}/correct", {"content": "late", "type": "fact", "valid_from": "2020-01-01"})
    [corrected] = api.hits("late")
    assert (corrected["valid_from"], corrected["valid_to"]) == ("2020-01-01T09:30:00Z", None)


def test_a_memory_without_context_shows_none(api, admin):
    plain = api.write("desk is 4")
    rich = api.write("lamp is on", user_id="ann", fact_key="lamp", metadata={"<k>": 1}, valid_from="2020-01-01T00:00Z")
    signs = ["<dt>User", "<dt>True", "<dt>Fact key", "&lt;k&gt;", "when the store believed it"]
    for reply, shown in ((plain, []), (rich, signs)):
        page = admin.get(f"/memories/{reply['memory']['id']}").text
        assert [sign for sign in signs if sign in page] == shown


def test_the_timeline_agrees_with_recall_and_with_the_log(api, team):
    api.write("home is Bath", "planner-bot", fact_key="home", stated_at="2016-01-01T00:00:00Z")
    api.write("home is Leeds", "planner-bot", fact_key="home", stated_at="2018-01-01T00:00:00Z")
    api.set_policy("human_in_loop")
    held = api.write("home is York", status=409)
    api.resolve(held["conflicts"][0], "keep_both", changed_at="2022-01-01T00:00:00Z")

    bath, leeds, york = timeline_of(history_of(Memory.objects.get(content="home is Bath"), actor=team.system)).versions
    start, change = leeds.memory.stated_at, york.memory.valid_from
    assert [version.true.period for version in (bath, leeds, york)] == [
        Period(None, start),
        Period(start, change),
        Period(change, None),
    ]
    for version in (leeds, york):
        assert api.recall(valid_at=version.true.period.valid_from.isoformat()) == [version.memory.content]
    [was_believed], [is_believed] = leeds.believed, york.believed
    assert was_believed.period.valid_to == is_believed.period.valid_from > york.memory.created_at
    assert york.true.x < is_believed.x


def test_the_timeline_leaves_out_a_memory_that_was_only_repeated_by_the_same_import(api, team):
    anns = {"content": "home is Bath", "about_user": "ann", "valid_to": "2999-01-01"}
    bobs = {"content": "job is baker", "about_user": "bob", "valid_from": "2999-01-01"}
    for day in ("2024-01-01", "2024-02-01"):
        run_import(api, json_lines(anns | {"date": day}, bobs | {"date": day}))

    memory = Memory.objects.get(user_id="ann")
    assert [version.memory for version in timeline_of(history_of(memory, actor=team.system)).versions] == [memory]


@pytest.mark.parametrize("page", ["/memories", "/conflicts"])
def test_search_goes_straight_to_an_id_or_a_number(api, admin, page):
    old, _, conflict = api.clash()
    for text, target in (
        (f" {old['memory']['id'].upper()} ", f"/memories/{old['memory']['id']}"),
        ("#1", f"/conflicts/{conflict['id']}"),
        ("1", f"/conflicts/{conflict['id']}"),
    ):
        assert admin.get(f"{page}?{urlencode({'q': text})}").url == target
    assert admin.get(page, {"q": "#2"}).status_code == 200

    api.write("platform 1 is closed")
    assert "Go to conflict #1" in admin.get(page, {"q": "1"}).text


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_a_day_at_the_calendars_end_is_refused(admin, day):
    fields = {"content": "x", "type": "fact", "agent": "bot", "scope": "team", "valid_to": day}
    assert "between 1000 and 9998" in admin.post("/memories/new", fields).text
    assert not Memory.objects.exists()


def test_an_erased_users_empty_rows_stay_out_of_other_users_sight(api, team, admin):
    api.clash(user_id="ann", workflow="ticket-77")
    admin.post("/users/erase", {"user_id": "ann"})
    bob = team.key(user_id="bob", agent="planner-bot")
    assert [bob.list(rows) for rows in ("memories", "conflicts", "notices")] == [[], [], []]
    assert [notice["reason"] for notice in team.key(agent="planner-bot").list("notices")] == ["erased"]
