"""Bookkeeping of the write path."""

from django.db import models
from django.utils import timezone

from accounts.models import Organisation
from common.leases import Job
from memories.models import Decision, Memory


class PendingCheck(Job):
    """A memory that a worker has yet to check."""

    class Reason(models.TextChoices):
        DEFERRED = "deferred", "Its policy checks in the background"
        RETRY = "retry", "Its check failed, or a fallback judge answered"
        CHANGED = "changed", "A decision changed it or its rivals"

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="pending_check")
    reason = models.CharField(choices=Reason)
    cause = models.ForeignKey(Decision, models.PROTECT, related_name="+")
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="checks_to_run")]

    def __str__(self) -> str:
        return f"check of memory {self.memory_id}"


class Receipt(models.Model):
    """How a write with an Idempotency-Key ended. It holds ids, so that a replay never brings back erased text."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+", db_index=False)
    agent = models.CharField()
    key = models.CharField()
    batch_size = models.PositiveSmallIntegerField(null=True, help_text="For an item of a batch.")
    fingerprint = models.CharField(help_text="A digest of the request.")
    outcome = models.CharField()
    policy = models.CharField()
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="receipts")
    decision = models.ForeignKey(Decision, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "agent", "key"], name="one_receipt_per_key")]

    def __str__(self) -> str:
        return f"receipt for memory {self.memory_id}"
