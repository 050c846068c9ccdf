"""The decision log as people read it: each decision with the conflicts that it is about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Q, QuerySet

from accounts.actors import Actor
from conflicts.models import Conflict, Ruling
from memories.models import Action, Decision

# From a ruling to the decisions that are about it: the one that made it, its bulk action, and an undo of either.
PATHS_TO_DECISIONS = {
    "decision": Q(),
    "decision__cause": Q(decision__cause__action=Action.BULK),
    "decision__reversals__undo": Q(),
}


@dataclass(frozen=True)
class Entry:
    decision: Decision
    rulings: list[Ruling]
    """One for each conflict, in order of number."""

    @property
    def is_dismissal(self) -> bool:
        return self.decision.action == Action.KEEP_BOTH and any(ruling.not_a_conflict for ruling in self.rulings)

    @property
    def label(self) -> str:
        return "Not a conflict" if self.is_dismissal else self.decision.get_action_display()


def entries_for(decisions: Iterable[Decision], *, actor: Actor) -> list[Entry]:
    decisions = list(decisions)
    readable = Ruling.objects.filter(conflict__in=Conflict.objects.readable_by(actor)).select_related("conflict")
    readable = readable.only("choice", "not_a_conflict", "conflict__number", "conflict__title")
    ids = [decision.pk for decision in decisions]
    first, *others = (
        readable.filter(condition, **{f"{path}__in": ids}).annotate(entry=F(path))
        for path, condition in PATHS_TO_DECISIONS.items()
    )
    rulings: defaultdict[UUID, dict[int, Ruling]] = defaultdict(dict)
    for ruling in first.union(*others, all=True):
        rulings[ruling.entry].setdefault(ruling.conflict.number, ruling)
    return [Entry(each, [ruling for _, ruling in sorted(rulings[each.pk].items())]) for each in decisions]


def about_conflict(decisions: QuerySet[Decision], number: int) -> QuerySet[Decision]:
    organisation = decisions.order_by().values("organisation")[:1]
    rulings = Ruling.objects.filter(conflict__organisation=organisation, conflict__number=number)
    ways = (Q(pk__in=rulings.filter(condition).values(path)) for path, condition in PATHS_TO_DECISIONS.items())
    return decisions.filter(Q(*ways, _connector=Q.OR))
