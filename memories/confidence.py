"""When one memory is more confident than another. Judges need this too, and they import no models."""

CONFIDENCE_GAP = 0.25
"""By this much, one memory is clearly more confident than another."""
