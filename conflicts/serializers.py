from collections.abc import Iterable
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.actors import Actor
from common.api.fields import Input, Label, Moment
from common.api.serializers import FieldsBuiltOnce
from common.links import public_url
from conflicts.judges.base import Recommendation
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services.disputes import disputed_ids
from conflicts.services.review.bulk import BULK_ACTIONS, MAX_ITEMS
from conflicts.services.review.cases import Case
from memories.models import Decision, Memory, MemoryType
from memories.period import Period
from memories.serializers import (
    ActorSerializer,
    ChangeSerializer,
    Content,
    DecisionSerializer,
    MemorySerializer,
    NoteSerializer,
)
from memories.services.history import readable_note

PARTIAL_HELP = "The memory that would lose also states facts that are not in dispute."
SPAN_HELP = "The disputed words of a memory that also states other facts. Otherwise, or if they are unknown, empty."


def context_for(actor: Actor, memories: Iterable[Memory] = (), conflicts: Iterable[Conflict] = ()) -> dict[str, Any]:
    """The serializer context for showing these to this actor."""
    shown = [*memories, *(side for conflict in conflicts for side in conflict.sides)]
    return {"actor": actor, "disputed": disputed_ids(shown, actor=actor)}


class ResolutionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(Choice.choices, source="choice")
    not_a_conflict = serializers.BooleanField()
    decision_id = serializers.UUIDField()
    actor = ActorSerializer(source="decision")
    rule = serializers.CharField(source="rule.name", allow_null=True, help_text="The triage rule that settled it.")
    created_at = serializers.DateTimeField(source="decision.created_at")
    note = serializers.SerializerMethodField()

    def get_note(self, ruling: Ruling) -> str:
        return readable_note(ruling.decision, self.context["actor"])


class ConflictSerializer(FieldsBuiltOnce, serializers.ModelSerializer):
    recommendation = serializers.ChoiceField(
        [*Recommendation.choices, (Choice.KEEP_BOTH.value, Choice.KEEP_BOTH.label)],
        source="advice.recommendation",
        read_only=True,
    )
    reason = serializers.CharField(source="advice.reason", read_only=True)
    merge_text = serializers.CharField(source="advice.merge_text", read_only=True)
    merge_needs_editing = serializers.BooleanField(
        read_only=True, help_text="Neither `merge_text` nor the new memory's text can replace both as it is."
    )
    partial = serializers.BooleanField(source="advice.partial", read_only=True, help_text=PARTIAL_HELP)  # type: ignore[assignment]
    old_span = serializers.CharField(read_only=True, help_text=SPAN_HELP)
    new_span = serializers.CharField(read_only=True, help_text=SPAN_HELP)
    old = MemorySerializer()
    new = MemorySerializer()
    rule = serializers.CharField(
        source="rule.name",
        allow_null=True,
        read_only=True,
        help_text="The triage rule that dealt with it when it arose.",
    )
    resolution = ResolutionSerializer(source="ruling", allow_null=True)
    review_url = serializers.SerializerMethodField()

    class Meta:
        model = Conflict
        fields = [
            "id", "number", "status", "kind", "severity", "probability", "title", "description", "recommendation",
            "reason", "merge_text", "merge_needs_editing", "partial", "old_span", "new_span", "judge", "judge_version",
            "old", "new", "rule", "resolution", "review_url", "created_at",
        ]  # fmt: skip
        read_only_fields = fields

    def get_review_url(self, conflict: Conflict) -> str:
        return public_url("review", conflict.pk)


class ListedConflictSerializer(ConflictSerializer):
    readers = serializers.IntegerField(help_text="How many agents have recalled either side.")

    class Meta(ConflictSerializer.Meta):
        fields = [*ConflictSerializer.Meta.fields, "readers"]


class CaseSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="first.pk", help_text="That of its first open conflict.")
    number = serializers.IntegerField(source="first.number")
    holds_write = serializers.BooleanField()
    memories = MemorySerializer(many=True, help_text="In the order in which they were last said.")
    conflicts = ConflictSerializer(many=True)
    review_url = serializers.SerializerMethodField()

    def get_review_url(self, case: Case) -> str:
        return public_url("review", case.first.pk)


class RecordSerializer(serializers.Serializer):
    agreed = serializers.IntegerField(help_text="In spot checks.")
    disagreed = serializers.IntegerField(help_text="In spot checks.")
    overturned = serializers.IntegerField(help_text="Decisions that were overturned or undone, drawn or not.")


class SpotCheckSerializer(Input):
    agreed = serializers.BooleanField()
    answered_by = serializers.CharField(read_only=True)
    answered_at = serializers.DateTimeField(read_only=True)


class ResolvedConflictSerializer(ConflictSerializer):
    decision_id = serializers.SerializerMethodField()

    class Meta(ConflictSerializer.Meta):
        fields = [*ConflictSerializer.Meta.fields, "decision_id"]

    def get_decision_id(self, conflict: Conflict) -> str:
        return str(self.context["decision"].pk)


class LoggedConflictSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="conflict_id")
    number = serializers.IntegerField(source="conflict.number")
    action = Label(source="choice", required=True, help_text="Null if the decision reopened it.")
    not_a_conflict = serializers.BooleanField()


class LoggedDecisionSerializer(DecisionSerializer):
    # Also needs `entries` in its context: each decision's `Entry`.

    conflicts = serializers.SerializerMethodField(help_text="Those that it decided. For an undo, the rulings undone.")

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "conflicts"]

    @extend_schema_field(LoggedConflictSerializer(many=True))
    def get_conflicts(self, decision: Decision) -> Any:
        return LoggedConflictSerializer(self.context["entries"][decision].rulings, many=True).data


class NewDecisionSerializer(DecisionSerializer):
    decision_id = serializers.UUIDField(source="pk")

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "decision_id"]


class ResolveSerializer(NoteSerializer):
    action = serializers.ChoiceField(Choice.choices, default="", help_text="Required unless `actions` has this id.")
    actions = serializers.DictField(
        child=serializers.ChoiceField(Choice.choices),
        required=False,
        help_text="For a write with several `high` conflicts: each conflict's id and its own action.",
    )
    manual_content = Content(required=False, allow_blank=True)
    manual_type = serializers.ChoiceField(MemoryType.choices, required=False)
    not_a_conflict = serializers.BooleanField(required=False, help_text="With keep_both: the judge was wrong.")
    changed_at = Moment(required=False, help_text="With keep_both: the old memory ends here, and the new one begins.")
    manual_valid_from = Moment(required=False, help_text="Without either bound, the text spans the sides' periods.")
    manual_valid_to = Moment(required=False)

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        period = Period(fields.pop("manual_valid_from", None), fields.pop("manual_valid_to", None))
        return fields | {"manual_period": period or None}


class KeepOneSerializer(NoteSerializer):
    keep = serializers.UUIDField(help_text="The memory that stays.")
    retire = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=MAX_ITEMS)


class SplitOffSerializer(NoteSerializer):
    memories = serializers.ListField(
        child=serializers.UUIDField(),
        min_length=1,
        max_length=MAX_ITEMS,
        source="memory_ids",
        help_text="The claims that are about something else.",
    )


class BulkSerializer(NoteSerializer):
    strict = True  # An ignored `dry_run` would decide for real.

    ids = serializers.ListField(
        child=serializers.UUIDField(), min_length=1, max_length=MAX_ITEMS, source="conflict_ids"
    )
    action = serializers.ChoiceField(BULK_ACTIONS)
    preview = serializers.BooleanField(required=False, help_text="Report what would happen, and change nothing.")


class BulkItemSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="conflict_id")
    action = serializers.CharField()
    changes = ChangeSerializer(many=True)
    error = serializers.CharField(help_text="Empty if the item was decided.")


class BulkReportSerializer(serializers.Serializer):
    results = BulkItemSerializer(many=True, source="items")
    decision_id = serializers.UUIDField(source="decision.pk", allow_null=True, help_text="Undoing it undoes them all.")
