import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from dinomem_py import AsyncMemoryStore
from django.utils import timezone

from conflicts.judges.base import JudgeError
from memories.models import Memory
from tests.agentmem.conftest import V1
from tests.support.database import nothing_changes


def test_the_published_client_writes_reads_checks_lists_and_deletes(store):
    place = {"workflow_id": "run:7/a"}
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()
    first = store.write("deadline is Friday", "bot", role="planner", expires_at=tomorrow, **place)["writeId"]
    second = store.write("the office has a red door", "bot", **place)["writeId"]
    assert store.write("the office has a red door", "bot", **place) == {"writeId": second, "duplicate": True}

    [hit] = store.search("when is the deadline?", "bot", top_k=1)
    assert (hit.id, hit.agent_id, hit.scope, hit.role, hit.workflow_id) == (
        first,
        "bot",
        "private",
        "planner",
        "run:7/a",
    )
    assert store.get(first)["expires_at"] == tomorrow.replace("+00:00", "Z")
    [conflict] = store.check_conflicts("deadline is Monday", "bot", **place)
    assert (conflict.memory_id, conflict.content, conflict.severity) == (first, "deadline is Friday", "high")
    assert [row["id"] for row in store.workflow_memories("run:7/a")] == [second, first]

    for memory_id in (first, first, str(uuid4()), "nonsense"):
        store.delete(memory_id)
    assert [row["id"] for row in store.workflow_memories("run:7/a")] == [second]
    assert store.workflow_memories("unheard-of") == []


def test_the_asynchronous_client_works_too(site, api):
    async def converse():
        async with AsyncMemoryStore(api_key=api.secret, base_url=site) as store:
            await store.write("deadline is Friday", "bot")
            return await store.search("deadline", "bot")

    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread.
        assert [hit.content for hit in pool.submit(asyncio.run, converse()).result()] == ["deadline is Friday"]


def test_scopes_decide_who_finds_a_memory(v1):
    for scope in (None, "user", "team", "global"):
        v1.write(f"{scope} note", scope=scope)
    assert v1.search("other") == ["global note", "team note"]
    assert v1.search(scope="private", topK=2) == ["None note", "user note"]
    assert v1.search(scope="team", topK=2, rerank=True) == ["global note", "team note"]


def test_search_in_a_workflow_finds_its_own_and_the_organisations_memories(v1):
    for workflow in ("a", "b", None):
        v1.write(f"note of {workflow}", workflowId=workflow)
    assert v1.search(workflowId="a") == ["note of None", "note of a"]
    assert len(v1.search()) == 3


def test_an_expired_memory_is_hidden_before_any_sweep(v1):
    written = v1.write("old news", expiresAt="2020-01-01T00:00:00Z")
    assert v1.search() == []
    v1("GET", f"memory/{written['writeId']}", status=404)


def test_a_failed_check_never_reads_as_no_conflict(v1, judge):
    v1("PUT", "policies", {"policy": "timestamp_wins"})
    v1.write("deadline is Friday")
    judge.failure = JudgeError("down")
    v1("POST", "memory/conflicts", {"content": "deadline is Monday", "agentId": "bot"}, status=503)
    written = v1.write("deadline is Monday")
    assert (written["conflictsChecked"], written["check"]) == (False, "pending")


def test_a_batch_answers_each_item_in_order(v1):
    v1("PUT", "policies", {"policy": "human_in_loop"})
    friday, monday = ({"content": f"deadline is {day}", "agentId": "bot"} for day in ("Friday", "Monday"))
    writes = [friday, {"content": "no agent"}, None, monday, friday]
    stored, invalid, null, blocked, repeat = v1("POST", "memory/batch/write", {"writes": writes})["results"]
    assert repeat == {"writeId": stored["writeId"], "duplicate": True}
    assert (invalid["error"], "error" in null) == ("agentId: This field is required.", True)
    assert "blocked" in blocked["error"]

    searches = [{"query": "deadline", "agentId": "bot"}, {"query": "deadline", "agentId": "bot", "topK": 51}]
    hits, refused = v1("POST", "memory/batch/search", {"searches": searches})["results"]
    assert ([hit["id"] for hit in hits], refused["error"][:5]) == ([stored["writeId"]], "topK:")
    v1("POST", "memory/batch/write", {"writes": [friday] * 101}, status=400)


def test_webhooks_are_created_listed_paused_and_deleted(v1, receiver):
    created = v1("POST", "webhooks", {"url": receiver.url, "events": ["memory.expired"]}, status=201)
    assert len(bytes.fromhex(created.pop("secret"))) == 32
    assert created.keys() == {"id", "url", "events", "active", "created_at"}
    assert v1("GET", "webhooks") == {"webhooks": [created]}
    assert v1("PATCH", f"webhooks/{created['id']}", {"active": False}) == created | {"active": False}
    v1("DELETE", f"webhooks/{created['id']}", status=204)
    assert v1("GET", "webhooks") == {"webhooks": []}


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "a\0b"},
        {"content": "x" * 10_001},
        {"agentId": 7},
        {"scope": ["team"]},
        {"role": "king"},
        {"workflowId": "\ud800"},
        {"expiresAt": "2026-02-30T00:00:00Z"},
        {"factKey": {}},
    ],
)
def test_a_bad_write_is_refused_under_agentmems_name_for_the_field(api, fields):
    body = json.dumps({"content": "note", "agentId": "bot"} | fields)
    reply = api.post("/v1/memory/write", body, content_type="application/json")
    assert (reply.status_code, reply.json()["error"].split(":")[0]) == (400, *fields)


def test_every_error_is_json(v1, api):
    assert v1("PUT", "policies", {"policy": "ignore", "webhookUrl": "x"}, status=400)["error"].startswith("webhookUrl:")
    assert v1("GET", "memory/write", status=405)["error"]
    assert v1("GET", "memory/nonsense/history", status=404)["error"]
    assert v1("POST", "scratch/set", {}, status=404)["error"]
    api.credentials(HTTP_AUTHORIZATION="Bearer sk-unknown")
    assert v1("GET", "policies", status=401)["error"]


def test_keys_have_the_same_limits_as_on_our_own_api(team, v1, outsiders, receiver):
    v1("PUT", "policies", {"policy": "planner_wins", "webhookUrl": receiver.url})
    private = v1.write("pin is 1234", "alice", workflowId="w")["writeId"]
    shared = v1.write("deadline is Friday", "alice", scope="team")["writeId"]
    bob = V1(team.key(agent="bob", agent_role="executor"))

    with nothing_changes():
        bob.write("note", "alice", status=403)
        bob.write("deadline is Monday", "bob", role="planner", status=403)
    bob.write("deadline is Monday", "bob", status=409)
    with nothing_changes():
        bob("POST", "memory/search", {"query": "pin", "agentId": "alice"}, status=403)
        bob("DELETE", f"memory/{shared}", status=403)
        bob("PUT", "policies", {"policy": "ignore"}, status=403)
        bob("GET", "webhooks", status=403)
    assert V1(team.key("reviewer"))("GET", "policies")["policies"][0]["webhook_url"] is None
    for stranger in (bob, V1(outsiders.api)):
        stranger("GET", f"memory/{private}", status=404)
        stranger("GET", f"memory/{private}/history", status=404)
        stranger("DELETE", f"memory/{private}", status=204)
        assert stranger("POST", "memory/conflicts", {"content": "pin is 1", "agentId": "bob"})["conflicts"] == []
        assert stranger.api.get("/v1/workflows/w/memories").getvalue() == b"[]"
    assert Memory.objects.active().count() == 2
