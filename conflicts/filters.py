from uuid import UUID

import django_filters
from django import forms
from django.db.models import Q, QuerySet

from common.filters import DayFilter
from conflicts.judges.base import Kind, Severity
from conflicts.models import Conflict, ConflictStatus
from memories.filters import UserFilter


class ConflictFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(method="mentioning", label="Search")
    status = django_filters.ChoiceFilter(choices=ConflictStatus.choices, empty_label="Any status")
    severity = django_filters.ChoiceFilter(choices=Severity.choices, empty_label="Any severity")
    kind = django_filters.ChoiceFilter(choices=Kind.choices, empty_label="Any kind")
    workflow = django_filters.CharFilter(method="on_either_side", label="Workflow")
    agent = django_filters.CharFilter(method="on_either_side", label="Agent")
    user_id = UserFilter("new__user_id")
    number = django_filters.NumberFilter(min_value=1, max_value=10**15, widget=forms.HiddenInput)
    memory = django_filters.UUIDFilter(method="involving", label="Memory", widget=forms.HiddenInput)
    date = DayFilter("new__created_at", label="Date", help_text="The UTC day on which the new memory arrived.")

    class Meta:
        model = Conflict
        fields: list[str] = []

    def mentioning(self, conflicts: QuerySet[Conflict], name: str, text: str) -> QuerySet[Conflict]:
        return conflicts.filter(Q(old__content__icontains=text) | Q(new__content__icontains=text))

    def involving(self, conflicts: QuerySet[Conflict], name: str, memory_id: UUID) -> QuerySet[Conflict]:
        return conflicts.filter(Q(old=memory_id) | Q(new=memory_id))

    def on_either_side(self, conflicts: QuerySet[Conflict], name: str, value: str) -> QuerySet[Conflict]:
        return conflicts.filter(Q(**{f"old__{name}": value}) | Q(**{f"new__{name}": value}))
