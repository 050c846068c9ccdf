"""Tiebreak's own processes: the one that prepares a start, the web server, the worker and beat."""

import sys
from contextlib import ExitStack
from urllib.request import ProxyHandler, build_opener

from memory_project.home import Home
from memory_project.stack.processes import Child, StackError, run_to_end

PYTHON = [sys.executable, "-P", "-m"]
CELERY = [*PYTHON, "celery", "--app=memory_project.celery", "--quiet"]


def prepare(*, demo: bool) -> str:
    """Migrate, fetch the models and return the welcome text. A process of its own gives their memory back."""
    status, output = run_to_end([*PYTHON, "memory_project.stack.startup", *(["--demo"] if demo else [])])
    if status:
        raise StackError(output.strip() or "Preparing the database and the models failed; the cause is printed above.")
    return output


def start(home: Home, cleanup: ExitStack, *, bind: str, url: str) -> list[Child]:
    logs = home.folder("logs")
    gunicorn = ["gunicorn", "memory_project.wsgi", f"--bind={bind}", "--config=python:memory_project.gunicorn"]
    # Threads share one copy of the models, and ONNX Runtime lets go of the interpreter lock.
    worker = [*CELERY, "worker", "--pool=threads", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    children = [
        Child("The web server", [*PYTHON, *gunicorn], logs / "web.log"),
        Child("The worker", [*worker, "--concurrency=2", "--queues=detection"], logs / "worker.log"),
        # Its threads only wait on receivers, and it loads no model.
        Child("The delivery worker", [*worker, "--concurrency=16", "--queues=delivery"], logs / "delivery.log"),
        Child("Beat", [*CELERY, "beat", "--scheduler=celery.beat:Scheduler"], logs / "beat.log"),
    ]
    for child in children:
        cleanup.enter_context(child)
    for child in children:
        cleanup.callback(child.ask_to_stop)  # All are asked before any is waited for.
    children[0].wait_until(lambda: _is_healthy(url))
    return children


def _is_healthy(url: str) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(f"{url}/healthz", timeout=5):
            return True
    except OSError:
        return False
