from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Label, Moment, Text, UserId
from insights.services.rollback import Rollback, preview_rollback, roll_back
from insights.services.selection import Selection
from memories.serializers import NoteSerializer
from policies.behaviours import PolicyName


class RollBackSerializer(NoteSerializer):
    strict = True  # An ignored `dry_run` would roll back for real.

    agent = Label(help_text="Its writes, with all that a policy did about them, and its deletions.")
    policy = serializers.ChoiceField(
        PolicyName.choices, required=False, help_text="The writes in which it picked a winner."
    )
    rule = Label(help_text="The name of a triage rule, for the decisions in which it settled a conflict.")
    reviewer = Label(max_length=254, help_text="A member's email address or a key's name.")
    workflow = Label(help_text="Narrows an agent, a policy or a rule to one workflow.")
    user_id = UserId(help_text="Narrows an agent, a policy or a rule to one end user.")
    since = Moment(required=False)
    until = Moment(required=False)
    preview = serializers.BooleanField(default=False, help_text="Report what would happen, and change nothing.")
    token = Text(required=False, help_text="A preview's token. With it, the reply is 409 unless that preview holds.")

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because `import` is a keyword.
        field = serializers.UUIDField(source="import_id", required=False, help_text="The id of an import's decision.")
        return super().get_fields() | {"import": field}


class MoveSerializer(serializers.Serializer):
    memory = serializers.UUIDField(source="memory.pk")
    before = serializers.CharField(source="before.status")
    after = serializers.CharField(source="after.status")
    superseded_by = serializers.UUIDField(source="after.superseded_by", allow_null=True)
    scope = serializers.CharField(source="after.reach.scope")
    workflow = Label(source="after.reach.workflow", required=True)
    valid_from = serializers.DateTimeField(source="after.period.valid_from", allow_null=True)
    valid_to = serializers.DateTimeField(source="after.period.valid_to", allow_null=True)
    restated_at = serializers.DateTimeField(source="after.times.restated_at", allow_null=True)
    expires_at = serializers.DateTimeField(source="after.times.expires_at", allow_null=True)


class LeftAloneSerializer(serializers.Serializer):
    decision = serializers.UUIDField(source="decision.pk")
    memory = serializers.UUIDField(source="memory.pk")
    blocker = serializers.UUIDField(
        source="blocker.pk", help_text="The later decision that changed or repeated this memory."
    )
    reason = serializers.CharField(source="blocker", help_text="The blocker, in words.")


class RollbackSerializer(serializers.Serializer):
    decision_id = serializers.UUIDField(
        source="decision.pk", allow_null=True, help_text="Undo it to bring everything back. Null if nothing was done."
    )
    token = serializers.CharField()
    reverted = serializers.SerializerMethodField(help_text="The ids of the decisions, newest first.")
    changes = MoveSerializer(many=True, source="moves")
    judged_again = serializers.SerializerMethodField(
        help_text="The ids of memories that lost only to what is reverted."
    )
    left_alone = LeftAloneSerializer(many=True)

    def get_judged_again(self, rollback: Rollback) -> list[str]:
        return [str(move.memory.pk) for move in rollback.moves if move.judged_again]

    def get_reverted(self, rollback: Rollback) -> list[str]:
        return [str(decision.pk) for decision in rollback.reverted]


class RollbackView(ActorAPIView):
    serializer_class = RollbackSerializer

    @extend_schema(request=RollBackSerializer)
    def post(self, request: Request) -> Response:
        """Revert, as one decision, what exactly one agent, policy, rule, reviewer or import did in a window of time."""
        self.actor.require_admin("roll back decisions")
        fields = RollBackSerializer.read(request.data)
        fields["user_id"] = self.actor.end_user
        preview, token, note = fields.pop("preview"), fields.pop("token", ""), fields.pop("note", "")
        if preview:
            rollback = preview_rollback(actor=self.actor, selection=Selection(**fields))
        else:
            rollback = roll_back(actor=self.actor, selection=Selection(**fields), token=token, note=note)
        return Response(self.get_serializer(rollback).data)
