"""Backups of the whole database, in PostgreSQL's own archive format."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memory_project.stack import requirements
from memory_project.stack.processes import StackError
from memory_project.stack.programs import programs_folder

ARCHIVE_MARK = b"PGDMP"
OUR_TABLE = "to_regclass('django_migrations')"
UNKNOWN_BEFORE_17 = b"SET transaction_timeout "
CREATES_PGVECTOR = re.compile(rb"CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA (.+);")


def back_up(url: str, path: Path) -> None:
    """One consistent snapshot, also while writes go on. The file is its owner's alone, and appears only when whole."""
    if path.exists():
        raise StackError(f"{path} already exists. Choose another name.")
    _require_own_session(url)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with _running("pg_dump", url, "--format=custom", f"--file={draft}", *_only_our_schema(url)):
            pass
        draft.rename(path)


def restore(url: str, path: Path) -> None:
    """All or nothing, and only into an empty database, so that a restore never destroys anything."""
    with path.open("rb") as file:
        if file.read(len(ARCHIVE_MARK)) != ARCHIVE_MARK:
            raise StackError(f"{path} was not made by `tiebreak backup`.")
    _require_own_session(url)
    with requirements.connect(url) as database:
        in_use = f"SELECT FROM pg_tables WHERE schemaname = current_schema() OR {OUR_TABLE} IS NOT NULL"
        if database.execute(in_use).rowcount:
            raise StackError("This database is not empty. Restore into a new TIEBREAK_HOME, or an empty DATABASE_URL.")
        requirements.require_fit_server(database)
        ((schema,),) = database.execute(
            "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
        )
        schemas = [name.encode() for (name,) in database.execute("SELECT oid::regnamespace::text FROM pg_namespace")]
    options = ["--single-transaction", "--no-owner", "--no-acl", "--no-comments", "--file=-"]
    strictly = ["--no-psqlrc", "--set=ON_ERROR_STOP=1"]
    # The script ends in COMMIT, so psql rolls back if pg_restore stops short.
    with (
        _running("psql", url, *strictly, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as psql,
        _running("pg_restore", None, *options, str(path), stdout=subprocess.PIPE) as pg_restore,
        suppress(BrokenPipeError),  # Then psql has failed, and says why.
        cast(IO[bytes], psql.stdin) as target,
    ):
        target.writelines(
            _adapted(cast(IO[bytes], pg_restore.stdout), schemas=schemas, pgvector_schema=schema.encode())
        )
    with requirements.connect(url) as database:
        if database.execute(f"SELECT WHERE {OUR_TABLE} IS NULL").rowcount:
            raise StackError(
                "The backup was loaded, but Tiebreak's tables are not on this user's search_path. "
                "Add their schema to it with ALTER ROLE before you start Tiebreak."
            )


def _only_our_schema(url: str) -> list[str]:
    """A managed server adds schemas and triggers of its own, which an ordinary user can neither read nor restore."""
    others = "SELECT FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' AND oid <> relnamespace"
    with requirements.connect(url) as database:
        row = database.execute(
            f"SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = {OUR_TABLE} AND EXISTS ({others})"
        ).fetchone()
    return [f"--schema={row[0]}", "--extension=vector"] if row else []


def _adapted(script: Iterable[bytes], *, schemas: list[bytes], pgvector_schema: bytes) -> Iterator[bytes]:
    """pg_restore's script, for a server that may be older, and already has these schemas, and pgvector in one."""
    left_out = (UNKNOWN_BEFORE_17, *(b"CREATE SCHEMA %b;" % schema for schema in schemas))
    lines, saved_schema = iter(script), pgvector_schema
    for line in lines:
        if found := CREATES_PGVECTOR.match(line):
            saved_schema = found[1]
        elif line.startswith(b"COPY "):  # Users' text follows, and must pass untouched.
            yield line
            for row in lines:
                yield row
                if row == b"\\.\n":
                    break
        elif not line.startswith(left_out):
            yield line.replace(saved_schema + b".vector", pgvector_schema + b".vector")


def _require_own_session(url: str) -> None:
    """PostgreSQL's tools empty their session's search_path, which a pooler would pass on to Tiebreak's requests."""
    if requirements.pools_transactions(url):
        raise StackError(
            "DATABASE_URL leads to a pooler in transaction mode, which PostgreSQL's tools would disturb. "
            "For this command, set it to the server's own address."
        )


@contextmanager
def _running(program: str, url: str | None, *arguments: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Waits for the program at the end of the block, and raises if it has failed."""
    options = conninfo_to_dict(url or "")
    # On the command line, other users could read it.
    password = {"PGPASSWORD": str(options.pop("password"))} if "password" in options else {}
    database = [f"--dbname={make_conninfo('', **options)}"] if url else []
    command = [str(programs_folder() / program), *database, *arguments]
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(command, env=os.environ | password, stderr=errors, **streams) as process:
            yield process
        has_lost_its_reader = process.stdout and process.returncode == -signal.SIGPIPE  # Which then says why.
        if process.returncode and not has_lost_its_reader:
            errors.seek(0)
            raise StackError(f"{program} failed, and nothing was changed:\n{errors.read().strip()}")
