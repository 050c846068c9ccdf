"""Serializer fields that refuse what DRF's own would quietly coerce."""

import math
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from rest_framework import serializers

from common.api.serializers import FieldsBuiltOnce

# The words, as `_loosely` spells them, with which a caller might try to narrow a grant or a setting.
RESTRICTIONS = frozenset(
    {"workflow", "workflows", "agent", "agents", "agentrole", "user", "users", "scope", "scopes", "expiresat"}
)


class Text(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Label(Text):
    """An optional name: `null` on the wire is the empty string in the database."""

    def __init__(self, *, max_length: int | None = 200, required: bool = False, **options: Any) -> None:
        super().__init__(max_length=max_length, required=required, allow_blank=True, allow_null=True, **options)

    def to_representation(self, value: str) -> str | None:  # type: ignore[override]
        return value or None


class UserId(Text):
    """An empty one is refused: it is more likely an unset variable than a wish to reach every user."""

    default_error_messages = {"blank": "This is empty. Leave it out to name no user."}

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(max_length=200, required=required, allow_null=not required, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if type(data) is int else data)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if isinstance(data, bool) or math.isnan(number):
            self.fail("invalid")
        return number


class Fraction(Number):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1, **options)


YEARS = range(1000, 9999)


class Moment(serializers.DateTimeField):
    """A time far enough from the calendar's ends to be shown in any time zone."""

    default_error_messages = {"range": f"The year must be between {YEARS[0]} and {YEARS[-1]}."}

    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value).astimezone(UTC)
        if moment.year not in YEARS:
            self.fail("range")
        return moment


class AsOf(Moment):
    """A time to look back from. A bare date means the end of that UTC day."""

    def to_internal_value(self, value: Any) -> datetime:
        with suppress(TypeError, ValueError):
            value = datetime.combine(date.fromisoformat(value), time.max, UTC)
        return super().to_internal_value(value)


class Input(FieldsBuiltOnce):
    """In a request's body, `null` means the same as leaving the key out.

    A key that is a known one misspelt, such as `workflowId` for `workflow`, is refused.
    """

    # /api/docs shows the docstring for every subclass that has none, so it is written for callers.

    strict = False
    """Refuse every unknown key. Otherwise they are ignored."""
    refuses_restrictions = False
    """Refuse an unknown key among `RESTRICTIONS`. For a route that gives access, sends memories out or governs them."""
    unknown_filters: Set[str] = frozenset()
    """Keys, as `_loosely` spells them, by which a caller might expect the route to filter."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            data = {name: value for name, value in data.items() if value is not None}
            self._refuse_mistaken_keys(data.keys())
        return super().to_internal_value(data)

    def _refuse_mistaken_keys(self, given: Set[str]) -> None:
        missing = {_loosely(name): name for name in self.fields.keys() - given}
        for name in sorted(given - self.fields.keys()):
            if meant := missing.get(_loosely(name)):
                raise serializers.ValidationError({name: [f"Did you mean {meant}?"]})
            if self.strict:
                raise serializers.ValidationError({name: [f"The known keys are {', '.join(self.fields)}."]})
            if self.refuses_restrictions and _loosely(name).removesuffix("ids") in RESTRICTIONS:
                raise serializers.ValidationError({name: ["This route cannot apply this restriction."]})
            if _loosely(name) in self.unknown_filters:
                raise serializers.ValidationError({name: [f"No such filter. The keys are {', '.join(self.fields)}."]})

    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        serializer = cls(data=data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


def _loosely(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("id")
