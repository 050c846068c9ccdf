"""A private Valkey server on a Unix socket that only this user may open."""

from pathlib import Path

import redis
from django.core.exceptions import ImproperlyConfigured

from memory_project.home import Home
from memory_project.redis_url import with_certificate_check
from memory_project.stack.processes import Child
from memory_project.stack.programs import programs_folder

NO_ANSWER = (
    "No Redis or Valkey server answers at REDIS_URL. Check it, or let `tiebreak up` run a private one by unsetting it. "
    "With rediss://, the certificate must be trusted: name a private authority's with ?ssl_ca_certs=FILE."
)


class Valkey:
    def __init__(self, home: Home, sockets: Path) -> None:
        self._home = home
        self._socket = sockets / "valkey.sock"
        self.url = f"unix://{self._socket}"

    def child(self) -> Child:
        # Nothing is saved: all pending work is in the database, where the sweeps find it.
        options = ["--port", "0", "--unixsocket", str(self._socket), "--unixsocketperm", "600", "--save", ""]
        logs = self._home.folder("logs")
        return Child(
            "Valkey", [programs_folder() / "valkey-server", *options], log=logs / "valkey.log", options={"cwd": logs}
        )

    def ready(self) -> bool:
        return answers_ping(self.url)


def answers_ping(url: str) -> bool:
    try:
        with redis.Redis.from_url(with_certificate_check(url), socket_connect_timeout=2, socket_timeout=2) as client:
            return bool(client.ping())
    except (redis.RedisError, ImproperlyConfigured, ValueError):
        return False
