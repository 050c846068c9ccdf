from django import forms

from common.forms import Form
from webhooks.models import MAX_OVERDUE_MINUTES, MAX_URL_LENGTH, Event, Format


class EditWebhookForm(Form):
    url = forms.CharField(
        label="URL",
        max_length=MAX_URL_LENGTH,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks/tiebreak", "autocomplete": "off"}),
        help_text="Your own receiver, or a Slack incoming webhook. It will get the text of memories, private ones too.",
    )
    events = forms.MultipleChoiceField(choices=Event.choices, error_messages={"required": "Choose at least one event."})
    format = forms.ChoiceField(choices=Format.choices)
    overdue_after_minutes = forms.IntegerField(
        label="A review is overdue after (minutes)", min_value=1, max_value=MAX_OVERDUE_MINUTES
    )


class AddWebhookForm(EditWebhookForm):
    format = forms.ChoiceField(choices=[("", "Choose by the URL"), *Format.choices], required=False)
