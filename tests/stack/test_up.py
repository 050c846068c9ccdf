"""`tiebreak up` as a new user meets it. The tests share one installation, and the last ones stop it."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from unittest.mock import Mock, patch

import httpx2
import psutil
import psycopg
import pytest

from memory_project.home import Home
from memory_project.stack import supervisor
from memory_project.stack.processes import StackError
from memory_project.stack.servers import database_at_hand
from tests.support.stack import Stack, eventually, free_port

pytestmark = pytest.mark.slow

NO_NETWORK = {"HF_HUB_OFFLINE": "1", "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    # The long name puts the home beyond the reach of a socket's path, and pytest's folder is closed to other users.
    stack = Stack(tmp_path_factory.mktemp("a home with spaces" + "-" * 100)).start("--demo")
    stack.first_output = stack.output
    yield stack
    stack.stop()


@pytest.fixture(scope="module")
def demo(stack):
    with client_for(stack, printed(stack.first_output, "API key")) as client:
        yield client


def printed(output, name):
    return re.search(rf"^  {name} +(\S+)", output, re.M)[1]


def client_for(stack, key):
    return httpx2.Client(base_url=stack.url, headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60)


def descendants(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def all_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_the_printed_link_leads_to_a_dozen_varied_conflicts(stack, demo):
    page = httpx2.get(printed(stack.first_output, "Sign in"), follow_redirects=True, trust_env=False)
    assert page.text.count("data-row") >= 12
    conflicts = demo.get("/api/conflicts?status=open").json()["results"]
    assert {conflict["judge"] for conflict in conflicts} == {"local"}
    assert len({conflict["kind"] for conflict in conflicts}) >= 3


def test_the_demos_history_earns_a_rule(demo):
    (proposal,) = demo.get("/api/triage-rules/proposals").json()["results"]
    assert (proposal["rule"]["when"]["workflow"], len(proposal["exceptions"])) == ("releases", 1)
    assert demo.get("/api/overview").json()["rules_record"]["agreed"]


def test_the_printed_write_is_held(stack, demo):
    body = json.loads(re.search(r"-d '(.*)'", stack.first_output)[1])
    assert demo.post("/api/memories", json=body).status_code == 409


def test_a_refused_body_does_not_break_the_connection(demo):
    assert demo.post("/api/memories", content=b"x" * 9 * 2**20).status_code == 413
    assert demo.get("/api/policies").status_code == 200


def test_a_new_organisation_gets_its_conflicts_from_the_worker(stack):
    created = json.loads(stack.run("org", "create", "Acme", "--json").stdout)
    assert set(created) == {"org_id", "api_key"}
    with client_for(stack, created["api_key"]) as acme:
        acme.put("/api/policies", json={"policy": "flag_for_review"})
        for day in ("Friday", "Monday"):
            acme.post("/api/memories", json={"content": f"deadline is {day}", "agent": "bot"})
        (conflict,) = eventually(lambda: acme.get("/api/conflicts").json()["results"])
    assert conflict["review_url"].startswith(stack.url)

    link = stack.run("invite", "ray@acme.example", "--org", "acme", "--role", "reviewer").stdout.strip()
    assert "Welcome to Acme" in httpx2.get(link, trust_env=False).text


def test_only_the_web_server_listens_on_a_port_and_the_database_wants_its_password(stack):
    listening = [c for process in descendants(stack) for c in process.net_connections("inet") if c.status == "LISTEN"]
    assert {connection.laddr.port for connection in listening} == {stack.port}
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(Home(stack.home).running_stack()["DATABASE_URL"], password="guess")


def test_a_second_start_in_the_same_home_is_refused(stack):
    assert "already running" in stack.run("up", "--port", str(free_port())).stderr


def test_a_dead_broker_stops_no_write_and_is_restarted(stack, demo):
    eventually(lambda: demo.get("/api/overview").json()["worker_seen_at"])
    (valkey,) = [process for process in descendants(stack) if process.name() == "valkey-server"]
    valkey.kill()
    written = demo.post("/api/memories", json={"content": "The lift is out of order.", "agent": "bot"})
    assert (written.status_code, written.json()["check"]) == (201, "pending")

    eventually(lambda: demo.get("/readyz").status_code == 200)
    eventually(lambda: demo.get(f"/api/memories/{written.json()['memory']['id']}").json()["check"] == "done")


def test_a_backup_restores_into_a_new_home_and_never_over_data(stack, tmp_path):
    file = str(tmp_path / "backup")
    assert stack.run("backup", file).returncode == 0
    assert "not empty" in stack.run("restore", file).stderr

    copy = Stack(tmp_path)
    assert copy.run("restore", file).returncode == 0
    assert "BROKEN" not in (report := copy.run("doctor")).stdout
    assert report.returncode == 0
    assert contents(copy) == contents(stack)


def contents(stack):
    tables = ["memories_memory", "memories_embedding", "memories_decision", "conflicts_conflict", "accounts_user"]
    with database_at_hand(Home(stack.home)) as url, psycopg.connect(url) as connection:
        return [connection.execute(f"SELECT t::text FROM {table} t ORDER BY id").fetchall() for table in tables]


def test_after_a_crash_the_next_start_needs_no_network_and_keeps_the_data(stack, demo):
    before, processes = demo.get("/api/conflicts").json(), descendants(stack)
    stack.stop(signal.SIGKILL)
    eventually(lambda: all_gone(processes))
    (stack.home / "postgres" / "postmaster.pid").write_text("1\n")

    stack.start(**NO_NETWORK)

    assert demo.get("/api/conflicts").json() == before
    assert "API key" not in stack.output
    assert "Set up Tiebreak" in httpx2.get(printed(stack.output, "Set up"), trust_env=False).text


def test_ctrl_c_leaves_no_process(stack):
    processes = descendants(stack)
    assert stack.stop() == 0
    assert all_gone(processes)
    assert Home(stack.home).running_stack() == {}


def test_a_taken_port_says_what_to_do(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Stack(tmp_path).run("up", "--port", str(taken.getsockname()[1]))
    assert (result.returncode, "already in use" in result.stderr, "--port" in result.stderr) == (1, True, True)


def test_after_a_kill_it_waits_for_its_old_web_server_to_leave_the_port(tmp_path, monkeypatch):
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path))
    Home.locate().announce_stack({"LOCAL_URL": "left behind"})
    with socket.create_server(("127.0.0.1", 0)) as lingering, patch.dict(os.environ), patch("signal.signal"):
        monkeypatch.setattr(supervisor.time, "sleep", lambda seconds: lingering.close())
        monkeypatch.setattr(supervisor, "_start_servers", Mock(side_effect=StackError("It got past the port.")))
        with pytest.raises(StackError, match="It got past"):
            supervisor.run_stack(host="127.0.0.1", port=lingering.getsockname()[1], demo=False)


def test_a_database_without_pgvector_says_what_to_do(tmp_path, servers):
    postgres, valkey = servers
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE ROLE plain LOGIN PASSWORD 'plain'")
    url = psycopg.conninfo.make_conninfo(postgres.url, user="plain", password="plain")
    result = Stack(tmp_path).run("up", "--port", str(free_port()), DATABASE_URL=url, REDIS_URL=valkey.url)
    assert (result.returncode, "CREATE EXTENSION vector" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr


def test_no_network_for_the_models_says_what_to_do(tmp_path):
    code = "from memories.embedder import load_embedder; load_embedder()"
    environment = Stack(tmp_path, HF_HUB_CACHE=str(tmp_path), **NO_NETWORK).environment
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "the network connection, or name a folder" in result.stderr
