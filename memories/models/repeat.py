from django.db import models

from memories.models.decision import Decision
from memories.models.memory import MAX_FACT_KEY_LENGTH, Memory
from memories.models.state import Times


class Repeat(models.Model):
    """An agent said a memory again. This keeps what it said, even if that moved nothing, for when others are undone."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="repeats")
    memory = models.ForeignKey(Memory, models.PROTECT, related_name="repeats")
    agent = models.CharField(max_length=200)
    stated_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    fact_key = models.CharField(
        max_length=MAX_FACT_KEY_LENGTH, blank=True, help_text="Empty if the memory was written with a key of its own."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.agent} repeated memory {self.memory_id}"

    def applied_to(self, times: Times) -> Times:
        """Saying it again makes a memory as recent, and as lasting, as the repeat."""
        is_later = self.stated_at > self.memory.effective_at_with(times)
        expires_at = times.expires_at and self.expires_at and max(times.expires_at, self.expires_at)
        return Times(self.stated_at if is_later else times.restated_at, expires_at)
