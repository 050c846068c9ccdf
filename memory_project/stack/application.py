"""Tiebreak's own processes: the one that prepares a start, the web server, the worker and beat."""

import os
import sys
from contextlib import ExitStack
from enum import StrEnum

from memory_project.home import Home
from memory_project.stack.processes import Child, StackError, run_to_end

PYTHON = [sys.executable, "-P", "-m"]
CELERY = [*PYTHON, "celery", "--app=memory_project.celery", "--quiet"]
# Threads will do, since ONNX Runtime lets go of the interpreter lock.
WORKER = [*CELERY, "worker", "--pool=threads", "--without-gossip", "--without-mingle", "--without-heartbeat"]
# A scan takes every core that it can get, and people and agents are waiting on the web server.
AFTER_THE_WEB = ["nice", "-n", "12"]


class Part(StrEnum):
    PREPARE = "prepare"
    WEB = "web"
    DETECTION = "detection"
    DELIVERY = "delivery"
    BEAT = "beat"


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def command_for(part: Part, *, bind: str = "") -> list[str]:
    return {
        Part.PREPARE: [*PYTHON, "memory_project.stack.startup"],
        Part.WEB: [
            *PYTHON,
            "gunicorn",
            "memory_project.wsgi",
            f"--bind={bind}",
            "-c",
            "python:memory_project.gunicorn",
        ],
        Part.DETECTION: [
            *AFTER_THE_WEB,
            *WORKER,
            "--queues=detection",
            "--concurrency=3",  # A scan and an import may take one each.
            f"--hostname=detection-{os.getpid()}@%h",
        ],
        # Its threads only wait on receivers, and it loads no model.
        Part.DELIVERY: [*WORKER, "--queues=delivery", "--concurrency=16", f"--hostname=delivery-{os.getpid()}@%h"],
        Part.BEAT: [*CELERY, "beat", "--scheduler=celery.beat:Scheduler"],
    }[part]


def prepare(*, demo: bool) -> str:
    """Migrate, fetch the models and return the welcome text. A process of its own gives their memory back."""
    status, output = run_to_end([*command_for(Part.PREPARE), *(["--demo"] if demo else [])])
    if status:
        raise StackError(output.strip() or "Preparing the database and the models failed; the cause is printed above.")
    return output


def start(home: Home, cleanup: ExitStack, *, bind: str, url: str) -> list[Child]:
    children = [
        cleanup.enter_context(
            Child(f"The {part} process", command_for(part, bind=bind), home.folder("logs") / f"{part}.log")
        )
        for part in (Part.WEB, Part.DETECTION, Part.DELIVERY, Part.BEAT)
    ]
    for child in children:
        cleanup.callback(child.ask_to_stop)  # All are asked before any is waited for.
    children[0].wait_until(lambda: _is_healthy(url))
    return children


def _is_healthy(url: str) -> bool:
    from urllib.request import ProxyHandler, build_opener  # Slow to import, and every command loads this module.

    try:
        with build_opener(ProxyHandler({})).open(f"{url}/healthz", timeout=5):
            return True
    except OSError:
        return False
