"""Starts the database and the broker, for `tiebreak up` and for the tests."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from memory_project.stack.processes import Child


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
