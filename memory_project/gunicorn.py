"""gunicorn's settings: `gunicorn memory_project.wsgi --config python:memory_project.gunicorn`."""

import os

# Each worker process loads its own copy of the models, so concurrency comes from threads first.
workers = int(os.environ.get("TIEBREAK_WEB_WORKERS") or 1)
worker_class = "gthread"
threads = 24
timeout = 120
# Longer than clients and proxies keep an idle connection, or one could be closed just as a request is sent on it.
keepalive = 130
graceful_timeout = 5
control_socket_disable = True
