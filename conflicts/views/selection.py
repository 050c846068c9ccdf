"""The part of the queue that a page's query string selects. It travels from the queue through every review."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.http import urlencode

from accounts.actors import ActorKind
from accounts.sessions import PageRequest
from conflicts.filters import ConflictFilter
from conflicts.judges.base import Severity
from conflicts.models import Conflict, ConflictQuerySet, ConflictStatus
from conflicts.services.review.queue import MOST_READ, QUEUE_ORDER, with_readers


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    status: str = ""
    severities: tuple[str, ...] = tuple(Severity.values)
    by_policy: bool = False

    @property
    def condition(self) -> Q:
        condition = Q(severity__in=self.severities) & (Q(status=self.status) if self.status else Q())
        return condition & Q(ruling__decision__actor_kind=ActorKind.POLICY) if self.by_policy else condition

    @property
    def is_work(self) -> bool:
        return self.status == ConflictStatus.OPEN

    def can_show(self, status: str, severity: str) -> bool:
        return status in ("", self.status or status) and severity in ("", *self.severities)


REVIEW = Tab("review", "Needs review", ConflictStatus.OPEN, (Severity.HIGH,))
DOUBTFUL = Tab("doubtful", "Medium and low", ConflictStatus.OPEN, (Severity.MEDIUM, Severity.LOW))
BY_POLICY = Tab("policy", "Decided by policy", ConflictStatus.RESOLVED, by_policy=True)
EVERYTHING = Tab("all", "All")
TABS = [REVIEW, DOUBTFUL, BY_POLICY, EVERYTHING]
# A tab implies a status and a severity, so these two filters give way when the tab changes.
IMPLIED_BY_TAB = ("status", "severity")
BY_READERS = {"sort": "readers"}


class Selection:
    def __init__(self, request: PageRequest) -> None:
        self._visible = Conflict.objects.visible_to(request.actor)
        self.filters = {name: request.GET[name] for name in ConflictFilter.base_filters if request.GET.get(name)}
        self.filter = ConflictFilter(self.filters, self._visible)
        asked = next((tab for tab in TABS if tab.key == request.GET.get("tab")), REVIEW)
        self.tab = asked if asked.can_show(*(self.filters.get(name, "") for name in IMPLIED_BY_TAB)) else EVERYTHING
        self.by_readers = request.GET.get("sort") == BY_READERS["sort"]

    @cached_property
    def conflicts(self) -> ConflictQuerySet:
        conflicts = with_readers(self.filter.qs.filter(self.tab.condition))
        order = QUEUE_ORDER if self.tab.is_work else ("-number",)
        return conflicts.order_by(MOST_READ, *order) if self.by_readers else conflicts.order_by(*order)

    @cached_property
    def query(self) -> str:
        """To append to an address."""
        return self._query_string(self.tab, self.filters)

    @property
    def parameters(self) -> dict[str, str]:
        """The same, for the hidden fields of a form."""
        return self._parameters(self.tab, self.filters)

    def tabs(self) -> list[tuple[Tab, str, int]]:
        """Each tab with its address and its count under the filters that it would keep."""
        kept = {name: value for name, value in self.filters.items() if name not in IMPLIED_BY_TAB}
        counts = ConflictFilter(kept, self._visible).qs.aggregate(
            **{tab.key: Count("pk", filter=tab.condition) for tab in TABS}
        )
        return [(tab, reverse("queue") + self._query_string(tab, kept), counts[tab.key]) for tab in TABS]

    def url(self, route: str, *args: object) -> str:
        return reverse(route, args=args) + self.query

    def _query_string(self, tab: Tab, filters: dict[str, str]) -> str:
        parameters = self._parameters(tab, filters)
        return f"?{urlencode(parameters)}" if parameters else ""

    def _parameters(self, tab: Tab, filters: dict[str, str]) -> dict[str, str]:
        return ({} if tab == REVIEW else {"tab": tab.key}) | filters | (BY_READERS if self.by_readers else {})
