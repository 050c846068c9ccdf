from django.db import models
from django.utils import timezone

from accounts.models import Organisation
from common.db import UUIDModel, one_of


class PolicyName(models.TextChoices):
    IGNORE = "ignore", "Ignore"
    FLAG_FOR_REVIEW = "flag_for_review", "Flag for review"
    HUMAN_IN_LOOP = "human_in_loop", "Human in the loop"
    TIMESTAMP_WINS = "timestamp_wins", "Timestamp wins"
    PLANNER_WINS = "planner_wins", "Planner wins"


EXPLANATIONS = {
    PolicyName.IGNORE: "Writes are not checked. Contradictions stay side by side until a scan finds them.",
    PolicyName.FLAG_FOR_REVIEW: "Every write is stored at once and checked in the background. Conflicts come to the queue.",
    PolicyName.HUMAN_IN_LOOP: "A write that contradicts a memory is held, out of recall, until a reviewer decides.",
    PolicyName.TIMESTAMP_WINS: "Whichever was said later stays and supersedes the other. A reviewer can overturn it.",
    PolicyName.PLANNER_WINS: "An executor's contradicting write is refused. Anyone else's is stored and comes to the queue.",
}


class Policy(UUIDModel):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="policies")
    workflow = models.CharField(max_length=200, blank=True, help_text="Empty for the organisation's own policy.")
    rule = models.CharField(choices=PolicyName)
    webhook_url = models.CharField(max_length=2000, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "policies"
        constraints = [
            models.UniqueConstraint(fields=["organisation", "workflow"], name="one_policy_per_workflow"),
            one_of("rule", PolicyName.values, name="policy_rule_is_known"),
        ]

    def __str__(self) -> str:
        return f"{self.rule} for {self.subject}"

    @property
    def subject(self) -> str:
        return f"the workflow {self.workflow}" if self.workflow else "the organisation"

    @property
    def explanation(self) -> str:
        return EXPLANATIONS[PolicyName(self.rule)]
