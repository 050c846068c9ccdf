from typing import Any

import django_filters
from django.db.models import QuerySet

from accounts.actors import Actor
from memories.filters import UserFilter
from notices.models import Notice, NoticeStatus, Reason

EVERY_STATUS = "all"


class AddresseesUserFilter(UserFilter):
    def is_walled(self, caller: Actor) -> bool:
        """Any key that names an agent collects that agent's notices, the shared ones included."""
        return caller.is_agent or bool(self.parent.form.cleaned_data["agent"])


class NoticeFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(
        choices=[*NoticeStatus.choices, (EVERY_STATUS, "Any status")],
        empty_label=None,
        method="with_status",
        help_text="`unacknowledged` by default.",
    )
    reason = django_filters.ChoiceFilter(choices=Reason.choices, empty_label="Any reason")
    agent = django_filters.CharFilter(help_text="Required with an agent key that is not pinned to an agent.")
    user_id = AddresseesUserFilter("memory__user_id")
    memory = django_filters.UUIDFilter()
    decision = django_filters.UUIDFilter()

    class Meta:
        model = Notice
        fields: list[str] = []

    def filter_queryset(self, notices: QuerySet[Notice]) -> Any:
        self.form.cleaned_data["status"] = self.form.cleaned_data.get("status") or NoticeStatus.UNACKNOWLEDGED
        return super().filter_queryset(notices)

    def with_status(self, notices: QuerySet[Notice], name: str, status: str) -> QuerySet[Notice]:
        return notices if status == EVERY_STATUS else notices.filter(status=status)
