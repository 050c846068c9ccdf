"""Each test runs on both clients."""

import asyncio
import inspect
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal

from common.api.pagination import NextOnlyPagination
from memories.serializers import RecallSerializer, WriteSerializer
from tiebreak_client import (
    ApiError,
    AsyncTiebreak,
    ClientError,
    NotConfigured,
    Tiebreak,
    Unreachable,
    async_client,
    sync_client,
)
from tiebreak_client.fields import RecallFields, WriteFields


@pytest.fixture(params=[Tiebreak, AsyncTiebreak])
def kind(request):
    return request.param


@pytest.fixture
def done():
    """What a call of either client comes to. Rows come as a list."""

    async def finish(result):
        return [row async for row in result] if inspect.isasyncgen(result) else await result

    with start_blocking_portal() as portal:

        def done(result):
            if inspect.isawaitable(result) or inspect.isasyncgen(result):
                return portal.call(finish, result)
            return list(result) if hasattr(result, "__next__") else result

        yield done


@pytest.fixture
def open_client(kind, done, team):
    opened = []

    def open_client(url, **options):
        opened.append(kind(url, team.key().secret, agent="ada", **options))
        return opened[-1]

    yield open_client
    for client in opened:
        done(client.close())


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(sync_client, "time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr(async_client, "asyncio", SimpleNamespace(sleep=lambda s: asyncio.sleep(0, pauses.append(s))))
    return pauses


@pytest.fixture
def proxy(site):
    """Stands before the server, and has a fault for each of the first requests: a lost reply, or a refusal."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, fault = self.rfile.read(int(self.headers["Content-Length"] or 0)), next(iter(server.faults), None)
            del server.faults[:1]
            if isinstance(fault, tuple):
                reply = httpx2.Response(fault[0], json={"error": "Not now."}, headers={"Retry-After": fault[1]})
            else:
                options = {"content": body, "headers": dict(self.headers), "trust_env": False, "verify": False}
                reply = httpx2.request(self.command, site + self.path, **options)
            if fault != "lost":
                self.send_response(reply.status_code)
                self.send_header("Retry-After", reply.headers.get("Retry-After", ""))
                self.end_headers()
                self.wfile.write(reply.content)

        do_DELETE = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.faults = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


def test_writing_reading_and_forgetting_stay_with_the_clients_user(open_client, done, site, api, monkeypatch):
    monkeypatch.setattr(NextOnlyPagination, "page_size", 2)
    api.write("home is Rome", user_id="bob")
    client, then = open_client(site, user_id="ann"), datetime(2024, 5, 1, tzinfo=UTC)

    write = done(client.remember("home is Oslo", stated_at=then, tags=["a"], metadata={"n": None}))
    assert (write.is_active, write.memory.stated_at, write.memory.metadata) == (True, then, {"n": None})
    assert done(client.remember("home is Oslo", user_id=None)).is_duplicate
    assert [(hit.content, hit.user_id, hit.score > 0) for hit in done(client.recall("home"))] == [
        ("home is Oslo", "ann", True)
    ]
    assert [found.old.id for found in done(client.check("home is Paris")).conflicts] == [write.memory.id]

    for number in range(4):
        done(client.remember(f"Note {number}"))
    assert done(client.forget(write.memory.id)).status == "removed"
    assert [each.content for each in done(client.memories(status="active"))] == [f"Note {n}" for n in (3, 2, 1, 0)]


def test_a_held_write_is_waited_on_and_its_notice_fetched(open_client, done, site, api, decide_while_waiting):
    api.set_policy("human_in_loop")
    client = open_client(site)
    old = done(client.remember("home is Oslo", user_id="ann"))
    write = done(client.remember("home is Bergen", user_id="ann"))
    assert (write.is_held, write.is_active, write.conflicts[0].old.id) == (True, False, old.memory.id)
    assert done(write.wait(0)).status == "held"

    decide_while_waiting("keep_new")
    assert (done(write.wait(90)).status, write.is_active) == ("active", True)
    notices = done(client.notices(user_id="ann"))
    assert ("home is Oslo", "home is Bergen") in [(each.memory.content, each.replacement.content) for each in notices]
    assert done(client.acknowledge(*(each.id for each in notices), user_id="ann")) == len(notices)
    assert done(client.notices(user_id="ann")) == []


def test_a_write_whose_reply_is_lost_is_made_once_and_retry_after_is_honoured(open_client, done, proxy, pauses, api):
    proxy.faults += ["lost", (503, "7"), (429, "20")]
    write = done(open_client(proxy.url).remember("sky is blue"))
    assert (write.is_duplicate, api.actions(write.raw)) == (False, [("write", "ada")])
    assert [int(pause) for pause in pauses] == [0, 7, 20]


def test_retries_end_and_what_is_not_safe_to_repeat_is_not(open_client, done, proxy, pauses, api):
    client, memory_id = open_client(proxy.url, retries=1), api.write("sky is blue", "ada")["memory"]["id"]
    for faults, expected in [([(503, "1"), (503, "2")], 2), ([(429, "3600")], 3600)]:
        proxy.faults += faults
        with pytest.raises(ApiError, match="Not now") as refused:
            done(client.recall("sky"))
        assert (refused.value.retry_after, refused.value.is_temporary) == (expected, True)
    proxy.faults += ["lost"]
    with pytest.raises(Unreachable):
        done(client.forget(memory_id))
    assert len(pauses) == 1


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda client: client.remember("x", userid="ann"), TypeError, "no field userid"),
        (lambda client: client.memories(user="ann"), TypeError, "no field user"),
        (lambda client: client.remember("x", stated_at=datetime.fromisoformat("2024-05-01")), ValueError, "time zone"),
        (lambda client: client.forget("../keys"), ClientError, "not the id"),
        (lambda client: client.remember("x", user_id=""), ApiError, "This is empty"),
        (lambda client: client.notices(user_id=""), ApiError, "This is empty"),
    ],
)
@pytest.mark.parametrize("kind", [Tiebreak])
def test_a_mistake_is_named(open_client, done, site, call, error, cause):
    with pytest.raises(error, match=cause):
        done(call(open_client(site)))


def test_with_an_agent_even_an_admins_key_has_only_its_rights(site, api):
    own, others = (api.write("diary is secret", agent, scope="private")["memory"]["id"] for agent in ("ada", "eve"))
    with Tiebreak(site, api.secret, agent="ada") as client:
        assert [memory.id for memory in client.memories()] == [own]
        for call in (client.memory, client.forget):
            with pytest.raises(ApiError, match="no memory"):
                call(others)


def test_a_blocked_write_is_an_error_to_a_plain_request(client, api):
    api.clash()
    with pytest.raises(ApiError, match="Write blocked"):
        client.request("POST", "/api/memories", json={"content": "deadline is Sunday", "agent": "ada"})


def test_a_query_in_the_path_is_kept_beside_other_parameters(site, api):
    for user in ("ann", "bob"):
        api.write(f"{user} is away", user_id=user)
    with Tiebreak(site, api.secret) as client:
        assert [row["content"] for row in client.each("/api/memories?user_id=ann", status="active")] == ["ann is away"]


def test_a_missing_setting_is_named(monkeypatch):
    monkeypatch.delenv("TIEBREAK_API_KEY", raising=False)
    with pytest.raises(NotConfigured, match="TIEBREAK_API_KEY"):
        Tiebreak("http://127.0.0.1:1")


def test_the_clients_keep_up_with_the_api_and_with_each_other():
    assert WriteFields.__annotations__.keys() == WriteSerializer().fields.keys() - {"content"}
    assert RecallFields.__annotations__.keys() == RecallSerializer().fields.keys() - {"query"}

    def methods(kind):
        return {name: inspect.signature(each).parameters for name, each in vars(kind).items() if name[0] != "_"}

    assert methods(AsyncTiebreak) == {name: each for name, each in methods(Tiebreak).items() if name != "stream"}


def test_it_loads_nothing_of_the_server_or_of_langgraph():
    code = "import sys, tiebreak_client; print({'django', 'langgraph', 'memory_project'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
