from django import forms
from django.core.validators import MaxLengthValidator

from common.forms import Form, IdsField, LongText
from conflicts.models import Choice
from conflicts.services.review.bulk import BULK_ACTIONS
from memories.models import MAX_CONTENT_LENGTH, MAX_NOTE_LENGTH, MemoryType


class NoteForm(Form):
    note = LongText(rows=1, max_length=MAX_NOTE_LENGTH, required=False, placeholder="Add a note (optional)")


class ResolveForm(NoteForm):
    action = forms.ChoiceField(choices=Choice.choices)
    not_a_conflict = forms.BooleanField(required=False)
    manual_content = LongText(label="Replace both with", rows=4, required=False)
    manual_type = forms.ChoiceField(label="Type", choices=MemoryType.choices, required=False)

    def clean_manual_content(self) -> str:
        # The editor is sent along with every action, but matters to only one.
        text = self.cleaned_data["manual_content"]
        if self.cleaned_data.get("action") == Choice.MANUAL:
            MaxLengthValidator(MAX_CONTENT_LENGTH)(text)
        return text


class KeepOneForm(Form):
    keep = forms.UUIDField()
    retire = IdsField(required=False)


class BulkForm(NoteForm):
    conflict_ids = IdsField(error_messages={"required": "Tick at least one conflict."})
    action = forms.ChoiceField(choices=BULK_ACTIONS)
