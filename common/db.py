"""Shared pieces of schema."""

from uuid import uuid4

from django.db import migrations, models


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
