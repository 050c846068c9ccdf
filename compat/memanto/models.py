"""What Memanto's clients expect to exist before they store anything."""

from django.db import models
from django.utils import timezone

from accounts.models import ApiKey, Organisation


class Pattern(models.TextChoices):
    SUPPORT = "support"
    PROJECT = "project"
    TOOL = "tool"


class Agent(models.Model):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200, help_text="The `agent` of its memories.")
    pattern = models.CharField(choices=Pattern, default=Pattern.SUPPORT)
    description = models.TextField(blank=True)
    session_count = models.PositiveIntegerField(default=0)
    last_session_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="one_memanto_agent_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def namespace(self) -> str:
        return f"memanto_agent_{self.name}"


class Session(models.Model):
    """Stands in for the key that activated it, narrowed to one agent. Only a digest of its token is kept."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="session")
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    public_id = models.CharField()
    digest = models.CharField(unique=True)
    started_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.public_id
