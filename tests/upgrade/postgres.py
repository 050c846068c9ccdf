"""Databases of their own on the tests' server, and PostgreSQL's tools."""

import subprocess
from contextlib import contextmanager
from uuid import uuid4

import psycopg
from django.db import connection
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memory_project.stack.programs import programs_folder

PRIMARY_KEYS = """
    SELECT relname, array_agg(attname ORDER BY attname) FROM pg_index
    JOIN pg_class ON pg_class.oid = indrelid JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)
    WHERE indisprimary AND relnamespace = 'public'::regnamespace GROUP BY relname
"""


def query(url, sql):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(sql)
        return cursor.fetchall() if cursor.description else None


def run(program, url, *arguments, input=None):
    result = subprocess.run(
        [programs_folder() / program, f"--dbname={url}", *arguments], input=input, capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


@contextmanager
def new_database(server_url):
    name = f"upgrade_{uuid4().hex}"
    query(server_url, f"CREATE DATABASE {name}")
    try:
        yield make_conninfo(server_url, dbname=name)
    finally:
        query(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def django_on(url):
    """Points Django's connection at another database of the same server."""
    before = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = conninfo_to_dict(url)["dbname"]
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = before


def rows_of(url, moved=None):
    """Every row, by table and primary key. `moved` gives, by `table.column`, SQL that reads it from a row `t`."""
    tables = {}
    with psycopg.connect(url) as database:
        for table, key in database.execute(PRIMARY_KEYS).fetchall():
            extra = "".join(
                f" || jsonb_build_object('{name.removeprefix(f'{table}.')}', ({sql}))"
                for name, sql in (moved or {}).items()
                if name.startswith(f"{table}.")
            )
            rows = database.execute(f"SELECT to_jsonb(t){extra} FROM {table} t")
            tables[table] = {",".join(str(row[column]) for column in key): row for (row,) in rows}
    return tables
