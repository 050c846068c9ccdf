"""Child processes that never outlive the command that started them."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PR_SET_PDEATHSIG = 1
STOP_SECONDS = 10
MAX_LOG_BYTES = 10 * 2**20


class StackError(Exception):
    """The stack cannot start. The message says what to do."""


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    log: Path
    stop_signal: signal.Signals = signal.SIGTERM
    options: dict[str, Any] = field(default_factory=dict)
    before_start: Callable[[], None] = lambda: None
    process: subprocess.Popen[bytes] = field(init=False)
    _asked_to_stop: bool = field(init=False, default=False)

    def start(self) -> None:
        self._asked_to_stop = False
        self.before_start()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Its own group keeps Ctrl-C away from it, so that the children can be stopped in order. Its own session
                # would too, but Linux shares the cores equally among sessions, whatever their `nice`.
                process_group=0,
                preexec_fn=_on_parent_death(self.stop_signal),
                **self.options,
            )

    def __enter__(self) -> "Child":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def wait_until(self, ready: Callable[[], bool], *, seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
                raise StackError(f"{self.name} did not start. The end of {self.log}:\n{last_lines}")
            time.sleep(0.05)

    def rotate_log(self) -> None:
        """Keep one earlier file. The child has the log open for appending, so it is emptied in place."""
        with suppress(OSError):  # Neither a deleted log nor a full disk may stop the supervisor.
            if self.log.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)

    def ask_to_stop(self) -> None:
        # Celery takes a second signal as an order to drop its work.
        if not self._asked_to_stop:
            self._asked_to_stop = True
            self.process.send_signal(self.stop_signal)

    def stop(self) -> None:
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def run_to_end(command: Sequence[str]) -> tuple[int, str]:
    """A command's exit status and output. What it writes to stderr, such as progress bars, goes to the terminal."""
    finished = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=_on_parent_death(signal.SIGKILL)
    )
    return finished.returncode, finished.stdout


def _on_parent_death(stop_signal: signal.Signals) -> Callable[[], object] | None:
    """On Linux, the kernel stops the child even if this process is killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, int(stop_signal))
