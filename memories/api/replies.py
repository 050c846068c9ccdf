"""What the memories' routes answer. These show conflicts too, so they sit above `conflicts.serializers`."""

from rest_framework import serializers

from common.api.serializers import FieldsBuiltOnce
from conflicts.judges.base import Kind, Recommendation, Severity
from conflicts.serializers import PARTIAL_HELP, SPAN_HELP, ConflictSerializer
from memories.models import CheckState, Memory
from memories.serializers import (
    DecisionSerializer,
    MemorySerializer,
)
from policies.behaviours import PolicyName

BLOCKED_ERROR = "Write blocked by conflict resolution policy"


class ChangedMemorySerializer(MemorySerializer):
    decision_id = serializers.SerializerMethodField()

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "decision_id"]

    def get_decision_id(self, memory: Memory) -> str:
        return str(self.context["decision"].pk)


class HitSerializer(MemorySerializer):
    score = serializers.SerializerMethodField(
        help_text="Cosine similarity to the query, raised towards 1 by shared rare words."
    )

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "score"]

    def get_score(self, memory: Memory) -> float:
        return round(self.context["scores"][memory], 6)


class RecallResultSerializer(serializers.Serializer):
    results = HitSerializer(many=True)


class HistorySerializer(serializers.Serializer):
    memory = MemorySerializer()
    chain = MemorySerializer(many=True)
    decisions = DecisionSerializer(many=True, source="decisions.with_details")
    repeats_left_out = serializers.IntegerField(help_text="Earlier repeats, which only the decision log lists.")


class DeciderSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(["policy", "rule"])
    name = serializers.CharField()


class WriteReplySerializer(FieldsBuiltOnce):
    memory = MemorySerializer()
    conflicts = ConflictSerializer(many=True, help_text="For a repeat, the first 20.")
    conflict_count = serializers.IntegerField(help_text="Counts those that are not listed too.")
    check = serializers.ChoiceField(CheckState.choices, source="memory.check_state")
    decision_id = serializers.UUIDField(source="decision.pk")
    decided_by = DeciderSerializer()


class StoredSerializer(WriteReplySerializer):
    superseded = MemorySerializer(many=True)
    duplicate = serializers.BooleanField(source="is_duplicate")


class BlockedSerializer(WriteReplySerializer):
    error = serializers.CharField(default=BLOCKED_ERROR)
    policy = serializers.ChoiceField(PolicyName.choices)
    webhook_fired = serializers.BooleanField()


class BatchResultSerializer(serializers.Serializer):
    results = serializers.ListField(
        child=serializers.DictField(), help_text="For each item, a single write's reply, with its HTTP `status`."
    )
    send_again = serializers.ListField(
        child=serializers.IntegerField(), help_text="The places, from 0, of the items that were not begun."
    )


class JudgementSerializer(serializers.Serializer):
    old = MemorySerializer(source="other")
    kind = serializers.ChoiceField(Kind.choices, source="finding.kind")
    severity = serializers.ChoiceField(Severity.choices, source="finding.severity")
    probability = serializers.FloatField(source="finding.probability")
    title = serializers.CharField(source="finding.title")
    description = serializers.CharField(source="finding.description")
    recommendation = serializers.ChoiceField(Recommendation.choices, source="advice.recommendation")
    reason = serializers.CharField(source="advice.reason")
    partial = serializers.BooleanField(source="advice.partial", help_text=PARTIAL_HELP)  # type: ignore[assignment]
    old_span = serializers.CharField(source="other_extent.span", help_text=SPAN_HELP)
    new_span = serializers.CharField(source="own_extent.span", help_text=SPAN_HELP)
    judge = serializers.CharField()
    judge_version = serializers.CharField(source="version")


class CheckResultSerializer(serializers.Serializer):
    conflicts = JudgementSerializer(many=True)
    check = serializers.ChoiceField(CheckState.choices)
    policy = serializers.ChoiceField(PolicyName.choices, source="policy.name")
    would_be = serializers.CharField(source="plan.fate.status", help_text="The status that the write would have.")
    duplicate = serializers.BooleanField(source="plan.is_duplicate", help_text="It repeats an active memory.")
    decided_by = DeciderSerializer()
