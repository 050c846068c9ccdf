"""gunicorn's settings: `gunicorn memory_project.wsgi --config python:memory_project.gunicorn`."""

import os

# Each worker process loads its own copy of the models, so concurrency comes from threads first.
workers = int(os.environ.get("TIEBREAK_WEB_WORKERS") or 1)
worker_class = "gthread"
threads = 24
timeout = 120
graceful_timeout = 5
control_socket_disable = True
