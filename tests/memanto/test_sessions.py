"""Agents, sessions and the shape of errors."""

import re

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from accounts.services.keys import revoke_key
from compat.memanto.models import Session
from tests.support.database import nothing_changes
from tests.support.team import expect


def error_of(response, status):
    return expect(response, status)["detail"]["error"]


def test_an_agent_is_created_once_and_counts_its_sessions_and_memories(api, activate):
    assert error_of(api.get("/api/v2/agents/ann"), 404) == "AgentNotFound"
    assert error_of(api.post("/api/v2/agents/ann/activate"), 404) == "AgentNotFound"
    created = expect(api.post("/api/v2/agents", {"agent_id": "ann", "pattern": "tool"}), 201)
    assert (created["namespace"], created["status"], created["last_session"]) == ("memanto_agent_ann", "ready", None)
    assert error_of(api.post("/api/v2/agents", {"agent_id": "ann"}), 409) == "AgentAlreadyExists"

    ann = activate(api)
    ann.remember("room is 2")

    assert re.fullmatch("sess_[0-9a-f]{12}", ann.activation["session_id"])
    [agent] = api.read("v2/agents")["agents"]
    assert (agent["pattern"], agent["session_count"], agent["memory_count"]) == ("tool", 1, 1)
    assert expect(api.post("/api/v2/agents/ann/deactivate"), 200)["memories_created"] == 1
    assert error_of(api.post("/api/v2/agents/ann/deactivate"), 404) == "SessionNotFound"


def test_a_key_and_a_token_do_not_stand_in_for_each_other(api, ann):
    refusals = [api.get(f"{ann.root}/conflicts"), ann.post(f"{ann.root}/activate"), APIClient().get(ann.root)]
    refusals.append(api.get(ann.root, headers={"X-Api-Key": "wrong"}))

    assert all(isinstance(expect(refusal, 401)["detail"], str) for refusal in refusals)


def test_a_session_ends_when_it_lapses_is_replaced_or_loses_its_key(team, api, ann, activate):
    Session.objects.update(expires_at=timezone.now())
    assert error_of(ann.get(f"{ann.root}/conflicts"), 401) == "SessionExpired"
    again = activate(api)
    assert error_of(ann.get(f"{ann.root}/conflicts"), 401) == "InvalidSessionToken"
    assert again.conflicts() == []

    revoke_key(actor=team.system, key_id=Session.objects.get().key_id)

    assert error_of(again.get(f"{ann.root}/conflicts"), 401) == "InvalidSessionToken"


def test_a_session_and_a_pinned_key_reach_only_their_own_agent(team, api, ann, activate):
    bob, pinned = activate(api, "bob"), team.key(agent="ann")

    refusals = [ann.get(f"{bob.root}/conflicts"), ann.post(f"{bob.root}/deactivate"), pinned.get(bob.root)]
    refusals += [pinned.post(f"{bob.root}/activate"), pinned.post("/api/v2/agents", {"agent_id": "cy"})]

    assert {error_of(refusal, 403) for refusal in refusals} == {"AuthorizationError"}
    assert pinned.read("v2/agents")["count"] == 1


def test_another_organisation_has_its_own_agent_of_the_same_name(ann, outsiders, activate):
    old, _ = ann.clash()
    assert outsiders.api.get(ann.root).status_code == 404
    namesake = activate(outsiders.api)

    assert (namesake.recall(), namesake.conflicts(), len(ann.conflicts())) == ([], [], 1)
    with nothing_changes():
        assert namesake.delete(f"{ann.root}/memories/{old}").status_code == 404


@pytest.mark.parametrize("path", ["/api/v2/", "/api/v2/agents/", "/api/v2/agents/ann/answer"])
def test_an_unknown_address_is_a_404_in_memantos_shape(team, path):
    assert expect(APIClient(enforce_csrf_checks=True).post(path), 404).keys() == {"detail"}


@pytest.mark.parametrize(
    ("route", "body", "location"),
    [
        ("remember", {}, ["content"]),
        ("remember", {"content": "x" * 10_001}, ["content"]),
        ("remember", {"content": "a\0b"}, ["content"]),
        ("remember", {"content": "x", "source": "two words"}, ["source"]),
        ("remember", {"content": "x", "tags": ["fine", "a,b"]}, ["tags", 1]),
        ("batch-remember", {"memories": [{"content": "x"}, {"content": "x", "type": "?"}]}, ["memories", 1, "type"]),
        ("recall/as-of", {"as_of": "2026-13-45"}, ["as_of"]),
        ("conflicts/resolve", {"conflict_index": 0, "action": "merge"}, ["action"]),
        ("conflicts/resolve", {"conflict_index": -1, "action": "keep_new"}, ["conflict_index"]),
    ],
)
def test_a_schema_violation_is_a_422_that_says_where(api, ann, route, body, location):
    [violation] = ann.call(route, 422, **body)["detail"]

    assert violation["loc"] == ["body", *location]
    assert api.list("memories") == []


def test_the_other_refusals_have_memantos_statuses(ann):
    assert ann.call("recall", 400, query="x", limit=101)["detail"]["error"] == "k_too_large"
    assert ann.call("recall", 413, query="x" * 1001)["detail"]["actual_length"] == 1001
    for date in ["2026-13-45", "20260508", 5]:
        assert "YYYY-MM-DD" in ann.call("daily-summary", 400, date=date)["detail"]
    assert expect(ann.post(f"{ann.root}/remember", "{", content_type="application/json"), 422)["detail"][0]["loc"]
    assert isinstance(expect(ann.delete(f"{ann.root}/memories/nonsense"), 404)["detail"], str)
    assert "NUL" in expect(ann.get(f"{ann.root}/conflicts?date=%00"), 400)["detail"]
    assert isinstance(expect(ann.get(f"{ann.root}/remember"), 405)["detail"], str)
