"""How often reviewers agree with a rule, and pausing one that they no longer agree with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.actors import AUTOMATIC, Actor
from accounts.services.audit import audit
from conflicts.models import Conflict, Ruling
from conflicts.services.effects import events
from memories.models import Action, Reversal
from policies.models import TriageRule

AGREEMENT_BOUND = 0.9
RECENT_CHECKS = 20
RECENT_DECISIONS = 100
# A young rule is allowed as many slips as would leave its recent checks at the bound.
FEWEST_TO_PAUSE = 3


@dataclass(frozen=True)
class Record:
    """What reviewers made of a rule's decisions.

    Agreement counts only spot checks, the one fair sample: of any other decision, reviewers speak only to overturn it.
    """

    agreed: int
    disagreed: int
    overturned: int
    """Decisions that were overturned or undone, whether or not they were drawn for a spot check."""

    @property
    def checked(self) -> int:
        return self.agreed + self.disagreed

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.checked if self.checked else None


def is_below_bound(opinions: Sequence[bool]) -> bool:
    against = opinions.count(False)
    return against >= FEWEST_TO_PAUSE and sum(opinions) < AGREEMENT_BOUND * len(opinions)


def has_lost_trust(opinions: Sequence[bool]) -> bool:
    """Whether the latest of these answers would pause a rule. Each is whether a reviewer agreed, oldest first."""
    return is_below_bound(opinions[-RECENT_CHECKS:])


def rulings_on_record(rule: TriageRule) -> QuerySet[Ruling]:
    return rule.rulings.filter(decision__created_at__gte=rule.on_record_since)


def record_of(rule: TriageRule) -> Record:
    return records_of([rule])[rule]


def records_of(rules: Sequence[TriageRule]) -> dict[TriageRule, Record]:
    on_record = Ruling.objects.filter(rule__in=rules, decision__created_at__gte=F("rule__on_record_since"))
    by_rule = defaultdict(list)
    for ruling in _commented_on(on_record):
        by_rule[ruling.rule_id].append(ruling)
    return {rule: _record(by_rule[rule.pk]) for rule in rules}


def record_of_all_rules(actor: Actor, *, since: datetime) -> Record:
    rulings = Ruling.objects.filter(rule__organisation=actor.organisation, decision__created_at__gte=since)
    return _record(list(_commented_on(rulings)))


def pause_distrusted_rules(conflicts: Sequence[Conflict] | QuerySet[Conflict]) -> None:
    """Pause the rules behind these conflicts that have lost trust. Call it under the lock, after a review."""
    for rule in TriageRule.objects.in_force().filter(rulings__conflict__in=conflicts).distinct():
        rulings = rulings_on_record(rule)
        latest = _with_opinions(rulings).order_by("-pk")[:RECENT_DECISIONS]
        for name, opinions in [
            ("spot checks", _spot_checks(_commented_on(rulings))[-RECENT_CHECKS:]),
            ("decisions", _by_decision(latest)),
        ]:
            if is_below_bound(opinions):
                _pause(rule, f"Reviewers went against {opinions.count(False)} of its last {len(opinions)} {name}.")
                break


def _pause(rule: TriageRule, reason: str) -> None:
    rule.active, rule.pause_reason = False, reason
    rule.paused_at = rule.updated_at = timezone.now()
    rule.save()
    audit(Actor.system(rule.organisation), "rule.paused", f"Paused {rule}. {reason}")
    events.rule_paused(rule)


def _commented_on(rulings: QuerySet[Ruling]) -> QuerySet[Any]:
    commented = _with_opinions(rulings).exclude(opinion=None)
    return commented.annotate(was_drawn=Q(conflict__spot_check__isnull=False)).order_by("pk")


def _record(commented: Sequence[Any]) -> Record:
    checks = _spot_checks(commented)
    overturned = {ruling.decision_id for ruling in commented if ruling.ruled_on is False}
    return Record(checks.count(True), checks.count(False), len(overturned))


def _spot_checks(commented: Iterable[Any]) -> list[bool]:
    return _by_decision(ruling for ruling in commented if ruling.was_drawn)


def _with_opinions(rulings: QuerySet[Ruling]) -> QuerySet[Any]:
    """`ruled_on` is whether a reviewer's ruling or undo agrees, and `opinion` is that or else a spot check's answer."""
    reviewed = Q(conflict__ruling__isnull=False) & ~Q(conflict__ruling__decision__actor_kind__in=AUTOMATIC)
    undone = Exists(Reversal.objects.filter(target=OuterRef("decision"), in_force=True, undo__action=Action.UNDO))
    rulings = rulings.annotate(
        ruled_on=Case(When(reviewed, then=Q(conflict__ruling__choice=F("choice"))), When(undone, then=False))
    )
    return rulings.annotate(opinion=Coalesce("ruled_on", "conflict__spot_check__agreed"))


def _by_decision(rulings: Iterable[Any]) -> list[bool]:
    """Conflicts that were settled together give one opinion. One that nobody has objected to counts as agreed."""
    opinions: dict[UUID, bool] = {}
    for ruling in rulings:
        opinions[ruling.decision_id] = opinions.get(ruling.decision_id, True) and ruling.opinion is not False
    return list(opinions.values())
