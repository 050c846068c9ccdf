"""A private PostgreSQL server: a Unix socket in a closed folder, a generated password, and no TCP port."""

import os
import pwd
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

from memory_project.home import Home
from memory_project.stack.processes import Child, StackError
from memory_project.stack.programs import programs_folder

ROLE = "tiebreak"
SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "maintenance_work_mem": "256MB",
    "random_page_cost": "1.1",
    "jit": "off",
    # A failed statement and its details would quote memories.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


class Postgres:
    def __init__(self, home: Home, sockets: Path, settings: dict[str, str] | None = None) -> None:
        self._home = home
        self._data = home.path / "postgres"
        self._sockets = sockets / "postgres"
        self._password = home.secret("postgres")
        self._owner = unprivileged_account()
        self._settings = SETTINGS | {"unix_socket_directories": str(self._sockets)} | (settings or {})
        self.url = f"postgresql://{ROLE}:{self._password}@/postgres?host={self._sockets}"

    def child(self) -> Child:
        self._sockets.mkdir(mode=0o700)
        self._hand_over(self._sockets)
        if not self._data.exists():
            self._create_cluster()
        self._hand_over(self._data)
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return Child(
            "PostgreSQL",
            [programs_folder() / "postgres", "-D", self._path_for_server(self._data), *settings],
            log=self._home.folder("logs") / "postgres.log",
            stop_signal=signal.SIGINT,
            options=self._process_options(self._data),
            before_start=self._clear_leftovers,
        )

    def ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def _create_cluster(self) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
        shutil.rmtree(self._home.path / "postgres.draft", ignore_errors=True)
        draft = self._home.folder("postgres.draft")
        password_file = self._sockets / "password"
        password_file.write_text(self._password)
        self._hand_over(draft)
        self._hand_over(password_file)
        command = [str(programs_folder() / "initdb"), "-D", self._path_for_server(draft), "-U", ROLE]
        command += ["--auth=scram-sha-256", f"--pwfile={password_file}"]
        command += ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        result = subprocess.run(command, capture_output=True, text=True, **self._process_options(draft))
        password_file.unlink()
        if result.returncode:
            raise StackError(f"Could not create a database in {self._data}:\n{result.stderr}")
        draft.rename(self._data)

    def _clear_leftovers(self) -> None:
        """After a crash, stop what still runs in this data folder, and drop lock files that name a reused pid."""
        lock_file = self._data / "postmaster.pid"
        if not lock_file.exists():
            return
        leftovers = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "postgres" and process.info["cwd"] == str(self._data)
        ]
        for process in leftovers:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGQUIT)
        psutil.wait_procs(leftovers, timeout=10)
        for stale in [lock_file, *self._sockets.glob("*.lock")]:
            stale.unlink(missing_ok=True)

    def _hand_over(self, path: Path) -> None:
        if self._owner and path.stat().st_uid != self._owner.pw_uid:
            for entry in [*path.rglob("*"), path]:
                os.lchown(entry, self._owner.pw_uid, self._owner.pw_gid)

    def _path_for_server(self, folder: Path) -> str:
        # The server starts inside the folder. Reaching it this way needs no right to enter its parents, such as /root.
        return "/proc/self/cwd" if self._owner and Path("/proc/self/cwd").exists() else str(folder)

    def _process_options(self, folder: Path) -> dict[str, Any]:
        options = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if self._owner:
            return options | {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        return options


def unprivileged_account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    for name in ("tiebreak", "postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise StackError("PostgreSQL refuses to run as root. Create a user named tiebreak, or run as an ordinary user.")
