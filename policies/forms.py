from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from accounts.models import AgentRole
from common.forms import Form, LongText
from memories.models import MAX_CONTENT_LENGTH, MemoryType, Provenance
from policies import sentences
from policies.behaviours import PolicyName
from policies.models import (
    CONDITIONS,
    KINDS,
    MAX_AFTER_HOURS,
    MAX_POSITION,
    MAX_RULE_NAME,
    RECOMMENDATIONS,
    Then,
    TriageRule,
)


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
    type = forms.ChoiceField(choices=MemoryType.choices, initial=MemoryType.FACT, required=False)
    provenance = forms.ChoiceField(choices=Provenance.choices, required=False)

    def write_fields(self) -> dict[str, str]:
        return {name: value for name, value in self.cleaned_data.items() if value}


def _phrase(label: str, unset: str, choices: Iterable[tuple[Any, str]]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", unset), *choices], required=False)


def _either(label: str, unset: str, phrases: Mapping[bool, str]) -> forms.ChoiceField:
    choices = [("", unset), *((str(value), phrase) for value, phrase in phrases.items())]
    return forms.TypedChoiceField(label=label, choices=choices, coerce="True".__eq__, empty_value=None, required=False)


def _pattern(label: str, placeholder: str) -> forms.CharField:
    return forms.CharField(
        label=label, max_length=200, required=False, widget=forms.TextInput({"placeholder": placeholder})
    )


class RuleForm(Form):
    """Its fields are the blanks in a sentence."""

    DEEDS: dict[str, tuple[str, dict[str, bool]]] = {
        "": (sentences.DEEDS[None], {}),
        "own": (sentences.DEEDS[True], {"same_agent": True}),
        "other": (sentences.DEEDS[False], {"same_agent": False}),
        "unreadable": (sentences.UNREADABLE, {"unsupported": True}),
    }

    agent = _pattern("Agent", "any agent")
    deed = forms.ChoiceField(
        label="What it does", choices=[(key, each[0]) for key, each in DEEDS.items()], required=False
    )
    workflow = _pattern("Workflow", "any workflow")
    type = _phrase("Type", "of any type", [(value, f"of type {value}") for value in MemoryType.values])
    provenance = _phrase("Provenance", "however known", [(value, label.lower()) for value, label in Provenance.choices])
    weaker = _either("Strength", "weaker or not", sentences.STRENGTHS)
    kind = _phrase("Kind", "anything", KINDS.items())
    recommendation = _phrase("Recommendation", "anything", RECOMMENDATIONS.items())
    partial = _either("Extent", "all or part is in dispute", sentences.EXTENTS)
    then = forms.ChoiceField(label="Action", choices=Then.choices)
    after_hours = forms.FloatField(label="Hours to wait", min_value=0, max_value=MAX_AFTER_HOURS, required=False)

    name = forms.CharField(max_length=MAX_RULE_NAME, help_text="Its decisions are logged under this name.")
    spot_check_percent = forms.FloatField(
        label="Spot checks (%)", min_value=0, max_value=100, help_text="Of what it settles."
    )
    position = forms.IntegerField(min_value=0, max_value=MAX_POSITION, required=False, widget=forms.HiddenInput)
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    @classmethod
    def showing(cls, rule: TriageRule, **more: Any) -> "RuleForm":
        deed = next((key for key, (_, when) in cls.DEEDS.items() if when and when.items() <= rule.when.items()), "")
        hours = None if rule.after_hours is None else f"{rule.after_hours:.15g}"
        initial = {"name": rule.name, "deed": deed, "then": rule.then, "after_hours": hours}
        return cls(initial=rule.when | initial | {"spot_check_percent": f"{100 * rule.spot_check_share:.12g}"} | more)

    def rule_fields(self) -> dict[str, Any]:
        data = self.cleaned_data
        when = {name: data[name] for name in CONDITIONS if data.get(name) not in ("", None)}
        fields = {name: data[name] for name in ("name", "then", "after_hours")}
        fields |= {"when": when | self.DEEDS[data["deed"]][1], "spot_check_share": data["spot_check_percent"] / 100}
        return fields if data["position"] is None else fields | {"position": data["position"]}
