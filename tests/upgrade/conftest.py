import pytest
from django.conf import global_settings
from django.core.cache import cache
from django.core.management import call_command
from django.db import connection, transaction

import memory_project.settings
from tests.support.team import Api
from tests.upgrade import postgres
from tests.upgrade.clock import clock_at
from tests.upgrade.product import tiebreak
from tests.upgrade.release import RELEASES


@pytest.fixture(scope="session", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def server(servers, django_db_modify_db_settings):
    return servers[0].url


@pytest.fixture(scope="session")
def original(release, server):
    """The address of the database as the release left it."""
    with postgres.new_database(server) as url:
        dump = release.read("database.sql") + release.read("vectors.sql.gz")
        postgres.run("psql", url, "--no-psqlrc", "--set=ON_ERROR_STOP=1", input=dump)
        yield url


@pytest.fixture(scope="session")
def migrated(release, server, original, tmp_path_factory, django_db_blocker):
    """The address of a backup of that database, restored and migrated by the present code."""
    backup = tmp_path_factory.mktemp("upgrade") / "tiebreak.backup"
    backup.write_bytes(postgres.run("pg_dump", original, "--format=custom"))
    with postgres.new_database(server) as url:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DATABASE_URL", url)
            tiebreak("restore", backup)
        with django_db_blocker.unblock(), postgres.django_on(url), clock_at(release.recorded_at):
            call_command("migrate", verbosity=0)
        yield url


@pytest.fixture
def known(release):
    return release.known


@pytest.fixture
def clock(release):
    with clock_at(release.recorded_at) as clock:
        yield clock


@pytest.fixture
def upgraded(migrated, known, clock, judge, settings, monkeypatch, django_db_blocker):
    """A client with the old admin key. Tiebreak runs on the migrated database, and the test is rolled back."""
    settings.SECRET_KEY = known["secret_key"]
    settings.PASSWORD_HASHERS = getattr(memory_project.settings, "PASSWORD_HASHERS", global_settings.PASSWORD_HASHERS)
    cache.clear()
    monkeypatch.setenv("DATABASE_URL", migrated)
    with django_db_blocker.unblock(), postgres.django_on(migrated), transaction.atomic():
        yield Api(known["keys"]["admin"])
        connection.check_constraints()
        transaction.set_rollback(True)
