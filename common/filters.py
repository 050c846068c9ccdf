from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet


def day_bounds(day: date) -> tuple[datetime, datetime]:
    """The first and the last instant of a UTC day."""
    start = datetime.combine(day, time.min, UTC)
    return start, start + timedelta(days=1, microseconds=-1)


class DayFilter(django_filters.DateFilter):
    """A UTC day, as a range so that the column's index serves it."""

    def __init__(self, field_name: str = "created_at", **options: Any) -> None:
        widget = forms.DateInput({"type": "date"})
        errors = {"invalid": "Give a real date, as YYYY-MM-DD."}
        super().__init__(field_name, input_formats=["%Y-%m-%d"], widget=widget, error_messages=errors, **options)

    def filter(self, rows: QuerySet[Any], day: date | None) -> QuerySet[Any]:
        return rows.filter(**{f"{self.field_name}__range": day_bounds(day)}) if day else rows


class SinceFilter(DayFilter):
    """That UTC day or later. Only links set it."""

    def __init__(self, field_name: str, **options: Any) -> None:
        super().__init__(field_name, **options)
        self.extra["widget"] = forms.HiddenInput()

    def filter(self, rows: QuerySet[Any], day: date | None) -> QuerySet[Any]:
        return rows.filter(**{f"{self.field_name}__gte": day_bounds(day)[0]}) if day else rows
