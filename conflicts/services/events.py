"""Turns what happened into webhook events, inside the transaction in which it happened."""

from collections.abc import Sequence

from conflicts.models import Conflict
from memories.models import Change, Decision, Memory
from policies.models import Policy


def decision_made(decision: Decision, changes: Sequence[Change]) -> None:
    """Called for every decision, once its conflicts are in step."""


def write_blocked(memory: Memory, policy: Policy) -> bool:
    """Called when a policy holds or refuses a write, at once or after a background check. True if anyone is told."""
    return False


def reviews_opened(conflicts: Sequence[Conflict]) -> None:
    """Called with the conflicts that a write, a check or a decision has just made open and `high`."""


def memory_erased(memory: Memory) -> None:
    """Called once the memory's text is gone."""
