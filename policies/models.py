from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import Organisation
from common.credentials import mask_credentials
from common.db import UUIDModel, one_of
from memories.models import MemoryType, Provenance
from policies.behaviours import BEHAVIOURS, Behaviour, PolicyName
from webhooks.models import MAX_URL_LENGTH

MAX_RULE_NAME = 100
MAX_POSITION = 1_000_000
MAX_AFTER_HOURS = 365 * 24
CONDITIONS = (
    "workflow", "agent", "type", "provenance", "same_agent", "kind", "recommendation", "partial", "weaker",
    "unsupported",
)  # fmt: skip
# What a judge can say of a `high` conflict, as a rule's sentence puts it.
KINDS = {"contradiction": "a contradiction", "update": "an update", "conflict": "a conflict of aims"}
RECOMMENDATIONS = {
    "keep_new": "keeping the new one",
    "keep_old": "keeping the old one",
    "merge": "a merge",
    "remove_both": "removing both",
}


class Policy(UUIDModel):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="policies")
    workflow = models.CharField(max_length=200, blank=True, help_text="Empty for the organisation's own policy.")
    name = models.CharField(choices=PolicyName)
    webhook_url = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "policies"
        constraints = [
            models.UniqueConstraint(fields=["organisation", "workflow"], name="one_policy_per_workflow"),
            one_of("name", PolicyName.values, name="policy_is_known"),
        ]

    def __str__(self) -> str:
        return f"{self.name} for {self.subject}"

    @property
    def subject(self) -> str:
        return f"the workflow {self.workflow}" if self.workflow else "the organisation"

    @property
    def behaviour(self) -> Behaviour:
        return BEHAVIOURS[PolicyName(self.name)]

    @property
    def version(self) -> str:
        """Changes with each save. Empty before the first."""
        return self.updated_at.isoformat() if self.updated_at else ""

    @property
    def notifies(self) -> bool:
        """Its URL gets a POST for each held write."""
        return bool(self.webhook_url) and self.behaviour.posts_to_policy_url

    @property
    def masked_webhook_url(self) -> str:
        return mask_credentials(self.webhook_url)


class Then(models.TextChoices):
    KEEP_NEW = "keep_new", "keep the new one"
    KEEP_OLD = "keep_old", "keep the old one"
    KEEP_BOTH = "keep_both", "keep both"
    HOLD = "hold", "hold the write for a reviewer"
    REVIEW = "review", "store the write and open a review"


SETTLING = (Then.KEEP_NEW, Then.KEEP_OLD, Then.KEEP_BOTH)


class TriageRuleQuerySet(models.QuerySet["TriageRule"]):
    def listed(self) -> Self:
        return self.filter(deleted_at=None).order_by("position", "created_at")

    def in_force(self) -> Self:
        return self.listed().filter(active=True)


class TriageRule(UUIDModel):
    """Decides the `high` conflicts that meet all of its conditions. An empty condition is always met."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="triage_rules")
    name = models.CharField(max_length=MAX_RULE_NAME)
    position = models.PositiveIntegerField(help_text="The lowest is tried first.")
    active = models.BooleanField(default=True)

    workflow = models.CharField(max_length=200, blank=True, help_text="A pattern, in which * stands for any text.")
    agent = models.CharField(max_length=200, blank=True, help_text="A pattern for the new memory's author.")
    type = models.CharField(choices=MemoryType, blank=True)
    provenance = models.CharField(choices=Provenance, blank=True)
    same_agent = models.BooleanField(null=True)
    kind = models.CharField(choices=KINDS, blank=True)
    recommendation = models.CharField(choices=RECOMMENDATIONS, blank=True)
    partial = models.BooleanField(null=True)
    weaker = models.BooleanField(null=True)
    unsupported = models.BooleanField(default=False)

    then = models.CharField(choices=Then)
    after_hours = models.FloatField(null=True, help_text="If set, it settles reviews that have waited this long.")
    spot_check_share = models.FloatField(default=0.05)

    on_record_since = models.DateTimeField(default=timezone.now, help_text="Earlier decisions no longer count for it.")
    paused_at = models.DateTimeField(null=True, help_text="When it paused itself, until an admin sees to it.")
    pause_reason = models.CharField(blank=True, help_text="Why it last did.")
    deleted_at = models.DateTimeField(null=True, help_text="It is kept, because rulings name it.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = TriageRuleQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "name"], condition=Q(deleted_at=None), name="one_triage_rule_per_name"
            ),
            one_of("then", Then.values, name="triage_action_is_known"),
            models.CheckConstraint(
                condition=Q(after_hours=None) | Q(after_hours__range=(0, MAX_AFTER_HOURS), then__in=SETTLING),
                name="a_timed_rule_settles",
            ),
            models.CheckConstraint(condition=Q(unsupported=False) | Q(then=Then.HOLD), name="the_unread_is_only_held"),
        ]

    def __str__(self) -> str:
        return f"the rule “{self.name}”"

    def get_absolute_url(self) -> str:
        return reverse("edit-rule", args=[self.pk])

    @property
    def when(self) -> dict[str, Any]:
        """The conditions that are set."""
        values = {name: getattr(self, name) for name in CONDITIONS} | {"unsupported": self.unsupported or None}
        return {name: value for name, value in values.items() if value not in ("", None)}

    @when.setter
    def when(self, conditions: dict[str, Any]) -> None:
        for name in CONDITIONS:
            setattr(self, name, conditions.get(name, getattr(TriageRule, name).field.get_default()))

    @property
    def meaning(self) -> tuple[Any, ...]:
        """Its conditions, action and wait. Two rules that share these decide alike."""
        return self.when, self.then, self.after_hours

    @property
    def is_timed(self) -> bool:
        return self.after_hours is not None

    @property
    def settles(self) -> bool:
        return self.then in SETTLING

    @property
    def blocks(self) -> bool:
        """Whether it can hold or refuse a write, whose author then has to wait for the judge."""
        return self.then in (Then.HOLD, Then.KEEP_OLD) and not self.is_timed

    @property
    def version(self) -> str:
        return self.updated_at.isoformat()
