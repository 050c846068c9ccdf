"""Turns and places, on real threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from prometheus_client import REGISTRY

from common import admission, lanes
from common.admission import Busy, Lane, Places
from memory_project import gunicorn
from tests.support.stack import eventually


def sample(name, lane):
    return REGISTRY.get_sample_value(f"tiebreak_admission_{name}", {"lane": lane})


def test_an_organisation_gets_half_of_the_places_and_a_newcomer_finds_one():
    places = Places(16)
    with ExitStack() as held:
        got = [sum(held.enter_context(places.one_for(name)) for _ in range(20)) for name in "abcd"]
    assert got == [8, 4, 2, 1]
    with places.one_for("a") as has_place:
        assert has_place


def test_a_busy_organisation_leaves_turns_to_another(monkeypatch):
    monkeypatch.setattr(admission, "MAX_WAIT_SECONDS", 0)
    lane = Lane("apples", at_once=2, places=16)
    with lane.turn_for("busy"), lane.turn_for("busy"):
        with pytest.raises(Busy, match="Too many apples"), lane.turn_for("busy"):
            pass
        with lane.turn_for("quiet"):
            assert sample("running", "apples") == 3
    assert [sample(name, "apples") for name in ("running", "waiting", "refusals_total")] == [0, 0, 1]


def test_organisations_alternate_however_many_each_has_waiting(monkeypatch):
    monkeypatch.setattr(admission, "MAX_WAIT_SECONDS", 60)
    lane, order = Lane("pears", at_once=1, places=32), []

    def work(organisation):
        with lane.turn_for(organisation):
            order.append(organisation)

    with lane.turn_for("holder"), ThreadPoolExecutor(6) as pool, lane.turn_for("first"):
        for waiting, organisation in enumerate("aaaabb", start=1):
            pool.submit(work, organisation)
            eventually(lambda waiting=waiting: sample("waiting", "pears") == waiting)
    assert "".join(order) == "ababaa"


def test_with_no_place_to_wait_the_refusal_comes_at_once(monkeypatch):
    monkeypatch.setattr(threading.Event, "wait", lambda *_: pytest.fail("It waited."))
    lane = Lane("plums", at_once=1, places=2)
    with lane.turn_for("busy"), pytest.raises(Busy), lane.turn_for("busy"):
        pass


def test_a_turn_that_fails_is_given_back():
    lane = Lane("figs", at_once=1, places=2)
    with pytest.raises(ZeroDivisionError), lane.turn_for("a"):
        raise ZeroDivisionError
    with lane.turn_for("a"):
        assert sample("running", "figs") == 1


def test_threads_are_left_when_every_place_is_taken():
    kinds = [lanes.checks(), *vars(lanes).values()]
    places = [kind.places if isinstance(kind, Lane) else kind for kind in kinds if isinstance(kind, Lane | Places)]

    assert lanes.SIGN_ONS in places
    assert sum(each.size for each in places) + 24 <= gunicorn.threads
