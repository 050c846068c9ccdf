"""Walks every route, with every method, as each kind of caller. A new route is covered without being listed."""

from typing import NamedTuple
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.core.cache import cache
from django.db import transaction
from django.test import Client, override_settings
from django.urls import resolve

from conflicts.judges import build_judge
from memories.models import Memory
from tests.support.database import whole_database
from tests.support.judge import SCRIPTED_JUDGE
from tests.support.receiver import Receiver
from tests.support.routes import (
    HIDDEN_USER,
    HIDDEN_WORD,
    HIDDEN_WORKFLOW,
    address_of,
    all_routes,
    furnish,
    furnish_behind_walls,
    is_api,
    names_a_user,
    with_session,
)
from tests.support.team import Team

ROUTES = [route for route in all_routes() if route != "/sign-out"]
API_ROUTES = [route for route in ROUTES if is_api(route) and route not in ("/api/schema", "/api/docs")]
PAGE_ROUTES = [route for route in ROUTES if not is_api(route)]
# Changed by merely calling: who is signed in, and who has read what.
INCIDENTAL = ["django_session", "accounts_failedsignin", "memories_reading", "memanto_agent", "memanto_session"]


@pytest.fixture(scope="module")
def furnished(django_db_setup, django_db_blocker):
    """Built once, in a transaction around those of the tests."""
    receiver = Receiver()
    scripted = override_settings(JUDGE=SCRIPTED_JUDGE, WEBHOOK_ALLOW=["127.0.0.1/32"])
    with django_db_blocker.unblock(), scripted, transaction.atomic():
        build_judge().reset()
        team = Team("Acme")
        yield team, receiver, furnish(team, receiver), furnish_behind_walls(team, "support")
        transaction.set_rollback(True)
    receiver.stop()


@pytest.fixture
def team(furnished, db, judge):
    cache.clear()
    return furnished[0]


@pytest.fixture
def receiver(furnished):
    return furnished[1]


@pytest.fixture
def ids(furnished, team):
    return furnished[2]


@pytest.fixture
def hidden_ids(furnished, team):
    return furnished[3]


def body_for(route, ids, receiver):
    """One body that suits nearly every route, so that a refusal is about the caller and not about the input."""
    body = {
        **dict.fromkeys(["content", "query", "name"], "something new"),
        **dict.fromkeys(["agent", "agentId", "agent_id"], "stranger"),
        **dict.fromkeys(["policy", "rule"], "ignore"),
        **{name: [ids["notices" if "notices" in route else "conflicts"]] for name in ("ids", "conflict_ids")},
        "action": "keep_both",
        "keep": ids["memories"],
        "retire": [ids["memories"]],
        "confirm": "1",
        "email": "new@invited.example",
        "type": "fact",
        "scope": "team",
        "enabled": True,
        "active": False,
        "url": receiver.url,
        "events": ["memory.written"],
        "time": "07:00",
        "time_zone": "UTC",
    }
    if route.endswith(("spot-check", "split-off")):
        return {"agreed": True, "memories": [ids["memories"]]}
    if names_a_user(route):
        return {"user_id": HIDDEN_USER}
    if "rules" in route:
        return {"name": "something new", "then": "keep_both"} | (
            {"when": {}} if is_api(route) else {"spot_check_percent": 5}
        )
    if "keys" in route:
        return {"name": "something new", "role": "admin"}
    if any(word in route for word in ("members", "invitations")):
        return {"email": body["email"], "role": "admin"}
    if is_api(route) and any(word in route for word in ("webhooks", "policies")):
        return {name: body[name] for name in ("policy", "url", "events", "active")}
    return {"agent": "bot"} if "rollback" in route else body


def walk(client, routes, ids, receiver):
    """Each allowed call's method, route, status and text, with the rows that it changed or added."""
    before = whole_database(without=INCIDENTAL)
    for route in routes:
        for method in ("get", "post", "put", "patch", "delete") if is_api(route) else ("get", "post"):
            with transaction.atomic():
                body = {} if method == "get" and not names_a_user(route) else body_for(route, ids, receiver)
                response = getattr(client, method)(address_of(route, ids), body)
                text = response.getvalue().decode(errors="replace")
                if response.status_code != 405:
                    after = whole_database(without=INCIDENTAL)
                    assert response.status_code < 500 or route == "/readyz", (method, route)
                    yield Call(f"{method.upper()} {route}", response.status_code, text, before - after, after - before)
                transaction.set_rollback(True)


class Call(NamedTuple):
    name: str
    status: int
    text: str
    altered: set
    added: set


def test_an_admin_gets_through_where_the_others_will_not(team, ids, receiver):
    calls = [*walk(team.api, API_ROUTES, ids, receiver), *walk(team.client("admin"), PAGE_ROUTES, ids, receiver)]
    assert sum(bool(call.altered or call.added) for call in calls) >= 50
    assert sum("Acmeish" in call.text for call in calls) >= 35
    assert {call.status for call in calls if call.name in ("POST /api/memories/erase", "GET /api/export/user")} == {200}


def test_a_stranger_gets_nothing(ids, receiver):
    calls = list(walk(Client(), ROUTES, ids, receiver))
    assert [call.name for call in calls if call.altered or call.added or "Acmeish" in call.text] == []
    assert {call.name.split()[1] for call in calls if call.status == 200} <= {
        "/healthz",
        "/readyz",
        "/api/schema",
        "/api/docs",
        "/sign-in",
    }


def test_an_outsider_finds_nothing_and_changes_nothing(outsiders, ids, receiver):
    key, browser = with_session(outsiders.api, ids["agents"]), outsiders.client("admin")
    calls = [*walk(key, API_ROUTES, ids, receiver), *walk(browser, PAGE_ROUTES, ids, receiver)]
    assert [call.name for call in calls if call.altered or "Acmeish" in call.text] == []
    # AgentMem's contract has a delete answer 204 whatever the id.
    answered = [call for call in calls if "pk>" in call.name and call.status != 404]
    assert [call[:2] for call in answered if not call.name.startswith("DELETE /v1/")] == []


def test_a_viewer_changes_nothing(team, ids, receiver):
    calls = list(walk(team.client("viewer"), PAGE_ROUTES, ids, receiver))
    assert [call.name for call in calls if call.altered or call.added] == []
    assert [call.name for call in calls if receiver.url in call.text or "acmeish@invited" in call.text] == []


def test_an_agent_key_only_writes_and_reads_what_is_shared(team, ids, receiver):
    key = with_session(team.key(agent="stranger"), "stranger")
    calls = list(walk(key, API_ROUTES, ids | {"agents": "stranger"}, receiver))
    calls += walk(key, [route for route in API_ROUTES if "/agents/" in route], ids, receiver)
    assert [call.name for call in calls if call.altered or "diary" in call.text or receiver.url in call.text] == []
    added_to = {call.name.rpartition("/")[2] for call in calls if call.added}
    assert added_to == {"memories", "write", "remember", "scans", "summaries"}


def walk_as_support(key, ids, routes=API_ROUTES, *, workflow=HIDDEN_WORKFLOW, **named):
    """Asks for what lies behind the walls, and contradicts it, as the very agent that wrote it."""
    write = {"content": "parcel is lost", "query": "parcel", "scope": "team"}
    write |= dict.fromkeys(["agent", "agentId"], "support") | dict.fromkeys(["workflow", "workflowId"], workflow)
    body = write | {batch: [write] for batch in ("memories", "writes", "searches")}
    body |= {"action": "remove_both", "conflict_index": 0, "ids": [ids["notices"]]}
    body |= {"as_of": "2999-01-01", "since": "2000-01-01"}
    ids = ids | {"agents": "support", "workflows": HIDDEN_WORKFLOW}
    behind_walls = Memory.objects.filter(user_id=HIDDEN_USER, workflow=HIDDEN_WORKFLOW)
    watched = behind_walls.values_list("pk", "status", "restated_at", "notices__status")
    before = set(watched.all())
    for route in routes:
        path = address_of(route, ids)
        address, view = f"{path}?{urlencode({'agent': 'support', **named})}", resolve(path).func.view_class
        for method in (method for method in ("get", "post", "put", "patch", "delete") if hasattr(view, method)):
            with transaction.atomic():
                response = getattr(key, method)(address, None if method == "get" else body)
                text, status = response.getvalue().decode(), response.status_code
                assert status < 500, (method, route)
                altered = before - set(watched.all()) if status < 400 else set()
                yield Call(f"{method.upper()} {route}", status, text, altered, set())
                transaction.set_rollback(True)


def test_an_agent_that_names_the_user_gets_through_where_the_others_will_not(team, ids, hidden_ids):
    calls = list(walk_as_support(with_session(team.key(), "support"), ids | hidden_ids, user_id=HIDDEN_USER))
    assert sum(HIDDEN_WORD in call.text for call in calls) >= 25
    assert sum(bool(call.altered) for call in calls) >= 8
    assert [call.status for call in calls if call.name == "POST /api/memories" and HIDDEN_WORD in call.text] == [409]


@pytest.mark.parametrize(
    ("pins", "asked"),
    [
        ({}, {}),
        ({}, {"user_id": "other"}),
        ({"user_id": "other"}, {}),
        ({"workflow": "other"}, {"user_id": HIDDEN_USER, "workflow": "other"}),
    ],
    ids=["names no user", "names another", "pinned to another", "pinned to another workflow"],
)
def test_an_agent_beyond_a_wall_finds_nothing_and_changes_nothing(team, ids, hidden_ids, pins, asked):
    key = with_session(team.key(**pins), "support")
    calls = list(walk_as_support(key, ids | hidden_ids, **asked))

    # A refusal may repeat the notice's id, which the caller sent.
    secrets = {HIDDEN_WORD, HIDDEN_USER, *hidden_ids.values()} - {asked.get("user_id"), hidden_ids["notices"]}
    assert [call.name for call in calls if call.altered or any(secret in call.text for secret in secrets)] == []
    assert [call.status for call in calls if call.name == "POST /api/memories"] == [201]

    by_id = [route for route in API_ROUTES if any(f"{kind}/<" in route for kind in ("memory", *hidden_ids))]
    unknown = walk_as_support(key, ids | {kind: str(uuid4()) for kind in hidden_ids}, by_id, **asked)
    assert {call[:2] for call in unknown} <= {call[:2] for call in calls}
