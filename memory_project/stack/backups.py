"""Backups of the whole database, in PostgreSQL's own archive format."""

import os
import subprocess
import tempfile
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memory_project.stack.processes import StackError
from memory_project.stack.programs import programs_folder

ARCHIVE_MARK = b"PGDMP"


def back_up(url: str, path: Path) -> None:
    """One consistent snapshot, also while writes go on. The file is its owner's alone, and appears only when whole."""
    if path.exists():
        raise StackError(f"{path} already exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        _run("pg_dump", url, "--format=custom", f"--file={draft}")
        draft.rename(path)


def restore(url: str, path: Path) -> None:
    """All or nothing, and only into an empty database, so that a restore never destroys anything."""
    with path.open("rb") as file:
        if file.read(len(ARCHIVE_MARK)) != ARCHIVE_MARK:
            raise StackError(f"{path} was not made by `tiebreak backup`.")
    with psycopg.connect(url) as connection:
        if connection.execute("SELECT FROM pg_tables WHERE schemaname = current_schema()").rowcount:
            raise StackError("This database is not empty. Restore into a new TIEBREAK_HOME, or an empty DATABASE_URL.")
    _run("pg_restore", url, "--single-transaction", "--no-owner", "--no-acl", "--no-comments", str(path))


def _run(program: str, url: str, *arguments: str) -> None:
    options = conninfo_to_dict(url)
    # On the command line, other users could read it.
    password = {"PGPASSWORD": str(options.pop("password"))} if "password" in options else {}
    command = [str(programs_folder() / program), f"--dbname={make_conninfo('', **options)}", *arguments]
    result = subprocess.run(command, env=os.environ | password, capture_output=True, text=True)
    if result.returncode:
        raise StackError(f"{program} failed, and nothing was changed:\n{result.stderr.strip()}")
