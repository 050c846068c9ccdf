"""Two reviewers at one dispute, and what a page has to say before a choice is made."""

import pytest

from conflicts.models import PendingCheck
from conflicts.services.effects.decisions import request_checks
from memories.models import Memory
from tests.support.pages import fields_of, text_of
from tests.support.team import run_checks_now


@pytest.fixture
def ada(team):
    return team.client("reviewer", "ada")


def page_of(client, conflict):
    return client.get(f"/conflicts/{conflict['id']}")


def press(client, conflict, page, **button):
    return client.post(f"/conflicts/{conflict['id']}", fields_of(page, 'id="decision"') | button)


def test_keep_this_one_on_an_old_page_does_not_reverse_a_colleague(api, ada, reviewer):
    *_, third = api.flag("room is 1", "room is 2", "room is 3")
    first_pair, conflict, _ = api.open_conflicts()
    old_page = page_of(reviewer, conflict)
    press(ada, first_pair, page_of(ada, first_pair), action="keep_both")

    refused = press(reviewer, conflict, old_page, keep=third["memory"]["id"], note="my note")

    assert "ada@acme.example has chosen “keep both” on #1. What you sent was not applied." in text_of(refused)
    assert "my note</textarea>" in refused.text
    assert api.recall() == ["room is 1", "room is 2", "room is 3"]
    assert fields_of(refused, 'id="decision"')["retire"] == [third["memory"]["id"]]


def test_a_refusal_never_ticks_a_claim_that_was_unticked(api, reviewer):
    ids = [reply["memory"]["id"] for reply in api.flag(*(f"room is {number}" for number in range(5)))]
    conflict = api.open_conflicts()[0]
    (last_pair,) = (each for each in api.open_conflicts(memory=ids[4]) if each["old"]["id"] == ids[3])
    old_page = page_of(reviewer, conflict)
    api.resolve(last_pair, "keep_new")
    refused = press(reviewer, conflict, old_page, keep=ids[0], retire=ids[:2])
    assert fields_of(refused, 'id="decision"')["retire"] == ids[:2]


def test_a_large_dispute_lists_its_newest_claim(api, reviewer):
    api.flag(*(f"room is {number}" for number in range(12)))
    assert len(fields_of(page_of(reviewer, api.open_conflicts()[0]), 'id="decision"')["retire"]) == 12


def test_a_page_works_again_once_the_other_decision_is_undone_and_after_a_repeat(api, reviewer):
    api.flag("room is 1", "room is 2", "room is 3")
    first_pair, conflict, _ = api.open_conflicts()
    old_page = page_of(reviewer, conflict)
    api.undo(api.resolve(first_pair, "keep_new"))
    api.write("room is 3", status=200)
    assert press(reviewer, conflict, old_page, action="keep_both").status_code == 302


def test_a_choice_never_reaches_a_conflict_that_the_page_did_not_show(api, reviewer):
    _, held, conflict = api.clash()
    old_page = page_of(reviewer, conflict)
    api.flag("deadline is Sunday")
    api.set_policy("human_in_loop")
    memory = Memory.objects.get(pk=held["memory"]["id"])
    request_checks([memory], reason=PendingCheck.Reason.CHANGED, cause=memory.changes.get().decision)
    run_checks_now()
    assert len(api.open_conflicts(memory=held["memory"]["id"])) == 2

    refusal = text_of(press(reviewer, conflict, old_page, action="keep_new"))
    assert "which the page did not show" in refusal
    assert api.statuses(held) == ["held"]

    press(reviewer, conflict, page_of(reviewer, conflict), action="keep_old")
    assert api.statuses(held) == ["removed"]


def test_keep_this_one_keeps_the_note(api, reviewer):
    *_, third = api.flag("room is 1", "room is 2", "room is 3")
    conflict = api.open_conflicts()[0]
    press(reviewer, conflict, page_of(reviewer, conflict), keep=third["memory"]["id"], note="Asked reception.")
    assert (api.recall(), api.list("decisions")[0]["note"]) == (["room is 3"], "Asked reception.")


def test_next_never_hands_out_part_of_a_dispute_that_a_colleague_has(api, ada, reviewer):
    api.flag("room is 1", "room is 2", "room is 3", "room is 4", "tea is green", "tea is black")
    ada.get("/conflicts/start", follow=True)
    assert "tea is green" in text_of(reviewer.get("/conflicts/start", follow=True))


def test_a_viewer_is_not_invited_to_decide(api, team, ada):
    conflict = api.clash()[2]
    page_of(ada, conflict)
    page = text_of(page_of(team.client("viewer"), conflict))
    assert ("is looking at this one" in page, "decide it anyway" in page) == (True, False)


def test_keeping_what_expires_sooner_comes_with_a_warning(api, reviewer, clock):
    api.flag("deadline is Friday")
    api.flag("deadline is Monday", expires_at=clock.from_now(minutes=1))
    page = text_of(page_of(reviewer, api.open_conflicts()[0]))
    assert ("Keep new: the new memory expires on" in page, "Keep old: " in page) == (True, False)
    assert "recall has neither" in text_of(reviewer.get("/conflicts/bulk?numbers=1&action=keep_new"))


def test_the_editor_shows_the_tags_that_it_keeps(api, reviewer):
    page = text_of(page_of(reviewer, api.clash(tags=["q3"])[2]))
    assert "q3" in page.partition("Your text keeps:")[2]


def test_pages_say_which_other_held_write_a_choice_would_release(api, reviewer):
    otter, _, conflict = api.clash("mascot", "otter; rival is owl", "badger")
    api.write("rival is fox", status=409)
    bulk = "/conflicts/bulk?numbers=1&action=remove_both"
    for address in (f"/conflicts/{conflict['id']}", f"/memories/{otter['memory']['id']}", bulk):
        assert "rival is fox" in text_of(reviewer.get(address)).partition("released unless")[2][:100]


def test_the_queues_poll_returns_the_rows_that_closed_or_reopened(api, reviewer):
    api.flag("a is 1", "a is 2", "b is 1", "b is 2", "c is 1", "c is 2")
    api.resolve(api.open_conflicts()[0], "keep_new")
    reply = reviewer.get("/conflicts/arrivals", {"seen": 3, "loaded": 3, "open": "1 2", "closed": "3 x"}).text
    assert [f'id="conflict-{number}"' in reply for number in (1, 2, 3)] == [True, False, True]
    assert "Keep new · <bdi>admin key" in reply
