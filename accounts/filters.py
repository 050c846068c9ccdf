import django_filters

from accounts.models import AdminEvent
from common.filters import DayFilter


class AdminEventFilter(django_filters.FilterSet):
    q = django_filters.CharFilter("summary", lookup_expr="icontains", label="Search")
    actor = django_filters.CharFilter("actor_name", label="Actor")
    date = DayFilter(label="Made on")

    class Meta:
        model = AdminEvent
        fields: list[str] = []
