"""How often reviewers agree with a rule, and pausing one that they no longer agree with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, When
from django.utils import timezone

from accounts.actors import AUTOMATIC, Actor
from accounts.services.audit import audit
from conflicts.models import Conflict, Ruling
from conflicts.services.effects import events
from policies.models import TriageRule

AGREEMENT_BOUND = 0.9
RECENT_OPINIONS = 20
# The fewest that take the recent opinions below the bound. A young rule is allowed as many slips as an old one.
DISAGREEMENTS_TO_PAUSE = 3


@dataclass(frozen=True)
class Record:
    agreed: int = 0
    disagreed: int = 0

    @classmethod
    def of(cls, opinions: Sequence[bool]) -> "Record":
        return cls(sum(opinions), len(opinions) - sum(opinions))

    @property
    def checked(self) -> int:
        return self.agreed + self.disagreed

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.checked if self.checked else None


def has_lost_trust(opinions: Sequence[bool]) -> bool:
    """`opinions` say whether a reviewer agreed, oldest first."""
    return Record.of(opinions[-RECENT_OPINIONS:]).disagreed >= DISAGREEMENTS_TO_PAUSE


def opinions_on(rulings: QuerySet[Ruling]) -> list[bool]:
    """From overturns and spot checks, oldest first. Conflicts that were settled together give one opinion."""
    overturned = Q(conflict__ruling__isnull=False) & ~Q(conflict__ruling__decision__actor_kind__in=AUTOMATIC)
    rows = (
        rulings.filter(overturned | Q(conflict__spot_check__agreed__isnull=False))
        .annotate(
            agreed=Case(
                When(overturned, then=Q(conflict__ruling__choice=F("choice"))), default="conflict__spot_check__agreed"
            ),
            given_at=Case(
                When(overturned, then="conflict__ruling__decision__created_at"),
                default="conflict__spot_check__answered_at",
            ),
        )
        .order_by("given_at")
    )
    opinions: dict[UUID, bool] = {}
    for decision, agreed in rows.values_list("decision", "agreed"):
        opinions[decision] = opinions.pop(decision, True) and agreed
    return list(opinions.values())


def rulings_on_record(rule: TriageRule) -> QuerySet[Ruling]:
    return rule.rulings.filter(decision__created_at__gte=rule.on_record_since)


def record_of(rule: TriageRule) -> Record:
    return Record.of(opinions_on(rulings_on_record(rule)))


def record_of_all_rules(actor: Actor, *, since: datetime) -> Record:
    rulings = Ruling.objects.filter(rule__organisation=actor.organisation, decision__created_at__gte=since)
    return Record.of(opinions_on(rulings))


def pause_distrusted_rules(conflicts: Iterable[Conflict]) -> None:
    """Call it, under the lock, when a reviewer has had a say on these conflicts."""
    for rule in TriageRule.objects.in_force().filter(rulings__conflict__in=conflicts).distinct():
        opinions = opinions_on(rulings_on_record(rule))
        if has_lost_trust(opinions):
            rule.active, rule.paused_at, rule.updated_at = False, timezone.now(), timezone.now()
            rule.save()
            recent = Record.of(opinions[-RECENT_OPINIONS:])
            reason = f"reviewers went against it in {recent.disagreed} of its last {recent.checked} checks"
            audit(Actor.system(rule.organisation), "rule.paused", f"Paused {rule}: {reason}.")
            events.rule_paused(rule, agreed=recent.agreed, disagreed=recent.disagreed)
