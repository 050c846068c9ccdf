from rest_framework import serializers

from common.api.fields import Input, Label, Text
from webhooks.models import MAX_OVERDUE_MINUTES, MAX_URL_LENGTH, Attempt, Delivery, Event, Format, Webhook


class CreateWebhookSerializer(Input):
    refuses_restrictions = True

    url = Text(max_length=MAX_URL_LENGTH)
    events = serializers.ListField(child=serializers.ChoiceField(Event.choices), min_length=1)
    format = serializers.ChoiceField(Format.choices, required=False, help_text="By default, `slack` for a Slack URL.")
    overdue_after_minutes = serializers.IntegerField(
        min_value=1, max_value=MAX_OVERDUE_MINUTES, required=False, help_text="For `memory.review_overdue`: a day."
    )


class UpdateWebhookSerializer(CreateWebhookSerializer):
    url = Text(max_length=MAX_URL_LENGTH, required=False)
    events = serializers.ListField(child=serializers.ChoiceField(Event.choices), min_length=1, required=False)
    active = serializers.BooleanField(required=False, help_text="Pauses it, or resumes a paused or disabled one.")


class WebhookSerializer(serializers.ModelSerializer):
    url = serializers.CharField(source="masked_url", read_only=True, help_text="With `***` for its credentials.")
    active = serializers.BooleanField(source="is_active")
    last_error = Label(required=True)

    class Meta:
        model = Webhook
        fields = [
            "id", "url", "events", "format", "overdue_after_minutes", "for_policy", "active", "status",
            "failing_since", "last_error", "last_success_at", "created_at",
        ]  # fmt: skip
        read_only_fields = fields


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="Shown this once.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class AttemptSerializer(serializers.ModelSerializer):
    error = Label(required=True, help_text="Null if it succeeded.")

    class Meta:
        model = Attempt
        fields = read_only_fields = ["started_at", "duration_ms", "status_code", "error", "reply"]


class DeliverySerializer(serializers.ModelSerializer):
    next_attempt_at = serializers.DateTimeField(allow_null=True)
    attempts = AttemptSerializer(many=True)

    class Meta:
        model = Delivery
        fields = read_only_fields = ["id", "event", "status", "payload", "created_at", "next_attempt_at", "attempts"]


class RedeliveredSerializer(serializers.Serializer):
    queued = serializers.IntegerField()
