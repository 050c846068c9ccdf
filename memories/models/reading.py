from django.db import models

from memories.models.memory import Memory


class Reading(models.Model):
    """An agent was given a memory. However often that happens, it is one row."""

    # Checking a foreign key would make each recall lock its memories' rows, and memories are never deleted.
    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="readings", db_constraint=False, db_index=False)
    agent = models.CharField(max_length=200)
    first_at = models.DateTimeField()
    # Not indexed, so that a repeated recall writes to no index.
    last_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "agent"], name="one_reading_per_agent")]

    def __str__(self) -> str:
        return f"{self.agent} read memory {self.memory_id}"
