from django.db import models
from django.utils import timezone

from accounts.models import Organisation
from common.credentials import mask_credentials
from common.db import UUIDModel, one_of
from policies.behaviours import BEHAVIOURS, Behaviour, PolicyName
from webhooks.models import MAX_URL_LENGTH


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
