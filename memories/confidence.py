"""Apart from the models, since judges know nothing of the database."""

CONFIDENCE_GAP = 0.25
"""By this much, one memory is clearly more confident than another."""
