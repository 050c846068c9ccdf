from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.actors import ActorKind
from accounts.api_view import ForUser
from accounts.models import AgentRole
from common.api.fields import AsOf, Fraction, Input, Label, Moment, Text, UserId
from common.api.serializers import FieldsBuiltOnce
from memories.metadata import objection_to
from memories.models import (
    MAX_CONTENT_LENGTH,
    MAX_NOTE_LENGTH,
    CheckState,
    Decision,
    Memory,
    MemoryType,
    Provenance,
)
from memories.models.memory import MAX_BATCH, MAX_FACT_KEY_LENGTH, MAX_TAG_LENGTH, MAX_TAGS
from memories.period import Period
from memories.reach import Scope
from memories.services.history import readable_changes, readable_note


class Content(Text):
    """A memory's text, kept exactly as it was sent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_CONTENT_LENGTH, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if not text.strip() and not self.allow_blank:
            self.fail("blank")
        return text


@extend_schema_field(OpenApiTypes.OBJECT)
class Metadata(serializers.Field):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if objection := objection_to(data):
            raise serializers.ValidationError(objection)
        return data

    def to_representation(self, value: dict[str, Any]) -> dict[str, Any]:
        return value


class Tags(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=Text(max_length=MAX_TAG_LENGTH), max_length=MAX_TAGS, required=False, **options)


class WriteSerializer(Input):
    content = Content()
    agent = Label(help_text="Required unless the key is pinned to an agent.")
    workflow = Label(help_text="Leave it out for a memory of the whole organisation.")
    role = serializers.ChoiceField(AgentRole.choices, required=False, allow_blank=True, allow_null=True)
    scope = serializers.ChoiceField(Scope.choices, required=False)
    type = serializers.ChoiceField(MemoryType.choices, required=False)
    confidence = Fraction(required=False)
    source = Text(max_length=200, required=False)  # type: ignore[assignment]
    provenance = serializers.ChoiceField(Provenance.choices, required=False)
    tags = Tags()
    stated_at = Moment(required=False, help_text="When it was said. At most five minutes ahead; now by default.")
    expires_at = Moment(required=False, allow_null=True)
    supersedes = serializers.UUIDField(required=False, allow_null=True, help_text="The memory that this one replaces.")
    user_id = UserId(help_text="The end user whom it is about. It meets no other user's memories.")
    metadata = Metadata(required=False, help_text="Your own, up to 8 KB. It is returned as sent, and never judged.")
    fact_key = Label(max_length=MAX_FACT_KEY_LENGTH, help_text="It replaces the active memory that has this key.")
    valid_from = Moment(required=False, allow_null=True, help_text="From when it is true in the world.")
    valid_to = Moment(required=False, allow_null=True, help_text="The first moment at which it is no longer true.")


class CorrectionSerializer(Input):
    content = Content()
    type = serializers.ChoiceField(MemoryType.choices, required=False)
    valid_from = Moment(required=False, help_text="Without either bound, the period stays as it is.")
    valid_to = Moment(required=False)

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        period = Period(fields.pop("valid_from", None), fields.pop("valid_to", None))
        return fields | {"period": period or None}


class UserSerializer(Input):
    strict = True  # An ignored `dry_run` or `workflow` would erase more than was meant.

    user_id = UserId(required=True)


class RecallSerializer(ForUser):
    unknown_filters = {"filter", "filters", "tag", "types", "status", "source", "provenance", "factkey", "threshold"}

    query = Content()
    agent = Label(help_text="Required unless the key is pinned to an agent.")
    workflow = Label(help_text="Leave it out to span all workflows.")
    limit = serializers.IntegerField(min_value=1, max_value=100, default=10)
    as_of = AsOf(required=False, allow_null=True, help_text="Recall what was active at this time, or this day's end.")
    valid_at = AsOf(required=False, allow_null=True, help_text="Recall what was true at this time, or this day's end.")
    type = serializers.ChoiceField(MemoryType.choices, required=False)
    scope = serializers.ChoiceField(Scope.choices, required=False)
    tags = Tags(help_text="It must have all of them.")
    metadata = Metadata(required=False, help_text="Its metadata must contain this.")
    min_score = Fraction(required=False)


class NoteSerializer(Input):
    note = Text(max_length=MAX_NOTE_LENGTH, required=False, allow_blank=True)


class MemorySerializer(FieldsBuiltOnce, serializers.ModelSerializer):
    # Needs `disputed`, a set of ids, in its context.

    workflow = Label(required=True)
    role = Label(required=True)
    user_id = Label(required=True)
    fact_key = Label(required=True, max_length=None)
    metadata = Metadata(read_only=True)
    file = Label(required=True, max_length=None, help_text="The file that it was imported from.")
    effective_at = serializers.DateTimeField(help_text="When it was last said, counting repeats.")
    check = serializers.ChoiceField(CheckState.choices, source="check_state")
    disputed = serializers.SerializerMethodField(help_text="It has an open `high` conflict.")

    class Meta:
        model = Memory
        fields = [
            "id", "content", "agent", "workflow", "role", "scope", "type", "confidence", "source", "provenance", "tags",
            "stated_at", "effective_at", "created_at", "expires_at", "status", "superseded_by", "check", "disputed",
            "user_id", "fact_key", "metadata", "valid_from", "valid_to", "file", "line",
        ]  # fmt: skip
        read_only_fields = fields

    def get_disputed(self, memory: Memory) -> bool:
        return memory.pk in self.context["disputed"]


class ActorSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(ActorKind.choices, source="actor_kind")
    name = serializers.CharField(source="actor_name")
    agent = Label(required=True)


class ChangeSerializer(serializers.Serializer):
    memory = serializers.UUIDField(source="memory_id")
    before = Label(source="status_before", required=True, help_text="Null if the decision created the memory.")
    after = serializers.CharField(source="status_after")
    superseded_by = serializers.UUIDField(source="superseded_by_after_id", allow_null=True)
    scope = serializers.CharField(source="scope_after")
    workflow = Label(source="workflow_after", required=True)
    valid_from = serializers.DateTimeField(source="valid_from_after", allow_null=True)
    valid_to = serializers.DateTimeField(source="valid_to_after", allow_null=True)
    restated_at = serializers.DateTimeField(source="restated_at_after", allow_null=True)
    expires_at = serializers.DateTimeField(source="expires_at_after", allow_null=True)


class DecisionSerializer(serializers.ModelSerializer):
    # Needs `actor` in its context.

    actor = ActorSerializer(source="*")
    policy = Label(required=True)
    rule = Label(required=True, help_text="The triage rule that decided in the policy's place.")
    note = serializers.SerializerMethodField()
    changes = serializers.SerializerMethodField()
    undoes = serializers.SerializerMethodField()
    undone_by = serializers.UUIDField(source="undone_by.pk", allow_null=True)

    class Meta:
        model = Decision
        fields = [
            "id", "number", "action", "actor", "policy", "rule", "created_at", "note", "changes", "cause", "undoes",
            "undone_by",
        ]  # fmt: skip
        read_only_fields = fields

    def get_note(self, decision: Decision) -> str:
        return readable_note(decision, self.context["actor"])

    @extend_schema_field(ChangeSerializer(many=True))
    def get_changes(self, decision: Decision) -> Any:
        return ChangeSerializer(readable_changes(decision, self.context["actor"]), many=True).data

    def get_undoes(self, decision: Decision) -> list[str]:
        return [str(reversal.target_id) for reversal in decision.reverted.all()]


class BatchSerializer(Input):
    memories = serializers.ListField(min_length=1, max_length=MAX_BATCH, help_text="Bodies of single writes.")
