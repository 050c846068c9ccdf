from django import forms

from common.forms import Form, LongText
from memories.models import MAX_CONTENT_LENGTH, MemoryType
from memories.reach import Scope


class SearchForm(Form):
    q = forms.CharField(label="Search by meaning", max_length=1000, required=False)
    as_of = forms.DateTimeField(
        label="As of (UTC)", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )


class CorrectionForm(Form):
    content = LongText(label="Memory", rows=4, max_length=MAX_CONTENT_LENGTH)
    type = forms.ChoiceField(choices=MemoryType.choices, initial=MemoryType.FACT)


class MemoryForm(CorrectionForm):
    agent = forms.CharField(max_length=200, help_text="Whose memory it is.")
    workflow = forms.CharField(max_length=200, required=False, help_text="Leave it empty for the whole organisation.")
    scope = forms.ChoiceField(choices=[(Scope.TEAM, "Team: every agent"), (Scope.PRIVATE, "Private: this agent only")])
