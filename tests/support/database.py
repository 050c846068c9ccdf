from django.apps import apps
from django.db import connection


def whole_database(*, without=()):
    """Every row of every table, as a set of (table, text)."""
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)} - set(without)
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(f"SELECT '{table}', t::text FROM {table} t" for table in tables))
        return set(cursor.fetchall())
