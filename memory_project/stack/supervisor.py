"""`tiebreak up`: starts every part in order, keeps them running, and stops them all."""

import errno
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from types import FrameType

from memory_project.home import Home
from memory_project.stack import application
from memory_project.stack.postgres import Postgres
from memory_project.stack.processes import STOP_SECONDS, Child, StackError
from memory_project.stack.servers import socket_folder, sole_use_of, start_server
from memory_project.stack.valkey import NO_ANSWER, Valkey, answers_ping

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# These are written to a file, so no provider's key is among them.
SHARED_WITH_COMMANDS = (
    "DATABASE_URL",
    "REDIS_URL",
    "TIEBREAK_TRANSACTION_POOLING",
    "TIEBREAK_PUBLIC_URL",
    "TIEBREAK_EMBEDDING_MODEL",
    "TIEBREAK_JUDGE",
    "TIEBREAK_JUDGE_MODEL",
    "GOOGLE_GEMINI_BASE_URL",
    "TIEBREAK_GEMINI_MODEL",
    "TIEBREAK_GEMINI_TIMEOUT",
    "TIEBREAK_GEMINI_THINKING",
    "TIEBREAK_GEMINI_VERTEX",
    "TIEBREAK_VERTEX_PROJECT",
    "TIEBREAK_VERTEX_LOCATION",
    "TIEBREAK_VERTEX_CREDENTIALS",
    "TIEBREAK_OPENAI_BASE_URL",
    "TIEBREAK_OPENAI_MODEL",
    "TIEBREAK_OPENAI_TIMEOUT",
)


def run_stack(*, host: str, port: int, demo: bool) -> None:
    home = Home.locate()
    for number in STOP_SIGNALS:
        signal.signal(number, _begin_shutdown)
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        was_killed = bool(home.running_stack())
        cleanup.enter_context(sole_use_of(home))
        # The web server of a supervisor that was killed keeps the port while it finishes its requests.
        _require_free_port(host, port, within=STOP_SECONDS if was_killed else 0)
        local_url = _url(EVERY_ADDRESS.get(host, host), port)
        os.environ["TIEBREAK_HOME"] = str(home.path)
        _default_to("TIEBREAK_PUBLIC_URL", local_url)
        if host in EVERY_ADDRESS:
            _default_to("TIEBREAK_ALLOWED_HOSTS", "*")

        children = _start_servers(home, cleanup)
        home.announce_stack(
            {name: os.environ[name] for name in SHARED_WITH_COMMANDS if name in os.environ} | {"LOCAL_URL": local_url}
        )
        cleanup.callback(home.retract_stack)

        welcome = application.prepare(demo=demo)
        children += application.start(home, cleanup, bind=application.address(host, port), url=local_url)
        print(f"\nTiebreak is running. Ctrl-C stops it.\n{welcome}", flush=True)
        _keep_running(children)


def _begin_shutdown(number: int, frame: FrameType | None) -> None:
    # A second Ctrl-C must not cut the clean-up short.
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise KeyboardInterrupt


def _require_free_port(host: str, port: int, *, within: float) -> None:
    deadline = time.monotonic() + within
    while _is_taken(host, port):
        if time.monotonic() >= deadline:
            raise StackError(
                f"Port {port} is already in use. Stop what uses it, or choose another: "
                f"`tiebreak up --port {port + 1}`, or `make run PORT={port + 1}`."
            )
        time.sleep(0.1)


def _is_taken(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise StackError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
            ) from None
        return True
    return False


def _start_servers(home: Home, cleanup: ExitStack) -> list[Child]:
    """Start the database and the broker, unless the operator has named their own."""
    sockets = cleanup.enter_context(socket_folder())
    children = []
    for variable, server in (("DATABASE_URL", Postgres(home, sockets)), ("REDIS_URL", Valkey(home, sockets))):
        if not os.environ.get(variable):
            children.append(start_server(server, cleanup))
            os.environ[variable] = server.url
    if not answers_ping(os.environ["REDIS_URL"]):
        raise StackError(NO_ANSWER)
    return children


def _keep_running(children: list[Child]) -> None:
    while True:
        time.sleep(1)
        for child in children:
            child.rotate_log()
            if not child.running:
                print(f"{child.name} stopped unexpectedly and is restarting. Its log: {child.log}", file=sys.stderr)
                child.stop()
                child.start()


def _default_to(variable: str, value: str) -> None:
    os.environ[variable] = os.environ.get(variable) or value


def _url(host: str, port: int) -> str:
    return f"http://{application.address(host, port)}"
