from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator

from accounts.actors import Actor
from common.errors import Invalid
from common.forms import DayField, Form, IdsField, LongText, start_of
from common.zones import time_zones
from conflicts.models import Choice, Conflict
from conflicts.services.review.bulk import BULK_ACTIONS
from conflicts.services.review.staleness import Shown, stamp_of
from conflicts.services.scans.coverage import today
from memories.forms import period_of_days
from memories.models import MAX_CONTENT_LENGTH, MAX_NOTE_LENGTH, Memory, MemoryType
from memories.services.names import remark_on


class NoteForm(Form):
    note = LongText(rows=1, max_length=MAX_NOTE_LENGTH, required=False, placeholder="Add a note (optional)")


class ShownField(forms.Field):
    """The conflicts that a page showed, each as its id, a colon and its stamp."""

    widget = forms.MultipleHiddenInput

    @staticmethod
    def value_for(conflict: Conflict) -> str:
        return f"{conflict.pk}:{stamp_of(conflict)}"

    def to_python(self, value: Any) -> Shown:
        return {forms.UUIDField().clean(pk): stamp for pk, _, stamp in (item.partition(":") for item in value or [])}


class DecisionForm(NoteForm):
    shown = ShownField(required=False)


class ResolveForm(DecisionForm):
    action = forms.ChoiceField(choices=Choice.choices)
    not_a_conflict = forms.BooleanField(required=False)
    manual_content = LongText(label="Replace both with", rows=4, required=False)
    manual_type = forms.ChoiceField(label="Type", choices=MemoryType.choices, required=False)
    manual_valid_from = DayField(label="True from", required=False)
    manual_valid_to = DayField(label="No longer true from", required=False)
    changed_at = DayField(label="It changed on (UTC)", required=False)
    is_a_change = forms.BooleanField(required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("is_a_change") and self.cleaned_data.get("changed_at", True) is None:
            self.add_error("changed_at", "Give the day on which it changed.")

    def arguments(self, *, replacement: Memory, later: Memory) -> dict[str, Any]:
        """The arguments of `resolve_conflict`, less the fields of the panels that this action does not use."""
        fields = dict(self.cleaned_data)
        days = fields.pop("manual_valid_from"), fields.pop("manual_valid_to")
        if fields["action"] == Choice.MANUAL and "manual_valid_from" in self.data:
            fields["manual_period"] = period_of_days(*days, replacement.period)
        changed_at = start_of(fields.pop("changed_at"), unless_day_of=later.valid_from)
        return {"changed_at": changed_at if fields.pop("is_a_change") else None, **fields}

    def clean_manual_content(self) -> str:
        # The editor is sent along with every action, but matters to only one.
        text = self.cleaned_data["manual_content"]
        if self.cleaned_data.get("action") == Choice.MANUAL:
            MaxLengthValidator(MAX_CONTENT_LENGTH)(text)
        return text


class KeepOneForm(DecisionForm):
    keep = forms.UUIDField()
    retire = IdsField(required=False)


class SplitOffForm(DecisionForm):
    split_off = IdsField()


class SpotCheckForm(Form):
    shown = ShownField(required=False)
    agreed = forms.TypedChoiceField(choices=[("yes", "Yes"), ("no", "No")], coerce=lambda answer: answer == "yes")


class BulkForm(NoteForm):
    """Conflicts go by number, so that a hundred of them fit in the preview's address."""

    numbers = forms.Field(widget=forms.MultipleHiddenInput, error_messages={"required": "Tick at least one conflict."})
    action = forms.ChoiceField(choices=BULK_ACTIONS)
    stamp = forms.CharField(required=False)

    def clean_numbers(self) -> list[int]:
        return [forms.IntegerField(min_value=1, max_value=10**15).clean(each) for each in self.cleaned_data["numbers"]]


class NarrowingForm(Form):
    workflow = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"}))
    agent = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"}))
    user_id = forms.CharField(
        label="User", max_length=200, required=False, widget=forms.TextInput({"placeholder": "All"})
    )

    def asked_by(self, actor: Actor) -> dict[str, Any]:
        """A service's arguments, in which the actor carries the user."""
        fields = dict(self.valid_data())
        return {"actor": actor.for_user(fields.pop("user_id")), **fields}


class CoverageForm(NarrowingForm):
    date = DayField(label="Day (UTC)", initial=today, required=False)
    field_order = ["date"]

    def refuse_unknown_names(self, actor: Actor) -> None:
        """A scan of a mistyped name would find nothing, and read as an all-clear."""
        for kind in ("workflow", "agent"):
            if remark := remark_on(actor, kind, self.cleaned_data[kind]):
                raise Invalid.field(kind, remark)


class ScheduleForm(Form):
    enabled = forms.BooleanField(required=False)
    time = forms.TimeField(input_formats=["%H:%M"], widget=forms.TimeInput({"type": "time"}, format="%H:%M"))
    time_zone = forms.ChoiceField(choices=lambda: [(zone, zone.replace("_", " ")) for zone in time_zones()])
