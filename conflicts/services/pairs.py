"""Turns judgements into Conflict rows, one for each pair of memories."""

from collections.abc import Sequence

from conflicts.models import Conflict, ConflictStatus
from conflicts.services.inspection import Judgement
from memories.models import Memory

JUDGED_FIELDS = ["kind", "severity", "probability", "title", "description", "recommendation", "reason", "merge_text"]


def record_judgements(memory: Memory, judgements: Sequence[Judgement]) -> list[Conflict]:
    """The pairs' conflicts. A known pair keeps its row, its number and its ruling. The caller holds the lock."""
    if not judgements:
        return []
    known = {conflict.other_side(memory): conflict for conflict in Conflict.objects.involving([memory]).with_sides()}
    numbers = memory.organisation.conflicts.order_by("-number").values_list("number", flat=True)
    number = numbers.first() or 0
    conflicts = []
    for judgement in judgements:
        conflict = known.get(judgement.other)
        if conflict is None:
            number += 1
            old, new = sorted([judgement.other, memory], key=lambda side: side.created_at)
            conflict = Conflict(organisation=memory.organisation, number=number, old=old, new=new)
            _describe(conflict, judgement)
        elif judgement.is_high and not conflict.is_high and not conflict.ruling:
            _describe(conflict, judgement)
        conflicts.append(conflict)
    return conflicts


def is_in_play(conflict: Conflict) -> bool:
    """Both sides are live. Two held writes wait on what is active, not on each other."""
    return all(side.is_live for side in conflict.sides) and any(side.is_active for side in conflict.sides)


def derive_status(conflict: Conflict) -> None:
    """Set the fields that follow from the conflict's ruling and its sides."""
    if conflict.ruling_id:
        conflict.status = ConflictStatus.RESOLVED
    else:
        conflict.status = ConflictStatus.OPEN if is_in_play(conflict) else ConflictStatus.OBSOLETE
    conflict.holds_write = conflict.is_open and conflict.is_high and conflict.held_side is not None


def _describe(conflict: Conflict, judgement: Judgement) -> None:
    for field in JUDGED_FIELDS:
        setattr(conflict, field, getattr(judgement.finding, field))
    conflict.judge, conflict.judge_version = judgement.judge, judgement.version
    derive_status(conflict)
    conflict.save()
