"""Turns judgements into Conflict rows, one for each pair of memories."""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from conflicts.models import Conflict
from conflicts.services.detection.comparison import Judgement
from conflicts.services.review.cases import regroup
from memories.models import Memory
from policies.behaviours import Clash

JUDGED_FIELDS = [
    "kind", "severity", "probability", "title", "description", "recommendation", "reason", "merge_text", "partial",
]  # fmt: skip


def record_judgements(memory: Memory, judgements: Sequence[Judgement]) -> list[Conflict]:
    """The conflicts that are new, or newly `high`. A known pair keeps its row, number and ruling. Needs the lock."""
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
            old, new = sorted([judgement.other, memory], key=lambda side: side.arrival)
            conflict = Conflict(organisation=memory.organisation, number=number, old=old, new=new)
        elif conflict.ruling or conflict.is_high or not judgement.is_high:
            continue
        _describe(conflict, judgement)
        conflicts.append(conflict)
    regroup([conflict for conflict in conflicts if conflict.needs_review])
    return conflicts


def still_to_review(conflicts: Sequence[Conflict]) -> list[Conflict]:
    """Those of freshly recorded conflicts that are `high` and that no policy went on to settle."""
    ids = [conflict.pk for conflict in conflicts if conflict.is_high]
    return list(Conflict.objects.filter(pk__in=ids).open().with_sides().order_by("number")) if ids else []


def in_high_conflict_with(memory: Memory) -> Q:
    """Its known rivals. Judging them again would change nothing, and would crowd out those not known yet."""
    as_old, as_new = memory.conflicts_as_old.high(), memory.conflicts_as_new.high()
    return Q(pk__in=as_old.values("new")) | Q(pk__in=as_new.values("old"))


def standing_clashes(write: Memory, conflicts: Iterable[Conflict]) -> list[Clash]:
    """A stored write's conflicts as triage takes them, less those whose other side is out of recall by now."""
    clashes = (conflict.clash_for(write) for conflict in conflicts)
    return [clash for clash in clashes if clash.rival.is_active and not clash.rival.has_lapsed]


def _describe(conflict: Conflict, judgement: Judgement) -> None:
    for field in JUDGED_FIELDS:
        setattr(conflict, field, getattr(judgement.finding, field))
    conflict.judge, conflict.judge_version = judgement.judge, judgement.version
    conflict.new_was_later = judgement.new_was_later
    extents = judgement.other_extent, judgement.own_extent
    old, new = extents if conflict.old == judgement.other else reversed(extents)
    conflict.old_says_more, conflict.old_span = old.says_more, old.span
    conflict.new_says_more, conflict.new_span = new.says_more, new.span
    conflict.derive_status()
    conflict.save()
