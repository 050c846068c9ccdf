import json

import pytest

from tests.support.database import nothing_changes, whole_database

METADATA = {"ticket": {"id": 4471, "labels": ["größe", None]}, "score": 0.5, "note": "<b>\\u0000</b>"}


def test_metadata_comes_back_as_sent_and_goes_with_the_text(api, judge):
    api.set_policy("human_in_loop")
    api.write("desk is 4", metadata={"hint": "desk is 9"})
    reply = api.write("lamp is on", metadata=METADATA, fact_key="the lamp")
    assert api.memory(reply)["metadata"] == api.hits("lamp is on")[0]["metadata"] == METADATA
    assert "desk is 9" not in str(judge.calls)

    api.erase(reply)
    assert [word for word in ("größe", "the lamp") if word in whole_database()] == []


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (["a"], "must be a JSON object"),
        ('{"a": 1}', "must be a JSON object"),
        ({"a": "é" * 4100}, "the limit is 8,192"),
        ({"a\0": 1}, "NUL"),
        ({"a": "\ud800"}, "surrogate"),
    ],
)
def test_metadata_that_cannot_be_stored_is_refused(api, metadata, cause):
    body = json.dumps({"content": "x", "agent": "bot", "metadata": metadata})
    api.recall()
    with nothing_changes():
        response = api.post("/api/memories", body, content_type="application/json")
    assert (response.status_code, cause in response.json()["error"]) == (400, True)


def test_recall_filters_before_it_limits(api):
    for number in range(5):
        api.write(f"the parcel {number} is late", tags=["post"], metadata={"depot": {"town": "York"}})
    api.write("cats sleep", type="event", tags=["post", "pets"], metadata={"depot": {"town": "Hull", "bay": 2}})

    for wanted in ({"type": "event"}, {"tags": ["pets", "post"]}, {"metadata": {"depot": {"town": "Hull"}}}):
        assert api.recall("the parcel is late", limit=1, **wanted) == ["cats sleep"]
    assert api.recall("cats sleep", min_score=0.9) == ["cats sleep"]


def test_a_filter_that_recall_lacks_is_refused(api):
    response = api.post("/api/recall", {"query": "x", "agent": "bot", "filters": {"type": "event"}})
    assert (response.status_code, "No such filter" in response.json()["error"]) == (400, True)


def test_a_key_replaces_its_holder_in_the_same_reach_and_user_only(api):
    places = [{}, {"user_id": "ann"}, {"workflow": "sales"}, {"scope": "private"}]
    olds = [api.write("lives in Leeds", fact_key="home", **place) for place in places]
    new = api.write("moved to York", fact_key="home", user_id="ann")
    assert api.statuses(*olds) == ["active", "superseded", "active", "active"]
    assert api.memory(olds[1])["superseded_by"] == new["memory"]["id"]


def test_a_manual_text_keeps_the_context_of_both_sides(api):
    api.set_policy("human_in_loop")
    api.write("home is Leeds", "a", user_id="ann", tags=["crm"], metadata={"a": 1, "b": 1}, fact_key="home")
    held = api.write("home is York", "b", status=409, user_id="ann", metadata={"b": 2})
    api.resolve(held["conflicts"][0], "manual", manual_content="home is near York")

    [memory] = api.hits("home", user_id="ann")
    assert (memory["user_id"], memory["fact_key"], memory["metadata"]) == ("ann", "home", {"a": 1, "b": 2})
    assert "crm" in memory["tags"]
