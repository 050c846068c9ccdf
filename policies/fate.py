"""The pure function that decides a write's fate. It reads the memories that it is given and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from accounts.models import AgentRole
from memories.models import Memory, Status
from policies.models import PolicyName


@dataclass(frozen=True)
class Fate:
    """A rival that the write neither beats nor loses to is left for a reviewer."""

    status: Status = Status.ACTIVE
    beats: Sequence[Memory] = ()
    loses_to: Sequence[Memory] = ()
    """Strongest first."""

    @property
    def is_blocked(self) -> bool:
        return self.status in (Status.HELD, Status.REMOVED)


def may_block(rule: str, role: str) -> bool:
    return rule == PolicyName.HUMAN_IN_LOOP or (rule == PolicyName.PLANNER_WINS and role == AgentRole.EXECUTOR)


def decide(rule: str, write: Memory, rivals: Sequence[Memory], *, checked: bool = True) -> Fate:
    """`rivals` are the active memories in `high` conflict with `write`. Unless `checked`, there may be more."""
    if not rivals:
        return Fate(Status.HELD if may_block(rule, write.role) and not checked else Status.ACTIVE)
    if rule == PolicyName.HUMAN_IN_LOOP:
        return Fate(Status.HELD)
    if may_block(rule, write.role):
        return Fate(Status.REMOVED, loses_to=rivals)
    if rule == PolicyName.TIMESTAMP_WINS:
        return _latest_wins(write, rivals)
    return Fate()


def _latest_wins(write: Memory, rivals: Sequence[Memory]) -> Fate:
    later = sorted((rival for rival in rivals if _recency(rival) > _recency(write)), key=_recency, reverse=True)
    # The narrower never retires the wider, in either direction.
    if winners := [rival for rival in later if rival.reach.covers(write.reach)]:
        return Fate(Status.SUPERSEDED, loses_to=winners)
    if later:
        return Fate()
    return Fate(beats=[rival for rival in rivals if write.reach.covers(rival.reach)])


def _recency(memory: Memory) -> tuple[datetime, bool, datetime]:
    """Ties go to the later arrival, and a write that is not stored yet arrives last."""
    return memory.effective_at, not memory.is_stored, memory.created_at
