"""Ceilings on the statements of the commonest requests. In a test, each transaction adds a savepoint's two."""

import pytest

from conflicts.models import Conflict
from tests.support.pages import fields_of

BOOSTED = {"HX-Request": "true", "HX-Boosted": "true"}


@pytest.fixture
def at_most(django_assert_max_num_queries, api):
    api.flag(*(f"{thing} is {colour}" for thing in ("van", "boat", "door") for colour in ("red", "green")))
    return django_assert_max_num_queries


@pytest.mark.parametrize(
    ("policy", "content", "ceiling"),
    [("ignore", "room is 2", 16), ("timestamp_wins", "room is 2", 24), ("timestamp_wins", "room is 1", 16)],
    ids=["unchecked", "checked", "a repeat"],
)
def test_a_write_that_disputes_nothing(api, at_most, policy, content, ceiling):
    api.set_policy(policy)
    api.write("room is 1", workflow="" if content == "room is 1" else "other")
    with at_most(ceiling):
        assert api.post("/api/memories", {"content": content, "agent": "bot"}).json()["conflicts"] == []


def test_a_write_that_replaces_a_memory(api, at_most):
    api.set_policy("timestamp_wins")
    api.write("room is 1")
    with at_most(46):
        assert len(api.write("room is 2")["superseded"]) == 1


def test_a_recall(api, at_most):
    with at_most(11):
        assert len(api.recall("what colour is the van?")) == 6


def test_the_queue(team, at_most):
    browser = team.client("reviewer")
    with at_most(9):
        assert browser.get("/conflicts").text.count("data-row>") == 3


def test_a_decision_is_answered_with_the_next_case_alone(team, at_most):
    browser, (first, second, _) = team.client("reviewer"), Conflict.objects.order_by("number")
    fields = fields_of(browser.get(first.get_absolute_url()), 'id="decision"')
    with at_most(41):
        reply = browser.post(first.get_absolute_url(), fields | {"action": "keep_new"}, headers=BOOSTED)
    assert (reply["HX-Push-Url"], reply["HX-Retarget"]) == (second.get_absolute_url(), "#main")
    assert "<title>Conflict #2 " in reply.text
    assert "Kept new on #1." in reply.text
    assert 'id="waiting-count" hx-swap-oob="innerHTML">2<' in reply.text
    assert "sidebar" not in reply.text
    assert Conflict.objects.get(claimed_by__isnull=False) == second


def test_the_case_that_follows_a_decision_is_shown_as_a_fresh_visit_would_show_it(api, team):
    api.flag("van is red", "van is green", "room is 1", "room is 2", "room is 3")
    browser, first = team.client("reviewer"), Conflict.objects.get(number=1)
    fields = fields_of(browser.get(first.get_absolute_url()), 'id="decision"')
    reply = browser.post(first.get_absolute_url(), fields | {"action": "keep_new", "note": "Seen."}, headers=BOOSTED)
    shown, fresh = (fields_of(page, 'id="decision"') for page in (reply, browser.get(reply["HX-Push-Url"])))
    assert len(shown["retire"]) == 3
    assert shown | {"csrfmiddlewaretoken": []} == fresh | {"csrfmiddlewaretoken": []}
    assert "Seen." not in reply.text
