"""Memanto's request bodies, read into the arguments of Tiebreak's services."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from django.core.validators import RegexValidator
from rest_framework import serializers

from common.api.fields import Fraction, Input, Moment, Text, UserId
from common.filters import day_bounds
from compat.memanto.errors import MemantoError
from compat.memanto.models import Pattern
from conflicts.models import Choice
from conflicts.services.scans.coverage import today
from memories.models import MAX_NOTE_LENGTH, MemoryType, Provenance, Status
from memories.models.memory import MAX_BATCH, MAX_TAG_LENGTH, MAX_TAGS
from memories.serializers import Content

MAX_LIMIT = 100
MAX_QUERY_LENGTH = 1000
DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
IS_NAME = RegexValidator(r"\A[A-Za-z0-9_-]+\Z", "Use only letters, digits, _ and -.")
IS_LABEL = RegexValidator(r"\A[A-Za-z0-9._-]+\Z", "Use only letters, digits, ., _ and -.")
IS_TAG = RegexValidator(r"\A(?!#)[^,\x00-\x1f\x7f]+\Z", "A tag has no comma, control character or leading #.")

# Each is the choice that decides the same way, with the losers expiring.
EXPIRING_ACTIONS = {"expire_old": Choice.KEEP_NEW, "expire_new": Choice.KEEP_OLD, "expire_both": Choice.REMOVE_BOTH}


def read_day(value: Any) -> date:
    if value in (None, ""):
        return today()
    if isinstance(value, str) and DAY.fullmatch(value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    raise MemantoError(400, "date: Give a real date, as YYYY-MM-DD.")


class Bound(Moment):
    """A time, or a bare date, which means the start of that day unless `to_end_of_day`."""

    def __init__(self, *, to_end_of_day: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.to_end_of_day = to_end_of_day

    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        return day_bounds(moment.date())[1] if self.to_end_of_day and DAY.fullmatch(value) else moment


class NewAgent(Input):
    agent_id = Text(source="name", max_length=200, validators=[IS_NAME])
    pattern = serializers.ChoiceField(Pattern.choices, required=False)
    description = Text(max_length=MAX_NOTE_LENGTH, required=False, allow_blank=True)


class NewMemory(Input):
    content = Content()
    type = serializers.ChoiceField(MemoryType.choices, required=False)
    confidence = Fraction(required=False)
    source = Text(max_length=64, required=False, validators=[IS_LABEL])  # type: ignore[assignment]
    provenance = serializers.ChoiceField(Provenance.choices, required=False)
    tags = serializers.ListField(
        child=Text(max_length=MAX_TAG_LENGTH, validators=[IS_TAG]), max_length=MAX_TAGS, required=False
    )
    user_id = UserId()


class BatchItem(NewMemory):
    status = serializers.ChoiceField([Status.ACTIVE, Status.EXPIRED], default=Status.ACTIVE)


class Batch(Input):
    memories = serializers.ListField(child=BatchItem(), min_length=1, max_length=MAX_BATCH)


class Expiry(Input):
    reason = Text(max_length=64, default="manual", validators=[IS_LABEL])


class Filters(Input):
    limit = serializers.IntegerField(min_value=1, default=10)
    type = serializers.ListField(child=serializers.ChoiceField(MemoryType.choices), default=list)
    tags = serializers.ListField(child=Text(max_length=MAX_TAG_LENGTH), default=list)
    status = serializers.ChoiceField(["all", Status.ACTIVE, Status.EXPIRED], default="all")
    created_after = Bound(required=False)
    created_before = Bound(to_end_of_day=True, required=False)

    def validate_limit(self, limit: int) -> int:
        if limit > MAX_LIMIT:
            message = f"The limit is at most {MAX_LIMIT}."
            raise MemantoError(400, {"error": "k_too_large", "message": message, "actual_k": limit, "max_k": MAX_LIMIT})
        return limit


class Search(Filters):
    query = Text()
    min_similarity = Fraction(required=False)

    def validate_query(self, query: str) -> str:
        if len(query) > MAX_QUERY_LENGTH:
            message = f"A query has at most {MAX_QUERY_LENGTH:,} characters."
            lengths = {"actual_length": len(query), "max_length": MAX_QUERY_LENGTH}
            raise MemantoError(413, {"error": "query_too_long", "message": message, **lengths})
        return query


class AsOf(Filters):
    as_of = Bound(to_end_of_day=True)


class ChangedSince(Filters):
    since = Bound()


class Resolution(Input):
    conflict_index = serializers.IntegerField(min_value=0)
    action = serializers.ChoiceField([*Choice.values, *EXPIRING_ACTIONS])
    manual_content = Content(default="", allow_blank=True)
    manual_type = Text(default=MemoryType.FACT, allow_blank=True)

    def validate_manual_type(self, type: str) -> str:
        return type if type in MemoryType.values else MemoryType.FACT
