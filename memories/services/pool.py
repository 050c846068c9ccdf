"""The memories that one search looks among."""

from dataclasses import dataclass
from typing import Any, Self

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from memories.models import Memory


@dataclass(frozen=True)
class Pool:
    """A query for their ids, compiled once: a search uses it several times, and compiling costs more than most uses."""

    sql: str
    parameters: tuple[Any, ...]
    size: int | None
    """None if there are too many to compare with each."""

    @classmethod
    def of(cls, memories: QuerySet[Memory], *, count_up_to: int) -> Self:
        try:
            sql, parameters = memories.order_by().values_list("id").query.sql_with_params()
        except EmptyResultSet:
            return cls("SELECT NULL::uuid AS id WHERE false", (), 0)
        with connection.cursor() as cursor:
            counted = f"SELECT FROM ({sql}) AS pool LIMIT %s"
            cursor.execute(f"SELECT count(*) FROM ({counted}) AS counted", [*parameters, count_up_to + 1])
            (size,) = cursor.fetchone()
        return cls(sql, tuple(parameters), size if size <= count_up_to else None)

    @property
    def ids(self) -> RawSQL:
        return RawSQL(self.sql, self.parameters)
