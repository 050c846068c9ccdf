from datetime import date, datetime
from typing import Any

from django import forms

from common.filters import day_bounds
from common.forms import DayField, Form, LongText, MinuteField, start_of
from memories.models import MAX_CONTENT_LENGTH, MemoryType
from memories.period import Period
from memories.reach import Scope


class SearchForm(Form):
    q = forms.CharField(label="Search by words, meaning or id", max_length=1000, required=False)
    valid_at = DayField(label="True on", required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["as_of"] = MinuteField("As of")  # Its label names this viewer's zone.

    def clean_valid_at(self) -> datetime | None:
        """The day's end, as in the API."""
        day = self.cleaned_data["valid_at"]
        return day_bounds(day)[1] if day else None


class UserForm(Form):
    user_id = forms.CharField(max_length=200, error_messages={"required": "Name the user in `user_id`."})


class UserSearchForm(Form):
    q = forms.CharField(label="Search by id", max_length=200, required=False)


class CorrectionForm(Form):
    content = LongText(label="Memory", rows=4, max_length=MAX_CONTENT_LENGTH)
    type = forms.ChoiceField(choices=MemoryType.choices, initial=MemoryType.FACT)
    valid_from = DayField(label="True from", required=False)
    valid_to = DayField(label="No longer true from", required=False)

    def fields_and_period(self, known: Period) -> tuple[dict[str, Any], Period]:
        fields = dict(self.cleaned_data)
        return fields, period_of_days(fields.pop("valid_from"), fields.pop("valid_to"), known)


class MemoryForm(CorrectionForm):
    agent = forms.CharField(max_length=200, help_text="Whose memory it is.")
    user_id = forms.CharField(
        label="User", max_length=200, required=False, help_text="The end user whom it is about, if any."
    )
    workflow = forms.CharField(max_length=200, required=False, help_text="Leave it empty for the whole organisation.")
    scope = forms.ChoiceField(choices=[(Scope.TEAM, "Team: every agent"), (Scope.PRIVATE, "Private: this agent only")])

    field_order = ["content", "type", "agent", "user_id", "workflow", "scope"]


def period_of_days(first: date | None, end: date | None, known: Period) -> Period:
    """From the two days of a form that was filled in with `known`."""
    return Period(start_of(first, unless_day_of=known.valid_from), start_of(end, unless_day_of=known.valid_to))
