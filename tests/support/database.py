from contextlib import contextmanager

from django.apps import apps
from django.db import connection
from django.utils import timezone

from accounts.models import ApiKey


def whole_database(*, without=()):
    """Every row of every table, as a set of (table, text)."""
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)} - set(without)
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(f"SELECT '{table}', t::text FROM {table} t" for table in tables))
        return set(cursor.fetchall())


@contextmanager
def nothing_changes():
    """Around a refusal: no row is added, changed or deleted. Make the callers beforehand."""
    ApiKey.objects.update(last_used_at=timezone.now())  # Or a key's first use would be noted.
    before = whole_database(without=["django_session"])
    yield
    assert whole_database(without=["django_session"]) ^ before == set()
