"""Starts the private database and broker of a home."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from memory_project.home import Home
from memory_project.stack.postgres import Postgres
from memory_project.stack.processes import Child, StackError


class Server(Protocol):
    url: str

    def child(self) -> Child: ...

    def ready(self) -> bool: ...


@contextmanager
def socket_folder() -> Iterator[Path]:
    # A socket's path holds about 100 bytes, which TIEBREAK_HOME or TMPDIR may exceed.
    with tempfile.TemporaryDirectory(prefix="tiebreak-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o711)  # Under root, PostgreSQL's user must pass through to its own closed folder.
        yield folder


def start_server(server: Server, cleanup: ExitStack) -> Child:
    child = cleanup.enter_context(server.child())
    child.wait_until(server.ready)
    return child


class HomeInUse(StackError):
    pass


@contextmanager
def sole_use_of(home: Home) -> Iterator[None]:
    lock = FileLock(home.path / "secrets" / "up.lock")
    try:
        home.folder("secrets")
        lock.acquire(timeout=0)
    except Timeout:
        where = home.running_stack().get("TIEBREAK_PUBLIC_URL", "still starting")
        raise HomeInUse(
            f"Tiebreak is already running from {home.path} ({where}). Stop it, or set another TIEBREAK_HOME."
        ) from None
    except OSError as error:
        raise StackError(f"Cannot use {home.path}: {error.strerror}. Set TIEBREAK_HOME to a folder of yours.") from None
    try:
        home.retract_stack()  # Left by a crash, if it is there.
        yield
    finally:
        lock.release()


@contextmanager
def database_at_hand(home: Home, *, create: bool = False) -> Iterator[str]:
    """The database's URL, for a command. While the stack is stopped, its PostgreSQL runs just for that long."""
    if url := os.environ.get("DATABASE_URL"):
        yield url
        return
    if not (create or home.running_stack() or (home.path / "postgres").exists()):
        raise StackError(f"There is no database in {home.path}. Start `tiebreak up` first, or set TIEBREAK_HOME.")
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(sole_use_of(home))
        except HomeInUse:
            if not (url := home.running_stack().get("DATABASE_URL")):
                raise
        else:
            postgres = Postgres(home, cleanup.enter_context(socket_folder()))
            start_server(postgres, cleanup)
            url = postgres.url
        yield url
