from uuid import uuid4

import pytest

from tests.support.database import nothing_changes
from tests.support.team import expect


@pytest.fixture
def notices(api):
    """Three notices for `reader`, newest first. Their author, `bot`, has three too."""
    replies = [api.write(f"fact {number}") for number in range(3)]
    api.recall()
    for reply in replies:
        api.remove(reply)
    return api.list("notices", agent="reader")


def acknowledge(api, notice, status=200):
    return expect(api.post(f"/api/notices/{notice['id']}/acknowledge"), status)


def test_an_acknowledged_notice_leaves_the_list_and_can_still_be_asked_for(api, notices):
    first = acknowledge(api, notices[0])
    assert (first["status"], first["memory"]["content"], first["action"]) == ("acknowledged", "fact 2", "delete")
    assert acknowledge(api, notices[0]) == first
    assert api.list("notices", agent="reader") == notices[1:]
    assert api.list("notices", agent="reader", status="acknowledged") == [first]
    assert len(api.list("notices", agent="reader", status="all")) == 3


def test_acknowledging_an_outdated_notice_leaves_the_newer_one_waiting(api, notices, told):
    api.undo(notices[0])
    assert acknowledge(api, notices[0])["status"] == "outdated"
    assert ("restored", "fact 2", "fact 2") in told()


def test_many_are_acknowledged_together_or_not_at_all(api, notices, told):
    ids = [notice["id"] for notice in notices]
    unknown = str(uuid4())
    assert unknown in expect(api.post("/api/notices/acknowledge", {"ids": [*ids, unknown]}), 404)["error"]
    assert expect(api.post("/api/notices/acknowledge", {"ids": ids}), 200) == {"acknowledged": 3}
    assert (told(), len(told("bot"))) == ([], 3)


def test_acknowledging_while_paging_skips_nothing(api, notices):
    page = api.read("notices", agent="reader", limit=2)
    for notice in page["results"]:
        acknowledge(api, notice)
    assert expect(api.get(page["next"]), 200) == {"results": notices[2:], "next": None}


def test_a_pinned_key_has_only_its_own_notices(team, notices):
    reader, other = team.key(agent="reader"), team.key(agent="other")
    assert (reader.list("notices"), other.list("notices")) == (notices, [])
    expect(other.get("/api/notices", {"agent": "reader"}), 403)
    with nothing_changes():
        acknowledge(other, notices[0], 404)
    acknowledge(reader, notices[0])
    assert reader.list("notices") == notices[1:]


def test_a_shared_key_must_name_the_agent_and_staff_need_not(team, api, notices):
    assert "agent" in expect(team.key().get("/api/notices"), 400)["fields"]
    assert team.key().list("notices", agent="reader") == notices
    assert len(api.list("notices")) == 6
    assert len(api.list("notices", decision=notices[0]["decision_id"])) == 2


def test_another_organisation_sees_and_acknowledges_nothing(outsiders, notices):
    assert outsiders.api.list("notices", agent="reader") == []
    with nothing_changes():
        acknowledge(outsiders.api, notices[0], 404)
    expect(outsiders.api.get(f"/api/memories/{notices[0]['memory']['id']}/readers"), 404)


def test_bad_input_is_refused_by_name(api):
    for name, value in [("agent", "a" * 201), ("status", "new"), ("reason", "x"), ("memory", "1"), ("cursor", "cD14")]:
        assert name in expect(api.get("/api/notices", {name: value}), 400)["error"], name
    for body in ({}, {"ids": "all"}, {"ids": [None]}, {"ids": [str(uuid4())] * 501}):
        assert "ids" in expect(api.post("/api/notices/acknowledge", body), 400)["error"]
