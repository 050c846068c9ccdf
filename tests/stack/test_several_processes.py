"""Two web servers and two workers of each kind, sharing only PostgreSQL and Valkey."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo

from conflicts.models import PendingCheck
from memory_project import doctor
from tests.support.stack import TIEBREAK, Stack, eventually, free_port, is_up
from tests.support.team import expect


@pytest.fixture
def web_servers(transactional_db, servers, settings, tmp_path):
    postgres, valkey = servers
    shared = {
        "DATABASE_URL": make_conninfo(postgres.url, dbname=connection.settings_dict["NAME"]),
        "REDIS_URL": valkey.url,
        "TIEBREAK_JUDGE": settings.JUDGE,
        "TIEBREAK_WEBHOOK_ALLOW": "127.0.0.1/32",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    ports = [free_port(), free_port()]
    with ExitStack() as cleanup:
        for port in ports:
            environment = Stack(tmp_path / str(port), **shared).environment
            for part in ("web", "detection", "delivery"):
                process = subprocess.Popen([TIEBREAK, "run", part, "--port", str(port)], env=environment)
                cleanup.callback(process.wait)
                cleanup.callback(process.terminate if part == "web" else process.kill)
        yield [f"http://127.0.0.1:{port}" for port in ports]


@pytest.mark.slow
def test_they_agree_and_do_each_job_once(api, receiver, web_servers):
    expect(api.post("/api/webhooks", {"url": receiver.url, "events": ["memory.written"]}), 201)
    api.set_policy("timestamp_wins", workflow="now")
    api.set_policy("flag_for_review", workflow="later")
    eventually(lambda: all(map(is_up, web_servers)), seconds=180)

    def write(number):
        body = {"content": f"room is {number}", "agent": "bot", "workflow": "now" if number < 6 else "later"}
        headers = {"Authorization": f"Bearer {api.secret}"}
        url = f"{web_servers[number % 2]}/api/memories"
        return expect(httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60), 201)["memory"]["id"]

    with ThreadPoolExecutor(12) as pool:
        written = list(pool.map(write, range(12)))
    eventually(lambda: not PendingCheck.objects.exists() and len(receiver.requests) >= 12)

    assert len(api.recall(workflow="now")) == 1
    assert len(api.open_conflicts(workflow="later")) == 15
    assert Counter(payload["writeId"] for payload in receiver.payloads("memory.written")) == Counter(written)
    assert [found for found in doctor.examine() if found.offenders] == []
