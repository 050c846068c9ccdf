from conflicts.models.conflict import Choice, Conflict, ConflictQuerySet, ConflictStatus, Ruling, SpotCheck
from conflicts.models.pending import PendingCheck, Receipt
from conflicts.models.scan import Scan, ScanStatus
from conflicts.models.summary import Schedule, Summary

__all__ = [
    "Choice",
    "Conflict",
    "ConflictQuerySet",
    "ConflictStatus",
    "PendingCheck",
    "Receipt",
    "Ruling",
    "Scan",
    "ScanStatus",
    "Schedule",
    "SpotCheck",
    "Summary",
]
