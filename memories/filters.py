from typing import Any

import django_filters
from django.db.models import QuerySet

from accounts.actors import Actor
from common.filters import DayFilter
from memories.models import CheckState, Memory, MemoryType, Status
from memories.reach import Scope


class UserFilter(django_filters.CharFilter):
    """Staff get only that user's rows. An agent's wall has already left it that user's and those with none."""

    def __init__(self, field_name: str = "user_id", **options: Any) -> None:
        super().__init__(field_name, **{"label": "User", **options})

    def filter(self, rows: QuerySet[Any], user_id: str) -> QuerySet[Any]:
        caller = getattr(self.parent.request, "auth", None)
        return rows if caller and self.is_walled(caller) else super().filter(rows, user_id)

    def is_walled(self, caller: Actor) -> bool:
        return caller.is_agent


class MemoryFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(
        method="with_status",
        choices=Status.choices,
        empty_label="Any status",
        help_text="With `as_of`, the status that it had then.",
    )
    type = django_filters.ChoiceFilter(choices=MemoryType.choices, empty_label="Any type")
    scope = django_filters.ChoiceFilter(choices=Scope.choices, empty_label="Any scope")
    check = django_filters.ChoiceFilter("check_state", choices=CheckState.choices)
    workflow = django_filters.CharFilter()
    agent = django_filters.CharFilter()
    user_id = UserFilter()
    fact_key = django_filters.CharFilter(label="Fact key")
    tag = django_filters.CharFilter(method="with_tag", label="Tag")
    date = DayFilter(label="Arrived on")

    class Meta:
        model = Memory
        fields: list[str] = []

    def with_status(self, memories: QuerySet[Memory], name: str, status: str) -> QuerySet[Memory]:
        return memories if self.data.get("as_of") else memories.filter(status=status)  # See `listed_at`.

    def with_tag(self, memories: QuerySet[Memory], name: str, tag: str) -> QuerySet[Memory]:
        return memories.filter(tags__contains=[tag])
