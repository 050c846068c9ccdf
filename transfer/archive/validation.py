"""Checks a full export row by row. It is a user's file, however official it looks."""

import json
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from common.api.errors import as_refusal
from common.api.fields import Fraction, Moment, Number, Text
from common.errors import Invalid
from conflicts.models import Conflict
from memories.serializers import Metadata
from transfer.archive.tables import END, HEADER, TABLES, VERSION, Table
from transfer.archive.upgrades import upgraded_cells
from transfer.models import Import, StagedRow
from transfer.readers import ARCHIVE_MARK
from transfer.readers.source import Row
from transfer.services.staging import as_json

# Far below what a column holds, so that counting on from it cannot overflow.
MAX_NUMBER = 2**48
MAX_TEXT_LENGTH = 50_000


class RowChecker:
    def __init__(self, job: Import) -> None:
        self._version = staged_version(job)
        self._serializers = {name: _serializer_for(table) for name, table in TABLES.items()}
        self._serializers[END] = serializers.Serializer()
        self._serializers[END].fields["counts"] = serializers.DictField(child=serializers.IntegerField())

    def staged(self, job: Import, number: int, row: Row) -> StagedRow:
        table = HEADER if number == 1 else str(row.cells.get("table"))
        values = self._checked(table, row, is_first=number == 1)
        return StagedRow(job=job, number=number, line=row.line, body=as_json(values), table=table, key=values.get("id"))

    def _checked(self, table: str, row: Row, *, is_first: bool) -> dict[str, Any]:
        if row.problem:
            raise damaged(row.problem, row.line)
        if is_first:
            self._version = row.cells.get(ARCHIVE_MARK)
            if self._version not in range(1, VERSION + 1):
                raise Invalid(f"This Tiebreak reads exports up to version {VERSION}. Upgrade it to read later ones.")
            return {ARCHIVE_MARK: self._version}
        if table not in self._serializers:
            raise damaged("This row belongs to no known table.", row.line)
        try:
            return self._serializers[table].run_validation(
                upgraded_cells(table, row.cells) if self._version == 1 else row.cells
            )
        except ValidationError as error:
            raise damaged(f"It has a missing or impossible {_first_field(error)}.", row.line) from None


def staged_version(job: Import) -> Any:
    """The version that the export's header names, once that row is staged."""
    header = job.staged_rows.filter(table=HEADER).first()
    return header and json.loads(header.body).get(ARCHIVE_MARK, 1)


def damaged(reason: str, line: int | None = None) -> Invalid:
    where = f" at line {line}" if line else ""
    return Invalid(f"This export is damaged{where}, so none of it was imported. {reason}")


def _first_field(error: ValidationError) -> str:
    return next(iter(as_refusal(error).details["fields"])).partition(".")[0]


def _serializer_for(table: Table) -> serializers.Serializer:
    serializer: serializers.Serializer = serializers.Serializer()
    for column in table.columns:
        serializer.fields[column] = _field_for(table.model._meta.get_field(column))
    if table.model is Conflict:
        serializer.fields["ruled_by"] = serializers.UUIDField(allow_null=True)
    return serializer


def _field_for(column: Any) -> serializers.Field:
    """DRF's ModelSerializer would trim text, look up every reference and skip the columns that have defaults."""
    match column:
        case models.UUIDField() | models.ForeignKey():
            return serializers.UUIDField(allow_null=column.null)
        case models.DateTimeField():
            return Moment(allow_null=column.null)
        case models.BooleanField():
            return serializers.BooleanField(allow_null=column.null)
        case models.FloatField() if column.name == "after_hours":
            return Number(min_value=0, allow_null=True)
        case models.FloatField():
            return Fraction()
        case models.IntegerField():
            least = 0 if column.name == "position" else 1
            return serializers.IntegerField(min_value=least, max_value=MAX_NUMBER, allow_null=column.null)
        case models.JSONField():
            return Metadata()
        case ArrayField():
            return serializers.ListField(child=_field_for(column.base_field))
        case models.CharField() if column.choices:
            return serializers.ChoiceField(list(column.choices), allow_blank=column.blank)
    return Text(max_length=column.max_length or MAX_TEXT_LENGTH, allow_blank=True, trim_whitespace=False)
