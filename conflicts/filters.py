from typing import Any
from uuid import UUID

import django_filters
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.utils import extend_schema_field

from accounts.actors import ActorKind
from common.filters import DayFilter, SinceFilter
from conflicts.judges.base import Kind, Severity
from conflicts.models import Conflict, ConflictStatus, Ruling
from conflicts.services.review.log import about_conflict
from conflicts.services.triage.spot_checks import AWAITING_AN_ANSWER
from memories.filters import UserFilter
from memories.models import Action, Change, Decision


class ConflictNumberField(forms.IntegerField):
    """Pages write a conflict's number as #20, so that is how people type it."""

    widget = forms.TextInput

    def to_python(self, value: Any) -> int | None:
        return super().to_python(value.strip().removeprefix("#") if value else value)


@extend_schema_field(int)
class ConflictNumberFilter(django_filters.Filter):
    field_class = ConflictNumberField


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

    other_agent = django_filters.CharFilter(
        method="against_agent", widget=forms.HiddenInput, help_text="With `agent`: the author of the other side."
    )
    opened_since = SinceFilter("created_at", help_text="A UTC day.")
    decided_since = SinceFilter("ruling__decision__created_at", help_text="A UTC day.")
    rule = django_filters.UUIDFilter("ruling__rule", widget=forms.HiddenInput, help_text="Settled by this triage rule.")
    spot_check = django_filters.ChoiceFilter(
        method="awaiting_spot_check", choices=[("waiting", "Waiting")], widget=forms.HiddenInput
    )

    class Meta:
        model = Conflict
        fields: list[str] = []

    def mentioning(self, conflicts: QuerySet[Conflict], name: str, text: str) -> QuerySet[Conflict]:
        return conflicts.filter(Q(old__content__icontains=text) | Q(new__content__icontains=text))

    def involving(self, conflicts: QuerySet[Conflict], name: str, memory_id: UUID) -> QuerySet[Conflict]:
        return conflicts.filter(Q(old=memory_id) | Q(new=memory_id))

    def awaiting_spot_check(self, conflicts: QuerySet[Conflict], name: str, value: str) -> QuerySet[Conflict]:
        return conflicts.filter(AWAITING_AN_ANSWER)

    def on_either_side(self, conflicts: QuerySet[Conflict], name: str, value: str) -> QuerySet[Conflict]:
        return conflicts.filter(Q(**{f"old__{name}": value}) | Q(**{f"new__{name}": value}))

    def against_agent(self, conflicts: QuerySet[Conflict], name: str, other: str) -> QuerySet[Conflict]:
        if not (one := self.form.cleaned_data.get("agent")):
            return self.on_either_side(conflicts, "agent", other)
        return conflicts.filter(Q(old__agent=one, new__agent=other) | Q(old__agent=other, new__agent=one))


class DecisionFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(method="mentioning", label="Search", help_text="Part of a memory, a note or a name.")
    conflict = ConflictNumberFilter(method="about_conflict", label="Conflict #", min_value=1, max_value=10**15)
    action = django_filters.ChoiceFilter(choices=Action.choices, empty_label="Any action")
    writes = django_filters.ChoiceFilter(
        method="without_writes",
        choices=[("hide", "Without plain writes")],
        empty_label="With writes",
        help_text="`hide` leaves out the writes, repeats and checks that decided no conflict.",
    )
    actor = django_filters.CharFilter("actor_name", label="Actor")
    actor_kind = django_filters.ChoiceFilter(choices=ActorKind.choices, empty_label="Anyone")
    agent = django_filters.CharFilter()
    user_id = UserFilter("changes__memory__user_id", distinct=True)
    memory = django_filters.UUIDFilter("changes__memory", label="Memory", widget=forms.HiddenInput)
    date = DayFilter(label="Made on")

    class Meta:
        model = Decision
        fields: list[str] = []

    def mentioning(self, decisions: QuerySet[Decision], name: str, text: str) -> QuerySet[Decision]:
        in_a_memory = Exists(Change.objects.filter(decision=OuterRef("pk"), memory__content__icontains=text))
        in_a_name = Q(actor_name__icontains=text) | Q(agent__icontains=text)
        return decisions.filter(in_a_name | Q(note__text__icontains=text) | in_a_memory)

    def about_conflict(self, decisions: QuerySet[Decision], name: str, number: int) -> QuerySet[Decision]:
        return about_conflict(decisions, number)

    def without_writes(self, decisions: QuerySet[Decision], name: str, value: str) -> QuerySet[Decision]:
        ruled = Exists(Ruling.objects.filter(decision=OuterRef("pk")))
        return decisions.filter(~Q(action__in=[Action.WRITE, Action.REPEAT, Action.CHECK]) | ruled)
