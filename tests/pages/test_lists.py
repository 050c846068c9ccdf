"""Filters and links lead to the rows that they promise."""

import re
from html import unescape

import pytest
from django.utils import timezone

from conflicts.models import Conflict
from tests.support.pages import text_of


def test_with_as_of_a_status_is_the_one_that_a_memory_had_then(api, reviewer, clock):
    api.write("coupon is valid", expires_at=clock.from_now(minutes=1))
    conflict = api.clash()[2]
    clock.skip(minutes=2)
    then = timezone.now().isoformat()
    api.resolve(conflict, "keep_new")

    def listed(status):
        texts = [memory["content"] for memory in api.list("memories", as_of=then, status=status)]
        page = text_of(reviewer.get("/memories", {"as_of": then, "status": status}))
        assert re.findall(r"\w+ is [A-Zv]\w+", page) == texts
        return texts

    assert {status: listed(status) for status in ("active", "held", "expired", "superseded")} == {
        "active": ["deadline is Friday"],
        "held": ["deadline is Monday"],
        "expired": ["coupon is valid"],
        "superseded": [],
    }


def test_the_overviews_counts_are_those_of_the_lists_that_they_open(team, api, clock):
    api.set_policy("timestamp_wins")
    for subject, agents in {"old": "ab", "w": "ab", "x": "ba", "y": "ac", "z": "aa"}.items():
        for value, agent in enumerate(agents):
            api.write(f"{subject} is {value}", agent, workflow="launch")
        clock.skip(days=40 if subject == "old" else 0)
    api.write("z is maybe 9", "b", workflow="launch")
    reviewer = team.client("reviewer")

    page = reviewer.get("/overview").text
    links = re.findall(r'href="(/conflicts\?[^"]*)".*?>(\d+)</', page, re.S)
    assert sorted(int(count) for _, count in links) == [1, 1, 2, 4, 4]
    for address, count in links:
        assert reviewer.get(unescape(address)).context["page"].paginator.count == int(count) < Conflict.objects.count()


def test_name_boxes_offer_the_organisations_own_names(api, outsiders, reviewer):
    api.write("a is 1", "Planner <b>", workflow="launch")
    api.write("b is 1", "scraper")
    outsiders.api.write("a is 1", "planner-of-rival")
    assert reviewer.get("/names?agent=PLAN").text.strip() == '<option value="Planner &lt;b&gt;"></option>'
    assert re.findall('"(.*?)"', reviewer.get("/names?workflow=").text) == ["launch"]
    assert re.findall('"(.*?)"', reviewer.get("/names?actor=key").text) == ["admin key"]


@pytest.mark.parametrize("address", ["/conflicts", "/memories", "/audit", "/notices", "/rollback"])
def test_an_empty_list_points_out_an_unknown_name(api, admin, address):
    api.write("a is 1", "planner")
    assert "No agent is called “Planner” so far. Did you mean “planner”?" in text_of(
        admin.get(f"{address}?agent=Planner")
    )


@pytest.mark.parametrize("address", ["/scans", "/summaries", "/policies"])
def test_a_mistyped_workflow_is_no_all_clear(api, admin, address):
    api.write("a is 1", workflow="launch")
    page = admin.post(address, {"workflow": "lanuch", "content": "a is 2", "agent": "bot"})
    assert "Did you mean “launch”?" in text_of(page)
    assert api.list("scans") == []
