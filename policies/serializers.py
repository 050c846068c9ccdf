from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from common.api.fields import Fraction, Input, Number, Text
from conflicts.serializers import RecordSerializer
from conflicts.services.triage.trust import record_of
from memories.models import MemoryType, Provenance
from policies.models import KINDS, MAX_AFTER_HOURS, MAX_POSITION, MAX_RULE_NAME, RECOMMENDATIONS, Then, TriageRule
from policies.sentences import sentence_for


class WhenSerializer(Input):
    """All that are given must hold."""

    strict = True  # An ignored condition would make the rule decide more than was meant.

    workflow = Text(max_length=200, required=False, help_text="A pattern, in which * stands for any text.")
    agent = Text(max_length=200, required=False, help_text="A pattern for the new memory's author.")
    type = serializers.ChoiceField(MemoryType.choices, required=False, help_text="The new memory's.")
    provenance = serializers.ChoiceField(Provenance.choices, required=False, help_text="The new memory's.")
    same_agent = serializers.BooleanField(required=False, help_text="Both sides have one author.")
    kind = serializers.ChoiceField(list(KINDS), required=False)
    recommendation = serializers.ChoiceField(list(RECOMMENDATIONS), required=False)
    partial = serializers.BooleanField(required=False)  # type: ignore[assignment]
    weaker = serializers.BooleanField(
        required=False, help_text="The new memory is inferred against a stated one, or clearly less confident."
    )
    unsupported = serializers.BooleanField(required=False, help_text="The judge could not read the write.")


class RuleInputSerializer(Input):
    strict = True

    name = Text(max_length=MAX_RULE_NAME)
    when = WhenSerializer()
    then = serializers.ChoiceField(Then.choices)
    after_hours = Number(
        min_value=0,
        max_value=MAX_AFTER_HOURS,
        required=False,
        allow_null=True,
        help_text="With this, the rule settles reviews that have waited so long, and no write as it arrives.",
    )
    position = serializers.IntegerField(
        min_value=0,
        max_value=MAX_POSITION,
        required=False,
        help_text="The lowest is tried first. By default, the last.",
    )
    active = serializers.BooleanField(required=False)
    spot_check_share = Fraction(required=False, help_text="Of its decisions; 0.05 by default.")


class RuleSerializer(serializers.ModelSerializer):
    when = WhenSerializer()
    sentence = serializers.SerializerMethodField()
    record = serializers.SerializerMethodField(help_text="Spot checks and overturns since it was redefined or resumed.")

    class Meta:
        model = TriageRule
        fields = [
            "id", "name", "when", "then", "after_hours", "position", "active", "spot_check_share", "sentence", "record",
            "paused_at", "created_at", "updated_at",
        ]  # fmt: skip
        read_only_fields = fields

    def get_sentence(self, rule: TriageRule) -> str:
        return sentence_for(rule)

    @extend_schema_field(RecordSerializer)
    def get_record(self, rule: TriageRule) -> Any:
        return RecordSerializer(self.context.get("records", {}).get(rule) or record_of(rule)).data
