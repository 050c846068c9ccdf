"""Works out which agents a decision concerns, and what now stands."""

from collections.abc import Sequence

from memories.models import Change, Decision


def send_notices(decision: Decision, changes: Sequence[Change]) -> None:
    """Called for every decision, once its conflicts are in step."""
