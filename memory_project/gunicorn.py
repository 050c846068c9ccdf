"""gunicorn's settings: `gunicorn memory_project.wsgi --config python:memory_project.gunicorn`."""

import gc
import os
import sys
from contextlib import suppress
from typing import Any

from prometheus_client import multiprocess

workers = int(os.environ.get("TIEBREAK_WEB_WORKERS") or 1)
worker_class = "gthread"
# More than all the places in `common.lanes`. A thread starts when it is first needed, and nearly all only wait.
threads = 680
timeout = 120
# Longer than clients and proxies keep an idle connection, or one could be closed just as a request is sent on it.
keepalive = 130
graceful_timeout = 5
control_socket_disable = True


def on_starting(server: Any) -> None:
    """Load once what the workers can share."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_project.settings")
    import django

    django.setup()
    from memory_project.health import preload

    with suppress(Exception):  # Each worker tries again, and logs what fails.
        preload()
    gc.freeze()  # A collection would write to every shared page, and so copy it.
    gc.set_threshold(20_000)  # At the default, a page takes dozens of collections.
    # A request lets go of the interpreter at every query, and by default may wait 5 ms each time to get it back.
    sys.setswitchinterval(0.001)


def child_exit(server: Any, worker: Any) -> None:
    """Drop a dead worker's gauges, which would go on counting its requests."""
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.mark_process_dead(worker.pid)
