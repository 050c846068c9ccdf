"""Verifies, from the rows alone, the invariants that no database constraint can hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from accounts.models import Organisation
from conflicts.models import Conflict, ConflictStatus, Ruling
from memories.models import CheckState, Decision, Memory, Status
from memories.models.decision import stands
from memories.models.state import LIVE
from memories.reach import Scope
from memories.services import chains, decision_log

EXAMPLES = 5

IN_PLAY = Q(old__status__in=LIVE, new__status__in=LIVE) & (Q(old__status=Status.ACTIVE) | Q(new__status=Status.ACTIVE))
IN_PLAY &= ~Q(old__valid_to__lte=F("new__valid_from")) & ~Q(new__valid_to__lte=F("old__valid_from"))
HOLDING = Q(status=ConflictStatus.OPEN, severity="high") & (Q(old__status=Status.HELD) | Q(new__status=Status.HELD))


@dataclass(frozen=True)
class Examination:
    invariant: str
    offenders: list[str]
    """The ids of the first few rows that break it."""


def _stranded() -> QuerySet[Memory]:
    holding = Conflict.objects.filter(HOLDING, Q(old=OuterRef("pk")) | Q(new=OuterRef("pk")))
    return Memory.objects.filter(status=Status.HELD, pending_check=None).exclude(Exists(holding))


def _forgotten() -> QuerySet[Memory]:
    unchecked = Q(check_state=CheckState.PENDING) | Q(embeddings=None)
    return Memory.objects.filter(unchecked, status=Status.ACTIVE, pending_check=None)


def _out_of_step() -> QuerySet[Conflict]:
    return Conflict.objects.filter(
        (Q(status=ConflictStatus.OPEN) & ~IN_PLAY)
        | (Q(status=ConflictStatus.OBSOLETE) & IN_PLAY)
        | (Q(holds_write=True) ^ HOLDING)
    )


def _wrongly_ruled() -> QuerySet[Conflict]:
    latest = Ruling.objects.filter(stands("decision"), conflict=OuterRef("pk")).order_by("-decision__number")
    return Conflict.objects.alias(
        logged=Coalesce(Subquery(latest.values("choice")[:1]), Value("")), shown=Coalesce("ruling__choice", Value(""))
    ).exclude(logged=F("shown"))


def _half_erased() -> QuerySet[Memory]:
    quoting = Conflict.objects.filter(Q(old=OuterRef("pk")) | Q(new=OuterRef("pk"))).exclude(
        description="", reason="", merge_text="", old_span="", new_span=""
    )
    noted = Decision.objects.filter(changes__memory=OuterRef("pk"), note__isnull=False)
    return Memory.objects.filter(
        Q(embeddings__isnull=False) | Q(words__key__isnull=False) | Exists(quoting) | Exists(noted),
        status=Status.ERASED,
    )


def _crossing() -> QuerySet[Conflict]:
    foreign = ~Q(old__organisation=F("organisation")) | ~Q(new__organisation=F("organisation"))
    foreign |= ~Q(old__user_id=F("new__user_id"))
    both_private = Q(old__scope=Scope.PRIVATE, new__scope=Scope.PRIVATE) & ~Q(old__agent=F("new__agent"))
    return Conflict.objects.filter(foreign | (both_private & Q(status=ConflictStatus.OPEN)))


def _with_gaps() -> QuerySet[Organisation]:
    counted = Organisation.objects.annotate(logged=Count("decisions"), last=Max("decisions__number", default=0))
    return counted.exclude(logged=F("last"))


INVARIANTS: dict[str, Callable[[], QuerySet[Any]]] = {
    "Every memory is in the state that the log last gave it": lambda: decision_log.unlike_their_last_change(
        Memory.objects.all()
    ),
    "No decision is missing from an organisation's log": _with_gaps,
    "Supersession links form no cycle": lambda: Memory.objects.filter(chains.in_a_cycle()),
    "Every held write waits on a review or a check": _stranded,
    "Every unchecked memory has a check coming": _forgotten,
    "A conflict is open exactly while it is undecided and both sides are live": _out_of_step,
    "A conflict shows its latest ruling that stands": _wrongly_ruled,
    "Nothing quotes an erased memory": _half_erased,
    "No conflict joins two organisations, two users, or two agents' private memories": _crossing,
}


def examine() -> Iterator[Examination]:
    """Each invariant is one query, and so sees one consistent moment even while writes go on."""
    for invariant, offenders in INVARIANTS.items():
        yield Examination(invariant, [str(pk) for pk in offenders().values_list("pk", flat=True)[:EXAMPLES]])
