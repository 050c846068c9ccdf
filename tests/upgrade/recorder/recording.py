"""Runs the story on servers of its own, and writes the release's folder."""

import os
import random
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from unittest import mock

from django.apps import apps
from django.conf import global_settings, settings
from django.core.management import call_command
from django.test.utils import override_settings, setup_test_environment

import memory_project.settings
from memory_project.celery import app as celery_app
from memory_project.database import database_settings
from memory_project.stack.postgres import Postgres
from memory_project.stack.servers import socket_folder, start_server
from memory_project.stack.valkey import Valkey
from tests.support.receiver import Receiver
from tests.upgrade import postgres, surface
from tests.upgrade.clock import clock_at
from tests.upgrade.product import ask
from tests.upgrade.recorder.questions import exchanges
from tests.upgrade.recorder.story import Story
from tests.upgrade.release import Release

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SECRET_KEY = "only for the upgrade tests"
VECTORS = "memories_embedding"


def record(commit):
    release = Release(commit)
    setup_test_environment()
    with _servers() as url, _repeatable(), clock_at(START) as clock, _as_installed():
        call_command("migrate", verbosity=0)
        receiver = Receiver()
        story = Story(clock, receiver)
        story.tell()
        receiver.stop()
        release.write("export.jsonl", story.api.get("/api/export/all").getvalue())

        dump = ["--no-owner", "--no-acl", "--restrict-key=tiebreak"]
        release.write("database.sql", postgres.run("pg_dump", url, *dump, f"--exclude-table-data={VECTORS}"))
        release.write("vectors.sql.gz", postgres.run("pg_dump", url, *dump, "--data-only", f"--table={VECTORS}"))

        clock.stop()
        release.save("known.json", {"recorded_at": clock.now().isoformat(), "secret_key": SECRET_KEY, **story.known})
        release.save("replies.json.gz", list(exchanges(story.api, story.known)))
        release.save("openapi.json.gz", ask("GET", "/api/schema", {})["json"])
    release.save("surface.json", {name: describe() for name, describe in surface.PARTS.items()})
    release.save("choices.json", _choices())


@contextmanager
def _servers():
    with ExitStack() as cleanup:
        sockets = cleanup.enter_context(socket_folder())
        database, broker = Postgres(settings.HOME, sockets), Valkey(settings.HOME, sockets)
        start_server(database, cleanup)
        start_server(broker, cleanup)
        os.environ["DATABASE_URL"] = database.url
        settings.DATABASES["default"].update(database_settings(database.url))
        settings.CACHES["default"]["LOCATION"] = broker.url
        celery_app.conf.update(CELERY_BROKER_URL=broker.url.replace("unix://", "redis+socket://"))
        yield database.url


@contextmanager
def _repeatable():
    """The same ids and test secrets each time, so that a new recording differs only where the story does."""
    random.seed(0)
    source = random.Random(0).randbytes
    with mock.patch("os.urandom", source), mock.patch("random._urandom", source):
        yield


def _as_installed():
    return override_settings(
        JUDGE="tests.upgrade.recorder.story.Judge",
        PASSWORD_HASHERS=getattr(memory_project.settings, "PASSWORD_HASHERS", global_settings.PASSWORD_HASHERS),
        SECRET_KEY=SECRET_KEY,
        WEBHOOK_ALLOW=["127.0.0.1/32"],
    )


def _choices():
    """The values that the release allows in each column that has a fixed set of them."""
    found = {}
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if choices := getattr(field, "base_field", field).choices:
                found[f"{model._meta.db_table}.{field.column}"] = [value for value, _ in choices]
    return found
