"""A real web server with several processes."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psutil
import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo

from memories.services import decision_log
from tests.support.stack import TIEBREAK, Stack, eventually, is_up

pytestmark = pytest.mark.slow


@pytest.fixture
def serving(transactional_db, servers, settings, tmp_path):
    @contextmanager
    def serve(**variables):
        postgres, valkey = servers
        database = make_conninfo(postgres.url, dbname=connection.settings_dict["NAME"], application_name="web")
        stack = Stack(tmp_path, DATABASE_URL=database, REDIS_URL=valkey.url, PYTHONPATH=str(Path(__file__).parents[2]))
        command = [TIEBREAK, "run", "web", "--port", str(stack.port)]
        with subprocess.Popen(command, env=stack.environment | variables) as process:
            try:
                eventually(lambda: is_up(stack.url), seconds=300)
                yield stack.url, psutil.Process(process.pid)
            finally:
                process.terminate()

    return serve


def web_connections():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'web'")
        return cursor.fetchone()[0]


def test_writers_that_cannot_finish_are_refused_and_keep_nobody_else_waiting(team, api, outsiders, serving, settings):
    for client in (api, outsiders.api):
        client.set_policy("timestamp_wins")
    answers, statuses = threading.Semaphore(0), []
    with (
        serving(TIEBREAK_JUDGE=settings.JUDGE, TIEBREAK_CHECKS_AT_ONCE="2") as (url, _),
        httpx2.Client(base_url=url, trust_env=False, timeout=120, limits=httpx2.Limits()) as http,
    ):

        def post(client, path, **body):
            headers = {"Authorization": f"Bearer {client.secret}"}
            return http.post(path, json={"agent": "bot", **body}, headers=headers).status_code

        def write(number):
            statuses.append(post(api, "/api/memories", content=f"crate {number} is full"))
            answers.release()

        with ThreadPoolExecutor(80) as writers, decision_log.locked(team.organisation):
            for number in range(80):
                writers.submit(write, number)
            assert answers.acquire(timeout=60)
            assert (http.get("/healthz").status_code, http.get("/sign-in").status_code) == (200, 200)
            assert post(outsiders.api, "/api/memories", content="room is 2") == 201
            assert post(api, "/api/recall", query="crate") == 200
            assert all(answers.acquire(timeout=60) for _ in range(77))
            assert web_connections() <= 24

    assert (sorted(statuses), len(api.list("memories"))) == ([201] * 2 + [503] * 78, 2)


def test_changes_that_wait_for_one_lock_leave_connections_to_others(team, api, outsiders, serving, settings):
    path, answers, statuses = f"/api/memories/{api.write('room is 2')['memory']['id']}", threading.Semaphore(0), []
    with (
        serving(TIEBREAK_JUDGE=settings.JUDGE) as (url, _),
        httpx2.Client(base_url=url, trust_env=False, timeout=120, limits=httpx2.Limits()) as http,
    ):

        def delete():
            statuses.append(http.delete(path, headers={"Authorization": f"Bearer {api.secret}"}).status_code)
            answers.release()

        with ThreadPoolExecutor(30) as callers, decision_log.locked(team.organisation):
            for _ in range(30):
                callers.submit(delete)
            assert all(answers.acquire(timeout=60) for _ in range(28))
            assert http.get("/healthz").status_code == 200

    assert (statuses.count(503), statuses.count(200)) == (28, 1)


def test_processes_map_the_same_weights_and_hold_little_of_their_own(serving):
    def weights_of(process):
        return {region.path for region in process.memory_maps() if region.path.endswith(".weights")}

    with serving(TIEBREAK_JUDGE="local", TIEBREAK_WEB_WORKERS="2") as (_, server):
        first, second = server.children()
        eventually(lambda: weights_of(first) == weights_of(second), seconds=120)
        assert {Path(path).parent.name.split("-")[0] for path in weights_of(first)} == {"all", "reader", "screener"}
        assert second.memory_full_info().uss < 250 * 2**20
