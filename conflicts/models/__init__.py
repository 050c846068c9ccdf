from conflicts.models.conflict import Choice, Conflict, ConflictQuerySet, ConflictStatus, Ruling
from conflicts.models.pending import PendingCheck, Receipt

__all__ = ["Choice", "Conflict", "ConflictQuerySet", "ConflictStatus", "PendingCheck", "Receipt", "Ruling"]
