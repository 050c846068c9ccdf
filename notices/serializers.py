from rest_framework import serializers

from common.api.fields import Input, Label
from common.api.pagination import NextOnlyPagination
from memories.models import Action
from memories.serializers import MemorySerializer
from notices.models import NoticeStatus, Reason

# A full page of the list.
MAX_ACKNOWLEDGED = NextOnlyPagination.max_page_size


class NoticeSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="notice.pk")
    agent = serializers.CharField(source="notice.agent")
    reason = serializers.ChoiceField(Reason.choices, source="notice.reason")
    memory = MemorySerializer(help_text="What the agent read or wrote.")
    replacement = MemorySerializer(
        allow_null=True, help_text="What stands now: the memory itself if it is back in use, and null if nothing does."
    )
    decision_id = serializers.UUIDField(source="notice.decision_id")
    action = serializers.ChoiceField(Action.choices, source="notice.decision.action")
    status = serializers.ChoiceField(NoticeStatus.choices, source="notice.status")
    created_at = serializers.DateTimeField(source="notice.created_at")
    acknowledged_at = serializers.DateTimeField(source="notice.acknowledged_at", allow_null=True)


class AddresseeSerializer(Input):
    agent = Label(default="")


class AcknowledgeSerializer(Input):
    ids = serializers.ListField(child=serializers.UUIDField(), max_length=MAX_ACKNOWLEDGED)


class AcknowledgedSerializer(serializers.Serializer):
    acknowledged = serializers.IntegerField(help_text="How many of them were still waiting.")


class ReaderSerializer(serializers.Serializer):
    agent = serializers.CharField()
    first_read_at = serializers.DateTimeField(source="first_at")
    last_read_at = serializers.DateTimeField(source="last_at")
