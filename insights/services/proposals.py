"""Proposes a triage rule where the team's reviewers nearly always agree."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, count
from typing import Any

from django.utils import timezone

from accounts.actors import Actor
from conflicts.models import Choice
from insights.services.backtest import Disagreement
from insights.services.earning import FEWEST_REVIEWS, Review, rules_earned_by
from insights.services.encounters import Encounter, encounters_in, past_conflicts
from policies.models import SETTLING, TriageRule
from policies.rules import list_rules
from policies.services import triage_by_workflow
from policies.triage import facts_of, is_safe, meets

HISTORY = timedelta(days=90)
MAX_REVIEWS = 1000
WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class Proposal:
    rule: TriageRule
    agreed: int
    exceptions: list[Disagreement]
    """Newest first."""
    bound: float
    tried: int
    reviews_a_week: int

    @property
    def reviews(self) -> int:
        return self.agreed + len(self.exceptions)

    @property
    def percent_at_least(self) -> int:
        return int(100 * self.bound)


def proposals_for(actor: Actor) -> list[Proposal]:
    """The rules that past reviews bear out. One would go last, so only conflicts that no rule takes count."""
    rules = list(list_rules(actor))
    triage_in = triage_by_workflow(actor.organisation, [rule for rule in rules if rule.active])
    failed = list(TriageRule.objects.filter(organisation=actor.organisation).exclude(pause_reason=""))
    decided = past_conflicts(actor).filter(ruling__isnull=False, created_at__gte=timezone.now() - HISTORY)
    encounters = [
        each
        for each in encounters_in(decided[:MAX_REVIEWS])
        if each.rival
        and each.clash.is_judged
        and (each.is_reviewed or each.was_automatic)
        and (triage := triage_in(each.write.workflow)).policy.behaviour.checks_writes
        and not triage.rule_for(each.write, each.clash)
        and not any(_was_disproved(each, rule) for rule in failed)
    ]
    if len(encounters) < FEWEST_REVIEWS:
        return []
    encounters.sort(key=lambda each: each.decided_at or each.conflict.created_at)
    proposals = []
    for earned in rules_earned_by([_as_review(each) for each in encounters]):
        rule = TriageRule(name=_free_name(earned.when, rules), then=earned.then, **earned.when)
        if any(rule.meaning == other.meaning for other in rules):
            continue
        rules.append(rule)
        exceptions = [Disagreement.on(encounters[place], Choice(rule.then)) for place in reversed(earned.exceptions)]
        weeks = (timezone.now() - min(encounters[place].conflict.created_at for place in earned.agreeing)) / WEEK
        saved = len(earned.agreeing) * (1 - rule.spot_check_share) / max(weeks, 1)
        proposals.append(Proposal(rule, len(earned.agreeing), exceptions, earned.bound, earned.tried, round(saved)))
    return proposals


def _was_disproved(encounter: Encounter, failed: TriageRule) -> bool:
    """Reviews from before a rule paused itself no longer show what the team thinks of such conflicts."""
    is_earlier = encounter.conflict.created_at <= failed.updated_at
    return is_earlier and meets(facts_of(encounter.write, encounter.clash), failed.when)


def _as_review(encounter: Encounter) -> Review:
    write, clash = encounter.write, encounter.clash
    safe = {then for then in SETTLING if is_safe(then, write, clash)}
    return Review(facts_of(write, clash), encounter.choice or "", safe, encounter.decided_in, encounter.was_automatic)


def _free_name(when: dict[str, Any], rules: list[TriageRule]) -> str:
    subject = "Own updates" if when.get("same_agent") else "Conflicts"
    places = [f"{word} {when[name][:35]}" for word, name in [("by", "agent"), ("in", "workflow")] if name in when]
    name, taken = " ".join([subject, *places]), {rule.name for rule in rules}
    return next(each for each in chain([name], (f"{name} ({number})" for number in count(2))) if each not in taken)
