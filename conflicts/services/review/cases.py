"""A case is one disputed fact: the open `high` conflicts that are about it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q
from django.db.models.expressions import CombinedExpression

from conflicts.grouping import assign_cases
from conflicts.models import Conflict, ConflictQuerySet
from conflicts.models.conflict import NEEDS_REVIEW
from memories.models import Memory

QUEUE_ORDER = ("-holds_write", "-probability", "number")


@dataclass(frozen=True)
class Case:
    conflicts: list[Conflict]

    @property
    def first(self) -> Conflict:
        return self.conflicts[0]

    @cached_property
    def memories(self) -> list[Memory]:
        """In the order in which they were last said."""
        return sorted(
            {side for each in self.conflicts for side in each.sides}, key=lambda m: (m.effective_at, m.arrival)
        )

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(memory.agent for memory in self.memories))

    @property
    def holds_write(self) -> bool:
        return any(conflict.holds_write for conflict in self.conflicts)

    def span_of(self, memory: Memory) -> str:
        return next(conflict.span_of(memory) for conflict in self.conflicts if memory in conflict.sides)


def regroup(conflicts: Sequence[Conflict]) -> None:
    """Bring `case` in step after these conflicts have opened or closed. The caller holds the lock."""
    if not conflicts:
        return
    theirs = Conflict.objects.filter(organisation=conflicts[0].organisation_id)
    sides = [side for conflict in conflicts for side in conflict.sides]
    adjoining = theirs.involving(sides).filter(NEEDS_REVIEW | Q(case__isnull=False))
    nearby = list(adjoining.values_list("pk", "case"))
    assign_cases(theirs.filter(Q(pk__in=[pk for pk, _ in nearby]) | Q(case__in={case for _, case in nearby if case})))


def one_for_each_case(conflicts: ConflictQuerySet, order: Iterable[str] = QUEUE_ORDER) -> ConflictQuerySet:
    """Of each case, the one of these conflicts that comes first."""
    firsts = conflicts.exclude(case=None).order_by("case", *order).distinct("case")
    return conflicts.filter(Q(case=None) | Q(pk__in=firsts.values("pk")))


def count_cases(conflicts: ConflictQuerySet) -> int:
    return conflicts.open().high().aggregate(cases=case_count(Q()))["cases"]


def case_count(condition: Q) -> CombinedExpression:
    """An aggregate that counts cases. Most are one conflict, and counting those apart spares sorting them."""
    return Count("number", filter=condition & Q(case=None)) + Count("case", filter=condition, distinct=True)


def in_case_of(conflict: Conflict) -> Q:
    return Q(organisation=conflict.organisation_id, case=conflict.case) if conflict.case else Q(pk=conflict.pk)


def cases_of(conflicts: Collection[Conflict], *, among: ConflictQuerySet) -> list[Case]:
    """The whole case of each conflict, as far as `among` goes."""
    members = defaultdict(list)
    if cases := {conflict.case for conflict in conflicts if conflict.case}:
        for member in among.filter(case__in=cases).with_sides().order_by("number"):
            members[member.case].append(member)
    return [Case(members.get(conflict.case) or [conflict]) for conflict in conflicts]
