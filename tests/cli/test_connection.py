import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo

from accounts.actors import Actor
from accounts.models import ApiKey
from accounts.services.keys import revoke_key
from accounts.services.organisations import create_organisation, rename_organisation
from memories.models import Memory
from memory_project.cli.connection import KEY_NAME, open_client
from memory_project.client import Client
from memory_project.home import Home
from tests.support.stack import free_port


@pytest.fixture
def local(offline, home, site, judge, servers):
    """The command with no settings, beside a home that announces the test server as `tiebreak up` does."""
    database_url = make_conninfo(servers[0].url, dbname=connection.settings_dict["NAME"])
    Home(home).announce_stack({"LOCAL_URL": site, "DATABASE_URL": database_url})
    return offline


@pytest.fixture
def other_server():
    """A web server that is not Tiebreak, and notes the keys that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.keys.append(self.headers["Authorization"])
            self.send_response(server.status)
            self.send_header("Location", f"{server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(b"<html>Welcome</html>")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.keys, server.status = f"http://127.0.0.1:{server.server_port}", [], 200
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


def written_to(command, *options):
    return Memory.objects.get(pk=command.json("remember Hello", *options)["memory"]["id"]).organisation.name


def test_the_organisation_is_the_named_one_or_the_only_real_one_or_the_demo(local, monkeypatch):
    assert "tiebreak org create" in local("recall x", code=5)

    create_organisation(name="Demo", is_demo=True)
    assert written_to(local) == "Demo"
    create_organisation(name="Acme")
    assert written_to(local) == "Acme"
    create_organisation(name="Bolt")
    assert "Set TIEBREAK_ORG or --org to one of: Acme, Bolt, Demo" in local("recall x", code=5)

    monkeypatch.setenv("TIEBREAK_ORG", "bolt")
    assert written_to(local) == "Bolt"
    assert written_to(local, "--org", "Demo") == "Demo"
    assert "no organisation named Nope" in local("recall x --org Nope", code=5)


def test_the_local_key_is_made_once_kept_private_and_not_replaced_behind_an_admins_back(local, team, home):
    def connect(_):
        with closing(connection), closing(open_client()) as client:
            return client.get("/api/policies")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(connect, range(4)))
    key = ApiKey.objects.get(name=KEY_NAME)
    [key_file] = home.glob("secrets/*.key")
    assert key_file.stat().st_mode & 0o077 == 0

    revoke_key(actor=team.system, key_id=key.pk)
    assert f"delete {key_file}" in local("policy", code=5)
    assert ApiKey.objects.filter(name=KEY_NAME).count() == 1

    key_file.unlink()
    local("policy")


def test_the_local_key_goes_to_no_other_server_and_no_proxy(local, team, other_server, monkeypatch):
    monkeypatch.setenv("http_proxy", other_server.url)
    monkeypatch.setenv("no_proxy", "")
    local("policy")

    monkeypatch.setenv("TIEBREAK_URL", other_server.url)
    assert "set TIEBREAK_API_KEY" in local("policy", code=5)
    assert other_server.keys == []


def test_a_given_key_is_used_with_the_local_stack(local, team, monkeypatch):
    monkeypatch.setenv("TIEBREAK_API_KEY", team.key("agent").secret)
    assert "An agent key may not read policies" in local("policy", code=5)
    assert "A key belongs to one organisation" in local("policy --org Acme", code=5)


def test_a_missing_or_wrong_server_is_explained(offline, other_server, monkeypatch):
    assert "Start `tiebreak up`" in offline("policy", code=4)

    monkeypatch.setenv("TIEBREAK_API_KEY", "tb_key")
    monkeypatch.setenv("TIEBREAK_URL", "tiebreak.example")
    assert "is not an address" in offline("policy", code=5)
    monkeypatch.setenv("TIEBREAK_URL", f"http://127.0.0.1:{free_port()}")
    assert "No answer from Tiebreak" in offline("policy", code=4)

    monkeypatch.setenv("TIEBREAK_URL", other_server.url)
    assert "did not answer as Tiebreak's API does" in offline("policy", code=1)
    other_server.status = 502
    assert "HTTP 502" in offline("policy", code=4)
    other_server.status = 302
    assert "It redirects to" in offline("policy", code=1)
    assert len(other_server.keys) == 5  # The 502 was tried three times, and no redirect was followed.

    monkeypatch.setenv("TIEBREAK_API_KEY", "tb_ke…")
    assert "Copy it again" in offline("policy", code=5)


def test_lists_are_read_to_their_last_page(site, api):
    for number in range(3):
        api.write(f"Note {number}")
    with closing(Client(site, api.secret)) as client:
        assert [memory["content"] for memory in client.each("/api/memories", limit=2)] == ["Note 2", "Note 1", "Note 0"]


def test_saved_files_stay_with_their_organisation_through_a_rename(local):
    first = create_organisation(name="Acme")
    with closing(open_client()) as client:
        assert client.label == "Acme"
    rename_organisation(actor=Actor.system(first), name="Old")
    second = create_organisation(name="Acme")
    with closing(open_client("Old")) as renamed, closing(open_client("Acme")) as namesake:
        assert (renamed.label, namesake.label) == ("Acme", f"Acme {second.pk.hex[:8]}")
