from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common.db import UUIDModel, one_of
from memories import access
from memories.models import Decision, Memory


class Reason(models.TextChoices):
    SUPERSEDED = "superseded"
    REMOVED = "removed"
    ERASED = "erased"
    EXPIRED = "expired"
    ENDED = "ended"
    RESTORED = "restored"
    RELEASED = "released"
    REJECTED = "rejected"
    HELD = "held"


class NoticeStatus(models.TextChoices):
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    OUTDATED = "outdated"
    """The memory changed again before the agent acknowledged it."""


class NoticeQuerySet(models.QuerySet["Notice"]):
    def visible_to(self, actor: Actor) -> Self:
        notices = self.filter(access.within_walls(actor, "memory__"), organisation=actor.organisation)
        return notices.filter(agent=actor.agent) if actor.agent else notices

    def unacknowledged(self) -> Self:
        return self.filter(status=NoticeStatus.UNACKNOWLEDGED)


class Notice(UUIDModel):
    """Tells an agent that a memory which it read or wrote has changed. It holds ids only, so erasure passes it by."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="notices", db_index=False)
    agent = models.CharField(max_length=200)
    memory = models.ForeignKey(Memory, models.PROTECT, related_name="notices", db_index=False)
    decision = models.ForeignKey(Decision, models.PROTECT, related_name="+", db_index=False)
    reason = models.CharField(choices=Reason)
    heir = models.ForeignKey(
        Memory,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        help_text="What the decision left in the memory's place. What stands now is at the end of its chain.",
    )
    status = models.CharField(choices=NoticeStatus, default=NoticeStatus.UNACKNOWLEDGED)
    created_at = models.DateTimeField(default=timezone.now)
    acknowledged_at = models.DateTimeField(null=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        constraints = [
            one_of("status", NoticeStatus.values, name="notice_status_is_known"),
            models.UniqueConstraint(fields=["memory", "agent", "decision"], name="one_notice_per_decision"),
            models.UniqueConstraint(
                fields=["memory", "agent"], condition=Q(status=NoticeStatus.UNACKNOWLEDGED), name="one_waiting_notice"
            ),
        ]
        indexes = [
            models.Index(fields=["organisation", "agent", "status", "-created_at"], name="notices_by_agent"),
            models.Index(fields=["organisation", "status", "-created_at"], name="notices_by_status"),
        ]

    def __str__(self) -> str:
        return f"notice to {self.agent}: memory {self.memory_id} {self.reason}"

    @property
    def is_waiting(self) -> bool:
        return self.status == NoticeStatus.UNACKNOWLEDGED
