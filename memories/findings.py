"""The words for how two memories disagree, which judges give and triage rules match."""

from django.db.models import TextChoices

CONFIDENCE_GAP = 0.25
"""By this much, one memory is clearly more confident than another."""


class Kind(TextChoices):
    CONTRADICTION = "contradiction"
    UPDATE = "update"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"


class Recommendation(TextChoices):
    KEEP_OLD = "keep_old"
    KEEP_NEW = "keep_new"
    MERGE = "merge"
    REMOVE_BOTH = "remove_both"
