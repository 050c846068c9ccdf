from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.actors import Actor, ActorKind
from accounts.models import AgentRole
from common.api.fields import AsOf, Fraction, Input, Label, Moment, Text
from memories import access
from memories.models import (
    MAX_CONTENT_LENGTH,
    MAX_NOTE_LENGTH,
    Change,
    CheckState,
    Decision,
    Memory,
    MemoryType,
    Provenance,
)
from memories.reach import Scope


class Content(Text):
    """A memory's text, kept exactly as it was sent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_CONTENT_LENGTH, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if not text.strip() and not self.allow_blank:
            self.fail("blank")
        return text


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
    tags = serializers.ListField(child=Text(max_length=64), max_length=20, required=False)
    stated_at = Moment(required=False, help_text="When it was said. At most five minutes ahead; now by default.")
    expires_at = Moment(required=False, allow_null=True)
    supersedes = serializers.UUIDField(required=False, allow_null=True, help_text="The memory that this one replaces.")


class CorrectionSerializer(Input):
    content = Content()
    type = serializers.ChoiceField(MemoryType.choices, required=False)


class RecallSerializer(Input):
    query = Content()
    agent = Label(help_text="Required unless the key is pinned to an agent.")
    workflow = Label(help_text="Leave it out to span all workflows.")
    limit = serializers.IntegerField(min_value=1, max_value=100, default=10)
    as_of = AsOf(required=False, allow_null=True, help_text="Recall what was active at this time, or this day's end.")


class NoteSerializer(Input):
    note = Text(max_length=MAX_NOTE_LENGTH, required=False, allow_blank=True)


class MemorySerializer(serializers.ModelSerializer):
    """Needs `disputed`, a set of ids, in its context."""

    workflow = Label(required=True)
    role = Label(required=True)
    effective_at = serializers.DateTimeField(help_text="When it was last said, counting repeats.")
    check = serializers.ChoiceField(CheckState.choices, source="check_state")
    disputed = serializers.SerializerMethodField(help_text="It has an open `high` conflict.")

    class Meta:
        model = Memory
        fields = [
            "id", "content", "agent", "workflow", "role", "scope", "type", "confidence", "source", "provenance", "tags",
            "stated_at", "effective_at", "created_at", "expires_at", "status", "superseded_by", "check", "disputed",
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
    restated_at = serializers.DateTimeField(source="restated_at_after", allow_null=True)
    expires_at = serializers.DateTimeField(source="expires_at_after", allow_null=True)


class DecisionSerializer(serializers.ModelSerializer):
    """Needs `actor` in its context."""

    actor = ActorSerializer(source="*")
    policy = Label(required=True)
    note = serializers.SerializerMethodField()
    changes = serializers.SerializerMethodField()
    undoes = serializers.SerializerMethodField()
    undone_by = serializers.UUIDField(source="undone_by.pk", allow_null=True)

    class Meta:
        model = Decision
        fields = [
            "id", "number", "action", "actor", "policy", "created_at", "note", "changes", "cause", "undoes", "undone_by"
        ]  # fmt: skip
        read_only_fields = fields

    def get_note(self, decision: Decision) -> str:
        return readable_note(decision, self.context["actor"])

    @extend_schema_field(ChangeSerializer(many=True))
    def get_changes(self, decision: Decision) -> Any:
        return ChangeSerializer(_readable(decision.changes_worth_showing, self.context["actor"]), many=True).data

    def get_undoes(self, decision: Decision) -> list[str]:
        return [str(reversal.target_id) for reversal in decision.reverted.all()]


def readable_note(decision: Decision, actor: Actor) -> str:
    """A note may quote any of the memories that its decision touched."""
    if not decision.note_text or access.reads_everything(actor):
        return decision.note_text
    return decision.note_text if all(access.may_read(actor, change.memory) for change in decision.changes.all()) else ""


def _readable(changes: list[Change], actor: Actor) -> list[Change]:
    if access.reads_everything(actor):  # Which spares loading their memories.
        return changes
    return [change for change in changes if access.may_read(actor, change.memory)]
