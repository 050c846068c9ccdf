"""Puts a held write that no judge has read in the queue, beside the memory that it most resembles."""

from django.db.models import Q

from conflicts.judges.base import Finding, Kind, Recommendation, Severity
from conflicts.models import Conflict
from conflicts.models.conflict import UNCHECKED
from conflicts.services.detection.comparison import Comparison, Judgement, rivals_of
from memories.models import CheckState
from policies.triage import Triage


def held_as_unreadable(comparison: Comparison, triage: Triage) -> list[Judgement]:
    if comparison.state == CheckState.UNSUPPORTED and triage.rule_for_unreadable(comparison.memory):
        return beside_its_nearest(comparison, because="The judge cannot read its language")
    return []


def in_place_of(judgements: list[Judgement], stand_ins: list[Judgement]) -> list[Judgement]:
    """Both lists, with one finding a pair."""
    return list({judgement.other: judgement for judgement in (*judgements, *stand_ins)}.values())


def beside_its_nearest(comparison: Comparison, *, because: str) -> list[Judgement]:
    """A stand-in finding against its nearest rival. None if it already waits on a conflict, or has no rival."""
    memory = comparison.memory
    conflicts = Conflict.objects.involving([memory])
    if conflicts.filter(holds_write=True).exists():
        return []
    conflicts = conflicts.filter(Q(severity=Severity.HIGH) | Q(ruling__isnull=False))  # A lesser one can be raised.
    unpaired = rivals_of(memory).exclude(pk__in=conflicts.values("old")).exclude(pk__in=conflicts.values("new"))
    similar = unpaired.in_bulk([neighbour.memory.pk for neighbour in comparison.candidates])
    nearest = next((similar[n.memory.pk] for n in comparison.candidates if n.memory.pk in similar), None)
    other = nearest or unpaired.order_by("-created_at").first()
    if not other:
        return []
    finding = Finding(
        index=0,
        kind=Kind.CONFLICT,
        severity=Severity.HIGH,
        probability=0.0,
        title="A held write could not be checked",
        description=f"{because}, so it may contradict this memory or another.",
        recommendation=Recommendation.MERGE,
        reason="Read them yourself. If they agree, keep both, which releases the write.",
    )
    return [Judgement.between(memory, other, finding, judge=UNCHECKED)]
