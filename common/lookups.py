from typing import TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from common.errors import NotFound

M = TypeVar("M", bound=Model)


def find(rows: QuerySet[M], pk: UUID | str) -> M:
    """One of `rows`. A malformed id, a missing one and another organisation's all fail alike."""
    try:
        return rows.get(pk=pk)
    except (rows.model.DoesNotExist, ValidationError):  # type: ignore[attr-defined]
        raise NotFound(f"There is no {rows.model._meta.verbose_name} with this id.") from None
