from django import forms

from accounts.models import AgentRole
from common.forms import Form, LongText
from memories.models import MAX_CONTENT_LENGTH
from policies.behaviours import PolicyName


class PolicyForm(Form):
    workflow = forms.CharField(max_length=200, required=False)
    rule = forms.ChoiceField(choices=PolicyName.choices, error_messages={"required": "Choose a policy."})
    webhook_url = forms.CharField(
        label="Webhook URL",
        max_length=2000,
        required=False,
        help_text="Optional. Under “Human in the loop”, it gets a POST for each held write.",
    )
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def policy_fields(self) -> dict[str, str]:
        fields = dict(self.valid_data())
        return {"name": fields.pop("rule"), **fields}


class TrialForm(Form):
    content = LongText(label="Sentence", rows=2, max_length=MAX_CONTENT_LENGTH, placeholder="The deadline is Monday.")
    workflow = forms.CharField(max_length=200, required=False)
    user_id = forms.CharField(label="User", max_length=200, required=False)
    agent = forms.CharField(max_length=200, initial="trial")
    role = forms.ChoiceField(choices=[("", "No role"), *AgentRole.choices], required=False)
