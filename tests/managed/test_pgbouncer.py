"""A whole stack behind PgBouncer in transaction mode."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory_project.stack.requirements import pools_transactions
from tests.managed.servers import managed_database, pgbouncer
from tests.support.stack import Stack, eventually

pytestmark = pytest.mark.slow

# More than any query fetches at a time.
CRATES = 600


@pytest.fixture(scope="module")
def stack(old_server, tmp_path_factory):
    direct = managed_database(old_server, "pooled")
    with pgbouncer(direct) as pooled:
        stack = Stack(tmp_path_factory.mktemp("pooled"), DATABASE_URL=pooled)
        stack.direct = direct
        with stack.running(TIEBREAK_TRANSACTION_POOLING="on"):
            yield stack


def test_racing_writes_to_one_fact_leave_one_active(stack):
    with stack.client(stack.new_key("Racing")) as api, ThreadPoolExecutor(8) as threads:

        def write(number):
            return api.post("/api/memories", json={"content": f"Room {number}", "agent": "bot", "fact_key": "room"})

        assert {reply.status_code for reply in threads.map(write, range(24))} == {201}
        statuses = [memory["status"] for memory in api.get("/api/memories").json()["results"]]
    assert sorted(statuses) == ["active"] + ["superseded"] * 23
    assert stack.run("doctor").returncode == 0


def test_a_scan_finds_a_conflict_that_a_review_then_settles(stack):
    with stack.client(stack.new_key("Scanned")) as api:
        for day in ("Friday", "Monday"):
            api.post("/api/memories", json={"content": f"The deadline is {day}.", "agent": "bot"}).raise_for_status()
        api.post("/api/scans", json={"all": True}).raise_for_status()
        (conflict,) = eventually(lambda: api.get("/api/conflicts").json()["results"])
        assert conflict["id"] in api.get("/api/reports/conflicts").text
        api.post(f"/api/conflicts/{conflict['id']}/resolve", json={"action": "keep_new"}).raise_for_status()
        hits = api.post("/api/recall", json={"query": "deadline", "agent": "bot"}).json()["results"]
    assert [hit["content"] for hit in hits] == ["The deadline is Monday."]


def test_exports_are_whole(stack):
    crates = "".join(f"- Crate {number} is sealed.\n" for number in range(CRATES))
    with stack.client(stack.new_key("Exported")) as api:
        job = api.post("/api/imports", params={"filename": "crates.md", "scan": "false"}, content=crates)
        eventually(lambda: api.get(f"/api/imports/{job.json()['id']}").json()["imported"] == CRATES, seconds=180)
        assert api.get("/api/export/memory.md").text.count(" is sealed.") == CRATES
        assert json.loads(api.get("/api/export/all").text.splitlines()[-1])["counts"]["memory"] == CRATES


def test_a_backup_must_go_around_the_pooler(stack, tmp_path):
    refused = stack.run("backup", str(tmp_path / "backup"))
    assert (refused.returncode, "the server's own address" in refused.stderr) == (1, True)
    assert stack.run("backup", str(tmp_path / "backup"), DATABASE_URL=stack.direct).returncode == 0


def test_a_start_without_the_setting_warns(stack, tmp_path):
    pooled = stack.environment["DATABASE_URL"]
    assert (pools_transactions(pooled), pools_transactions(stack.direct), "Warning" in stack.output) == (
        True,
        False,
        False,
    )
    unaware = Stack(tmp_path, DATABASE_URL=pooled, REDIS_URL="unix:///gone", TIEBREAK_TRANSACTION_POOL="on")
    warnings = unaware.run("run", "prepare").stderr
    assert all(words in warnings for words in ("TIEBREAK_TRANSACTION_POOLING=on", "Did you mean", "No Redis"))
