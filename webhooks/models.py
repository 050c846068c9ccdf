from datetime import datetime, timedelta
from typing import Self
from urllib.parse import urlsplit

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q
from django.db.models.functions import MD5
from django.urls import reverse
from django.utils import timezone

from accounts.models import Organisation
from common.credentials import mask_credentials
from common.db import UUIDModel, one_of
from common.leases import Job
from webhooks.signing import new_secret

MAX_URL_LENGTH = 2000
MAX_OVERDUE_MINUTES = 365 * 24 * 60
RETRY_PERIOD = timedelta(days=3)
PING = "webhook.ping"


class Event(models.TextChoices):
    CONFLICT_OPENED = "memory.conflict_opened", "A conflict needs review"
    REVIEW_OVERDUE = "memory.review_overdue", "A review is overdue"
    CONFLICT_RESOLVED = "memory.conflict_resolved", "A conflict was resolved"
    CONFLICT_DETECTED = "memory.conflict_detected", "A write is held for review"
    CONFLICT_BLOCKED = "memory.conflict_blocked", "A policy or a rule blocked a write"
    WRITTEN = "memory.written", "A memory was stored"
    SUPERSEDED = "memory.superseded", "A memory was superseded"
    DELETED = "memory.deleted", "A memory was removed"
    EXPIRED = "memory.expired", "A memory expired"
    CORRECTED = "memory.corrected", "A recalled memory was corrected"
    RULE_PAUSED = "memory.rule_paused", "A triage rule paused itself"


class Format(models.TextChoices):
    JSON = "json", "JSON"
    SLACK = "slack", "Slack message"


class WebhookStatus(models.TextChoices):
    ACTIVE = "active"
    PAUSED = "paused", "Paused by an admin"
    GONE = "gone", "Disabled, because the receiver refuses all events"
    UNREACHABLE = "unreachable", "Disabled after three days of failures"


class WebhookQuerySet(models.QuerySet["Webhook"]):
    def active(self) -> Self:
        return self.filter(status=WebhookStatus.ACTIVE)

    def idle(self) -> Self:
        now = timezone.now()
        return self.active().filter(due_at__lte=now).exclude(resting_until__gt=now)

    def locked(self) -> Self:
        """Keeps them from being deleted or changed, which would otherwise fail the write that is queuing an event."""
        return self.select_for_update(no_key=True, of=["self"]).order_by("pk")

    def in_trouble(self) -> Self:
        return self.exclude(failing_since=None).exclude(status=WebhookStatus.PAUSED)


class Webhook(UUIDModel, Job):
    """A subscription. Its lease gives it one sender at a time."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=MAX_URL_LENGTH)
    events = ArrayField(models.CharField(choices=Event), default=list)
    format = models.CharField(choices=Format, default=Format.JSON)
    overdue_after_minutes = models.PositiveIntegerField(default=24 * 60)
    for_policy = models.BooleanField(default=False, help_text="It carries the direct POST to a policy's webhook_url.")

    # Kept in the clear, unlike an API key, because signing needs it.
    secret = models.CharField(default=new_secret)
    previous_secret = models.CharField(blank=True)
    previous_secret_until = models.DateTimeField(null=True)

    status = models.CharField(choices=WebhookStatus, default=WebhookStatus.ACTIVE)
    failing_since = models.DateTimeField(null=True, help_text="The first failure since the last success.")
    last_error = models.CharField(blank=True)
    last_success_at = models.DateTimeField(null=True)
    resting_until = models.DateTimeField(null=True, help_text="The receiver asked for a rest, with Retry-After.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = WebhookQuerySet.as_manager()

    class Meta:
        constraints = [
            one_of("status", WebhookStatus.values, name="webhook_status_is_known"),
            models.UniqueConstraint(
                "organisation", MD5("url"), condition=Q(for_policy=True), name="one_webhook_per_policy_url"
            ),
        ]

    def __str__(self) -> str:
        # Not the URL, whose path is often a secret: this reaches logs.
        return f"the webhook {self.short_id} to {self.host}"

    def get_absolute_url(self) -> str:
        return reverse("webhook", args=[self.pk])

    @property
    def short_id(self) -> str:
        """Tells it from others with the same host."""
        return self.pk.hex[:8]

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def masked_url(self) -> str:
        return mask_credentials(self.url)

    @property
    def is_active(self) -> bool:
        return self.status == WebhookStatus.ACTIVE

    @property
    def overdue_after(self) -> timedelta:
        return timedelta(minutes=self.overdue_after_minutes)

    @property
    def is_rotating(self) -> bool:
        return self.previous_secret_until is not None and self.previous_secret_until > timezone.now()

    @property
    def secrets(self) -> list[str]:
        return [self.secret, self.previous_secret] if self.is_rotating else [self.secret]


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


def end_of_retries() -> datetime:
    return timezone.now() + RETRY_PERIOD


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def pending(self) -> Self:
        return self.filter(status=DeliveryStatus.PENDING)

    def due(self) -> Self:
        return self.pending().filter(due_at__lte=timezone.now())

    def missed(self) -> Self:
        return self.exclude(status=DeliveryStatus.DELIVERED).exclude(event=PING)

    def failed_so_far(self) -> Self:
        """Given up on, or waiting for a retry."""
        return self.filter(Q(status=DeliveryStatus.FAILED) | Q(status=DeliveryStatus.PENDING, failures__gt=0))

    def start_over(self) -> int:
        return self.update(
            status=DeliveryStatus.PENDING, failures=0, due_at=timezone.now(), retry_until=end_of_retries()
        )


class Delivery(UUIDModel):
    """One event for one webhook: a row of the outbox until it is sent, and of the log from then on."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField()
    payload = models.JSONField(encoder=DjangoJSONEncoder)
    quotes = ArrayField(models.UUIDField(), default=list, help_text="The memories whose text is in the payload.")
    status = models.CharField(choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    failures = models.PositiveIntegerField(default=0, help_text="Since it was queued, or queued again.")
    due_at = models.DateTimeField(default=timezone.now)
    retry_until = models.DateTimeField(default=end_of_retries)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [one_of("status", DeliveryStatus.values, name="delivery_status_is_known")]
        indexes = [
            models.Index(fields=["webhook", "-created_at"], name="deliveries_by_time"),
            models.Index(
                fields=["webhook", "due_at", "created_at"],
                condition=Q(status=DeliveryStatus.PENDING),
                name="deliveries_to_send",
            ),
            GinIndex(fields=["quotes"], name="deliveries_by_quote"),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk} of {self.event}"

    def get_absolute_url(self) -> str:
        return reverse("delivery", args=[self.webhook_id, self.pk])

    @property
    def is_ping(self) -> bool:
        return self.event == PING

    @property
    def is_being_retried(self) -> bool:
        return self.status == DeliveryStatus.PENDING and self.failures > 0

    @property
    def is_redacted(self) -> bool:
        return "redacted" in self.payload

    @property
    def next_attempt_at(self) -> datetime | None:
        return self.due_at if self.status == DeliveryStatus.PENDING and self.webhook.is_active else None

    @property
    def is_due(self) -> bool:
        return self.next_attempt_at is not None and self.next_attempt_at <= timezone.now()


class Attempt(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    started_at = models.DateTimeField()
    duration_ms = models.PositiveIntegerField()
    status_code = models.PositiveSmallIntegerField(null=True)
    error = models.CharField(blank=True, help_text="Empty if it succeeded.")
    reply = models.TextField(blank=True, help_text="The start of the receiver's reply.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"attempt at delivery {self.delivery_id}"


class Reminder(models.Model):
    """A webhook has been told that this conflict is overdue."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="reminders", db_index=False)
    conflict_id = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["webhook", "conflict_id"], name="one_reminder_per_conflict")]

    def __str__(self) -> str:
        return f"reminder of conflict {self.conflict_id}"
