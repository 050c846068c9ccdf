"""Shared pieces of schema, and of the use of the database."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

from django.db import connection, migrations, models, transaction

DELETED_AT_A_TIME = 5000

Row = TypeVar("Row", bound=models.Model)


class UUIDModel(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)

    class Meta:
        abstract = True


def one_of(field: str, values: list[str], *, name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=models.Q(**{f"{field}__in": values}), name=name)


def append_only(table: str) -> migrations.RunSQL:
    """Make PostgreSQL refuse to update or delete the rows of `table`. Migrations call this: never change it."""
    return migrations.RunSQL(
        f"""
        CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
        END $$;
        CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON {table} FOR EACH ROW EXECUTE FUNCTION refuse_rewrite();
        """,
        f"DROP TRIGGER append_only ON {table}",
    )


class Differs(models.Func):
    """Compares two columns, counting null as a value."""

    template = "(%(expressions)s)"
    arg_joiner = " IS DISTINCT FROM "
    output_field = models.BooleanField()


def can_release_connection() -> bool:
    return "pool" in connection.settings_dict["OPTIONS"] and not connection.in_atomic_block


def release_connection() -> None:
    """Before a wait: give this thread's connection back, if it is a pool's. The next query takes one again."""
    if can_release_connection():
        connection.close()


def in_chunks(rows: models.QuerySet[Row], size: int) -> Iterator[list[Row]]:
    """The rows in lists of `size`, without loading them all, so that related rows take one query for each list."""
    remaining = rows.iterator(chunk_size=size)
    while chunk := list(islice(remaining, size)):
        yield chunk


def prune(rows: models.QuerySet[Any]) -> None:
    """Delete in short transactions. Rows in use are left for next time, so this never waits and cannot deadlock."""
    while True:
        with transaction.atomic():
            free = rows.select_for_update(skip_locked=True).values_list("pk", flat=True)[:DELETED_AT_A_TIME]
            if not rows.filter(pk__in=list(free)).delete()[0]:
                return
