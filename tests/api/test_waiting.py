"""`?wait=` on a held write."""

import time
from types import SimpleNamespace

import pytest

from common import lanes
from conflicts.services import waiting
from tests.support.team import expect


@pytest.fixture
def meanwhile(monkeypatch):
    """What happens during each of a waiting request's sleeps, which take no real time."""
    state = SimpleNamespace(steps=[], slept=0.0)

    def sleep(seconds):
        state.slept += seconds
        if state.steps:
            state.steps.pop(0)()

    monkeypatch.setattr(waiting, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: state.slept))
    return state


def wait_for(api, reply, seconds=30):
    return api.get(f"/api/memories/{reply['memory']['id']}", {"wait": seconds})


def test_the_answer_comes_as_soon_as_a_reviewer_decides(api, meanwhile):
    _, held, conflict = api.clash()
    meanwhile.steps = [time.time, time.time, lambda: api.resolve(conflict, "keep_new")]
    assert expect(wait_for(api, held), 200)["status"] == "active"
    assert meanwhile.slept == pytest.approx(3 * waiting.POLL_SECONDS)


def test_an_undecided_write_is_returned_when_the_time_is_up(api, meanwhile):
    response = wait_for(api, api.clash()[1], 2)
    assert (response.json()["status"], meanwhile.slept, "Retry-After" in response) == ("held", pytest.approx(2), False)


def test_a_memory_that_is_not_held_is_not_waited_for(api, meanwhile):
    assert (expect(wait_for(api, api.write("room is 2")), 200)["status"], meanwhile.slept) == ("active", 0)


@pytest.mark.parametrize("seconds", ["31", "-1", "soon", "nan"])
def test_a_bad_time_is_refused(api, seconds):
    assert "wait" in expect(wait_for(api, api.clash()[1], seconds), 400)["fields"]


def test_nobody_waits_on_a_write_that_they_may_not_read(api, outsiders, meanwhile):
    expect(wait_for(outsiders.api, api.clash()[1]), 404)
    assert meanwhile.slept == 0


def test_one_organisation_cannot_take_every_place_and_places_come_back(api, outsiders, meanwhile, monkeypatch):
    monkeypatch.setattr(lanes.WAITS, "size", 2)
    ours, theirs, replies = api.clash()[1], outsiders.api.clash()[1], []
    meanwhile.steps = [lambda: replies.extend([wait_for(api, ours), wait_for(outsiders.api, theirs, 1)])]
    wait_for(api, ours, 1)
    replies.append(wait_for(api, ours, 1))
    assert [reply.get("Retry-After") for reply in replies] == ["2", None, None]
    assert {reply.json()["status"] for reply in replies} == {"held"}
