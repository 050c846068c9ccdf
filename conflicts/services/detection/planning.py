"""Works out what a write comes to, changing nothing. A write carries the plan out, and a dry check reports it."""

from dataclasses import dataclass, field, replace

from conflicts.judges.base import Finding, Kind, Recommendation, Severity
from conflicts.models.conflict import EXPLICIT
from conflicts.services.detection.comparison import Comparison, Judgement
from conflicts.services.detection.repeats import Twin, find_twin
from conflicts.services.detection.replacing import end_before_later_holder, require_target
from conflicts.services.detection.unchecked import held_as_unreadable
from memories.models import CheckState, Memory, Status
from policies.behaviours import Fate
from policies.triage import Triage


@dataclass(frozen=True)
class Plan:
    fate: Fate
    judgements: list[Judgement] = field(default_factory=list)
    target: Memory | None = None
    """What the write asks to replace."""
    twin: Twin | None = None
    """What the write repeats, in which case nothing new is stored."""

    @property
    def is_duplicate(self) -> bool:
        return self.twin is not None and not self.twin.blocked_by


def plan_repeat(write: Memory, triage: Triage) -> Plan | None:
    """The plan for a write that needs no model. It holds for as long as the lock does."""
    end_before_later_holder(write)
    twin = find_twin(write, triage)
    return Plan(Fate(Status(twin.memory.status)), twin=twin) if twin else None


def plan_write(comparison: Comparison, triage: Triage) -> Plan:
    """The plan for a write that has been compared. The caller holds the lock, and the comparison is up to date."""
    write = comparison.memory
    if plan := plan_repeat(write, triage):
        return plan
    target = require_target(write)
    judgements = comparison.judgements()
    if target and target.agent != write.agent and target.period.overlaps(write.period):
        judgements = _with_explicit_clash(judgements, write, target)
    judgements = judgements or held_as_unreadable(comparison, triage)
    clashes = [judgement.clash for judgement in judgements if judgement.is_high]
    fate = triage.decide(
        write,
        clashes,
        named=target,
        checked=not comparison.has_failed,
        readable=comparison.state != CheckState.UNSUPPORTED,
    )
    return Plan(fate, judgements, target)


def _with_explicit_clash(judgements: list[Judgement], memory: Memory, target: Memory) -> list[Judgement]:
    """Asking to replace another agent's memory is a `high` conflict, whatever the judge thinks."""
    judged = next((judgement for judgement in judgements if judgement.other == target), None)
    if judged and judged.is_high:
        return judgements
    finding = Finding(
        index=0,
        kind=Kind.UPDATE,
        severity=Severity.HIGH,
        probability=1.0,
        title="One agent asks to replace another's memory",
        description=f"{memory.agent} wrote this as a replacement for what {target.agent} had said.",
        recommendation=Recommendation.KEEP_NEW,
        reason="Its author had seen the old memory and meant to correct it.",
    )
    explicit = Judgement.between(memory, target, finding, judge=EXPLICIT)
    if judged:  # What the judge saw to be undisputed still is.
        explicit = replace(explicit, own_extent=judged.own_extent, other_extent=judged.other_extent)
    return [explicit, *(j for j in judgements if j.other != target)]
