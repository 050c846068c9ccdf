"""The oldest PostgreSQL that the manual names, as an ordinary user on a server that already has pgvector."""

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memory_project.stack.requirements import OLDEST_POSTGRES
from tests.managed.servers import managed_database
from tests.support.stack import Stack, eventually
from tests.upgrade.postgres import query, rows_of

pytestmark = pytest.mark.slow

LOOKS_LIKE_SQL = "Run:\nSET transaction_timeout = 0;\n\\.\nCOPY public.vector FROM extensions.vector;"


@pytest.fixture(scope="module")
def used(old_server, tmp_path_factory):
    """A stopped stack, which has loaded the demo and taken a few more writes."""
    stack = Stack(tmp_path_factory.mktemp("oldest"), DATABASE_URL=managed_database(old_server, "used"))
    with stack.running("--demo"), stack.client(stack.printed("API key")) as api:
        write = {"agent": "bot", "workflow": "launch"}
        stack.held = api.post("/api/memories", json=write | {"content": "The 4.0 launch is on 2 April."})
        api.post("/api/memories", json=write | {"content": LOOKS_LIKE_SQL}).raise_for_status()
        stack.recalled = api.post("/api/recall", json=write | {"query": "transaction_timeout"}).json()["results"]
        eventually(lambda: "Checks pending: 0" in stack.run("doctor").stdout)
    query(stack.environment["DATABASE_URL"], "CREATE SCHEMA plain")  # First on the search_path, but not Tiebreak's.
    stack.backup = stack.home.with_name("backup")
    assert (made := stack.run("backup", str(stack.backup))).returncode == 0, made.stderr
    return stack


def test_it_starts_and_writes(used):
    database = used.environment["DATABASE_URL"]
    assert query(database, "SHOW server_version")[0][0].startswith(f"{OLDEST_POSTGRES}.")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(database, "CREATE EXTENSION IF NOT EXISTS vector")
    assert (used.held.status_code, used.recalled[0]["content"]) == (409, LOOKS_LIKE_SQL)
    assert used.run("doctor").returncode == 0


def test_a_backup_moves_to_the_private_server_and_back(used, old_server, tmp_path):
    private, again = Stack(tmp_path), str(tmp_path / "again")
    managed = managed_database(old_server, "restored")
    for result in [
        private.run("restore", str(used.backup)),
        private.run("backup", again),
        private.run("restore", again, DATABASE_URL=managed),
        private.run("doctor", DATABASE_URL=managed),
    ]:
        assert result.returncode == 0, result.stderr
    assert rows_of(managed) == rows_of(used.environment["DATABASE_URL"])
    assert query(managed, "SELECT 1 FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'")


def test_tables_in_a_schema_of_their_own_go_into_the_one_that_is_prepared(used, old_server, tmp_path):
    source, target = (managed_database(old_server, name) for name in ("own_source", "own_target"))
    stack, file = Stack(tmp_path), str(tmp_path / "backup")
    assert stack.run("restore", str(used.backup), DATABASE_URL=source).returncode == 0
    query(
        make_conninfo(source, user="postgres"),
        "ALTER SCHEMA public OWNER TO plain; ALTER SCHEMA public RENAME TO plain",
    )
    query(target, "CREATE SCHEMA plain")
    for result in [stack.run("backup", file, DATABASE_URL=source), stack.run("restore", file, DATABASE_URL=target)]:
        assert result.returncode == 0, result.stderr
    counts = [query(database, "SELECT count(*) FROM plain.memories_memory") for database in (source, target)]
    assert counts[0] == counts[1] != [(0,)]


@pytest.mark.parametrize("fault", ["cut", "clash"])
def test_a_restore_that_fails_says_why_and_leaves_no_table(used, old_server, tmp_path, fault):
    database, whole = managed_database(old_server, fault), used.backup.read_bytes()
    (file := tmp_path / "backup").write_bytes(whole[: len(whole) * 2 // 3] if fault == "cut" else whole)
    if fault == "clash":
        query(database, "CREATE VIEW memories_memory AS SELECT 1")
    result = Stack(tmp_path).run("restore", str(file), DATABASE_URL=database)
    assert result.returncode == 1
    assert {"cut": "end of file", "clash": "already exists"}[fault] in result.stderr
    assert query(database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
