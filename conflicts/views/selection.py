"""The part of the queue that a page's query string selects. It travels from the queue through every review."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.http import urlencode

from accounts.actors import AUTOMATIC
from accounts.sessions import PageRequest
from conflicts.filters import ConflictFilter
from conflicts.judges.base import Severity
from conflicts.models import Conflict, ConflictQuerySet, ConflictStatus
from conflicts.services.review.cases import QUEUE_ORDER, Case, case_count, cases_of, one_for_each_case
from conflicts.services.review.queue import MOST_READ, with_readers
from conflicts.services.triage.spot_checks import AWAITING_AN_ANSWER


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    status: str = ""
    severities: tuple[str, ...] = tuple(Severity.values)
    by_policy: bool = False
    spot_checks: bool = False

    @property
    def condition(self) -> Q:
        condition = Q(severity__in=self.severities) & (Q(status=self.status) if self.status else Q())
        if self.spot_checks:
            return condition & AWAITING_AN_ANSWER
        return condition & Q(ruling__decision__actor_kind__in=AUTOMATIC) if self.by_policy else condition

    @property
    def is_work(self) -> bool:
        return self.status == ConflictStatus.OPEN

    def can_show(self, status: str, severity: str) -> bool:
        return status in ("", self.status or status) and severity in ("", *self.severities)


REVIEW = Tab("review", "Needs review", ConflictStatus.OPEN, (Severity.HIGH,))
DOUBTFUL = Tab("doubtful", "Medium and low", ConflictStatus.OPEN, (Severity.MEDIUM, Severity.LOW))
BY_POLICY = Tab("policy", "By policy or rule", ConflictStatus.RESOLVED, by_policy=True)
SPOT_CHECKS = Tab("checks", "Spot checks", ConflictStatus.RESOLVED, spot_checks=True)
EVERYTHING = Tab("all", "All")
TABS = [REVIEW, SPOT_CHECKS, DOUBTFUL, BY_POLICY, EVERYTHING]
# A tab implies a status and a severity, so these two filters give way when the tab changes.
IMPLIED_BY_TAB = ("status", "severity")
BY_READERS = {"sort": "readers"}


class Selection:
    def __init__(self, request: PageRequest) -> None:
        self._visible = Conflict.objects.visible_to(request.actor)
        self.filters = {name: request.GET[name] for name in ConflictFilter.base_filters if request.GET.get(name)}
        self._kept = {name: value for name, value in self.filters.items() if name not in IMPLIED_BY_TAB}
        asked = next((tab for tab in TABS if tab.key == request.GET.get("tab")), REVIEW)
        self.tab = asked if asked.can_show(*(self.filters.get(name, "") for name in IMPLIED_BY_TAB)) else EVERYTHING
        self.by_readers = request.GET.get("sort") == BY_READERS["sort"]

    @cached_property
    def filter(self) -> ConflictFilter:
        return ConflictFilter(self.filters, self._visible)

    @cached_property
    def conflicts(self) -> ConflictQuerySet:
        """One for each row. On the tab of those that need review, a row is a case."""
        conflicts = self._matching(self.filters).filter(self.tab.condition)
        conflicts = one_for_each_case(conflicts) if self.tab == REVIEW else conflicts
        order = QUEUE_ORDER if self.tab.is_work else ("-number",)
        return with_readers(conflicts).order_by(MOST_READ, *order) if self.by_readers else conflicts.order_by(*order)

    @property
    def rows_with_readers(self) -> ConflictQuerySet:
        return self.conflicts if self.by_readers else with_readers(self.conflicts)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of each tab's rows, under the filters that it would keep. Only resolved conflicts pay for the joins."""
        conflicts = self._matching(self._kept)
        resolved = conflicts.filter(status=ConflictStatus.RESOLVED)
        return conflicts.aggregate(
            **{REVIEW.key: case_count(REVIEW.condition)},
            **{DOUBTFUL.key: Count("pk", filter=DOUBTFUL.condition), EVERYTHING.key: Count("*")},
        ) | resolved.aggregate(**{tab.key: Count("pk", filter=tab.condition) for tab in (SPOT_CHECKS, BY_POLICY)})

    @property
    def count(self) -> int:
        return self.counts[self.tab.key] if self._kept == self.filters else self.conflicts.count()

    @cached_property
    def query(self) -> str:
        """The query string that carries this selection to another page."""
        return self._query_string(self.tab, self.filters)

    @property
    def parameters(self) -> dict[str, str]:
        """The same, for the hidden fields of a form."""
        return self._parameters(self.tab, self.filters)

    def tabs(self) -> list[tuple[Tab, str, int]]:
        """Each tab with its address and its count."""
        shown = [tab for tab in TABS if not tab.spot_checks or self.counts[tab.key] or tab == self.tab]
        return [(tab, reverse("queue") + self._query_string(tab, self._kept), self.counts[tab.key]) for tab in shown]

    def rows(self, conflicts: Iterable[Conflict]) -> list[tuple[Conflict, Case | None]]:
        """Each with its case, if the row stands for more than the one conflict."""
        conflicts = list(conflicts)
        if self.tab != REVIEW:
            return [(conflict, None) for conflict in conflicts]
        cases = cases_of(conflicts, among=self._visible)
        return [(conflict, case if conflict.case else None) for conflict, case in zip(conflicts, cases, strict=True)]

    def url(self, route: str, *args: object) -> str:
        return reverse(route, args=args) + self.query

    def _matching(self, filters: dict[str, str]) -> ConflictQuerySet:
        return ConflictFilter(filters, self._visible).qs if filters else self._visible

    def _query_string(self, tab: Tab, filters: dict[str, str]) -> str:
        parameters = self._parameters(tab, filters)
        return f"?{urlencode(parameters)}" if parameters else ""

    def _parameters(self, tab: Tab, filters: dict[str, str]) -> dict[str, str]:
        return ({} if tab == REVIEW else {"tab": tab.key}) | filters | (BY_READERS if self.by_readers else {})
