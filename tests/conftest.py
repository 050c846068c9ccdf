import gc
import os
from contextlib import ExitStack
from functools import lru_cache

import pytest
from _pytest import runner
from django.conf import settings as django_settings
from django.contrib.auth.management import create_permissions
from django.contrib.contenttypes.management import create_contenttypes
from django.core.cache import cache, caches
from django.db.models.signals import post_migrate

from conflicts.judges import build_judge
from memories.embedder import Embedder
from memory_project.celery import app as celery_app
from memory_project.database import database_settings
from memory_project.stack.postgres import Postgres
from memory_project.stack.servers import socket_folder, start_server
from memory_project.stack.valkey import Valkey
from tests.support.clock import movable_clock
from tests.support.frames import with_room
from tests.support.judge import SCRIPTED_JUDGE
from tests.support.llm import GeminiServer, OpenAIServer, on_loopback
from tests.support.team import Team

pytest_plugins = ["tests.support.mcp", "tests.support.provider", "tests.support.receiver"]


@pytest.fixture(scope="session")
def servers():
    """PostgreSQL and Valkey, started as `tiebreak up` starts them."""
    with ExitStack() as cleanup:
        sockets = cleanup.enter_context(socket_folder())
        postgres = Postgres(django_settings.HOME, sockets, {"fsync": "off", "synchronous_commit": "off"})
        valkey = Valkey(django_settings.HOME, sockets)
        start_server(postgres, cleanup)
        start_server(valkey, cleanup)
        yield postgres, valkey


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    postgres, valkey = servers
    django_settings.DATABASES["default"].update(database_settings(postgres.url))
    django_settings.CACHES["default"]["LOCATION"] = valkey.url
    caches["default"] = caches.create_connection("default")
    celery_app.conf.update(CELERY_BROKER_URL=valkey.url.replace("unix://", "redis+socket://"))


@pytest.fixture(scope="session", autouse=True)
def spare_needless_work():
    """Tests embed the same few sentences again and again, and never use Django's permissions or content types."""
    gc.freeze()  # Collections need not walk all that the imports made.
    post_migrate.disconnect(create_permissions, dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    remembered = lru_cache(maxsize=None)(Embedder.embed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Embedder, "embed", lambda embedder, texts: remembered(embedder, tuple(texts)).copy())
        yield


@pytest.fixture
def judge(settings):
    settings.JUDGE = SCRIPTED_JUDGE
    judge = build_judge()
    judge.reset()
    return judge


@pytest.fixture
def real_judge(judge, settings):
    settings.JUDGE = "local"


@pytest.fixture
def gemini(settings):
    with on_loopback(GeminiServer, settings) as server:
        yield server


@pytest.fixture
def openai(settings):
    with on_loopback(OpenAIServer, settings) as server:
        yield server


@pytest.fixture(params=["gemini", "openai"])
def llm(request):
    """Each provider's server in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def clock():
    with movable_clock() as clock:
        yield clock


@pytest.fixture
def team(db, judge):
    cache.clear()
    return Team("Acme")


@pytest.fixture
def api(team):
    """A client with the team's admin key."""
    return team.api


@pytest.fixture
def outsiders(team):
    return Team("Rival")


@pytest.fixture
def site(live_server, settings, transactional_db):
    """The address of a real HTTP server on the test database."""
    settings.PUBLIC_URL = live_server.url
    return live_server.url


def pytest_runtest_protocol(item, nextitem):
    return with_room(runner.pytest_runtest_protocol, item, nextitem)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was skipped: {report.longrepr}"
    return report
