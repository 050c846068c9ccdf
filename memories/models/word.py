from django.db import models

from memories.models.memory import Memory


class Word(models.Model):
    """One word of one memory, as digests. `memories.services.word_index` fills and reads this table."""

    pk = models.CompositePrimaryKey("key", "owner", "memory")
    key = models.BigIntegerField(help_text="Of the organisation and the word.")
    owner = models.BigIntegerField(help_text="Of the memory's user_id.")
    # Checking the key would cost a query for each word, and memories are never deleted.
    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="words", db_constraint=False)

    def __str__(self) -> str:
        return f"a word of memory {self.memory_id}"
